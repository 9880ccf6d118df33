"""Follows the arrival feed, and keeps each memory's postings, columns and vectors in step with it."""

import os
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np

from agent_node import limits, times
from agent_node.calls import paced
from agent_node.language.words import terms
from agent_node.memory import catalog, kinds
from agent_node.memory.entries import KINDS, Entry, entry_of
from agent_node.recall import columns, postings, vectors
from agent_node.recall.facets import facets_of
from agent_node.recall.passages import Part, Summary, Voice, passages_of, size_of, summarise
from agent_node.recall.postings import HASH_BYTES, facet, term_hash
from agent_node.store import feed
from agent_node.store.feed import Record, seq_key
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn

VERSION = 9  # An index of another version is built again.

_BATCH = 300  # Records and passages in one commit.
LARGE = 16 * limits.KIB  # Such a record is read before the transaction that indexes it.
_RENEWED_AT_ONCE = 100
_PASSED_OVER = 32
_PASTED_WITH_VECTORS = 2  # In one message. The rest of a log or a file is found by keyword.
_MEMBERS = "recall.members"  # By seq: a memory's rows and their terms, so that it can go without its body.
_PENDING = "recall.pending"  # By seq: how many of a memory's passages have vectors, while some don't.
_LATER = "recall.later"  # The same for a model's long answers, which wait for an idle moment.
_VECTORS = "recall.vectors"  # By row.
_ROWS = struct.Struct(">II")  # The first, and how many.


class State(msgspec.Struct):
    version: int
    build: bytes
    position: int = 0
    rows: int = 0
    model: str = ""  # The embedder that made the vectors.
    setting: str = ""  # What the settings called it.
    dimensions: int = 0


class Unembedded(NamedTuple):
    seq: int
    part: int
    row: int
    text: str  # Empty if it is to have no vector.
    voice: Voice


class Embedded(NamedTuple):
    vector: bytes
    labels: dict[str, int]  # What the classifier makes of it, for the columns of these names.


class Analysed(NamedTuple):
    summary: Summary
    part: Part
    message: int  # Its size.
    counts: Counter[bytes]  # Of its terms and facets.
    sketch: int


_STATE = Slot("recall-index", State)


def state(txn: Txn) -> State:
    stored = _STATE.get(txn)
    return stored if stored is not None and stored.version == VERSION else State(VERSION, b"")


def is_current(txn: Txn) -> bool:
    now = state(txn)
    behind = feed.position(txn) - now.position
    if not now.build or behind > _PASSED_OVER:
        return False
    # A few records of other kinds, such as traces, are not worth a commit.
    return behind == 0 or feed.changes(txn, now.position, _PASSED_OVER, KINDS) == ({}, feed.position(txn))


def clear(txn: Txn) -> None:
    postings.clear(txn)
    columns.clear(txn)
    for name in (_MEMBERS, _PENDING, _LATER, _VECTORS):
        txn.table(name).clear()
    _STATE.put(txn, State(VERSION, os.urandom(8)))


def analyse(entry: Entry, words: list[Analysed] | None = None) -> list[Analysed]:
    """Most of the work of indexing a memory. It needs no transaction. `words` are from `analyse_words`."""
    shared = [*facets_of(entry), *map(term_hash, terms(entry.content.key or ""))]
    passages = words or analyse_words(passages_of(entry), entry.content.name)
    for each in passages:
        each.counts.update(shared)
    return passages


def analyse_words(parts: list[Part], name: str | None) -> list[Analysed]:
    """The part of `analyse` that needs no record either."""
    passages = []
    typed = sum(size_of(each.text) for each in parts if each.voice == Voice.USER)
    for part in paced(parts):
        summary = summarise(part.text, part.voice, name)
        counts = Counter({term_hash(term): count for term, count in summary.terms.items()})
        sketch = postings.sketch(counts)
        counts.update(facet("subject", term) for term in summary.subjects)
        passages.append(
            Analysed(summary, part, typed if part.voice == Voice.USER else size_of(part.text), counts, sketch)
        )
    return passages


