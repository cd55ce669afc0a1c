from curate.store import Store


def find_rescans(store: Store) -> int:
    return 0
