"""What the tests do to a page, and wait for on it."""

from contextlib import contextmanager

from PIL import Image, ImageDraw
from playwright.sync_api import expect

from curate.imaging.decode import encode


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def shows(page, item):
    expect(page.locator("#view:not([inert]) .task:not([aria-busy], [hidden])")).to_have_attribute("data-item", item)


def press(page, key, then):
    page.keyboard.press(key)
    shows(page, then)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def undo(page, says, key="Control+z"):
    page.keyboard.press(key)
    expect(page.locator("#view[inert]")).to_have_count(0)
    expect(page.locator("#note")).to_contain_text(says)


def button(page, name):
    return page.get_by_role("button", name=name)


def opened(page, view, count=None):
    """Waits for the item view, or for the grid with so many tiles."""
    expect(page.locator(".tile" if view == "grid" else ".item[data-item]")).to_have_count(count or 1)
    return page


def values(store, field, count):
    return [value for (value,) in store.rows([field], excluded=True, limit=count)]


@contextmanager
def unanswered(page, route):
    """Keeps back the requests to a route until the block ends."""
    kept, keeping = [], True
    page.route(f"**/api/{route}*", lambda request: kept.append(request) if keeping else request.continue_())
    yield
    keeping = False
    for request in kept:
        request.continue_()


def drag(page, start, end):
    """Between two points of an image that is 400 pixels wide."""
    # The image is fitted again in the frame after the layout changes.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    paper = page.locator(".paper").bounding_box()
    scale = paper["width"] / 400
    (x0, y0), (x1, y1) = ((paper["x"] + x * scale, paper["y"] + y * scale) for x, y in (start, end))
    page.mouse.move(x0, y0)
    page.mouse.down()
    page.mouse.move(x1, y1, steps=2)
    page.mouse.up()


def printed(*lines, size=(200, 56)):
    image = Image.new("L", size, 255)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 8 + 80 * number), line, fill=0, font_size=32)
    return encode(image)
