"""The signals that rank a passage. Each is a pure function of arrays, and gives points before its weight.

A `matches` array says, for each passage and each word of the query, how well the passage holds it: about 1
for the word itself, less for one of like meaning. A `window` lists for each passage the places of its
neighbours, at `OFFSETS`, in such an array. Where it has none, the place is that of a last, empty row.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_node.language.dates import Period
from agent_node.models.embedding import Floats
from agent_node.recall.passages import Trait

Numbers = NDArray[Any]
Places = NDArray[np.intp]
Flags = NDArray[np.bool_]

BEFORE, AFTER = 8, 4
OFFSETS = np.arange(-BEFORE, AFTER + 1)

_FADE = np.where(OFFSETS < 0, 1 + 0.04 * OFFSETS, 1 - 0.09 * OFFSETS).astype(np.float32)
_BY_LENGTH = np.log1p(np.arange(26, dtype=np.float32)) - np.float32(2.5)
_BY_NAMES = np.log1p(np.arange(4, dtype=np.float32))
_RUNNERS_UP, _LEAD = 5, 0.08
_RARE = 12  # Passages that hold a term.
_K1, _B = 1.2, 0.4
_UNRELATED_WORDS = 0.3  # The cosine that the closest of a few random words reaches.
_MIDPOINT, _SPREAD = 6.0, 3.0
_RIVAL_COSINE, _RIVAL_POINTS = 0.5, 1.0


def rarity(holders: Numbers, total: int) -> Numbers:
    """BM25's inverse document frequency. A term that no passage holds counts as the rarest."""
    holders = np.maximum(holders, 1)
    return np.log1p((total - holders + 0.5) / (holders + 0.5))  # type: ignore[no-any-return]


def evened(weights: Numbers) -> Numbers:
    """Shares of 1. A word that every passage holds can't rank them, but it does show that they are relevant."""
    raised = np.maximum(weights, 0.6 * weights.max(initial=0))
    shares: Numbers = raised / max(raised.sum(), 1e-9)
    return shares


def keywords(counts: Numbers, lengths: Numbers, mean_length: float) -> Numbers:
    """BM25 for one term, before its rarity: 1 for one mention in a passage of the mean length."""
    return counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths / mean_length))


def meaning(passages: Floats | None, query: Floats | None, shared_terms: Numbers) -> Numbers:
    """The cosine. A passage without a vector is taken to be as close in meaning as it is in terms."""
    guess = 0.7 * shared_terms
    if passages is None or query is None:
        return guess
    return np.where(passages.any(axis=1), np.einsum("pd,d->p", passages, query), guess)


def outstanding(cosines: Numbers) -> Numbers:
    """For a passage far closer in meaning than nearly all others, which only share a word with the query."""
    if len(cosines) <= _RUNNERS_UP:
        return np.zeros(len(cosines), np.float32)
    points: Numbers = np.maximum(cosines - np.partition(cosines, -_RUNNERS_UP)[-_RUNNERS_UP] - _LEAD, 0)
    return points


def verbatim(sketches: Numbers, query: int) -> Numbers:
    """For a passage that has the query's terms and no others, as when a memory's own text is searched for."""
    points: Numbers = (sketches == query) & (query > 0)
    return points


def match_words(holds: Flags, cosines: Floats, comparable: Flags) -> Numbers:
    """A word in another sense or context counts for less than in the same."""
    alike = np.maximum(cosines - _UNRELATED_WORDS, 0) * 1.4
    return np.where(comparable, np.where(holds, np.maximum(alike, 0.3) + 0.25, alike), holds * 0.9)


def reply(matches: Numbers, window: Places, asks: Flags, weights: Numbers) -> Numbers:
    """An answer seldom repeats its question, so it is lent the words of a question just before it."""
    before = window[:, BEFORE - 3 : BEFORE]
    lent = matches[before] * (asks[before] * np.array([0.6, 0.75, 1.0]))[..., None]
    return np.maximum(matches[window[:, BEFORE]], lent.max(axis=1)) @ weights  # type: ignore[no-any-return]


def neighbours(matches: Numbers, window: Places, weights: Numbers) -> Numbers:
    """How much of the query the passage and the turns around it hold between them."""
    return (matches[window] * _FADE[:, None]).max(axis=1) @ weights  # type: ignore[no-any-return]


def nearby(cosines: Numbers, window: Places) -> Numbers:
    """The cosine of the passage or of the closest around it. A reply is about whatever its conversation is."""
    points: Numbers = (np.append(cosines, 0)[window] * _FADE).max(axis=1)
    return points


def linked(holders: Sequence[Places], places: Places) -> Numbers:
    """From 0 to 1, for the places that share rare terms with a passage. `holders` are those of each of its terms."""
    rare = [each for each in holders if 1 < len(each) <= _RARE]
    if not rare:
        return np.zeros(len(places))
    counts = np.array([len(each) for each in rare])
    points: Numbers = (places[:, None] == np.concatenate(rare)) @ np.repeat(counts**-0.5, counts)
    return points.clip(max=1)


def spread(points: Numbers, threads: Numbers) -> Numbers:
    """The first pass's stand-in for `neighbours`: the best points near each passage, faded by distance."""
    best = points.copy()
    for step in (1, 2, 4):  # Each round builds on the last, so these reach 7 turns.
        joined = threads[step:] == threads[:-step]
        if not joined.any():
            break
        before, after = best[:-step] * joined, best[step:] * joined
        np.maximum(best[step:], before * np.float32(1 - 0.04 * step), out=best[step:])
        np.maximum(best[:-step], after * np.float32(0.9 - 0.1 * step), out=best[:-step])
    return best


