"""Debian's Chromium, through Playwright."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def opened(browser, path, **options):
    """At a laptop's size. An error in a script, or a request for anything else, fails."""
    page = browser.new_page(
        **{"viewport": {"width": 1280, "height": 720}, "offline": True} | options
    )
    url, faults = Path(path).absolute().as_uri(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on(
        "request", lambda asked: asked.url.startswith((url, "data:")) or faults.append(asked.url)
    )
    page.goto(url)
    yield page
    page.close()
    assert faults == []


def find(page, name):
    page.keyboard.press("/")
    page.keyboard.insert_text(name)
    page.keyboard.press("Enter")
