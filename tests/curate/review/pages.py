"""What the tests do to a page, and wait for on it."""

from playwright.sync_api import expect


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def shows(page, item):
    expect(page.locator(".card:not([aria-busy])")).to_have_attribute("data-item", item)
    expect(page.locator(".card")).to_be_visible()


def press(page, key, then):
    page.keyboard.press(key)
    shows(page, then)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")
