"""The help of `agent-node hook`. `cli.main` runs the hook itself, before any of this is imported."""

import sys

import click

from agent_node.cli.commands import examples_text, shared_options
from agent_node.coding_agents import hook


@click.command("hook", params=shared_options(), epilog=examples_text("hook", ["--also /me < event.json"]))
@click.option(
    "--scope", metavar="SCOPE", help="The project's scope. The default is named after its repository."
)
@click.option(
    "--also", metavar="SCOPE", multiple=True, help="A further scope to give context from. Repeatable."
)
@click.option(
    "--budget", type=int, help="The most tokens of context. The default is that of `context --coding`."
)
def command(**options: object) -> None:
    """Answer a coding agent's event, which it gives as JSON on standard input. `setup` installs this.

    It gives standing context when a session starts and relevant context for each prompt, and learns from the
    new part of the transcript at each stop. It always exits with 0, and names a problem on standard error.
    """
    hook.run(sys.argv[sys.argv.index("hook") + 1 :])
