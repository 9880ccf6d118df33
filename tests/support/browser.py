"""Starts Chromium under Playwright, and logs it in to a dashboard."""

import json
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


def logged_in(url, token):
    """A script that logs a new browser in as a link would, which saves loading the page twice."""
    code = login_url(url, token).partition("=")[2]
    granted = httpx.post(f"{url}/ui/session", json={"code": code}, trust_env=False).json()
    stored = {"agent": granted["agent"], f"token {granted['agent']}": granted["token"]}
    return f"if (location.port && !localStorage.agent) Object.assign(localStorage, {json.dumps(stored)});"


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