def large_ahead(txn: Txn) -> list[Entry]:
    """The large memories that the next batch will take in."""
    position, found, size = state(txn).position, [], 0
    while position < feed.position(txn) and size < _BATCH:
        changed, position = feed.changes(txn, position, 1, KINDS)
        size += max(len(changed), 1)
        for seq, record in changed.items():
            if (
                record
                and record.header.length > LARGE
                and not is_member(txn, seq)
                and (entry := entry_of(record))
            ):
                found.append(entry)
                size += record.header.length // limits.KIB
    return found


def advance(txn: Txn, analysed: Mapping[bytes, list[Analysed]] | None = None) -> bool:
    """Index one batch of the feed by keyword, and say whether more is left. `analysed` is by record id."""
    if is_current(txn):
        return False
    if not state(txn).build:
        clear(txn)
    batch = _Batch(txn, analysed)
    while batch.state.position < feed.position(txn) and batch.size < _BATCH:
        changed, batch.state.position = feed.changes(txn, batch.state.position, 1, KINDS)
        for seq, record in changed.items():
            batch.examine(seq, record)
        batch.size += not changed
    batch.save()
    return not is_current(txn)


def renew(txn: Txn, since: int) -> int:
    """Index one batch again where it lies. Its vectors serve until new ones come. Returns the position reached."""
    batch = _Batch(txn)
    changed, position = feed.changes(txn, since, _RENEWED_AT_ONCE, KINDS)
    for seq, record in changed.items():
        if seq <= batch.state.position:
            batch.renew(seq, record)
    batch.save()
    return position


class _Batch:
    def __init__(self, txn: Txn, analysed: Mapping[bytes, list[Analysed]] | None = None) -> None:
        self._analysed = analysed or {}
        self.state = state(txn)
        self.size = 0
        self._txn = txn
        self._postings = postings.Edits()
        self._rows: dict[int, bytes] = {}
        self._members: dict[bytes, bytes] = {}
        self._waiting: dict[str, dict[bytes, bytes]] = {_PENDING: {}, _LATER: {}}

    def examine(self, seq: int, record: Record | None) -> None:
        key = seq_key(seq)
        self.size += 1
        if key in self._members:
            return
        entry, member = entry_of(record), self._txn.table(_MEMBERS).get(key)
        if entry is None:
            if member is not None:
                self._remove(key, member)
            return
        retired = catalog.is_retired(self._txn, entry.record)
        if member is None:
            self._add(seq, entry, retired=retired)
        else:
            first, count = _ROWS.unpack_from(member)
            for row in range(first, first + count):
                self._rows |= columns.changed(self._txn, row, retired=retired)

    def renew(self, seq: int, record: Record | None) -> None:
        entry, member = entry_of(record), self._txn.table(_MEMBERS).get(seq_key(seq))
        if entry is None or member is None:
            self.examine(seq, record)
            return
        first, count = _ROWS.unpack_from(member)
        fits = count == len(passages_of(entry))
        if fits:
            self._remove_postings(member)
        else:
            self._remove(seq_key(seq), member)
        retired = catalog.is_retired(self._txn, entry.record)
        self._add(seq, entry, retired=retired, first=first if fits else None)

    def save(self) -> None:
        txn = self._txn
        self._postings.save(txn)
        columns.put_rows(txn, self._rows)
        columns.erase_signs(txn, [row for row, cell in self._rows.items() if cell == columns.BLANK_ROW])
        _put_sorted(txn, _MEMBERS, self._members)
        for queue, waiting in self._waiting.items():
            _put_sorted(txn, queue, waiting)
        _STATE.put(txn, self.state)

    def _add(self, seq: int, entry: Entry, *, retired: bool, first: int | None = None) -> None:
        passages = self._analysed.get(entry.record.id) or analyse(entry)
        if first is None:
            first, self.state.rows = self.state.rows, self.state.rows + len(passages)
        member, wording = [_ROWS.pack(first, len(passages))], wording_of(entry)
        for part, passage in paced(enumerate(passages)):
            self._postings.add(first + part, passage.counts.items())
            self._rows[first + part] = _cell(seq, entry, part, passage, wording, retired)
            member += [len(passage.counts).to_bytes(4), *passage.counts]
        self._members[seq_key(seq)] = b"".join(member)
        self._waiting[_queue_of(passages[0].part.voice)][seq_key(seq)] = bytes(4)
        self.size += len(passages) - 1

    def _remove_postings(self, member: bytes) -> None:
        first, count = _ROWS.unpack_from(member)
        at = _ROWS.size
        for row in range(first, first + count):
            start, at = at + 4, at + 4 + HASH_BYTES * int.from_bytes(member[at : at + 4])
            self._postings.remove(row, (member[i : i + HASH_BYTES] for i in range(start, at, HASH_BYTES)))

    def _remove(self, key: bytes, member: bytes) -> None:
        first, count = _ROWS.unpack_from(member)
        self._remove_postings(member)
        for row in range(first, first + count):
            self._rows[row] = columns.BLANK_ROW
            self._txn.table(_VECTORS).delete(row.to_bytes(4))
        for name in (_MEMBERS, _PENDING, _LATER):
            self._txn.table(name).delete(key)
        self.size += count - 1


