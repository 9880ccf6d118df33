"""Threads take turns fairly. The clock is the test's own, so nothing here depends on the machine's speed."""

import threading

import pytest

from agent_node.calls import Console, paced, waited_for
from agent_node.store import timeslices
from agent_node.store.timeslices import WAITING, Account, charged_to, in_turns, keeping_turn, uninterrupted
from support.nodes import eventually

SLICE = 0.0025


class Clock:
    now = 0.0


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Only work moves it, so a thread that has the turn is never passed over unless a test says so."""
    clock = Clock()
    monkeypatch.setattr(timeslices, "monotonic", lambda: clock.now)
    monkeypatch.setattr(timeslices, "_line", timeslices._Line())
    monkeypatch.setattr(timeslices, "_thread", timeslices._Thread())
    return clock


def in_line(work, account=None):
    """A thread that waits for a turn to do its work."""

    def run():
        with charged_to(account or Account()):
            in_turns(work)

    before, thread = len(WAITING), threading.Thread(target=run, daemon=True)
    thread.start()
    eventually(lambda: len(WAITING) > before)
    return thread


def working(clock, done, name, slices):
    def work():
        for _ in paced(range(slices)):
            done.append(name)
            clock.now += SLICE

    return work


def race(*entrants):
    for thread in in_turns(lambda: [in_line(*each) for each in entrants]):
        thread.join()


def test_short_work_does_not_wait_for_the_end_of_long_work(clock):
    done = []
    race((working(clock, done, "long", 50),), (working(clock, done, "short", 2),))
    assert done[:5].count("short") == 2 and len(done) == 52


def test_threads_of_one_account_together_get_as_much_as_another_thread(clock):
    done, shared = [], Account()
    race(*[(working(clock, done, "many", 20), shared)] * 4, (working(clock, done, "one", 20),))
    assert 8 <= done[:20].count("one") <= 12


def test_reporting_progress_gives_way_unless_the_work_is_uninterrupted(clock):
    done = []

    def work(advance):
        other = in_line(lambda: done.append("other"))
        clock.now += SLICE
        with uninterrupted():
            advance(1)
        done.append("loaded")
        advance(1)
        done.append("went on")
        other.join()

    with Console().progress("Working") as advance:
        in_turns(lambda: work(advance))
    assert done == ["loaded", "other", "went on"]


def test_a_search_keeps_its_turn_between_transactions_but_not_while_it_waits():
    done = []
    with keeping_turn():
        other = in_turns(lambda: in_line(lambda: done.append("other")))
        in_turns(lambda: done.append("second"))
        waited_for(other.join)
    assert done == ["second", "other"]


def test_a_thread_that_overstays_is_passed_over(clock):
    def stuck():
        other = in_line(lambda: None)
        clock.now += 1
        other.join(60)
        return other.is_alive()

    assert not in_turns(stuck)


def test_work_that_fails_gives_up_its_turn():
    with pytest.raises(ZeroDivisionError):
        in_turns(lambda: 1 / 0)
    assert timeslices._line.current is None
