import numpy as np

import curate
from curate.cache import cache_folder, cached_map


def test_the_bytes_are_gone(store, cli, scan, table, tmp_path):
    rows = [f"piece{n},{scan(f'scan{n}.png').name},writer{n % 4},Street number {n}" for n in range(40)]
    cli("import", table("id,file,writer,text", *rows, "qz-id,qz-file.png,qz-writer,qz-street"), "--skip-bad")
    pixels = scan("qz-file.png").read_bytes()
    cli("import", "truth.csv")
    cli("set", "qz-id", "text=qz-corrected", "--why", "qz-reason")
    cli("split", "make", "main", "--parts", "train=1,val=1")
    cli("augment", "main", "--views", "1")
    table("id,text", "qz-id,qz-predicted", name="predicted.csv")
    cli("eval", "run", "--predictions", "predicted.csv", "--part", curate.parts_of(store, "main")["qz-id"])
    cli("backup", "copy.db")
    picture = store.picture(store.record("qz-id").image)
    list(cached_map("test", lambda _: {"a": np.frombuffer(b"qz-feature", np.uint8)}, [picture]))

    assert "copy.db" in cli("purge", "qz-id", input="n\n", status=2).stdout
    assert pixels[100:200] in store.path.read_bytes()
    cli("purge", "qz-id", input="y\n")

    for left in (store.path.read_bytes(), (cache_folder() / "arrays.db").read_bytes()):
        assert b"qz-" not in left
        assert pixels[100:200] not in left
        assert picture.image.encode() not in left
    assert (tmp_path / "qz-file.png").read_bytes() == pixels
    assert (store.count(), curate.check(store).faults) == (40, [])
    assert "purge" in cli("undo", status=2).stderr


def test_it_names_what_it_cannot_reach(store, scan, table):
    rows = [f"{name},{scan(f'{name}.png', seed).name},{seed % 2}" for seed, name in enumerate("abcdefgh")]
    curate.import_truth(store, table("id,file,label", *rows, "twin,a.png,0"))
    import harness

    harness.train(store, "mine")
    plan = curate.purge(store, ["a"])
    assert (plan.models, plan.sharing) == (["mine"], ["twin"])
    assert store.picture(store.record("twin").image).data
