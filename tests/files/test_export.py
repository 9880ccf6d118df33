import json
import os
import subprocess

import pytest

from agent_node.errors import InvalidInput, Refused
from support.needs import program
from support.nodes import cli_json, files_holding, texts


@pytest.fixture
def notes(node, tmp_path):
    """A Markdown export of two decisions and a constraint."""
    node.remember("Use Postgres", scope="/ops", type="decision", key="db", value=16, metadata={"by": "vote"})
    node.remember("Ship on Tuesdays", scope="/ops", type="decision", session="s1", ttl="90d")
    node.remember("Stay in the EU", scope="/users/17", type="constraint")
    node.remember("It rained", scope="/ops")
    node.remember("Maybe Redis", scope="/ops", type="decision", propose=True)
    assert node.export(tmp_path / "notes", format="markdown").records == 3
    return tmp_path / "notes"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.md")}


def decisions(node):
    return sorted(texts(node.list_memories(type="decision")))


def test_json_lines_hold_every_version_status_and_trace_of_one_scope(node, home, tmp_path):
    node.remember("Aisle", scope="/users/1", key="seat")
    node.get("seat", scope="/users/1", run="booking")
    node.remember("Window\u2028please", scope="/users/1", key="seat")
    node.remember("Vegan?", scope="/users/1/food", propose=True)
    node.forget(node.remember("Erased", scope="/users/1").id)
    node.remember("Another user's", scope="/users/10")
    file = tmp_path / "request.jsonl"
    assert cli_json(home, "export", file, "--format", "jsonl", "--scope", "/users/1")["records"] == 3
    assert [
        (row["text"], row["status"], row["runs"]) for row in map(json.loads, file.read_text().splitlines())
    ] == [
        ("Vegan?", "proposed", []),
        ("Window\u2028please", "active", []),
        ("Aisle", "superseded", ["booking"]),
    ]


def test_json_lines_are_no_change_here_and_the_live_memories_elsewhere(node, new_node, notes, tmp_path):
    node.remember("Use SQLite", scope="/ops", key="db")
    file = tmp_path / "all.jsonl"
    node.export(file, format="jsonl")
    other = new_node("other")
    assert other.import_memories(file).imported == 5
    assert other.import_memories(file).imported == 0

    def live(node):
        names = ("text", "value", "scope", "key", "type", "session", "at", "expires", "metadata", "status")
        memories = node.list_memories(status=["active", "proposed"])
        return [[getattr(each, name) for name in names] for each in memories]

    assert live(other) == live(node)
    node.forget(scope="/users/17")
    assert node.import_memories(file).imported == 0


def test_markdown_is_stable_and_unedited_it_is_no_change(node, notes):
    before, records = contents(notes), node.status().records
    assert sorted(before) == ["ops/decisions.md", "users/17/constraints.md"]
    (notes / "README.md").write_text("# About these files\n- not a memory\n")
    result = node.import_memories(notes)
    assert (result.imported, result.skipped, node.status().records) == (0, 3, records)
    node.export(notes, format="markdown")
    assert contents(notes) == before | {"README.md": "# About these files\n- not a memory\n"}


def test_an_edit_is_a_new_version_that_keeps_the_rest(node, home, notes):
    edit(notes / "ops/decisions.md", "Use Postgres", "Use SQLite")
    assert cli_json(home, "import", notes) == {"imported": 1, "skipped": 2}
    new, old = node.history("db", scope="/ops")
    assert (new.text, new.type, new.value, new.metadata) == ("Use SQLite", "decision", 16, {"by": "vote"})
    assert (old.text, old.status) == ("Use Postgres", "superseded")


def test_a_memory_with_no_key_can_be_edited_again_and_again(node, notes):
    [before] = node.list_memories(session="s1")
    for old, new in (("Tuesdays", "Mondays"), ("Mondays", "Fridays")):
        edit(notes / "ops/decisions.md", old, new)
        assert node.import_memories(notes / "ops/decisions.md").imported == 1
        assert decisions(node) == [f"Ship on {new}", "Use Postgres"]
    [after] = node.list_memories(session="s1")
    assert after.expires == before.expires


