"""What a user does on the page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def ask(page, text):
    turns = page.locator(".turn").count()
    say(page, text)
    expect(page.locator(".actions:not(:empty)")).to_have_count(turns + 1)


def serious_faults(page):
    return [fault for fault in Axe().run(page).response["violations"] if fault["impact"] in ("serious", "critical")]
