import pytest

from agent_node.learn.tool_errors import tool_findings
from agent_node.learn.transcript import read_turns
from support.chats import call

PYTEST = """Exit code 2
============================= test session starts ==============================
collected 0 items / 1 error

==================================== ERRORS ====================================
________________________ ERROR collecting tests/test_db.py _____________________
ImportError while importing test module '/app/tests/test_db.py'.
tests/test_db.py:1: in <module>
    import psycopg
E   ModuleNotFoundError: No module named 'psycopg'
=========================== short test summary info ============================
ERROR tests/test_db.py
"""
MISSING = "ModuleNotFoundError: No module named 'psycopg'"
NPM = (
    "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\n"
    + "npm error more\n" * 20
)


def ran(command, printed="", failed=False):
    asked, answered = call("Bash", printed, command=command, description="Run it")
    return [asked, answered | {"is_error": failed}]


EDIT = call("Edit", "Updated", file_path="db.py")


def lessons(*calls):
    return [each.text for each in tool_findings(read_turns([message for one in calls for message in one]))]


@pytest.mark.parametrize(
    ("calls", "error", "fix"),
    [
        (
            [ran("pytest", PYTEST, True), ran("ls"), ran("uv run pytest")],
            MISSING,
            'with command="uv run pytest"',
        ),
        (
            [ran("pytest | tail -20", PYTEST[12:]), ran("pip install psycopg"), EDIT, ran("pytest -q")],
            MISSING,
            'after Bash(command="pip install psycopg")',
        ),
        (
            [ran("make test", "E   KeyError: 'DB_URL'\n1 failed", True), ran("DB_URL=x make test")],
            "KeyError: 'DB_URL'",
            'with command="DB_URL=x make test"',
        ),
        (
            [ran("npm install", NPM, True), ran("npm install --legacy-peer-deps")],
            "npm error ERESOLVE unable to resolve dependency tree",
            'with command="npm install --legacy-peer-deps"',
        ),
        (
            [ran("rake", "Connection refused", True), ran("docker compose up -d"), ran("rake")],
            "Connection refused",
            'after Bash(command="docker compose up -d")',
        ),
    ],
)
def test_a_failure_holds_its_error_and_its_fix(calls, error, fix):
    (lesson,) = lessons(*calls)
    assert lesson.endswith(f") failed: {error}. It worked {fix}.")
    assert "Run it" not in lesson


@pytest.mark.parametrize(
    "calls",
    [
        [ran("./show log.txt", "Error: disk full\nand more"), ran("./show --all log.txt", "Fine")],
        [ran("cd src && nl a.py | head", "ValueError: no"), ran("cd src && nl b.py | head")],
        [ran("pytest tests/a.py", PYTEST, True), ran("pytest tests/b.py")],
        [ran("cargo build", "error: mismatched types", True), EDIT, ran("cargo build --release")],
        [ran("pytest", PYTEST, True), ran("pytest --version", "pytest 9")],
        [ran("pytest", PYTEST, True), ran("uv run pytest | tail", PYTEST[12:])],
        [ran("grep x a.py", "Exit code 1", True), ran("grep --ignore-case x a.py", "X")],
    ],
    ids=["exit 0", "printed file", "other target", "edited", "only looked", "still failing", "no match"],
)
def test_no_fix_is_invented(calls):
    assert lessons(*calls) == []
