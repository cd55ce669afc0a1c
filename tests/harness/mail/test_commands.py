import json
from pathlib import Path

import pytest

from harness.synth import make_mail
from harness.synth.folder import write_mail


@pytest.fixture(scope="module")
def mail(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail") / "set"
    write_mail(folder, make_mail(18, countries=["FR", "JP", "DE"], writers=6, faults=False), page=False)
    return folder


def test_read_gives_the_same_whole_text_with_and_without_a_model(cli, mail):
    cli("import", mail / "truth.csv")
    cli("train", "first")
    plain, trained, routed = (
        json.loads(cli("read", *options, mail / "images" / "m00001.png", "--json").stdout)["readings"][0]["text"]
        for options in ((), ("--model", "first"), ("--routing-only",))
    )
    assert plain == trained != routed
    assert plain.endswith(routed)


def test_explain_adds_up_to_the_decision(cli, mail):
    cli("import", mail / "truth.csv")
    assert "no weights until a model is trained" in cli("explain", "m00001").output
    cli("train", "first", "--features", "twelve")
    item = json.loads(cli("explain", "m00001", "--json").stdout)
    found = item["explanation"]
    assert (item["model"], found["country"]) == ("first", item["given"])
    assert item["seen"]
    assert [row["description"].split()[0] for row in found["features"]] == [f"F{n}" for n in range(1, 13)]
    totals = [sum(term["weights"][at] for term in found["terms"] if term["weights"]) for at in (0, 1)]
    assert 2.718282 ** (totals[1] - totals[0]) == pytest.approx(found["chances"][1] / found["chances"][0], rel=0.01)
    assert "F5 first letter" in cli("explain", "m00001").stdout
    assert "no item" in cli("explain", "nobody", status=2).output


@pytest.mark.parametrize(("features", "width"), [("preliminary", 7), ("all", 30)])
def test_exported_vectors_give_the_same_naive_bayes_without_images(cli, mail, features, width):
    cli("import", mail / "truth.csv")
    cli("mail", "vectors", "vectors.txt", "--features", features)
    assert {len(line.split()) for line in Path("vectors.txt").read_text().splitlines()} == {2 + width}
    assert "exists" in cli("mail", "vectors", "vectors.txt", status=2).output
    cli("--db", "bare.db", "import", "vectors.txt")
    explained = []
    for db in ("curate.db", "bare.db"):
        cli("--db", db, "train", "first", "--features", features)
        explained.append(json.loads(cli("--db", db, "explain", "m00002", "--json").stdout)["explanation"]["features"])
    pictured, bare = (
        [(row["name"], row["value"], row["weights"] and row["weights"][0]) for row in own] for own in explained
    )
    assert pictured == bare


def test_the_ablation_shows_that_letters_tell_more_than_lines(cli, mail):
    cli("import", mail / "truth.csv")
    found = json.loads(cli("mail", "ablate", "--folds", 3, "--json", "--out", "ablation.csv").stdout)
    rows = {row["feature"]: row for row in found["features"]}
    assert (found["by"], found["folds"], list(found["sets"])) == (["writer"], 3, ["preliminary", "twelve", "all"])
    assert rows["first_letter"]["alone"] > rows["lines"]["alone"]
    assert found["features"][-1]["so_far"] == found["accuracy"] == found["sets"]["all"] > found["prior"]
    assert len(Path("ablation.csv").read_text().splitlines()) == 31