def test_an_old_export_undoes_nothing(node, notes):
    edit(notes / "ops/decisions.md", "Use Postgres", "Use SQLite")
    edit(notes / "ops/decisions.md", "# Decisions in /ops\n", "# Decisions in /ops\n- Review weekly\n")
    edit(notes / "users/17/constraints.md", "the EU", "Europe")
    node.forget(scope="/users/17")
    assert node.import_memories(notes).imported == 2
    node.remember("Use DuckDB", scope="/ops", key="db")
    assert node.import_memories(notes).imported == 0
    assert decisions(node) == ["Review weekly", "Ship on Tuesdays", "Use DuckDB"]
    assert not node.list_memories(scope="/users", status="all")


def test_another_agent_takes_all_of_it_once(new_node, notes):
    other = new_node("other")
    assert [other.import_memories(notes).imported for _ in range(2)] == [3, 0]
    assert other.get("db", scope="/ops").text == "Use Postgres"


def test_exporting_again_removes_what_was_forgotten_within_its_scope(node, notes):
    node.forget(scope="/users/17")
    node.export(notes, format="markdown", scope="/ops")
    assert files_holding(notes, "Stay in the EU")
    node.export(notes, format="markdown")
    assert [path.name for path in notes.iterdir()] == ["ops"]


def test_an_export_overwrites_no_edit_and_no_file_of_the_users(node, notes):
    edit(notes / "ops/decisions.md", "Use Postgres", "Use SQLite")
    with pytest.raises(Refused, match="line 5 that was not imported"):
        node.export(notes, format="markdown")
    node.import_memories(notes)
    node.export(notes, format="markdown")
    assert "Use SQLite" in contents(notes)["ops/decisions.md"]

    (notes / "patterns.md").write_text("Mine")
    node.remember("Retry twice", type="pattern")
    with pytest.raises(Refused, match="not from an export"):
        node.export(notes, format="markdown")
    assert (notes / "patterns.md").read_text() == "Mine"


def test_commit_takes_the_export_and_nothing_else(node, home, notes, tmp_path, monkeypatch):
    repository = tmp_path / "repository"
    repository.mkdir()
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (tmp_path / "gitconfig").write_text("[user]\nname = test\nemail = test@example.com\n")

    def git(*arguments):
        command = [program("git"), *arguments]
        return subprocess.run(
            command, cwd=repository, check=True, capture_output=True, text=True
        ).stdout.split()

    def export():
        return node.export(repository / "memory", format="markdown", commit=True).commit

    with pytest.raises(InvalidInput, match="git init"):
        export()
    assert not any(repository.iterdir())
    git("init")
    (repository / "work.txt").write_text("half done")
    git("add", "work.txt")

    first = cli_json(home, "export", repository / "memory", "--format", "markdown", "--commit")
    assert [first["commit"]] == git("rev-parse", "HEAD")
    assert export() is None
    node.forget(scope="/users/17")
    assert export()
    assert git("ls-tree", "-r", "--name-only", "HEAD") == ["memory/ops/decisions.md"]
    assert git("status", "--short") == ["A", "work.txt"]


@pytest.mark.parametrize(
    "options", [{"commit": True}, {"format": "jsonl", "id": "deadbeef"}, {"scope": "/a", "id": "deadbeef"}]
)
def test_options_that_do_not_go_together_are_refused(node, tmp_path, options):
    with pytest.raises(InvalidInput, match="--"):
        node.export(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_pipe_is_refused_and_a_link_is_written_through(node, tmp_path):
    node.remember("Tea")
    pipe, link, target = (tmp_path / name for name in ("pipe", "link", "target"))
    os.mkfifo(pipe)
    with pytest.raises(InvalidInput, match="pipe"):
        node.export(pipe, format="jsonl")
    link.symlink_to(target)
    node.export(link, format="jsonl")
    assert pipe.is_fifo() and link.is_symlink()
    assert json.loads(target.read_text())["text"] == "Tea"
