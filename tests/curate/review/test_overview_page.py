"""Each count is the length of the list that it opens."""

import json
import re
from urllib.parse import parse_qsl, urlencode

from playwright.sync_api import expect

from curate.store.findings import Finding
from curate.truth.corrections import exclude
from tests.curate.review.pages import keys, opened, saved

LINKS = """links => links.map((link) => [link.getAttribute("href"), link.querySelector("b, .dim").textContent])"""


def test_each_bar_and_figure_counts_what_its_list_holds(store, add, doubt, cli, table, visit, ask):
    writers = ["Lee, Ann", "Lee", "Ann", "o'Hara \\ x", "021", "21b"]
    countries = [{"country": "FR"}, {"country": "PE"}, {"country": "Atlantis"}, {}, {"country": "FR", "text": "a b"}]
    add(**{f"m{n}": {"writer": writers[n % 6], "source": f"s{n % 2}"} | countries[n % 5] for n in range(30)})
    cli("split", "make", "main", "--by", "writer", "--parts", "train=50,val=50")
    cli("eval", "zulu", "--predictions", table("id,country,text", *(f"m{n},PE,a c" for n in range(30))))
    cli("eval", "alpha", "--predictions", table("id,country", *(f"m{n},FR" for n in range(30))))
    doubt(
        *(
            Finding(f"m{n}", "wrong", 0.9, "", "country", listed=n % 3 > 0, chain=f"c{n % 2}" * (n < 9))
            for n in range(20)
        ),
        *(Finding(f"m{n}", "blank", 0.5, "", listed=n % 2 == 0) for n in range(10)),
        *(Finding(f"m{n}", "duplicate", 0.9, "", related=f"m{n + 20}") for n in range(4)),
    )
    exclude(store, ["m0", "m1", "m4", "m13"], "torn")

    page = visit("#overview")
    expect(page.locator(".run summary b")).to_have_text(["alpha", "zulu"])
    expect(page.locator(".run summary").first).to_contain_text(re.compile(r"\d{4}, \d\d:\d\d"))
    expect(page.get_by_role("heading", name="by writer")).to_have_count(3)
    links = dict(page.locator("a.bar, a.figure, .legend a").evaluate_all(LINKS))
    assert len(links) > 40

    for link, shown in links.items():
        view, _, query = link[1:].partition("?")
        place = dict(parse_qsl(query))
        if view == "grid":
            tiles = json.loads(ask(f"api/sheet?{urlencode({'field': 'country'} | place)}").data)["tiles"]
            listed = len({tile["id"] for tile in tiles})
        else:
            # An item's next finding comes only once the last is out of the way.
            request = {"who": "ann", "queue": "findings", "count": 20, "skipped": []} | place
            listed = 0
            while tasks := json.loads(ask("api/assign", request).data)["tasks"]:
                listed += len(tasks)
                request["skipped"] += [finding["number"] for task in tasks for finding in task["findings"]]
        assert listed == int(shown.split()[0]), link

    page.locator(".bar", has_text="Lee, Ann").first.click()
    opened(page, "grid", 4)


def test_from_a_runs_failure_to_a_correction_and_its_undo(store, add, cli, table, visit):
    add(**{f"d{n}": {"label": "one" if n % 2 else "two", "writer": f"w{n // 2}"} for n in range(8)})
    cli("split", "make", "main", "--parts", "train=50,val=50")
    right, wrong, *rest = (item for (item,) in store.rows(["id"], "part=val"))
    rows = [f"{item},{label}" for item, label in store.rows(["id", "label"], ids=[right, *rest])]
    cli("eval", "base", "--predictions", table("id,label", f"{wrong},six", *rows))

    page = visit("#overview")
    expect(page.locator(".rates")).to_contain_text("75.0%")
    page.get_by_role("link", name="Wrong label").click()
    expect(page.locator(".tile .compared")).to_have_text(["Truthone", "Runsix"])
    page.get_by_label("Field").select_option("writer")
    expect(page.locator(".tile .own")).to_have_text([store.record(wrong).groups["writer"]])
    page.go_back()
    expect(page.locator(".tile .compared")).to_have_count(2)
    keys(page, "Enter")
    saved(page)
    assert store.record(wrong).fields == {"label": "six"}
    keys(page, "Control+Enter")
    expect(page.locator(".prediction")).to_have_text("basesix")
    expect(page.locator(".details")).to_contain_text("val in main")

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".rates")).to_contain_text("100.0%")
    page.get_by_role("button", name="Undo change 2").click()
    expect(page.locator(".rates")).to_contain_text("75.0%")


def test_a_runs_prediction_is_taken_line_by_line(letter, cli, table, visit):
    cli("eval", "base", "--predictions", table("id,text", "page,Dear Sin Thank you Youns"))
    page = visit("#overview")
    page.get_by_role("link", name="Misread: 2 words").click()
    expect(page.locator(".tile .name")).to_have_text(["page · line 1", "page · line 3"])
    expect(page.locator(".tile ins")).to_have_text(["n", "n"])
    keys(page, "Enter", "Control+Enter")
    expect(page.locator(".readings")).to_contain_text("Run baseYouns")
    page.locator(".readings").get_by_role("button", name="Take").click()
    saved(page)
    assert [region.text for region in letter().values()] == ["Dear Sin", "Dear", "Sin", "Thank you", "Youns"]