def _queue_of(voice: int) -> str:
    return _LATER if voice == Voice.MODEL else _PENDING


def wording_of(entry: Entry) -> int:
    """A bare value is shown with its key."""
    content = entry.content
    return wording_of_text(content.text or content.key, content.value)


def wording_of_text(text: str | None, value: str | None = None) -> int:
    return int.from_bytes(blake2b(f"{text}\0{value}".encode(errors="surrogatepass"), digest_size=8).digest())


def day_of(entry: Entry) -> int:
    """Where its speaker was, in days since 1970."""
    local = entry.at + (entry.content.utc_offset or 0) * 60 * times.SECOND
    return min(max(local, times.EARLIEST), times.LATEST) // times.DAY


def _cell(seq: int, entry: Entry, part: int, analysed: Analysed, wording: int, retired: bool) -> bytes:
    content, (passage, (text, voice, start, end), message, _, sketch) = entry.content, analysed
    at = min(max(entry.at, times.EARLIEST), times.LATEST)
    place = f"{content.scope}\0{content.session or ''}"
    thread = facet("thread", place if content.session else str(seq))
    occasion = facet("occasion", f"{place}\0{at // times.DAY}")
    row = (
        *(seq, at, int.from_bytes(thread), sketch, wording, int.from_bytes(occasion[:4])),
        *(day_of(entry), start, end),
        (kinds.half_life(entry.type, content.decay) or 0) / times.DAY,
        kinds.FLOORS[kinds.tier(entry.type, content.decay)],
        *(part, min(passage.terms.total(), 0xFFFF), min(size_of(text), 0xFFFF), min(message, 0xFFFF)),
        *(passage.traits, min(passage.names, 0xFF), voice),
        *(255 * (entry.type in kinds.STANDING), 255 * (entry.type == "constraint"), 0),
        *(255 * (voice == Voice.LESSON and entry.type not in kinds.STANDING), 0, retired),
    )
    return np.array(row, columns.ROW).tobytes()


def _put_sorted(txn: Txn, name: str, rows: dict[bytes, bytes]) -> None:
    table = txn.table(name)
    table.put_many(sorted(rows.items()), append=min(rows, default=b"") > (table.last_key() or b""))


def adopt_model(txn: Txn, model: str, setting: str, dimensions: int) -> None:
    """Vectors of two models are never mixed: another's are dropped, and all memories wait for new ones."""
    now = state(txn)
    if now.model not in ("", model):
        txn.table(_VECTORS).clear()
        columns.clear_signs(txn)
        voices = load_columns(txn)["voice"]
        for key, member in txn.table(_MEMBERS).scan():
            txn.table(_queue_of(voices[_ROWS.unpack_from(member)[0]])).put(key, bytes(4))
    _STATE.put(txn, msgspec.structs.replace(now, model=model, setting=setting, dimensions=dimensions))


