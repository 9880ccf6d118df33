"""Scopes, end users and extras, as all adapters share them."""

import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_node.adapters import acting_for
from agent_node.adapters.caller import identify
from agent_node.adapters.confinement import Confinement, is_within, segment
from agent_node.errors import NodeError
from agent_node.log.scopes import is_dot_scope, parse_scope, segments, user_scope

PATHS = st.lists(
    st.sampled_from(["", "users", "ann", "bob", "ops", "opsec", "..", ".public"]), max_size=4
).map("/".join)


@given(st.sampled_from(["/", "/ops", "/ops/users"]), st.sampled_from([None, "ann", "../bob"]), PATHS)
def test_no_scope_that_a_model_asks_for_leads_outside(scope, user, asked):
    within = Confinement(scope, user)
    try:
        written, read = within.writing(asked), within.reading(asked)["scope"]
    except NodeError:
        return
    mine = user and user_scope(user)
    assert is_within(written, mine or scope)
    for each in [written, *read]:
        assert not is_dot_scope(each)
        assert (mine and is_within(each, mine)) or (is_within(each, scope) and not is_within(each, "/users"))


@given(st.lists(st.text("aA/%=.2Fé\u0301e\n東 ", max_size=4) | st.text(min_size=200), unique=True))
def test_every_name_has_a_level_of_its_own(names):
    scopes = [parse_scope("/" + segment(each)) for each in names]
    assert len(set(scopes)) == len(names)
    assert all(len(segments(each)) == 1 and not is_dot_scope(each) for each in scopes)


@pytest.mark.parametrize(
    ("scope", "user"), [("/users", None), ("/.public", None), ("/users/bob", "ann"), ("/", "")]
)
def test_a_scope_that_spans_users_or_is_the_nodes_own_is_refused(scope, user):
    with pytest.raises(NodeError):
        Confinement(scope, user)


def test_two_different_users_in_one_call_are_refused():
    with acting_for(7, run="r1"):
        assert identify(lambda: "7", "default") == ("7", "r1")
        with pytest.raises(NodeError, match="two different"):
            identify("ann", "default")
    assert identify(None, "default") == (None, "default")


def test_a_missing_extra_names_the_install_command():
    program = """
import importlib, sys
sys.modules.update(dict.fromkeys(["crewai", "langgraph", "langchain_core", "autogen_core", "mcp"]))
for name in ("crewai", "langgraph", "langchain", "autogen"):
    try:
        importlib.import_module(f"agent_node.adapters.{name}")
    except ImportError as error:
        print(error)
from agent_node.cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "mcp"], capture_output=True, text=True)
    packages = ["crewai", "langgraph", "langchain-core", "autogen-core", "mcp"]
    for package, line in zip(packages, (done.stdout + done.stderr).splitlines(), strict=True):
        *command, wanted = shlex.split(line.partition("Run: ")[2])
        assert {sys.executable, "pip", "install"} <= set(command)
        assert re.fullmatch(f"{package}[<>=,.0-9]+", wanted)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
