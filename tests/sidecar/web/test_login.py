"""`ui`, the login, the event stream, and what the page's routes refuse."""

import json
import os
import signal
import subprocess
import sys

import httpx
import pytest
from playwright.sync_api import expect

from agent_node.sidecar.web import login
from support.browser import button, login_url
from support.nodes import cli_json, eventually, run_cli


@pytest.fixture
def http(sidecar):
    with httpx.Client(base_url=sidecar.url, trust_env=False, timeout=30) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def recording_browser(tmp_path):
    script = tmp_path / "browser"
    script.write_text(f'#!/bin/sh\nprintf %s "$1" > "{tmp_path}/opened"\n')
    script.chmod(0o700)
    return {"BROWSER": str(script)}


def test_the_link_that_ui_prints_works_once(node, home, serve, new_page, recording_browser, tmp_path):
    process = serve(node)
    url = cli_json(home, "ui", env=recording_browser)["url"]
    assert url.startswith(process.url) and process.token not in url
    assert not (tmp_path / "opened").exists()
    page, other = new_page(), new_page()
    page.goto(url)
    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert "login" not in page.url
    page.clock.install()
    page.reload()
    expect(page.get_by_text("No memories yet")).to_be_visible()
    process.process.send_signal(signal.SIGSTOP)
    page.clock.fast_forward(17_000)
    expect(page.get_by_text("No answer", exact=True)).to_be_visible()
    process.process.send_signal(signal.SIGCONT)
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    other.goto(url)
    expect(other.get_by_text("has been used or has expired")).to_be_visible()

    process.stop()
    expect(page.get_by_role("alert").first).to_contain_text("The sidecar has stopped")
    serve(node, "--port", process.url.rpartition(":")[2])
    expect(page.get_by_text("Your login has expired")).to_be_visible()


def test_ui_opens_a_browser_with_no_secret_on_its_command_line(
    sidecar, home, new_page, recording_browser, tmp_path
):
    code = run_cli(home, "ui", env=recording_browser).stdout.split("#login=")[1].strip()
    opened = (tmp_path / "opened").read_text()
    assert code not in opened
    page = new_page()
    page.goto(opened)
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()


def test_ui_runs_a_sidecar_if_there_is_none_even_when_the_usual_port_is_taken(node, new_node, new_page):
    with new_node("other").serve(port=0, peer_port=0) as other:
        ports = {"AGENT_NODE_PORT": other.url.rpartition(":")[2], "AGENT_NODE_PEER_PORT": "0"}
        command = [sys.executable, "-m", "agent_node", "ui", "--json"]
        with subprocess.Popen(command, env=os.environ | ports, stdout=subprocess.PIPE) as process:
            try:
                page = new_page()
                page.goto(json.loads(process.stdout.readline())["url"])
                expect(page.get_by_text("solo")).to_be_visible()
            finally:
                process.terminate()
    assert process.returncode == 0


def test_the_page_says_when_there_is_no_login_and_logging_out_ends_it(sidecar, http, new_page):
    page = new_page()
    page.goto(sidecar.url)
    expect(page.get_by_text("Log in from your terminal")).to_be_visible()
    page.goto(login_url(sidecar.url, sidecar.token))
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    token = page.evaluate("localStorage['token ' + localStorage.agent]")
    second = page.context.new_page()
    second.goto(login_url(sidecar.url, sidecar.token))
    expect(second.get_by_role("heading", name="Overview")).to_be_visible()
    assert http.post("/v1/status", headers=bearer(token)).status_code == 200
    button(page, "Log out").click()
    expect(page.get_by_text("You have logged out")).to_be_visible()
    assert http.post("/v1/status", headers=bearer(token)).status_code == 401
    expect(second.get_by_role("heading", name="Overview")).to_be_hidden()
    page.reload()
    expect(page.get_by_text("Log in from your terminal")).to_be_visible()