def load_columns(txn: Txn) -> columns.Columns:
    now = state(txn)
    return columns.Columns.load(txn, now.build, vectors.sign_width(now.dimensions))


def is_member(txn: Txn, seq: int) -> bool:
    return txn.table(_MEMBERS).get(seq_key(seq)) is not None


def is_pending(txn: Txn, seq: int) -> bool:
    return txn.table(_PENDING).get(seq_key(seq)) is not None


def count_members(txn: Txn) -> int:
    return txn.table(_MEMBERS).count()


def count_pending(txn: Txn) -> int:
    return txn.table(_PENDING).count()


def count_answers_pending(txn: Txn) -> int:
    return txn.table(_LATER).count()


def unembedded(txn: Txn, limit: int, *, answers: bool = False) -> list[Unembedded]:
    """Of the newest records that lack vectors, which are the likeliest to be asked for."""
    queue = _LATER if answers else _PENDING
    seqs = (int.from_bytes(key) for key, _ in txn.table(queue).scan_back())
    return list(islice(_unembedded(txn, queue, seqs), limit))


def unembedded_of(txn: Txn, limit: int, seqs: Iterable[int]) -> list[Unembedded]:
    return list(islice(_unembedded(txn, _PENDING, seqs), limit))


def _unembedded(txn: Txn, queue: str, seqs: Iterable[int]) -> Iterator[Unembedded]:
    for seq in seqs:
        key = seq_key(seq)
        if (done := txn.table(queue).get(key)) and (entry := entry_of(feed.get(txn, seq))):
            first, _ = _ROWS.unpack_from(txn.table(_MEMBERS).get(key) or b"")
            pasted = 0
            for part, (text, voice, *_) in enumerate(passages_of(entry)):
                pasted += voice == Voice.PASTED
                wanted = voice != Voice.PASTED or pasted <= _PASTED_WITH_VECTORS
                if part >= int.from_bytes(done):
                    yield Unembedded(seq, part, first + part, text if wanted else "", voice)


def put_vectors(txn: Txn, build: bytes, model: str, made: Sequence[tuple[Unembedded, Embedded]]) -> None:
    """Keeps those that are still wanted: meanwhile anything may have been forgotten, rebuilt or embedded."""
    now = state(txn)
    if (now.build, now.model) != (build, model):
        return
    kept, cells = {}, dict[int, bytes]()
    for passage, (vector, labels) in made:
        pending, key = txn.table(_queue_of(passage.voice)), seq_key(passage.seq)
        if pending.get(key) != passage.part.to_bytes(4):
            continue
        first, count = _ROWS.unpack_from(txn.table(_MEMBERS).get(key) or b"")
        if first + passage.part != passage.row:
            continue
        if passage.part + 1 < count:
            pending.put(key, (passage.part + 1).to_bytes(4))
        else:
            pending.delete(key)
        if vector:
            kept[passage.row] = vector
        if labels:
            cells |= columns.changed(txn, passage.row, **labels)
    columns.put_rows(txn, cells)
    _put_sorted(txn, _VECTORS, {row.to_bytes(4): vector for row, vector in kept.items()})
    signs = vectors.pack_bits(vectors.decode_vectors(list(kept.values()), now.dimensions) > 0)
    columns.put_signs(txn, {row: each.tobytes() for row, each in zip(kept, signs, strict=True)})


def terms_of(txn: Txn, seq: int, part: int) -> list[bytes]:
    """The hashes of a passage's terms, and then of its facets."""
    member, at = txn.table(_MEMBERS).get(seq_key(seq)) or b"", _ROWS.size
    for _ in range(part):
        at += 4 + HASH_BYTES * int.from_bytes(member[at : at + 4])
    end = at + 4 + HASH_BYTES * int.from_bytes(member[at : at + 4])
    return [member[i : i + HASH_BYTES] for i in range(at + 4, end, HASH_BYTES)]


def stored_vectors(txn: Txn, rows: Iterable[int]) -> list[bytes]:
    get = txn.table(_VECTORS).get
    return [get(row.to_bytes(4)) or b"" for row in rows]
