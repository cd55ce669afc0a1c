import json
from pathlib import Path

import pytest
import yaml

from curate import Record, Region, correct, exclude, import_records, make_split, tag
from curate.core.errors import CurateError
from curate.truth.error_estimates import estimate_error, keep_estimate
from harness import datasheet

STATED = [
    "--title",
    "Wills: *1914*",
    "--description",
    "x",
    "--url",
    "https://example.org",
    "--software",
    "eScriptorium",
]
STATED += ["--license", "CC BY-SA 4.0", "--language", "fr,grc", "--years", "1898-1918", "--writing", "only-manuscript"]


@pytest.fixture
def wills(store):
    texts = ["Zelda Quimby\n4 Elm Road", "e\u0301|`", "αβ é", "no", "Elm", "gone"]
    writers = ["Hubert", "hubert", "Odile", "Odile; Pascal", "Yves", "Gaston"]
    records = [
        Record(f"piece{n}", f"piece{n}.png", fields={"text": text, "label": "Elmtown"}, groups={"writer": writer})
        for n, (text, writer) in enumerate(zip(texts, writers, strict=True))
    ]
    page = Record("piece6", regions=[Region("b", "block", ()), Region("l", "line", (), "ab", "b")])
    import_records(store, [*records, page])
    exclude(store, ["piece5"], why="Quimby")
    make_split(store, "main", parts={"train": 1, "test": 1})
    return store


def test_the_counts_are_of_the_items_in_use(wills):
    sheet = datasheet(wills)
    counts = {"items": 6, "pages": 1, "blocks": 1, "lines": 7, "words": 11, "characters": 36, "excluded items": 1}
    assert sheet.counts == counts | {"transcribed items": 6}
    assert (sheet.groups["writer"].count, sheet.groups["writer"].lacking) == (4, 1)
    assert (sheet.alphabet["é"], sheet.scripts, sheet.unicode_form) == (2, ["Latn", "Grek"], "None")
    assert "| ` \\| ` | U+007C | 1 |" in sheet.markdown() and "| space | U+0020 | 4 |" in sheet.markdown()
    assert "Not estimated" in sheet.markdown() and "No writer, document or duplicated scan" in sheet.markdown()


def test_corrections_are_counted_since_import_or_since_a_tag(wills):
    correct(wills, "piece3", {"text": "note"})
    tag(wills, "v1")
    correct(wills, "piece4", {"text": "Elk", "country": "FR"})
    correct(wills, "piece6#l", {"text": "x"})
    correct(wills, "piece6#l", {"text": "ab"})
    with wills.change(source="model") as change:
        change.set("piece0", "label", "other")
    import_records(wills, [Record("new")])
    ever, lately = datasheet(wills).corrections, datasheet(wills, since="v1").corrections
    assert (ever.changed, ever.filled_in, ever.character_edits) == ({"text": 2, "label": 1}, {"country": 1}, 3)
    assert (lately.changed, lately.character_edits, lately.items_added) == ({"text": 1, "label": 1}, 1, 1)
    assert datasheet(wills).written_by_models == 1


def test_the_card_has_its_header_the_estimate_and_the_citation(wills, cli):
    keep_estimate(wills, estimate := estimate_error(1, 4, 7, field="text", version=1))
    Path("a.bib").write_text("@misc{a,\n  title = {```}\n}\n")
    cli("datasheet", *STATED, "--citation", "a.bib", "--out", "README.md")
    _, header, body = Path("README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header) == {
        "pretty_name": "Wills: *1914*",
        "license": "cc-by-sa-4.0",
        "language": ["fr", "grc"],
        "task_categories": ["image-to-text", "image-classification"],
        "tags": ["ocr", "htr", "handwriting"],
        "size_categories": ["n<1K"],
    }
    assert str(estimate) in body and "# Wills: \\*1914\\*" in body and "````bibtex\n@misc{a,\n" in body
    assert "a.txt: No such file" in cli("datasheet", "--citation", "a.txt", status=2).stderr


def test_the_catalogue_entry_has_what_its_schema_requires(wills, cli):
    assert not cli("datasheet", *STATED, "--author", "Roy, Anne", "--out", "entry.yml").stderr
    entry = yaml.safe_load(Path("entry.yml").read_text())
    assert entry.keys() >= {"schema", "title", "description", "url", "script-type", "production-software"}
    assert (entry["language"], entry["time"]) == (["fra", "grc"], {"notBefore": "1898", "notAfter": "1918"})
    assert entry["hands"] == {"count": "less-than-11", "precision": "estimated"}
    assert entry["license"] == {"name": "CC BY-SA 4.0", "url": "https://creativecommons.org/licenses/by-sa/4.0/"}
    assert {"metric": "lines", "count": 7} in entry["volume"] and "4" in entry["characters"]["members"]
    assert (entry["format"], entry["authors"]) == ("Image-Text-Pairs", [{"name": "Anne", "surname": "Roy"}])
    assert "requires --title, --description, --url, --language" in cli("datasheet", "--format", "htr-united").stderr


def test_no_form_holds_a_text_an_id_or_a_name_even_where_a_split_leaks(wills, cli):
    for n in range(5):
        correct(wills, f"piece{n}", {"writer": "Hubert"}, why="Quimby")
    forms = [cli("datasheet", *more).output for more in ([], ["--since", "1", "--json"], ["--format", "htr-united"])]
    assert "This split leaks" in forms[0]
    assert json.loads(cli("datasheet", "--json").stdout)["splits"][0]["leaks"] == 1
    for private in ("Quimby", "Elm", "piece", "Hubert", "Odile", str(wills.path.parent)):
        assert not any(private in form for form in forms)


@pytest.mark.parametrize(
    "stated",
    [{"years": "1918-1898"}, {"languages": "French"}, {"writing": "hand"}, {"url": "javascript:x"}, {"since": "v9"}],
)
def test_what_cannot_be_right_is_refused(wills, stated):
    with pytest.raises(CurateError, match=next(iter(stated.values()))):
        datasheet(wills, **stated)


def test_conventions_are_inferred_from_the_texts(store):
    import_records(store, [Record(str(n), fields={"text": f"le {n}^e >jour< mois"}) for n in range(3)])
    sheet = datasheet(store)
    assert len(sheet.inferred_conventions) == 2
    assert all(
        "^ marks a superscript (3 texts)" in form for form in (sheet.markdown(), " ".join(sheet.htr_united().split()))
    )
