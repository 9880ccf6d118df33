"""What a reply and an attachment must be. A node that is sent one that breaks these rules stores nothing of it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from agent_node import limits
from agent_node.errors import LimitExceeded, Unverified
from agent_node.log import scopes
from agent_node.log.packing import unpack
from agent_node.log.pages import CheckedPage
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import Kind, read_body
from agent_node.memory import entries
from agent_node.memory.entries import Content, Entry
from agent_node.revocation import keyring
from agent_node.store import indexes
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn

CODES = frozenset({"unknown_parent", "false_attachment", "attachment_limit"})

Sent = list[tuple[str, Content]]  # Each message with its author.


def is_between(record: Record, one: str, other: str) -> bool:
    ends = (one, scopes.with_digests(other)), (other, scopes.with_digests(one))
    return record.header.kind == Kind.INTERACTION and (record.author, record.log.scope) in ends


def check_count(count: int) -> None:
    if count > limits.ATTACHMENTS:
        raise LimitExceeded(
            f"A message takes at most {limits.ATTACHMENTS} attachments, and this one has {count:,}. "
            "Send several, or `grant` the scope.",
            code="attachment_limit",
        )


def check_size(id: bytes, size: int) -> None:
    if size > limits.ATTACHMENT_BYTES:
        raise LimitExceeded(
            f"An attachment has at most {limits.ATTACHMENT_BYTES:,} bytes, and the memory {id.hex()[:12]} has "
            f"{size:,}. Attach a shorter one, or `grant` its scope.",
            code="attachment_limit",
        )


def original_of(author: str, copy: Content) -> Entry:
    """The memory that an attachment is a copy of, verified back to its sender's wallet."""
    try:
        proof = unpack(copy.proof or b"", Proof, "proof")
        header = check_proof(proof)
        keyring.verify([proof.binding])
    except Unverified as error:
        raise _false(author, error.message) from None
    check_size(proof.id, header.length)
    record = Record(0, proof.id, proof.log, 0, proof.index, proof.header, header, proof.body, True)
    original = entries.entry_of(record) if header.kind == Kind.MEMORY and record.author == author else None
    if original is None or original.words != copy.text:
        raise _false(author, "Its proof is of other words, or of no memory of that wallet.")
    return original


def _false(author: str, why: str) -> Unverified:
    return Unverified(f"An attachment from {author} is refused. {why}", code="false_attachment")


def _messages(pages: Iterable[CheckedPage], owner: str) -> Iterator[tuple[str, Content]]:
    for page, headers, _ in pages:
        if page.log.scope == scopes.with_digests(owner) and page.log.address != owner:
            for header, body in zip(headers, page.bodies, strict=True):
                if header.kind == Kind.INTERACTION and (content := read_body(body, Content)):
                    yield page.log.address, content


def sent_to(owner: str, pages: Iterable[CheckedPage]) -> Sent:
    return list(_messages(pages, owner))


def check_attachments(sent: Sent) -> None:
    """It checks wallets' signatures, so call it outside a transaction."""
    copies = [(author, content) for author, content in sent if content.attached_to]
    check_count(max(Counter(content.attached_to for _, content in copies).values(), default=0))
    for author, content in copies:
        original_of(author, content)


def check_parents(txn: Txn, sent: Sent) -> None:
    """Call once their pages are stored, since a parent may lie in those."""
    for author, content in sent:
        for id in filter(None, {content.reply_to, content.thread, content.attached_to}):
            if (parent := indexes.find(txn, id)) is None or not is_between(parent, author, txn.owner):
                raise Unverified(
                    f"A reply from {author} is refused: {id.hex()[:12]} is no message between it and "
                    f"{txn.owner}. If another node of that wallet sent it, sync the two nodes first.",
                    code="unknown_parent",
                )
