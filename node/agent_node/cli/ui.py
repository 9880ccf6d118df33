"""`agent-node ui`."""

import html
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agent_node.agent import Agent
from agent_node.cli import output
from agent_node.cli.commands import examples_text, shared_options, terminal_call
from agent_node.errors import InvalidInput, Unreachable
from agent_node.store.private_files import write_private

if TYPE_CHECKING:
    from agent_node.accounts.sidecars import Ready


def _login_url(sidecar: "Ready") -> str:
    import httpx

    token = Path(sidecar.token_file).read_text().strip()
    try:
        reply = httpx.post(
            f"{sidecar.url}/ui/login",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=30,
        )
        return str(reply.raise_for_status().json()["url"])
    except httpx.HTTPError as error:
        cause = str(error).partition("\n")[0]
        raise Unreachable(
            f"The sidecar at {sidecar.url} gave no login ({cause}). Restart it and try again."
        ) from None


def _open_browser(agent: Agent, url: str) -> None:
    """By way of a private file, because other users of this machine can read a browser's command line."""
    import webbrowser

    page = agent.folder / "dashboard.html"
    write_private(
        page, f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">'.encode()
    )
    webbrowser.open(page.absolute().as_uri())


@click.command("ui", params=shared_options(), epilog=examples_text("ui", ["", "--agent researcher --json"]))
def command(agent: str | None, as_json: bool) -> None:
    """Open the dashboard in a browser.

    It prints a login link that works once, within 10 minutes. With --json it prints that `url` and opens
    nothing. If the agent has no sidecar running, this runs one until you stop it.
    """
    from agent_node.accounts.sidecars import running

    def show(sidecar: "Ready") -> None:
        url = _login_url(sidecar)
        if as_json:
            output.print_json({"url": url})
        else:
            click.echo(
                f"Opening the dashboard. If no browser shows it, use this link, which works once:\n{url}"
            )
            _open_browser(call.agent, url)

    def show_own(sidecar: "Ready") -> None:
        click.echo("No sidecar was running, so this command runs one. Stop it with Ctrl-C.", err=True)
        show(sidecar)

    with terminal_call(agent) as call:
        if sidecar := running(call.agent):
            show(sidecar)
            return
        from agent_node.sidecar.server import run

        try:
            run(call.agent, show_own)
        except InvalidInput as error:
            if error.code != "port_unavailable":
                raise
            run(call.agent, show_own, port=0, peer_port=0)
