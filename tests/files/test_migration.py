import json

import pytest

from agent_node.errors import InvalidInput

MEM0 = {
    "id": "5f1c",
    "memory": "Prefers aisle seats",
    "hash": "0cc175b9",
    "metadata": {"topic": "travel"},
    "created_at": "2025-03-01T02:00:00.123456-08:00",
    "updated_at": None,
    "user_id": "eu/17",
    "agent_id": "planner",
    "run_id": 12,
}
GRAPH = [
    {
        "type": "entity",
        "name": "Acme",
        "entityType": "company",
        "observations": ["Renews in March", "Pays late"],
    },
    {"type": "entity", "name": "Apollo", "entityType": "project", "observations": []},
    {"type": "relation", "from": "Acme", "to": "Apollo", "relationType": "funds"},
]


@pytest.mark.parametrize(
    "export", [{"results": [MEM0]}, [MEM0], MEM0, [{"results": [MEM0]}, {"results": []}]]
)
def test_mem0_keeps_its_id_user_date_and_metadata(rows, export):
    assert rows(json.dumps(export, indent=1)) == [
        {
            "text": "Prefers aisle seats",
            "key": "5f1c",
            "scope": "/users/eu%2F17",
            "session": "12",
            "at": "2025-03-01T10:00:00.123456Z",
            "metadata": {"topic": "travel"}
            | {name: MEM0[name] for name in ("created_at", "user_id", "agent_id", "run_id")},
        }
    ]


def test_mem0_is_dated_by_its_update_and_lasts_through_its_last_day(rows):
    memory = MEM0 | {"updated_at": "2025-04-01T00:00:00Z", "expiration_date": "2031-05-31", "user_id": None}
    [row] = rows(json.dumps(memory))
    assert (row["at"], row["ttl"]) == ("2025-04-01T00:00:00Z", "2031-06-01T00:00:00Z")
    assert "scope" not in row


def test_mem0_saved_as_a_sheet(rows):
    [row] = rows("id,memory,user_id,created_at\n5f1c,Prefers aisle seats,17,2025-03-01\n")
    assert (row["key"], row["scope"], row["at"]) == ("5f1c", "/users/17", "2025-03-01T00:00:00Z")


def test_the_mcp_graph_gives_one_memory_a_fact(rows):
    from_file = rows("\n".join(map(json.dumps, GRAPH)))
    assert [row["text"] for row in from_file] == [
        "Acme (company): Renews in March",
        "Acme (company): Pays late",
        "Apollo (project)",
        "Acme funds Apollo",
    ]
    assert from_file[0]["metadata"] == {"entity": "Acme", "entity_type": "company"}
    assert from_file[3]["metadata"] == {"from": "Acme", "relation": "funds", "to": "Apollo"}
    untyped = [{name: value for name, value in row.items() if name != "type"} for row in GRAPH]
    assert rows(json.dumps({"entities": untyped[:2], "relations": untyped[2:]})) == from_file


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (MEM0 | {"memory": None}, "`memory` is missing"),
        (MEM0 | {"created_at": "soon"}, "`created_at` 'soon'"),
        (GRAPH[0] | {"observations": "one"}, "`observations`"),
        (GRAPH[2] | {"to": None}, "`to` is missing"),
    ],
)
def test_a_damaged_row_is_named(rows, row, cause):
    with pytest.raises(InvalidInput, match=f"row 2: The {cause}"):
        rows(json.dumps(MEM0) + "\n" + json.dumps(row))
