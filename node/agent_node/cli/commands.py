"""Makes a command from an operation's declaration."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import click

from agent_node.accounts.opening import choose_agent
from agent_node.agent import Agent
from agent_node.calls import Call, translated_errors
from agent_node.cli import output
from agent_node.cli.terminal import Terminal
from agent_node.errors import NotFound
from agent_node.maintenance.compaction import before_closing
from agent_node.operations.declaration import Operation, Parameter
from agent_node.operations.forms import form_of
from agent_node.settings import home_path, load_settings
from agent_node.store.home import Home
from agent_node.values import parse_json

_TYPES = {"int": click.INT, "float": click.FLOAT}


def shared_options() -> list[click.Parameter]:
    return [
        click.Option(
            ["--agent"], metavar="NAME|ADDRESS", help="Which agent. Not needed when the home has one."
        ),
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
    ]


def examples_text(name: str, examples: Sequence[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  agent-node {name} {each}".rstrip() for each in examples)


@contextmanager
def terminal_call(wanted: str | None, *, create: bool = False) -> Iterator[Call]:
    path = home_path()
    with translated_errors(), ExitStack() as stack:

        def open_agent() -> Agent:
            credential = choose_agent(call, wanted, create=create)
            agent = stack.enter_context(closing(Agent(call.home, credential, call.settings)))
            stack.callback(before_closing, call, agent)
            return agent

        settings = load_settings(path)
        call = Call(Home(path, settings.password_file), settings, open_agent, Terminal(), local=True)
        yield call


def _click_parameter(parameter: Parameter) -> click.Parameter:
    form = form_of(parameter)
    kind = (
        click.Choice(form.choices, case_sensitive=False)
        if form.choices
        else _TYPES.get(form.kind, click.STRING)
    )
    if parameter.positional:
        nargs = -1 if form.repeatable else 1
        metavar = parameter.name.upper() if form.choices else None
        return click.Argument(
            [parameter.name], type=kind, required=parameter.required, nargs=nargs, metavar=metavar
        )
    flag = "--" + parameter.name.replace("_", "-")
    if form.kind == "bool":
        flags = flag if parameter.default is False else f"{flag}/--no-{flag[2:]}"
        return click.Option([flags], is_flag=True, default=None, help=form.description)
    notes = [form.description, f"One of: {', '.join(form.choices)}." if form.choices else ""]
    notes.append("Repeatable." if form.repeatable else "")
    notes.append("" if parameter.required or parameter.default is None else f"[default: {parameter.default}]")
    return click.Option(
        [flag],
        type=kind,
        required=parameter.required,
        multiple=form.repeatable,
        metavar="JSON" if form.kind == "json" else parameter.name.upper(),
        help=" ".join(filter(None, notes)),
    )


def command_for(operation: Operation[..., Any]) -> click.Command:
    forms = {name: form_of(parameter) for name, parameter in operation.parameters.items()}

    def run(agent: str | None, as_json: bool, **typed: Any) -> None:
        given = {
            name: parse_json(value, name) if forms[name].kind == "json" else value
            for name, value in typed.items()
            if value not in (None, ())
        }
        with terminal_call(agent) as call:
            result = operation.run(call, operation.check(given))
        if result is None:
            raise NotFound(operation.missing or "Not found.")
        (output.print_json if as_json else output.print_plain)(result)
        if getattr(result, "ok", True) is False:
            raise click.exceptions.Exit(1)

    positional = [name for name, parameter in operation.parameters.items() if parameter.positional]
    described = "".join(f"\n\n{name.upper()}: {forms[name].description}" for name in positional)
    return click.Command(
        operation.name,
        callback=run,
        params=[*map(_click_parameter, operation.parameters.values()), *shared_options()],
        help=operation.doc + described,
        epilog=examples_text(operation.name, operation.examples),
        # So that a negative number is an argument, not an unknown flag.
        context_settings={"ignore_unknown_options": any(forms[name].kind in _TYPES for name in positional)},
    )
