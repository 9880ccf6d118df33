"""Writes a store's logs, or single records' proofs, as a bundle. No transaction holds more than a page."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import BinaryIO

from agent_node import limits, times
from agent_node.access import controls, permissions
from agent_node.agent import Agent
from agent_node.audit import frames
from agent_node.audit.frames import BundleWriter, Content
from agent_node.errors import NotFound
from agent_node.log import merkle
from agent_node.log.checkpoints import Log, TreeHead
from agent_node.log.cosignatures import Attestation, is_in_future
from agent_node.log.records import parse_header, record_id
from agent_node.log.scopes import SECRET, TURNS, Digests, covers, subject_of
from agent_node.memory import catalog
from agent_node.messages import receipts
from agent_node.replica import acceptance, attestations, proving, witnessed
from agent_node.revocation import keyring
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node_identity import Binding

_START = TreeHead(0, merkle.EMPTY_ROOT)
_PASSES = 5


class _Export:
    def __init__(self, agent: Agent, writer: BundleWriter, without: Sequence[Digests] = ()) -> None:
        self.agent = agent
        self.records = 0
        self.readable = Counter[int]()  # By kind.
        self.writer = writer
        self._without = without
        self._bindings: dict[bytes, Binding] = {}
        self._tree_heads: dict[int, TreeHead] = {}

    def _takes(self, scope: Digests, log: Log) -> bool:
        return covers(scope, subject_of(log.scope)) and not any(covers(it, log.scope) for it in self._without)

    def introduce(self, holder: keyring.Holder) -> None:
        """A node key's binding and revocation come before anything that it signed."""
        if keyring.place(holder) not in self._bindings:
            binding, revocation = self.agent.read(
                lambda txn: (proving.binding_for(txn, holder), keyring.revocation_of(txn, holder))
            )
            self._bindings[keyring.place(holder)] = binding
            self.writer.add(frames.BindingFrame(binding))
            if revocation is not None:
                self.writer.add(frames.RevocationFrame(revocation))

    def add_barred(self, *, whole: bool) -> None:
        """After the logs, by which a reader tells whether a pin needs entries."""
        for revocation in self.agent.read(keyring.BARRED.values):
            if whole or keyring.place(revocation) in self._bindings:
                self.writer.add(frames.BarredFrame(revocation))

    def add_logs(self, scope: Digests, advance: Callable[[int], object]) -> None:
        """A later pass adds what was written meanwhile, such as the tombstone of a body that had gone."""
        for _ in range(_PASSES):
            position = self.agent.read(feed.position)
            number: int | None = 0
            while number is not None:
                found, reached, number = self.agent.read(
                    partial(self._next_frames, first=number, scope=scope)
                )
                for log, frame in found:
                    self.introduce(log)
                    self.writer.add(frame)
                    if isinstance(frame, frames.PageFrame):
                        self.records += len(frame.page.headers)
                        pairs = zip(frame.page.headers, frame.page.bodies, strict=True)
                        self.readable.update(parse_header(header).kind for header, body in pairs if body)
                        advance(len(frame.page.headers))
                self._tree_heads.update(reached)
            if self.agent.read(feed.position) == position:
                return

    def add_attestations(self, scope: Digests) -> None:
        """After the logs that they speak of."""
        number = 0
        while True:
            found, reached = self.agent.read(
                partial(_next_attestations, after=number, takes=partial(self._takes, scope))
            )
            if reached == number:
                return
            number = reached
            for place, said in found.items():
                self.introduce(said[0].cosignature)
                self.writer.add(frames.BindingFrame(self._bindings[place], said))

    def add_lone(self, frame: frames.ProofFrame) -> None:
        self.introduce(frame.proof.log)
        for each in frame.witnessed:
            self.introduce(each.attestation.cosignature)
        self.writer.add(frame)
        self.records += 1

    def _next_frames(
        self, txn: Txn, first: int, scope: Digests
    ) -> tuple[list[tuple[Log, Content]], dict[int, TreeHead], int | None]:
        """About a page's worth, how far that takes each branch, and the branch to go on with."""
        found: list[tuple[Log, Content]] = []
        reached: dict[int, TreeHead] = {}
        records = size = 0
        numbers = list(islice(branches.numbers_from(txn, first), limits.PAGE_RECORDS))
        for number in numbers:
            branch, tree_head = Branch(txn, number), self._tree_heads.get(number, _START)
            if not self._takes(scope, branch.log) or tree_head.size == branch.size:
                continue
            frame = _page_frame(txn, branch, tree_head)
            found += [
                (branch.log, each)
                for each in (*(_evidence(txn, branch.log) if tree_head.size == 0 else ()), frame)
            ]
            reached[number] = frame.page.checkpoint.tree_head
            records += len(frame.page.headers)
            size += sum(map(len, filter(None, frame.page.bodies)))
            if (
                frame.page.checkpoint.size < branch.size
                or records >= limits.PAGE_RECORDS
                or size > limits.PAGE_BYTES
            ):
                return found, reached, number
        return found, reached, numbers[-1] + 1 if numbers else None


