"""A quick, seeded form of scripts/fuzz."""

import random

import pytest

from support.parsers import feed, parsers

NAMES = ["record", "body", "checkpoint", "page", "proof", "bundle", "card", "sealed", "message"]


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    found = parsers(tmp_path_factory.mktemp("parsers"))
    assert list(found) == NAMES
    return found


def mutate(chance, data):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(len(data) + 1)
        marker = bytes([chance.choice(b"\0\x7f\x90\x80\xc0\xc3\xc7\xcb\xcf\xd3\xd6\xdd\xdf\xff")])
        data[at : at + chance.choice([0, 1, 1, 1, 9, 999])] = chance.choice(
            [b"", marker, chance.randbytes(1), marker * 9]
        )
    return bytes(data)


@pytest.mark.parametrize("name", NAMES)
def test_a_parser_takes_sound_input_and_refuses_the_rest_cleanly(targets, name):
    parser, sound = targets[name]
    for data in sound:
        parser(data)
    chance = random.Random(name)
    for _ in range(150 if name == "bundle" else 1_500):
        feed(parser, mutate(chance, chance.choice(sound)))