def occasion(matches: Numbers, occasions: Numbers, weights: Numbers) -> Numbers:
    """How much of the query is held by all that was noted in the same scope and session on that day."""
    order = np.argsort(occasions)
    _, starts, groups = np.unique(occasions[order], return_index=True, return_inverse=True)
    points = np.empty(len(order))
    points[order] = (np.maximum.reduceat(matches[order], starts) @ weights)[groups]
    return points


def subject(led: Sequence[Places], total: int) -> Numbers:
    """For the passages said by, or opening with, each name in the query. The fewer there are, the more."""
    points = np.zeros(total, np.float32)
    for i, places in enumerate(led):
        # In "What did Ann tell Bob?" the first is the likelier to have said it.
        points[places] = np.maximum(points[places], (2 + np.log(total / len(places))) * (0.7 if i else 1))
    return points


def date(days: Numbers, periods: Sequence[Period]) -> Numbers:
    """For a passage from a period that the query names, or from soon after, when it would be told of."""
    if not periods:
        return np.zeros(len(days), np.float32)
    calendar = np.arange(days.min(), days.max() + 1) if np.ptp(days) < len(days) else None
    scale = days if calendar is None else calendar  # Whichever is shorter.
    distance = np.min([np.maximum((each.first - scale) * 3, scale - each.last) for each in periods], axis=0)
    nearness = np.exp(distance.clip(0, 200).astype(np.float32) / -7)
    if calendar is not None:
        nearness = nearness[days - calendar[0]]
    points: Numbers = nearness * np.float32(1.5 + 0.5 * np.log((len(days) + 1) / (nearness.sum() + 1)))
    return points


def answer(traits: Numbers, names: Numbers, wants_time: Numbers, *, wants_name: bool) -> Numbers:
    """For a passage that holds the kind of thing that is asked for: a time, or a name."""
    named = wants_name * 0.8 * _BY_NAMES.take(names, mode="clip") * _in_talk(traits)
    points: Numbers = wants_time * (traits & Trait.TELLS_TIME > 0) + named
    return points


def _in_talk(traits: Numbers) -> Numbers:
    """Most of a conversation is small talk, whereas a note was written because it matters."""
    return np.where(traits & Trait.SPOKEN, 1, 0.4)


def fullness(lengths: Numbers) -> Numbers:
    """A few words are close to many queries, and answer few."""
    points: Numbers = _BY_LENGTH.take(lengths, mode="clip")
    return points


def particulars(lengths: Numbers, names: Numbers) -> Numbers:
    points: Numbers = fullness(lengths) + _BY_NAMES.take(names, mode="clip")
    return points


def substance(lengths: Numbers, traits: Numbers, names: Numbers) -> Numbers:
    """A statement with particulars is worth more than small talk or a question."""
    told: Numbers = (traits & Trait.FIRST_PERSON > 0) * 0.8 - (traits & Trait.ENDS_ASKING > 0)
    points: Numbers = (particulars(lengths, names) + told) * _in_talk(traits)
    return points


def shares_of(points: Numbers) -> Numbers:
    """Each passage's chance of being the one that is wanted, if one is. Points are log odds."""
    odds: Numbers = np.exp(points - points.max(initial=-np.inf))
    shares: Numbers = odds / odds.sum()
    return shares


def bearing(cosines: Numbers, matched: Numbers) -> Numbers:
    """From 0 to 1. What a passage is like only counts as far as it bears on the query at all."""
    return np.clip((np.maximum(cosines, matched) - 0.05) / 0.3, 0, 1)


def newer(
    points: Numbers, recency: Numbers, holds: Flags, sketches: Numbers, passages: Floats | None
) -> Numbers:
    """Lifts a passage just above an older one that is worded alike and as relevant: it may be outdated."""
    terms_held, sizes = holds @ (1 << np.arange(holds.shape[1])), np.bitwise_count(sketches)
    worded_alike = 2 * np.bitwise_count(sketches[:, None] & sketches) >= np.maximum(sizes[:, None], sizes)
    new, old = np.nonzero(worded_alike & (recency[:, None] > recency))
    rivals = (terms_held[new] == terms_held[old]) & (np.abs(points[new] - points[old]) <= _RIVAL_POINTS)
    new, old = new[rivals], old[rivals]
    if passages is not None:
        many = len(new) > 2 * len(passages)  # As among memories written from one template.
        cosines = (
            np.einsum("pd,qd->pq", passages, passages)[new, old]
            if many
            else np.einsum("pd,pd->p", passages[new], passages[old])
        )
        rivals = (cosines >= _RIVAL_COSINE) | (cosines == 0)
        new, old = new[rivals], old[rivals]
    lifted = points.copy()
    for each in sorted(set(new.tolist()), key=recency.__getitem__):
        lifted[each] = max(lifted[each], lifted[old[new == each]].max() + 1e-3)
    gains: Numbers = lifted - points
    return gains


def age(days_old: Numbers, half_life: Numbers | np.float32, floor: Numbers | np.float32) -> Numbers:
    """Multiplies the odds of a score by a factor that halves its distance to `floor` with each half-life."""
    halvings = np.maximum(days_old, 0) / np.where(half_life, half_life, np.inf)
    return _SPREAD * np.log(floor + (1 - floor) * np.exp2(-halvings))


def score(points: float) -> float:
    """From 0 to 1."""
    return float(0.5 + 0.5 * np.tanh((points - _MIDPOINT) / (2 * _SPREAD)))
