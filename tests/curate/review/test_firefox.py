"""The main paths, in Firefox."""

import os
import shutil

import pytest

from tests.curate.review.firefox import launched
from tests.curate.review.pages import values


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not installed.")
    with launched(program, tmp_path / "profile") as browser:
        yield browser


def test_the_queue_the_grid_and_proofreading(mail, letter, server, firefox):
    def shows(item):
        firefox.wait(f"#view:not([inert]) .task[data-item={item}]:not([aria-busy])")

    firefox.send("Navigate", url=server.address)
    firefox.wait("dialog[open]")
    firefox.press(*"ann", "Enter")
    shows("m0")
    firefox.press("Enter")
    shows("m1")
    firefox.press(*"España", "Enter")
    shows("m2")
    firefox.press("Space")
    shows("m3")
    firefox.press("Control+z")
    firefox.wait("#note", "Undid confirming the country of m2")
    shows("m2")
    firefox.press(*"Chile")
    firefox.send("Refresh")
    firefox.wait(".problem", "Chile")
    shows("m2")
    firefox.click(".problem .buttons button")
    firefox.wait("#saving[data-state=saved]")

    firefox.click("#tabs [data-view=grid]")
    firefox.click(".tile[data-item=m4]")
    firefox.press(*"jp")
    firefox.click(".tile[data-item=m7]")
    firefox.press("Enter")
    firefox.wait(".tile.written[data-item=m4]", "Japan")
    assert values(mail, "country", 6) == ["PE", "ES", "CL", "FR", "JP", "FR"]

    firefox.press("Control+k", *"page#l2", "Enter")
    firefox.wait(".line-title", "Line 2")
    firefox.press(*"é!", "Enter", "Escape")
    firefox.wait(".timeline", "é!")
    firefox.click("polygon[data-region=l3]", drag=40)
    firefox.wait(".timeline", "line 3 moved")
    assert letter()["l2"].text == "Thank youé!"

    firefox.click("#tabs [data-view=overview]")
    firefox.wait(".figures", "13items")
