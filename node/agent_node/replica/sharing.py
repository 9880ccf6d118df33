"""Writes the owner's choices: grants, follows, teams and the URLs of peers."""

from collections.abc import Sequence

from agent_node.access import choices, permissions
from agent_node.access.bodies import Contact, Follow, Grant, Hub, PublicFollow, Teammate, Ungrant
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests, covers
from agent_node.replica.writing import Writer
from agent_node.store.transaction import Txn


def grant(txn: Txn, writer: Writer, wanted: Grant) -> bytes:
    """Takes the place of any other grant of the same scope to the same reader."""
    held = permissions.grants(txn, txn.owner, wanted.reader)
    same = {id: each for id, each in held.items() if each.scope == wanted.scope}
    kept = next((id for id, each in same.items() if each == wanted), None)
    kept = kept or writer.append(txn, scopes.ACCESS, Kind.GRANT, wanted).id
    if replaced := [id for id in same if id != kept]:
        writer.append(txn, scopes.ACCESS, Kind.UNGRANT, Ungrant(wanted.reader, replaced))
    return kept


def ungrant(txn: Txn, writer: Writer, reader: str, scope: Digests) -> int:
    """Ends the reader's grants and teams on a scope and below it. Returns how many grants."""
    ids = [id for id, each in permissions.grants(txn, txn.owner, reader).items() if covers(scope, each.scope)]
    if ids:
        writer.append(txn, scopes.ACCESS, Kind.UNGRANT, Ungrant(reader, ids))
    writer.forget(
        txn, [record for record, each in choices.teammates(txn, reader) if covers(scope, each.scope)]
    )
    return len(ids)


def end_grant(txn: Txn, writer: Writer, id: bytes, grant: Grant) -> None:
    """Ends the team on exactly its scope too. Grants below it stay."""
    writer.append(txn, scopes.ACCESS, Kind.UNGRANT, Ungrant(grant.reader, [id]))
    teams = choices.teammates(txn, grant.reader)
    writer.forget(txn, [record for record, each in teams if each.scope == grant.scope])


def amended_follow(txn: Txn, address: str, chosen: Sequence[Digests], review: bool | None) -> Follow:
    """The present follow, with what is given in place of its own."""
    held = {scope for _, each in choices.follows(txn, address) for scope in each.scopes}
    wanted = chosen or held or choices.followed_scopes(txn, address) or [scopes.ROOT]
    return Follow(
        address, tuple(sorted(wanted)), choices.holds_for_review(txn, address) if review is None else review
    )


def follow(txn: Txn, writer: Writer, wanted: Follow) -> None:
    held = choices.follows(txn, wanted.address)
    if [each for _, each in held] != [wanted]:
        writer.append(txn, scopes.NODE, Kind.FOLLOW, wanted)
        writer.forget(txn, [record for record, _ in held])


def follow_also(txn: Txn, writer: Writer, address: str, scope: Digests) -> None:
    """Widens a follow to a scope. A wallet that was not followed is followed whole."""
    followed = choices.followed_scopes(txn, address)
    if not any(covers(each, scope) for each in followed):
        wanted = tuple(sorted({*followed, scope})) if followed else (scopes.ROOT,)
        follow(txn, writer, Follow(address, wanted, choices.holds_for_review(txn, address)))


def follow_publicly(txn: Txn, writer: Writer, address: str, public: bool) -> None:
    held = [record for record, each in choices.public_follows(txn, txn.owner) if each.address == address]
    if not public:
        writer.forget(txn, held)
    elif not held:
        writer.append(txn, scopes.PUBLIC, Kind.PUBLIC_FOLLOW, PublicFollow(address))


def unfollow(txn: Txn, writer: Writer, address: str) -> bool:
    """Also ends teams with the wallet, and forgets its URLs."""
    held = [*choices.follows(txn, address), *choices.teammates(txn, address), *choices.contacts(txn, address)]
    records = [record for record, _ in held] + [record for record, _ in choices.hubs(txn, address)]
    writer.forget(txn, records)
    follow_publicly(txn, writer, address, False)
    return bool(records)


def set_urls(txn: Txn, writer: Writer, address: str, urls: Sequence[str], *, announced: bool = False) -> None:
    """Replaces a wallet's URLs. Of the owner's own, each node replaces only those that it gave."""
    held = choices.contacts(txn, address)
    wanted = [Contact(address, url, announced) for url in dict.fromkeys(urls)]
    for contact in wanted:
        if all(each != contact for _, each in held):
            writer.append(txn, scopes.NODE, Kind.CONTACT, contact)
    stale = [record for record, each in held if each not in wanted]
    writer.forget(
        txn, [each for each in stale if address != txn.owner or each.log.node_key == writer.key.public]
    )


def use_hub(txn: Txn, writer: Writer, url: str, address: str | None = None) -> None:
    """Takes the place of any other hub for that wallet. With no wallet, it only keeps a mailbox there."""
    held = [pair for pair in choices.hubs(txn, address) if pair[1].address == address]
    if all(each.url != url for _, each in held):
        writer.append(txn, scopes.NODE, Kind.HUB, Hub(url, address))
    writer.forget(txn, [record for record, each in held if address and each.url != url])


def leave_hub(txn: Txn, writer: Writer, url: str) -> bool:
    held = [record for record, each in choices.hubs(txn) if each.url == url]
    writer.forget(txn, held)
    return bool(held)


def join_team(txn: Txn, writer: Writer, address: str, scope: Digests) -> None:
    if not any(each.scope == scope for each in permissions.grants(txn, txn.owner, address).values()):
        grant(txn, writer, Grant(address, scope))
    if all(each.scope != scope for _, each in choices.teammates(txn, address)):
        writer.append(txn, scopes.NODE, Kind.TEAMMATE, Teammate(address, scope))