@pytest.mark.parametrize(
    "answer",
    [lambda asked: asked.abort(), lambda asked: asked.fulfill(body='{"agent": "')],
    ids=["none", "cut short"],
)
def test_logging_in_says_when_the_sidecar_gave_no_answer(sidecar, new_page, answer):
    page = new_page()
    page.route("**/ui/session", answer)
    page.goto(login_url(sidecar.url, sidecar.token))
    expect(page.get_by_role("heading", name="The sidecar did not answer")).to_be_visible()
    assert "login" not in page.url


def test_a_chart_says_when_it_did_not_load_and_a_reload_draws_it(node, sidecar, new_page):
    node.remember("Acme renews in March")
    page = new_page()
    page.route("**/chart.umd.min.js", lambda asked: asked.abort())
    page.goto(login_url(sidecar.url, sidecar.token))
    expect(page.get_by_text("The chart did not load")).to_be_visible()
    page.unroute("**/chart.umd.min.js")
    page.reload()
    eventually(lambda: page.evaluate("Boolean(window.Chart?.getChart(document.querySelector('canvas')))"))


def test_logging_out_says_when_the_sidecar_did_not_hear_of_it(visit):
    page = visit()
    page.route("**/ui/session", lambda asked: asked.abort())
    button(page, "Log out").click()
    expect(page.get_by_text("Only this browser is logged out")).to_be_visible()


def test_a_link_opened_in_a_new_tab_shows_the_same_agent(node, home, new_node, serve, new_page):
    other = new_node("other", home)
    process, page = serve(home, "--all"), new_page()
    tabs = [page, page.context.new_page()]
    for tab, each in zip(tabs, (node, other), strict=True):
        tab.goto(login_url(process.url, each.token().token))
        expect(tab.locator(".brand code")).to_have_attribute("title", each.address)
    tabs[1].goto(page.get_by_role("link", name="Peers", exact=True).evaluate("(link) => link.href"))
    expect(tabs[1].locator(".brand code")).to_have_attribute("title", node.address)


def test_links_and_logins_expire(sidecar, http, monkeypatch):
    def redeem():
        return http.post(
            "/ui/session", json={"code": login_url(sidecar.url, sidecar.token).partition("=")[2]}
        )

    monkeypatch.setattr(login, "SESSION_SECONDS", 0)
    assert http.post("/v1/status", headers=bearer(redeem().json()["token"])).status_code == 401
    monkeypatch.setattr(login, "LINK_SECONDS", 0)
    assert redeem().json()["error"]["code"] == "login_expired"


def test_the_routes_refuse_other_sites_limited_tokens_and_wrong_input(node, sidecar, http):
    owner, limited = bearer(sidecar.token), bearer(node.token(read_only=True).token)
    for method, path in [
        ("POST", "/ui/login"),
        ("POST", "/ui/invite"),
        ("POST", "/ui/join"),
        ("GET", "/v1/events"),
    ]:
        assert http.request(method, path).status_code == 401
        for headers in (
            limited,
            owner | {"Origin": "http://other.example"},
            owner | {"Host": "other.example"},
        ):
            assert http.request(method, path, headers=headers).status_code == 403
    for body in ([], {"code": ["x"]}, {"code": "x"}):
        assert http.post("/ui/session", json=body).status_code == 401
    for body in ([], {}, {"device": True}, {"scope": "/a", "key_file": "wallet.key"}):
        assert http.post("/ui/invite", json=body, headers=owner).status_code == 400
    assert http.post("/ui/join", json={}, headers=owner).status_code == 400
    assert http.get("/ui/static/..%2Flogin.py").status_code == 404


def test_the_page_comes_under_a_strict_policy(http):
    policy = http.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_the_event_stream_tells_of_each_change_and_not_what_it_was(node, sidecar, http):
    with http.stream("GET", "/v1/events", headers=bearer(sidecar.token)) as reply:
        events = (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))
        before = next(events)
        node.remember("news")
        after = next(events)
    assert after.keys() == {"position"} and after["position"] > before["position"]
