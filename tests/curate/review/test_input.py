"""One gesture makes one decision, on what was on screen when it began."""

from playwright.sync_api import expect

from curate.audit.decisions import dismiss
from curate.store.findings import Finding
from curate.store.history import log
from curate.store.listing import list_findings
from tests.curate.review.pages import button, keys, opened, press, saved, shows, unanswered, undo, values


def test_an_exact_code_or_name_is_saved_and_a_guess_only_once_it_was_seen(mail, visit):
    page = visit()
    shows(page, "m0")
    for number, typed in enumerate(["de", "us", "n/a", "Côte d’Ivoire "]):
        page.keyboard.type(typed)
        press(page, "Enter", then=f"m{number + 1}")
    page.keyboard.type("gre")
    expect(page.locator(".options[data-seen]:not([aria-busy]) [aria-selected=true]")).to_contain_text("Greece")
    press(page, "Enter", then="m5")

    saved(page)

    # With the clock stopped, no guess has been on screen long enough: Enter only spells it out.
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 3600"))
    page.keyboard.insert_text("Deutschl")
    expect(page.locator(".options [aria-selected=true]")).to_contain_text("Germany")
    press(page, "Enter", then="m5")
    expect(page.get_by_label("New country")).to_have_value("Germany")
    page.clock.resume()
    press(page, "Enter", then="m6")

    with unanswered(page, "complete"):
        page.keyboard.type("Chil")
        press(page, "Enter", then="m7")
    expect(page.locator(".problem")).to_contain_text("'Chil' does not identify a single country")
    assert values(mail, "country", 7) == ["DE", "US", None, "CI", "GR", "DE", "FR"]
    page.locator(".problem").get_by_role("button", name="Edit").click()
    page.keyboard.type("Chile\n")
    saved(page)
    assert mail.record("m6").fields == {"country": "CL"}


def test_a_double_click_a_right_click_and_a_held_key_decide_once_or_not_at_all(mail, visit):
    page = visit()
    shows(page, "m0")
    button(page, "Accept").dblclick()
    shows(page, "m1")
    button(page, "Exclude").dblclick()
    shows(page, "m2")
    page.keyboard.type("Norw")
    page.locator(".options").get_by_text("Norway").click(button="right")
    page.locator(".options").get_by_text("Norway").dblclick()
    shows(page, "m3")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    shows(page, "m4")
    # The press begins on one finding, and ends on the next.
    button(page, "Accept").hover()
    page.mouse.down()
    press(page, "ArrowRight", then="m5")
    page.mouse.up()
    press(page, "Space", then="m6")
    saved(page)
    assert values(mail, "country", 6) == ["PE", "FR", "NO", "PE", "FR", "FR"]
    assert [change.why.split()[-1] for change in log(mail)[-2::-1]] == ["accept", "exclude", "edit", "accept", "keep"]


def test_by_touch_alone_on_a_phone(mail, visit):
    page = visit(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800})
    shows(page, "m0")
    button(page, "Edit").tap()
    page.get_by_label("All countries").select_option("JP")
    page.locator(".options").get_by_text("Japan").tap()
    shows(page, "m1")
    saved(page)
    assert len(log(mail)) == 2
    page.get_by_role("link", name="Grid").tap()
    for item in ("m1", "m4"):
        page.locator(f".tile[data-item={item}] .tick").tap()
    button(page, "Set country").tap()
    button(page, "Clear").tap()
    expect(page.locator(".tile.written")).to_have_count(2)
    assert values(mail, "country", 5) == ["JP", None, "FR", "FR", None]
    button(page, "Undo").tap()
    expect(page.locator("#note")).to_contain_text("Undid the country of 2 items")


