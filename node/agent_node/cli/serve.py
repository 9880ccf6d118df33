"""`agent-node serve`."""

from typing import Any

import click
from msgspec.structs import replace

from agent_node.accounts.opening import adopt_mounted, choose_agent
from agent_node.calls import Console
from agent_node.cli import output
from agent_node.cli.commands import examples_text, shared_options, terminal_call
from agent_node.cli.logs import start_logging
from agent_node.maintenance.encrypting import about_unused_password

_PORT = click.IntRange(0, 65_535)
_EXAMPLES = [
    "--create",
    "--peer-host 0.0.0.0 --public-url https://memory.example.com",
    "--host 0.0.0.0 --allow-host memory.example.com",
    "--proxy https://api.openai.com/v1 --proxy-user me",
]


@click.command("serve", params=shared_options(), epilog=examples_text("serve", _EXAMPLES))
@click.option("--create", is_flag=True, help="Make the agent, with a new wallet, if it is missing.")
@click.option(
    "--all", "every", is_flag=True, help="Serve every agent of the home, also those that are added later."
)
@click.option(
    "--host", metavar="HOST", help="Where the local API listens, if not on loopback. It has no TLS."
)
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="A name that the local API answers to. Repeatable."
)
@click.option("--port", type=_PORT, metavar="PORT", help="Of the local API. 0 takes any free one.")
@click.option(
    "--peer-host", metavar="HOST", help="Where the peer port listens. 0.0.0.0 lets other machines in."
)
@click.option("--peer-port", type=_PORT, metavar="PORT", help="That peers dial. 0 takes any free one.")
@click.option("--public-url", metavar="URL", help="Where peers reach this node. It is signed and announced.")
@click.option(
    "--token-file", metavar="PATH", help="Also write the token there, readable by the file's group."
)
@click.option("--proxy", metavar="URL", help="An OpenAI-style base URL. Adds a `proxy_url` that has memory.")
@click.option(
    "--proxy-user",
    metavar="NAME",
    help="If one person uses the proxy: whose the requests that name no user are.",
)
@click.option("--hub", is_flag=True, help="Keep mailboxes for agents that can't accept connections.")
@click.option("--log-format", type=click.Choice(["text", "json"]), help="Of the log, on standard error.")
def command(
    agent: str | None,
    as_json: bool,
    create: bool,
    every: bool,
    hub: bool,
    proxy_user: str | None,
    log_format: str | None,
    **options: Any,
) -> None:
    """Run the sidecar: the local API, the peer port and background work.

    Once ready, it prints one line: a JSON object with `url`, `peer_url` and `token_file`.
    """
    if every and agent:
        raise click.UsageError("Give --all or --agent, not both.")
    if proxy_user is not None and options["proxy"] is None:
        raise click.UsageError("--proxy-user needs --proxy, with the base URL of the model's API.")
    from agent_node.sidecar.roster import EveryAgent
    from agent_node.sidecar.server import run

    with terminal_call(agent, create=create) as call:
        start_logging(call.settings.log_level, log_format or call.settings.log_format)
        call.settings = replace(call.settings, hub=True) if hub else call.settings
        if proxy_user is not None:
            call.settings = replace(call.settings, proxy_user=proxy_user)
        call.console = Console()  # Its notices go to the log.
        if unused := about_unused_password(call.home):
            call.console.notice(unused)
        if every and not (adopt_mounted(call) or call.home.addresses()):
            choose_agent(call, None, create=create)  # Makes one, or says that there is none.
        run(EveryAgent(call.home, call.settings) if every else call.agent, output.print_json, **options)
