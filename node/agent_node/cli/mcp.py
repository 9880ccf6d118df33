"""`agent-node mcp`."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from agent_node.adapters.confinement import Confinement
from agent_node.adapters.mcp import clients
from agent_node.calls import about
from agent_node.cli import output
from agent_node.cli.commands import examples_text, shared_options, terminal_call
from agent_node.errors import NodeError
from agent_node.memory.write.drafts import new_scope
from agent_node.settings import home_path, load_settings
from agent_node_identity import parse_address

if TYPE_CHECKING:
    from agent_node import Node

_EXAMPLES = [
    "",
    "--scope /projects/apollo --print-config claude-code",
    "--scope /tools/git --wrap -- uvx mcp-server-git",
]


@click.command("mcp", params=shared_options(), epilog=examples_text("mcp", _EXAMPLES))
@click.option(
    "--scope", default="/", metavar="SCOPE", help="Confine every tool to this scope and all below it."
)
@click.option("--user", metavar="ID", help="Work for this end user, under /users/ID.")
@click.option(
    "--talk-to", multiple=True, metavar="ADDRESS", help="Let the model exchange messages with this wallet."
)
@click.option(
    "--print-config",
    "client",
    type=click.Choice(list(clients.PLACES), case_sensitive=False),
    help="Print what that client needs to start this command, and exit.",
)
@click.option(
    "--wrap", is_flag=True, help="Run the MCP server given after --, and remember how its calls go."
)
@click.argument("server", nargs=-1, metavar="[-- SERVER...]")
def command(
    agent: str | None,
    as_json: bool,
    scope: str,
    user: str | None,
    talk_to: tuple[str, ...],
    client: str | None,
    wrap: bool,
    server: tuple[str, ...],
) -> int:
    """Offer this agent's memory to an MCP client, on standard input and output.

    The tools are remember, recall, context, forget and resolve, and with --talk-to also find_agent, send_message
    and read_inbox. It makes the agent on first use, and syncs with peers while it runs.
    """
    if wrap != bool(server):
        raise click.UsageError("Give --wrap and a server's command together: --wrap -- COMMAND ARGUMENTS.")
    Confinement(scope, user)
    with about("talk_to"):
        wallets = list(map(parse_address, talk_to))
    if client:
        new_scope(scope)  # Or the server would be refused on every write.
        agent = agent or load_settings(home_path()).agent
        flags = {"--agent": agent, "--scope": None if scope == "/" else scope, "--user": user}
        arguments = [word for flag, value in flags.items() if value is not None for word in (flag, value)]
        arguments += [word for wallet in wallets for word in ("--talk-to", wallet)]
        _print_configuration(client, arguments, server, as_json)
    elif wrap:
        from agent_node.adapters.mcp import outcomes, wrapping

        with _opened(agent) as node:
            return wrapping.wrap(server, outcomes.Outcomes(node, scope, user))
    else:
        _serve(agent, scope, user, wallets)
    return 0


def _print_configuration(client: str, arguments: list[str], server: tuple[str, ...], as_json: bool) -> None:
    name = clients.NAME
    if server:
        name, in_full = clients.wrapped(server)
        arguments = [*arguments, "--wrap", "--", *in_full]
    variables, notices = clients.environment()
    configuration = {"mcpServers": {name: clients.server_entry(arguments, variables)}}
    if as_json:
        output.print_json(configuration)
    else:
        click.echo(json.dumps(configuration, indent=2))
        click.echo(clients.advice(client, name, arguments, variables), err=True)
    for notice in notices:
        click.echo(notice, err=True)


@contextmanager
def _opened(agent: str | None) -> Iterator["Node"]:
    from agent_node import Node

    with terminal_call(agent, create=True) as call, Node.open(call.agent.address) as node:
        logging.basicConfig(
            level=call.settings.log_level.upper(), format="%(asctime)s %(levelname)s %(message)s"
        )
        yield node


def _serve(agent: str | None, scope: str, user: str | None, talk_to: list[str]) -> None:
    import asyncio

    try:
        from agent_node.adapters.mcp.server import memory_server, serve_stdio
    except ModuleNotFoundError as error:
        raise NodeError(str(error), code="missing_extra") from None
    from agent_node.sidecar.server import working

    async def serve(node: "Node") -> None:
        async with working(node.agent):
            await serve_stdio(memory_server(node, scope, user=user, talk_to=talk_to))

    with _opened(agent) as node:
        asyncio.run(serve(node))