def test_buttons_stay_put_and_text_that_nothing_takes_decides_nothing(store, add, doubt, visit):
    add(a={"country": "FR"}, b={"country": "FR"}, c={"country": "FR"})
    doubt(
        Finding("a", "wrong", 0.9, "one", "country", "FR", "PE"),
        Finding("b", "wrong", 0.8, "two", "country", "FR"),
        Finding("c", "blank", 0.7, "no ink"),
    )
    page, places = visit(), []
    for item in "abc":
        shows(page, item)
        places.append([button(page, name).bounding_box() for name in ("Accept", "Keep", "Skip", "Exclude")])
        if item != "c":
            keys(page, "ArrowRight")
    assert places[0] == places[1] == places[2]
    page.keyboard.type("Costa Rica")
    expect(page.locator("#stray:not([data-idle]) input")).to_have_value("Costa Rica")
    press(page, "Enter", then="c")
    assert len(list_findings(store)) == 3

    dismiss(store, [list_findings(store)[0].number], who="bob")
    keys(page, "Space")
    expect(button(page, "Return to 1 skipped")).to_be_visible()
    undo(page, "Undid dismissing “Blank” on c")
    shows(page, "c")


def test_dead_keys_input_methods_and_pasting_open_the_editor(store, add, doubt, visit):
    add(**{name: {"text": "x"} for name in "abcd"})
    doubt(*(Finding(name, "wrong", 0.9 - n / 10, "reads y", "text", "x", "y") for n, name in enumerate("abcd")))
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    shows(page, "a")
    protocol = page.context.new_cdp_session(page)

    def compose(key, code, text=None):
        protocol.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code})
        if text:
            protocol.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

    compose("Dead", 221, "^")
    page.keyboard.insert_text("ê")
    page.keyboard.type("tre ? ")
    press(page, "Enter", then="b")

    # Space chooses among the input method's candidates, and Enter takes one. Neither is a command.
    compose("Process", 229, "とうきょう")
    compose(" ", 229, "東京")
    compose("Enter", 229)
    page.keyboard.insert_text("東京")
    shows(page, "b")
    press(page, "Enter", then="c")

    page.evaluate("navigator.clipboard.writeText(' Łódź\\n')")
    page.keyboard.press("Control+v")
    expect(page.get_by_label("New text")).to_have_value(" Łódź\n")
    press(page, "Enter", then="d")
    saved(page)
    assert values(store, "text", 4) == ["être ?", "東京", "Łódź", "x"]


def test_an_open_editor_keeps_its_keys_and_its_items(mail, visit):
    page = visit()
    shows(page, "m0")
    page.keyboard.type("Chil")
    page.locator(".stage").click()
    page.keyboard.type("e")
    page.get_by_label("Zoom in").click()
    press(page, "Enter", then="m1")

    page.get_by_role("link", name="Grid").click()
    opened(page, "grid", 12)
    for item in ("m3", "m1"):
        page.locator(f".tile[data-item={item}]").click()
    page.keyboard.type("Norw")
    page.locator(".tile[data-item=m5]").click()
    page.keyboard.type("ay\nJapan\nIndia\n")
    saved(page)
    assert values(mail, "country", 8) == ["CL", "NO", "FR", "FR", "FR", "JP", "IN", "FR"]


def test_a_digit_and_enter_give_one_label(store, add, doubt, visit):
    add(**{f"d{n:02}": {"label": "1"} for n in range(32)})
    doubt(Finding("d01", "wrong", 0.9, "looks like 7", "label", "1", "7"))
    page = opened(visit("#grid"), "grid", 32)
    keys(page, "5", "Enter")
    saved(page)
    assert values(store, "label", 3) == ["5", "1", "1"]


def test_keys_that_outrun_the_page_decide_nothing(mail, visit):
    page = visit()
    shows(page, "m0")
    press(page, "Enter", then="m1")
    saved(page)
    with unanswered(page, "save"):
        keys(page, "Control+z", "Delete", "Enter", *"Chi")
    shows(page, "m0")
    page.keyboard.type("le\n")
    press(page, "ArrowRight", then="m1")
    assert (values(mail, "country", 2), len(log(mail))) == (["FR", "FR"], 3)

    page.goto(page.url.split("#")[0] + "#item?id=m0")
    opened(page, "item")
    with unanswered(page, "item"):
        keys(page, "PageDown", "Control+Delete")
    expect(page.locator(".title")).to_have_text("m1")
    assert mail.count("state=excluded") == 0
