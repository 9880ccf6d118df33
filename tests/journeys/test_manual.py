"""The manual's programs and commands run, with real values in place of its placeholders."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent_node.cli.program import program
from support.needs import ROOT
from support.readers_setup import GIVEN_NAMES, ReadersSetup

PAGES = [each for each in sorted((ROOT / "docs").glob("*.md")) if each.stem not in ("tutorial", "format")]
# These never end, or need a chain, a browser, a keyring or another program. Other tests run them, so here only their
# arguments are checked.
ONLY_PARSED = re.compile(
    r"^(serve|mcp|ui|setup|tip|doctor|encrypt)\b|--(browser|on-chain|signature|encrypt|commit)\b|git:"
)
# Lines for mem0's own program, and for an A2A server, which examples/three_agents.py runs whole.
INSIDE_OTHERS = re.compile(r"get_all\(|\bawait ")


def blocks(page, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.S | re.M)


def commands(page):
    text = "".join(blocks(page, "sh", "console")).replace("\\\n", "")
    lines = re.findall(r"^(?:\$ )?agent-node (.*)", text, re.M)
    return [shlex.split(re.split(r" [|>&]( |$)", line)[0], comments=True) for line in lines]


def check_arguments(verb, *arguments):
    command = program.get_command(None, verb)
    assert command, f"There is no verb {verb}."
    command.make_context(verb, list(arguments))


@pytest.mark.parametrize("page", [each for each in PAGES if commands(each)], ids=lambda page: page.name)
def test_the_commands_of_a_page(page, new_node, home, tmp_path, monkeypatch, request):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    setup = ReadersSetup(new_node, home)
    request.addfinalizer(setup.close)
    for words in commands(page):
        if ONLY_PARSED.search(" ".join(words)):
            check_arguments(*words)
            continue
        arguments, place = setup.prepare(words)
        done = CliRunner().invoke(program, arguments, env={"AGENT_NODE_HOME": str(place)})
        assert done.exit_code == 0, f"agent-node {shlex.join(words)}\n{done.output}{done.exception!r}"


def test_the_flags_that_the_prose_names_exist():
    flags = {
        verb: {
            name
            for each in program.get_command(None, verb).params
            for name in each.opts + each.secondary_opts
        }
        for verb in program.list_commands(None)
    }
    unknown = [
        f"{page.name}: {verb} {flag}"
        for page in [*PAGES, ROOT / "README.md"]
        for verb, rest in re.findall(r"`(?:agent-node )?([a-z-]+) ([^`\n]*)`", page.read_text())
        for flag in re.findall(r"(?<!\S)--[a-z-]+", rest.split(" -- ")[0])
        if verb in flags and flag not in {*flags[verb], "--help"}
    ]
    assert not unknown


def undefined_names(code):
    ruff = [
        Path(sys.executable).with_name("ruff"),
        "check",
        "--isolated",
        "--select=F821",
        "--output-format=json",
        "-",
    ]
    found = json.loads(subprocess.run(ruff, input=code, capture_output=True, text=True).stdout)
    return {each["message"].split("`")[1] for each in found}


@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks(each, "python")], ids=lambda page: page.name
)
def test_the_programs_of_a_page(page, tmp_path):
    """A page's blocks are one program. What it takes from the reader's own code comes from `GIVEN_NAMES`."""
    code = "".join(each for each in blocks(page, "python") if not INSIDE_OTHERS.search(each))
    needed = undefined_names(code)
    given = [setup for names, setup in GIVEN_NAMES.items() if needed & set(names.split())]
    quiet = {
        "CREWAI_DISABLE_TELEMETRY": "true",
        "CREWAI_STORAGE_DIR": str(tmp_path),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    done = subprocess.run(
        [sys.executable, "-c", "\n".join([*given, code])],
        cwd=tmp_path,
        env=os.environ | quiet,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