def _holds_up(txn: Txn, attestation: Attestation) -> bool:
    return witnessed.counts(txn, attestation) and not is_in_future(attestation.cosignature, txn.now)


def _next_attestations(
    txn: Txn, after: int, takes: Callable[[Log], bool]
) -> tuple[dict[bytes, list[Attestation]], int]:
    found: dict[bytes, list[Attestation]] = {}
    rows = list(islice(attestations.arrived_after(txn, after), limits.PAGE_RECORDS))
    for _, each in rows:
        if takes(each.log) and _holds_up(txn, each):
            found.setdefault(keyring.place(each.cosignature), []).append(each)
    return found, rows[-1][0] if rows else after


def _evidence(txn: Txn, log: Log) -> Iterator[Content]:
    yield from (frames.PinFrame(log, entry) for entry in keyring.pin_entries(txn, log))
    if fork := acceptance.fork_of(txn, log):
        yield frames.ForkFrame(fork)


def _page_frame(txn: Txn, branch: Branch, base: TreeHead) -> frames.PageFrame:
    page = proving.page_after(txn, branch, base)
    pairs = zip(page.headers, page.bodies, strict=True) if page.log.address != txn.owner else ()
    missing = (record_id(page.log.id, header) for header, body in pairs if body is None)
    return frames.PageFrame(page, [id for id in missing if controls.is_forgotten(txn, id, txn.owner)])


def export_logs(
    agent: Agent, file: BinaryIO, scope: Digests | None, advance: Callable[[int], object], *, turns: bool
) -> tuple[int, Counter[int]]:
    """With no scope, all that `restore` needs."""
    opening = frames.Opening(
        agent.binding, times.now(), scope is None and turns, encrypted=agent.home.key.exists()
    )
    writer = BundleWriter(file, agent.key, opening)
    written = write_logs(agent, writer, scope, advance, without=[SECRET] if turns else [SECRET, TURNS])
    writer.finish()
    return written


def write_logs(
    agent: Agent,
    writer: BundleWriter,
    scope: Digests | None,
    advance: Callable[[int], object],
    *,
    without: Sequence[Digests],
) -> tuple[int, Counter[int]]:
    """Returns how many records, and how many of each kind still have their bodies."""
    export = _Export(agent, writer, without)
    for each in [()] if scope is None else agent.read(partial(catalog.spellings, scope=scope)):
        export.add_logs(each, advance)
        export.add_attestations(each)
    if scope is None:
        for revocation in agent.read(keyring.REVOCATIONS.values):
            export.writer.add(frames.RevocationFrame(revocation))
        for proof in agent.read(permissions.PROOFS.values):
            export.writer.add(frames.AccessFrame(proof))
    export.add_barred(whole=scope is None)
    return export.records, export.readable


def lone_frame(txn: Txn, record: Record) -> frames.ProofFrame:
    """A record's proof, and each witness's earliest word for it."""
    at, branch = record.position, branches.holding(txn, record)[0]
    said = [
        frames.Witnessed(each, tuple(merkle.prove_inclusion(branch.subtree, at, each.tree_head.size)))
        for each in witnessed.covering(txn, branch, at, at + 1)
        if _holds_up(txn, each)
    ]
    return frames.ProofFrame(proving.prove(txn, record), said[: limits.PAGE_RECORDS])


def export_lone(
    agent: Agent, file: BinaryIO, proofs: Iterable[frames.ProofFrame], story: frames.Story | None = None
) -> int:
    """Records that each stand alone, and show nothing else of their logs. Returns how many."""
    writer = BundleWriter(file, agent.key, frames.Opening(agent.binding, times.now(), False, story))
    export, written = _Export(agent, writer), set()
    for frame in proofs:
        if frame.proof.id not in written:
            written.add(frame.proof.id)
            export.add_lone(frame)
    export.writer.finish()
    return export.records


def _with_receipt(txn: Txn, id: str) -> list[frames.ProofFrame]:
    if (record := catalog.find_record(txn, id)) is None:
        raise NotFound(f"No record has the id {id}. `list` and `interactions` show ids.")
    return [lone_frame(txn, each) for each in (record, receipts.receipt_for(txn, record)) if each]


def export_records(agent: Agent, file: BinaryIO, ids: Sequence[str]) -> int:
    """An interaction brings its receipt."""
    return export_lone(
        agent, file, (each for id in ids for each in agent.read(partial(_with_receipt, id=id)))
    )
