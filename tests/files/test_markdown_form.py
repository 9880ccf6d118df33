import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_node.errors import InvalidInput
from agent_node.files.markdown import file_name, read_items, render

PIECES = [
    "\n",
    " ",
    "\t",
    "\r",
    "\\",
    "- ",
    "# ",
    "<!-- memory {} -->",
    "-->",
    "&#10;",
    "&",
    "[",
    "*",
    "\xa0",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
PAGE = render("0xab", "/ops", "decision", [("1", "db", "Use Postgres"), ("2", None, "Ship on Tuesdays")])


def items(page):
    return [item for _, item in read_items(io.StringIO(page, newline=None))]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=3))
def test_any_text_and_key_come_back_unedited(memories):
    page = render("0xab", "/a<b>", "pattern", [("1", key, text) for key, text in memories])
    assert [(item.mark.key, item.text, item.edited) for item in items(page)] == [
        (*each, False) for each in memories
    ]


def test_text_cannot_become_html_or_an_image():
    page = render("0xab", "/", "pattern", [("1", None, "<script> ![x](y) \x1b[2J")])
    assert r"- \<script> !\[x](y) &#27;\[2J" in page


def test_what_an_editor_does_unasked_is_no_edit():
    page = PAGE.replace("\n- ", "\n* ").replace("\n", " \r\n")
    assert [item.edited for item in items(page)] == [False, False]


def test_edits_and_new_items_are_told_apart():
    page = PAGE.replace("Use Postgres", "Use SQLite\nfor now") + "\n## More\n- Review weekly\n"
    assert [(item.text, item.edited, item.mark and item.mark.id) for item in items(page)] == [
        ("Use SQLite\nfor now", True, "1"),
        ("Ship on Tuesdays", False, "2"),
        ("Review weekly", True, None),
    ]


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (PAGE + "\nA loose paragraph\n", "line 11: .*not in an item"),
        (PAGE + "  after the comment\n", "line 8: .*not last"),
        (PAGE.replace('"id"', '"di"'), "line 5: The comment was changed"),
        (PAGE.replace('"format": 1', '"format": 2'), "Upgrade"),
    ],
)
def test_an_edit_that_would_be_lost_is_refused(page, message):
    with pytest.raises(InvalidInput, match=message):
        items(page)


def test_file_names_are_distinct_and_harmless():
    scopes = ["/", "/sales", "/Sales", "/a/.git", "/decisions.md", "/東京", "/大阪", "/" + "x" * 900]
    names = [file_name(scope, "decision") for scope in scopes]
    assert [str(name) for name in names[:2]] == ["decisions.md", "sales/decisions.md"]
    assert len({str(name).lower() for name in names}) == len(scopes)
    assert all("." not in part and len(part) < 60 for name in names for part in name.parts[:-1])
