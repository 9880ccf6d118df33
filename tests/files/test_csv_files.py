import pytest

from agent_node import limits
from agent_node.errors import InvalidInput, LimitExceeded

CLEAN = 'text,key,confidence,team\n"Tea, not coffee",007,0.5,Red\nShip it,b,,\n'
ROWS = [
    {"text": "Tea, not coffee", "key": "007", "confidence": 0.5, "metadata": {"team": "Red"}},
    {"text": "Ship it", "key": "b"},
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'Memory,,,\n[Draft] of "May; 2025\n\n' + CLEAN + ",,,\n  \n",
        "[Draft] notes\n" + CLEAN,
        "sep=;\ntext;key;confidence;team;\nTea, not coffee;007;0,5;Red;\n;;;;\nShip it;b;;;\n",
        "TEXT \tKey\tConfidence\tTeam\nTea, not coffee\t007\t50%\t Red \nShip it\tb\n",
        'team, confidence, key, "text"\nRed, 5E-1, 007, "Tea, not coffee"\n, , b, Ship it',
        CLEAN.replace("Ship", "text,key,confidence,team\nShip"),
        "\ufeff" + CLEAN.replace("Ship", "\ufefftext,key,confidence,team\nShip"),
        "| text | key | confidence | team |\n|---|:--|--:|---|\n"
        "| Tea, not coffee | 007 | 0.5 | Red |\n| Ship it | b | | |\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_rows(rows, content):
    assert rows(content) == ROWS


def test_one_clear_date_settles_the_order_of_its_column(rows):
    def days(*dates):
        return [row["at"][:16] for row in rows("text,at\n" + "".join(f"a,{each}\n" for each in dates))]

    assert days("02.04.2025 09:30", "14.03.2025") == ["2025-04-02T09:30", "2025-03-14T00:00"]
    assert days("2/4/2025", "3/14/2025") == ["2025-02-04T00:00", "2025-03-14T00:00"]
    for unsettled in ([], ["14/3/2025", "3/14/2025"]):
        with pytest.raises(InvalidInput, match="ambiguous"):
            days("2/4/2025", *unsettled)


def test_a_lone_column_keeps_its_commas(rows):
    assert rows('text\nTea, not coffee; ever\n"Two\nlines"\n') == [
        {"text": "Tea, not coffee; ever"},
        {"text": "Two\nlines"},
    ]


def test_cells_hold_json_where_a_field_takes_it(rows):
    content = "text,value,metadata,tagList,zip,Derived From,propose,type\n"
    content += '[1],42,"{""a"": 1}","[""x""]",01234,a; b,YES,Decision'
    assert rows(content) == [
        {
            "text": "[1]",
            "value": 42,
            "metadata": {"a": 1, "tagList": ["x"], "zip": "01234"},
            "derived_from": ["a", "b"],
            "propose": True,
            "type": "decision",
        }
    ]
    assert rows("key,value\ncolour,deep blue") == [{"key": "colour", "value": "deep blue"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,key\na,1\n\nTea, not coffee,2\n", r"row 2 \(line 4\): .*3 cells"),
        ('text,key\n"a\nb",1\n"open,2\nc,3\n', r"row 2 \(line 4\): A quote"),
        ("text,key\n,1\n", r"row 1 \(line 2\): .*no `text`"),
        ("text,confidence\na,high\n", "'high' is not a number"),
        ("text,metadata\na,{oops\n", "`metadata` is not JSON"),
        ("text,hours\na,2\nTotal,2\n", "totals"),
        ("text;value\na;1.250\n", "row 1 .*ambiguous.* as 1250 or as 1.2500"),
        ("text,Text\na,b\n", "2 columns named 'text'"),
        ("```csv\ntext\na\n```\n", "code fence"),
        ("note,when\na,b\n", "header with a `text` column"),
    ],
)
def test_an_unclear_sheet_is_refused_with_its_cause(rows, content, message):
    with pytest.raises(InvalidInput, match=message):
        rows(content)


def test_a_long_cell_is_read_and_an_oversized_row_refused(rows):
    assert rows("text,key\n" + "x" * 900_000 + ",k") == [{"text": "x" * 900_000, "key": "k"}]
    with pytest.raises(LimitExceeded, match=r"row 1 .*16 MiB"):
        rows('text,key\n"' + ("x" * 1023 + "\n") * (limits.MESSAGE_BYTES // 1024 + 1))
