"""Reads messages to a coding agent in which what lasts is marked, as data/README.md describes."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from agent_node.models.project_classifier import KINDS

EXAMPLES = Path(__file__).with_name("data") / "project-talk"

_MARK = re.compile(r"<([RDFXrdfx])>(.*?)</\1>", re.S)
_KIND = dict(zip("RDFX", KINDS[1:], strict=True))


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    is_firm: bool


class Message(NamedTuple):
    text: str
    marks: list[Mark]


def read_message(line):
    text, marks, position = "", [], 0
    line = line.replace("\\n", "\n")
    for each in _MARK.finditer(line):
        text += line[position : each.start()]
        marks.append(Mark(len(text), len(text) + len(each[2]), _KIND[each[1].upper()], each[1].isupper()))
        text, position = text + each[2], each.end()
    return Message(text + line[position:], marks)


def read_sessions(path):
    """A line that opens with `==` starts a session."""
    sessions = re.split(r"^== .*\n", path.read_text("utf-8"), flags=re.M)
    return [[read_message(line) for line in each.split("\n") if line.strip()] for each in sessions if each]


def example_files():
    return sorted(EXAMPLES.glob("*.txt"))


def examples_digest():
    return hashlib.sha256(repr([read_sessions(each) for each in example_files()]).encode()).hexdigest()
