import gc

from curate.core.garbage_collection import OBJECTS_BETWEEN_COLLECTIONS, rarely_collected


def test_blocks_that_end_out_of_order_leave_the_programs_own_threshold():
    before = gc.get_threshold()
    gc.set_threshold(500, 9, 8)
    try:
        first, second = rarely_collected(), rarely_collected()
        first.__enter__()
        second.__enter__()
        assert gc.get_threshold()[0] == OBJECTS_BETWEEN_COLLECTIONS
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert gc.get_threshold()[0] == 500
    finally:
        gc.set_threshold(*before)
