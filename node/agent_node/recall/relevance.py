"""Says whether a passage bears on a query at all. Points only rank, and the best of unrelated passages has most.

A memory says what it is about, and so must be close to the query. What people tell in passing is oblique, so once
the query is known to be about their life or work, much less will do.
"""

from typing import NamedTuple

import numpy as np

from agent_node.language.questions import is_a_pleasantry, is_about_the_asker
from agent_node.recall.candidates import IS_A_WISH
from agent_node.recall.features import Table
from agent_node.recall.passages import Voice
from agent_node.recall.signals import Flags, Numbers

_HIGHEST_FLOOR, _LONG_ANSWER_FLOOR = 0.5, 0.6
_STRICT_FLOOR, _STRICT_BY_WORDS = 0.52, 0.3
_SHARE_OF_BEST = 0.5
_FAR_BEHIND = 7  # Points. Beside a strong answer, so weak a one is only noise.
_ACKNOWLEDGEMENT = 3  # Terms. So short an answer tells nothing.
# The share of the floor that talk needs, by what the query is about.
_OF_THE_ASKER, _OF_A_KNOWN_SUBJECT, _IN_DOUBT, _OF_A_STRANGE_SUBJECT = 0.25, 0.5, 0.7, 1.15


def _floor(among: int, *, literal: bool) -> float:
    """The more passages there are, the closer one comes by chance."""
    doublings = among.bit_length()
    return min(0.04 * doublings if literal else 0.2 + 0.032 * doublings, _HIGHEST_FLOOR)


class Relevance(NamedTuple):
    shares: Numbers  # Of what each passage needs, so 1 is just enough.
    is_about_the_user: bool  # Or their work. If not, the query may well be about the world.


def relevance_of(table: Table, *, literal: bool, standing: bool, strict: bool = False) -> Relevance:
    """`literal`: cosines say little of this query.

    `strict` is for the steps of a piece of work, which all say "we" and all share its broad topic.
    """
    candidates, voices = table.candidates, table["voice"]
    query, among = candidates.query, len(candidates.rows)
    kind, is_long = query.asked.kind, voices == Voice.MODEL
    reports = (voices == Voice.BRIEF) & (table["length"] > _ACKNOWLEDGEMENT)
    is_told = (voices == Voice.USER) | (voices == Voice.LESSON) | reports
    if kind == "profile":
        return Relevance(np.where((voices == Voice.MEMORY) | (is_told & ~reports), 1.0, 0.0), True)
    if is_a_pleasantry(query.asked.text):
        return Relevance(np.zeros(len(voices)), False)

    by_words = literal | ~table.embedded
    found = np.where(by_words, table.coverage, _likeness(table, is_told))
    in_period = candidates.broad["date"][table.places] > 1
    if query.is_only_dates() or kind == "answer":
        found = np.where(in_period & (~is_long | (kind == "answer")), np.maximum(found, 1), found)

    floors = np.where(by_words, _floor(among, literal=True), _floor(among, literal=False))
    needed = np.maximum(floors, min(found[~is_long].max(initial=0) * _SHARE_OF_BEST, _HIGHEST_FLOOR))
    if kind != "answer":  # A long answer holds some of the words of almost any query.
        needed = np.where(is_long, np.maximum(needed, _LONG_ANSWER_FLOOR), needed)
    if strict:
        return Relevance(
            found / np.maximum(needed, np.where(by_words, _STRICT_BY_WORDS, _STRICT_FLOOR)), True
        )
    if query.periods and query.is_only_dates():
        return Relevance(found / needed, True)

    is_close = is_told & (table.points > table.points.max() - _FAR_BEHIND)
    asked = query.asked
    if is_about_the_asker(asked.text) or asked.is_follow_up or candidates.subjects or in_period.any():
        return Relevance(found / np.where(is_close, floors * _OF_THE_ASKER, needed), True)
    sure = np.where(voices == Voice.MEMORY, needed, np.maximum(needed, floors * _OF_A_STRANGE_SUBJECT))
    matches = (found >= sure) & ~is_long & (table["length"] > 1)
    if (matches & is_told).any():
        return Relevance(found / np.where(is_close, floors * _OF_A_KNOWN_SUBJECT, needed), True)
    if (
        standing
    ):  # It may be about the user after all. A wish shares few words with a request that it bears on.
        is_wish = (table["wish"] >= IS_A_WISH) & (kind == "help")
        needed = np.where(is_close, floors * np.where(is_wish, _OF_A_KNOWN_SUBJECT, _IN_DOUBT), needed)
    return Relevance(found / (needed if standing else sure), kind == "answer" or bool(matches.any()))


def _likeness(table: Table, is_told: Flags) -> Numbers:
    same_topic = np.maximum(table.topic - 0.7, 0) * is_told  # Two texts of no clear topic share about half.
    found: Numbers = np.maximum(table.closeness + table.coverage / 2, 0.8 * table.coverage) + 0.4 * same_topic
    return found
