"""One user's call reads about as many rows when ten times as much lies around it."""

from contextlib import closing

import pytest

from support.growth import CALLS, GROWING, WHOLE_SCOPE, World, rows_read

FEW = 20


@pytest.mark.parametrize("what", GROWING)
def test_no_call_grows(what, tmp_path):
    counts = []
    for count in (FEW, 10 * FEW):
        with closing(World(tmp_path / str(count))) as world:
            GROWING[what](world, count)
            world.settle()
            counts.append({call: rows_read(world, call) for call in CALLS if (what, call) not in WHOLE_SCOPE})
    small, large = counts
    assert {call: (small[call], large[call]) for call in small if large[call] > 2 * small[call]} == {}
