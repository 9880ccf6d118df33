import pytest

from agent_node.errors import Unverified
from agent_node.log.notes import open_note
from support.needs import shared


def read(name):
    return shared(f"data/vectors/log/{name}").read_text(encoding="utf-8")


def test_the_example_of_the_specification_opens():
    assert open_note(read("example.note"), read("example.vkey").strip()) == "This is an example message.\n"


@pytest.mark.parametrize("size", range(16))
def test_another_implementations_checkpoints_open_until_they_are_changed(size):
    note, key = read(f"tessera/checkpoint.{size}"), read("tessera/log.vkey").strip()
    assert open_note(note, key).splitlines()[1] == str(size)
    with pytest.raises(Unverified):
        open_note(note.replace(f"\n{size}\n", f"\n{size + 1}\n"), key)
    with pytest.raises(Unverified):
        open_note(note, read("example.vkey").strip())
