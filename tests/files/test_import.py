import json
import os
import subprocess
import sys

import httpx
import pytest

from agent_node.errors import NodeError
from support.needs import ROOT
from support.nodes import cli_json, texts


def lines(*rows):
    return "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)


def counts(result):
    return result.imported, result.skipped


def test_a_rows_scope_beats_the_flag_and_duplicates_are_skipped(node, saved):
    file = saved("Text;Scope;Team\nTea;;red\nCoffee;/bar;\nTea;;red\n")
    assert counts(node.import_memories(file, scope="/cafe")) == (2, 1)
    assert counts(node.import_memories(file, scope="/cafe")) == (0, 3)
    assert [(each.text, each.metadata) for each in node.list_memories(scope="/cafe")] == [
        ("Tea", {"team": "red"})
    ]
    assert texts(node.recall("coffee", scope="/bar")) == ["Coffee"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"text": None}, "no `text`"),
        ({"text": " "}, "needs `text`"),
        ({"text": "\ud83d"}, "lone surrogate"),
        ({"text": "a", "\udc00": 1}, "lone surrogate"),
        ('{"text": "a", "n": NaN}', "nan"),
        ('{"text": "a", "n": 1e999}', "inf"),
        ({"text": "a", "type": "rumour"}, "Choose from"),
        ({"text": "a", "confidence": 7}, "confidence"),
        ({"text": "a", "scope": "/.node"}, "node's own"),
        ({"text": "a", "derived_from": "deadbeef"}, "No memory has the id"),
        ({"text": "x" * 2**20}, "MiB|bytes"),
        ('{"value": ' + "[" * 33 + "]" * 33 + "}", "32 levels"),
        ('{"value": ' + "[" * 200_000, "32 levels"),
    ],
    ids=lambda given: ascii(given)[:30],
)
def test_a_bad_row_after_the_first_batch_is_named_and_nothing_is_imported(node, saved, bad, cause):
    good = [{"text": f"note {number}"} for number in range(1_006)]
    with pytest.raises(NodeError, match=f"In row 1007: .*({cause})"):
        node.import_memories(saved(lines(*good, bad, *good[:3])))
    assert not node.list_memories(status="all")


def test_deep_json_does_not_crash_a_process_with_a_high_recursion_limit(saved):
    script = """if True:
        import pathlib, sys
        from agent_node.files.reading import read_rows
        sys.setrecursionlimit(10**6)
        list(read_rows(pathlib.Path(sys.argv[1])))"""
    for content in ("[" * 500_000, "text,metadata\na," + "[" * 500_000):
        done = subprocess.run([sys.executable, "-c", script, saved(content)], capture_output=True, text=True)
        assert done.returncode == 1
        assert "32 levels" in done.stderr


def test_mem0_again_updates_and_adds_no_copies(node, saved):
    seat = {"id": "m1", "memory": "Aisle seat", "created_at": "2025-03-01T10:00:00Z", "user_id": "17"}
    trip = seat | {"id": "m2", "memory": "In Lisbon", "expiration_date": "2999-01-01"}
    over = seat | {"id": "m3", "memory": "In Oslo", "expiration_date": "2020-01-01"}
    first = saved(json.dumps({"results": [seat, trip, over]}), "first")
    assert counts(node.import_memories(first)) == (2, 1)
    assert counts(node.import_memories(first)) == (0, 3)
    assert node.get("m2", scope="/users/17").expires == "2999-01-02T00:00:00Z"

    moved = seat | {"memory": "Window seat", "updated_at": "2025-04-01T10:00:00Z"}
    assert counts(node.import_memories(saved(json.dumps({"results": [moved, trip]})))) == (1, 1)
    assert counts(node.import_memories(first)) == (0, 3)
    assert [(each.text, each.at, each.status) for each in node.history("m1", scope="/users/17")] == [
        ("Window seat", "2025-04-01T10:00:00Z", "active"),
        ("Aisle seat", "2025-03-01T10:00:00Z", "superseded"),
    ]


def test_the_cli_reads_a_pipe_and_reports_a_bad_row(node, home, saved):
    done = cli_json(home, "import", "/dev/stdin", input="text\nZoe likes tea\n")
    assert done == {"imported": 1, "skipped": 0}
    failed = cli_json(home, "import", saved("text,at\na,01/02/2025\n"), status=1)
    assert "row 1 (line 2)" in failed["error"]["message"]
    assert texts(node.list_memories()) == ["Zoe likes tea"]


def test_files_travel_as_bodies_over_http(node, serve, tmp_path):
    sidecar = serve(node)
    with httpx.Client(base_url=sidecar.url, headers={"Authorization": f"Bearer {sidecar.token}"}) as http:
        sheet = "text,type,key,scope\nUse Postgres,decision,db,\nStay in the EU,constraint,,/legal\n"
        assert http.post("/v1/import?scope=/ops", content=sheet).json() == {"imported": 2, "skipped": 0}
        assert http.post("/v1/import", content="text,at\na,soon").status_code == 400

        pages = http.post("/v1/export?format=markdown").text
        edited = http.post("/v1/import", content=pages.replace("Postgres", "SQLite"))
        assert edited.json() == {"imported": 1, "skipped": 1}
        assert http.post("/v1/export?format=markdown&commit=true").status_code == 400

    file = tmp_path / "ops.jsonl"
    assert sidecar.client.export(file, format="jsonl", scope="/ops").records == 2
    assert [json.loads(line)["text"] for line in file.read_text().splitlines()] == [
        "Use SQLite",
        "Use Postgres",
    ]


def test_the_example_runs():
    command = [sys.executable, ROOT / "examples" / "move_in.py"]
    printed = subprocess.run(command, env=os.environ, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == [
        "Imported(imported=1, skipped=0)",
        "Imported(imported=0, skipped=1)",
        "Imported(imported=1, skipped=0)",
        "2025-03-01T10:00:00Z Prefers an aisle seat on long flights",
        "Acme (company): Renews in March",
    ]


def test_the_write_policy_is_checked_before_anything_is_written(new_node, saved):
    node = new_node(
        "strict", settings='[policy."/ops"]\npersist = ["semantic", "decision"]\napprove = ["decision"]\n'
    )
    good = [{"text": f"note {number}"} for number in range(1_000)]
    with pytest.raises(NodeError, match=r"In row 1001: .*policy"):
        node.import_memories(saved(lines(*good, {"text": "a", "type": "pattern"})), scope="/ops")
    assert not node.list_memories(status="all")
    node.import_memories(saved(lines({"text": "a", "type": "decision"})), scope="/ops")
    assert texts(node.list_memories(status="proposed")) == ["a"]
