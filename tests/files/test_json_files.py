import json
import tracemalloc

import pytest

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded, NotFound
from agent_node.files.reading import read_rows

ROWS = [{"text": "Zoë 東京 \0 <|endoftext|> 🙂", "scope": "/a"}, {"text": "a\u2028b", "value": {"n": [1]}}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff\r\n" + "\r\n  \r\n".join(LINES) + "\r\n",
        ",\n".join(LINES),
        "".join(f"\ufeff{line}\r\n" for line in LINES),
        json.dumps(ROWS),
        f"[{','.join(LINES)},]",
        json.dumps({"results": ROWS, "took": float("nan")}),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps({"next": None, "memories": ROWS}),
    ],
)
def test_every_layout_gives_the_same_rows(rows, content):
    assert rows(content) == ROWS


@pytest.mark.parametrize("content", ["", "\n\n", "[]", '{"results": []}'])
def test_an_empty_file_has_no_rows(rows, content):
    assert rows(content) == []


def test_nulls_are_absent_numbers_name_things_and_unknown_fields_are_metadata(rows):
    row = {
        "text": "a",
        "scope": None,
        "key": 7,
        "session": 3.0,
        "metadata": {"b": 1},
        "results": [2],
        "x": None,
    }
    assert rows(json.dumps(row)) == [
        {"text": "a", "key": "7", "session": "3", "metadata": {"b": 1, "results": [2]}}
    ]


def test_a_value_needs_no_text_and_names_match_in_any_case(rows):
    assert rows('{"key": "k", "value": false}\n{"Text": "a", "Scope": "/b"}') == [
        {"key": "k", "value": False},
        {"text": "a", "scope": "/b"},
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": null}', "no `text`"),
        ('{"content": "a"}', "fields are .'content'"),
        ('{"text": "a", "n": ' + "9" * 5000 + "}", "digits"),
        ('{"text": "a"', "not valid"),
        ("{'text': 'a'}", "not valid"),
        ('"a"', "not an object"),
        ('{"text": "a", "metadata": [1]}', "not a JSON object"),
        ('{"text": "a", "b": 1, "metadata": {"b": 2}}', "also in `metadata`"),
        ('{"text": "a", "at": "01/02/2025"}', "ambiguous"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_row_is_named(rows, bad, cause):
    lines = ['{"text": "fine"}'] * 10
    lines[6] = bad
    with pytest.raises(InvalidInput, match=f"In row 7: .*{cause}"):
        rows("\n".join(lines))
    with pytest.raises(InvalidInput, match=rf"In row 7 \(line 8\): .*{cause}"):
        rows("[\n" + ",\n".join(lines) + "]")


def test_a_fault_inside_a_long_value_gets_its_own_line(rows):
    with pytest.raises(InvalidInput, match="on line 3"):
        rows('{"results": [\n{"memory": "a"},\n{"memory": b}\n]}')


def test_an_array_that_was_cut_short_is_refused(rows):
    with pytest.raises(InvalidInput, match="end of the file"):
        rows('[{"text": "a"}, {"text": "b"}')


def test_an_oversized_row_is_refused_but_a_large_wrapper_is_read(rows):
    with pytest.raises(LimitExceeded, match=r"row 2: .*16 MiB"):
        rows('{"text": "a"}\n' + json.dumps({"text": "x" * limits.MESSAGE_BYTES}))
    many = [{"text": "x" * 500_000}] * 40
    assert rows(json.dumps({"count": 40, "results": many, "next": None})) == many


@pytest.mark.parametrize("start, line, end", [("", "{}\n", ""), ("[", "{},", "]"), ("text,value\n", "", "")])
def test_memory_stays_flat(saved, start, line, end):
    def row(number):
        text = "é🙂" * (number % 150 + 1)
        return line.format(json.dumps({"text": text, "value": [True, -1.5e3]})) or f"{text},1\n"

    path = saved(start + "".join(map(row, range(8_000))) + end)
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 8_000
    assert peak < path.stat().st_size / 2


def test_what_is_not_a_readable_file_is_named(rows, tmp_path):
    with pytest.raises(NotFound, match="no file"):
        list(read_rows(tmp_path / "absent"))
    with pytest.raises(InvalidInput, match="no Markdown export"):
        list(read_rows(tmp_path))
    with pytest.raises(InvalidInput, match=r"not UTF-8.*Zo"):
        rows("text\nZoë\n".encode("cp1252"))
