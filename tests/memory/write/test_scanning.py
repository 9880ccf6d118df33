import random
import re

import pytest

from agent_node.memory.write.scanning import matches


@pytest.mark.parametrize("pattern", [r"\bab\b", r"a{3,}", r"(?<!b)a b(?!a)", r"^a|\S{9,}"])
def test_a_scan_in_stretches_finds_what_one_call_does(pattern):
    chance, pattern = random.Random(6), re.compile(pattern)
    text = "".join(chance.choices(["a", "b", " ", "a" * 6_000], weights=[900, 900, 600, 1], k=20_000))
    assert (
        [each.span() for each in matches(pattern, text)]
        == [each.span() for each in pattern.finditer(text)]
        != []
    )
