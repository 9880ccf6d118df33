"""`agent-node serve`."""

import asyncio
import logging
from typing import TYPE_CHECKING

import click

from agent_node.cli import output
from agent_node.cli.commands import examples_text, shared_options, terminal_call

if TYPE_CHECKING:
    from agent_node.sidecar.server import Ready

_PORT = click.IntRange(0, 65_535)


@click.command(
    "serve",
    params=shared_options(),
    epilog=examples_text("serve", ["--create", "--port 0 --peer-port 0 --json"]),
)
@click.option("--create", is_flag=True, help="Make the agent, with a new wallet, if it is missing.")
@click.option(
    "--port", type=_PORT, metavar="PORT", help="Of the local API, on loopback. 0 takes any free one."
)
@click.option("--peer-port", type=_PORT, metavar="PORT", help="That peers dial. 0 takes any free one.")
def command(agent: str | None, as_json: bool, create: bool, port: int | None, peer_port: int | None) -> None:
    """Run the sidecar: the local API, the peer port and background work.

    Once ready, it prints one line with `url`, `peer_url` and `token_file`.
    """
    from agent_node.sidecar.server import serve

    def on_ready(ready: "Ready") -> None:
        if as_json:
            output.print_json(ready)
        else:
            click.echo(
                f"{ready.address} is ready: url {ready.url} peer_url {ready.peer_url} token_file {ready.token_file}"
            )

    with terminal_call(agent, create=create) as call:
        settings = call.settings
        logging.basicConfig(level=settings.log_level.upper(), format="%(asctime)s %(levelname)s %(message)s")
        ports = (
            settings.port if port is None else port,
            settings.peer_port if peer_port is None else peer_port,
        )
        asyncio.run(serve(call.agent, *ports, on_ready))
