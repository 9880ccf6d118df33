"""The list of verbs, and how a run ends: 0 done, 1 refused, not found or failed, 2 wrong usage."""

import io
import sys
from importlib import import_module

import click

from agent_node.cli import output, overview
from agent_node.cli.commands import command_for
from agent_node.errors import NodeError
from agent_node.operations.verbs import OPERATIONS
from agent_node.values import printable


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*OPERATIONS, *overview.DOORS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in overview.DOORS:
            command: click.Command = import_module(f"agent_node.cli.{cmd_name}").command
            return command
        return command_for(OPERATIONS[cmd_name]) if cmd_name in OPERATIONS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write_first_screen(formatter)


def _show_help(ctx: click.Context, _: click.Parameter, wanted: str | None) -> None:
    if wanted is None:
        return
    if not wanted:
        click.echo(ctx.get_help())
    elif command := program.get_command(ctx, wanted):
        click.echo(command.get_help(click.Context(command, ctx, wanted)))
    else:
        click.echo(overview.topic_text(wanted, ctx.make_formatter()))
    ctx.exit()


@click.group(
    cls=_Verbs,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExamples:\n  agent-node register --name researcher\n"
    '  agent-node remember "Acme renews in March" --scope /sales\n'
    '  agent-node recall "when is the Acme renewal?"',
)
@click.option(
    "-h",
    "--help",
    metavar="[TOPIC]",
    is_flag=False,
    flag_value="",
    is_eager=True,
    expose_value=False,
    callback=_show_help,
    help="Show this screen, or the verbs of a topic.",
)
@click.version_option(package_name="agent-node")
def program() -> None:
    """Memory for AI agents that belongs to a wallet: local, signed, shareable and erasable."""


def _fail(error: NodeError, status: int, usage: click.ClickException | None = None) -> int:
    arguments = sys.argv[1:]
    if "--json" in arguments[: arguments.index("--") if "--" in arguments else None]:
        output.print_json(error.as_json())
    elif usage is not None:
        usage.show()
    else:
        click.echo(f"Error: {printable(error.message)}", err=True)
    return status


def _run() -> int:
    try:
        status = program.main(prog_name="agent-node", standalone_mode=False)
    except NodeError as error:
        return _fail(error, 1)
    except click.ClickException as error:
        return _fail(NodeError(error.format_message(), code="usage"), error.exit_code, error)
    except click.Abort:
        return _fail(NodeError("Stopped. Every write that had finished is kept.", code="interrupted"), 1)
    return status if isinstance(status, int) else 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(_run())
