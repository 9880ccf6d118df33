"""Starts Chromium under Playwright, and logs it in to a dashboard."""

from contextlib import contextmanager

import httpx
from playwright.sync_api import expect, sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

expect.set_options(timeout=30_000)  # A guard against hanging, not a target.


@contextmanager
def launched(executable):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=[*_OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()


def login_url(url, token):
    reply = httpx.post(f"{url}/ui/login", headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    return reply.raise_for_status().json()["url"]


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def submit(page, verb, fields=None):
    """Fill the open dialog in by its fields' names, and send it."""
    dialog = page.get_by_role("dialog")
    for name, value in (fields or {}).items():
        dialog.locator(f"[name={name}]").fill(value)
    button(dialog, verb).click()
    return dialog
