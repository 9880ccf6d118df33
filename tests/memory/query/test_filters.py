"""`where`, `since` and `until`, and what is said when they can't be what was meant."""

import pytest

from agent_node.errors import InvalidInput
from support.nodes import run_cli, texts


@pytest.fixture
def node(node):
    node.remember("ramen meal", metadata={"tags": ["food", "japan"], "stars": 5}, at="2026-05-31T12:00")
    node.remember("pizza meal", metadata={"tags": ["food", "italy"], "stars": 3, "city": "Naples"})
    node.remember("train meal", metadata={"tags": ["japan", 1]})
    return node


def test_filters_find_the_same_by_list_and_by_search(node):
    food, japan = ({"tags": {"$contains": each}} for each in ("food", "japan"))
    for where, expected in [
        (food, "pizza ramen"),
        ({"$and": [food, japan]}, "ramen"),
        ({"$or": [japan, {"stars": 3}]}, "pizza ramen train"),
        ({"$or": [japan, {"stars": 3}], "stars": 5}, "ramen"),
        ({"stars": {"$or": [{"$lt": 4}, {"$gt": 9}]}}, "pizza"),
        ({"city": {"$contains": "Nap"}}, "pizza"),
        ({"tags": ["japan", 1]}, "train"),
        ({"tags": {"$contains": True}}, ""),
        ({"stars": 4}, ""),
    ]:
        listed = node.list_memories(where=where)
        for found in (listed, node.recall("meal", where=where)):
            assert sorted(each.split()[0] for each in texts(found)) == expected.split(), where
        assert listed.notice is None


def test_a_filter_that_cannot_be_what_was_meant_says_so(node):
    for where, advice in [
        ({"tags": "food"}, "$contains"),
        ({"$or": [{"tags": {"$in": ["food"]}}]}, "$contains"),
        ({"tags": {"contains": "food"}}, "`$contains`"),
        ({"OR": [{"stars": 3}]}, "`$or`"),
        ({"tags": {"$contains": ["food"]}}, "one item"),
        ({"stars": [3, 5]}, "$in"),
        ({"stars": {"$gt": None}}, "numbers or text"),
        ({"$contains": "food"}, "needs a field"),
    ]:
        for found in (
            node.list_memories(where=where),
            node.recall("meal", where=where),
            node.context(where=where),
        ):
            assert advice in found.notice, where
    for where in ({"$or": {"stars": 3}}, {"$and": []}, {"$or": [3]}, {"$or": [{"a": {"$like": 1}}]}):
        with pytest.raises(InvalidInput):
            node.list_memories(where=where)


def test_one_date_as_both_ends_says_how_to_include_the_day(node, home):
    day = {"since": "2026-05-31", "until": "2026-05-31"}
    for found in (node.list_memories(**day), node.recall("meal", **day), node.turns(**day)):
        assert not found
        advised = found.notice.split()[-1].rstrip(".")
        assert texts(node.list_memories(**day | {"until": advised})) == ["ramen meal"]
    done = run_cli(home, "context", "meal", "--since", "2026-05-31", "--until", "2026-05-31")
    assert "To include that day" in done.stdout + done.stderr
