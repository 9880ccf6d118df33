"""A backup: a whole bundle, with the tokens and the other local state that no log holds."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Raw

from agent_node import limits, times
from agent_node.accounts import tokens
from agent_node.agent import Agent
from agent_node.audit import exporting, frames
from agent_node.calls import Call
from agent_node.chain.spending import Signed
from agent_node.files.export_forms import refuse_own_files, require_protection, writing
from agent_node.learn import prompted
from agent_node.log.packing import pack, unpack
from agent_node.log.proofs import Proof, check_proof
from agent_node.memory.lifecycle import traces
from agent_node.peers import links, witnessing
from agent_node.revocation import keyring
from agent_node.settings import CONFIG_FILE
from agent_node.social import payments
from agent_node.store import feed
from agent_node.store.home import Home
from agent_node.store.local import Slot
from agent_node.store.store import Store
from agent_node.store.transaction import Txn

Rows = Iterable[tuple[bytes, object]]

# Each is keyed by hashes, and holds for any node of the wallet. Left out are what belongs to one node key, such as
# cursors and ledgers, and invitations, since a code that was used after the backup would work a second time.
_SLOTS: dict[str, tuple[Slot[Any], type]] = {
    "witness": (witnessing.MY_WITNESSES, str),
    "witnessed": (witnessing.WITNESSED_WALLETS, str),
    "unfollowed": (links.UNFOLLOWED, links.Peer),
    "payment": (payments.SIGNED, Signed),
    "given": (traces.KEPT_PROOFS, Proof),
    "learned": (prompted.READ, bool),
}


def _slot_rows(agent: Agent, slot: Slot[Any]) -> Iterator[tuple[bytes, object]]:
    """By the keys' first byte, which keeps each transaction short."""

    def starting_with(txn: Txn, first: int) -> Rows:
        return list(slot.items(txn, bytes([first])))

    if agent.read(lambda txn: any(slot.items(txn))):
        for first in range(256):
            yield from agent.read(partial(starting_with, first=first))


def _add(writer: frames.BundleWriter, kind: str, rows: Rows) -> int:
    left, count = iter(rows), 0
    while page := [(key, Raw(pack(value))) for key, value in islice(left, limits.PAGE_RECORDS)]:
        writer.add(frames.LocalFrame(kind, page))
        count += len(page)
    return count


def back_up(call: Call, path: Path, recipients: list[str], encrypt: bool | None) -> tuple[int, int]:
    """Returns how many records and tokens."""
    require_protection(call, recipients, encrypt)
    refuse_own_files(call, path)
    agent, config, encrypted = call.agent, call.home.path / CONFIG_FILE, call.home.key.exists()
    with (
        writing(path, recipients) as file,
        call.console.progress("Backing up", agent.read(feed.count_records)) as advance,
    ):
        opening = frames.Opening(agent.binding, times.now(), whole=True, name=agent.name, encrypted=encrypted)
        writer = frames.BundleWriter(file, agent.key, opening, frames.BACKUP_VERSION)
        records, _ = exporting.write_logs(agent, writer, None, advance, without=())
        for kind, (slot, _) in _SLOTS.items():
            _add(writer, kind, _slot_rows(agent, slot))
        if config.exists():
            _add(writer, "settings", [(b"", config.read_bytes())])
        # Last, so that a token which was revoked while the logs were written stays out.
        count = _add(writer, "token", tokens.unexpired(agent))
        count += _add(writer, "secret", tokens.lasting_secrets(agent))
        writer.finish()
    return records, count


class LocalState:
    """Takes a backup's local frames into an agent that is being made. A kind that it doesn't know is passed over."""

    def __init__(self, home: Home, folder: Path, store: Store, *, with_tokens: bool) -> None:
        self.tokens = 0
        self.settings: bytes | None = None
        self._home, self._folder, self._store = home, folder, store
        self._with_tokens = with_tokens

    def take(self, frame: frames.LocalFrame) -> None:
        def rows(kind: type) -> list[tuple[bytes, Any]]:
            return [(key, unpack(memoryview(raw), kind, "local state")) for key, raw in frame.rows]

        if frame.kind in _SLOTS:
            slot, kind = _SLOTS[frame.kind]
            self._put(slot, rows(kind))
        elif frame.kind == "settings":
            self.settings = dict(rows(bytes)).get(b"")
        elif frame.kind == "token" and self._with_tokens:
            self.tokens += tokens.put_back(self._home, self._folder, rows(tokens.TokenRights))
        elif frame.kind == "secret" and self._with_tokens:
            self.tokens += tokens.put_back_secrets(self._home, self._folder, rows(bytes))

    def _put(self, slot: Slot[Any], rows: list[tuple[bytes, Any]]) -> None:
        for _, value in rows:
            if isinstance(value, Proof):
                check_proof(value)
                keyring.verify([value.binding])

        def put(txn: Txn) -> None:
            for key, value in rows:
                slot.put(txn, value, key)

        self._store.write(put)
