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
NO_PACKAGE = "npm error code ENOENT\nnpm error syscall open\nnpm error enoent Could not read package.json"


def not_found(program):
    return f"bash: {program}: command not found"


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
        (
            [ran("npm run build", NO_PACKAGE, True), ran("cd web && npm run build 2>&1 | tail -5")],
            "npm error enoent Could not read package.json",
            'with command="cd web && npm run build"',
        ),
        (
            [ran("rsync -a dist/ web:/srv/www", not_found("rsync"), True), ran("scp -r dist web:/srv/www")],
            not_found("rsync"),
            'with command="scp -r dist web:/srv/www"',
        ),
        (
            [ran("timeout 9 make", not_found("timeout"), True), EDIT, ran("make")],
            not_found("timeout"),
            'with command="make"',
        ),
        (
            [ran("tool sync --all --fast", "Unknown flag: --fast", True), ran("tool sync --all")],
            "Unknown flag: --fast",
            'with command="tool sync --all"',
        ),
        (
            [ran("taskkill /PID 7", "ERROR: Invalid argument 'C:/PID'", True), ran("taskkill //PID 7")],
            "ERROR: Invalid argument 'C:/PID'",
            'with command="taskkill //PID 7"',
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


@pytest.mark.parametrize(
    ("failed", "error", "later"),
    [
        ("npm run lint", "sh: eslint: not found", ["npm run build"]),
        (
            'ssh web "cd app && npm run build"',
            "error: script build failed",
            ['ssh web "cd app && docker ps"'],
        ),
        ('psql -c "select name from a"', 'ERROR: no such column "name"', ['psql -c "select * from a"']),
        ("npm test", "Error: Cannot find module 'canvas'", ["npm test -- --testPathPattern=utils"]),
        ("ruff check .", "error: unused import", ["ruff check . --fix"]),
        ("git push", "error: failed to push some refs", ["git pull --rebase", "git push"]),
        ("make docs", "make: error: no makefile", ["cd /home/ann/app && make docs"]),
        ("npm start", "Error: address already in use", ["npm start -- --port 3001"]),
        ("bash a/run.sh", "bash: a/run.sh: No such file or directory", ["bash b/run.sh"]),
        ("make", "error: expected ';'", ["sed -i 's/a/b/' a.c", "make --jobs=2"]),
        ("tool sync", "Starting\nVersion 5\nLoading\nBye", ["tool login", "tool sync"]),
    ],
)
def test_a_command_that_merely_came_next_is_no_fix(failed, error, later):
    assert lessons(ran(failed, error, True), *map(ran, later)) == []


def test_a_command_that_still_runs_has_not_worked():
    started = ran("python3 app.py", "Command running in background with ID: b1")
    assert lessons(ran("python app.py", not_found("python"), True), started) == []


def test_a_missing_program_is_mended_even_if_the_job_then_fails():
    (lesson,) = lessons(ran("pytest", not_found("pytest"), True), ran("uv run pytest", "FAILED test_a", True))
    assert lesson.endswith('command not found. It got further with command="uv run pytest".')


def test_another_page_or_element_is_no_fix():
    missing = call("fetch", "Error: 404 Not Found", url="https://example.com/a", prompt="Find it")
    assert lessons(missing, call("fetch", "Here", url="https://example.com/b", prompt="Find it")) == []


ASSERTS = "=== test session starts ===\n=== FAILURES ===\nE   AssertionError: assert 3 == 4\n=== 1 failed ==="
PATCH = "*** Begin Patch\n*** Update File: db.py\n-a\n+b\n*** End Patch"


@pytest.mark.parametrize(
    ("later", "fix"),
    [
        ([ran("TZ=UTC pytest")], 'with command="TZ=UTC pytest"'),
        ([EDIT, EDIT, ran("pytest -q")], "after editing db.py"),
        ([call("apply_patch", "Done", input=PATCH), ran("pytest")], "after editing db.py"),
        (
            [call("Edit", "Updated", file_path="db.py", new_string="POOL = 4"), ran("pytest")],
            "after editing db.py to have `POOL = 4`",
        ),
    ],
)
def test_a_test_that_was_found_failing_holds_its_assertion_and_its_fix(later, fix):
    assert lessons(ran("pytest", ASSERTS, True), *later) == [
        f'Bash(command="pytest") failed: AssertionError: assert 3 == 4. It worked {fix}.'
    ]


@pytest.mark.parametrize(
    ("before", "later"),
    [
        ([EDIT], [EDIT, ran("pytest")]),
        ([], [EDIT, call("Edit", "Updated", file_path="api.py"), ran("pytest")]),
        ([], [EDIT, ran("pytest -k other")]),
        ([], [ran("pytest")]),
    ],
    ids=["broken by the agent", "several files", "fewer tests", "flaky"],
)
def test_a_failing_test_with_no_plain_fix_teaches_nothing(before, later):
    assert lessons(*before, ran("pytest", ASSERTS, True), *later) == []
