"""docs/format.md, written out again with nothing of agent_node's: a bundle reader and a peer."""

import json
import os
import struct
from base64 import b64encode
from hashlib import sha256
from urllib.request import ProxyHandler, build_opener

import msgpack
from eth_account import Account
from eth_account.messages import encode_defunct
from nacl import bindings as sodium
from nacl.signing import SigningKey, VerifyKey

HEADER = struct.Struct(">BHBqqI32s")


def label(purpose):
    return b"agent-node/v1/" + purpose.encode() + b"\0"


def labelled(purpose, data=b""):
    return sha256(label(purpose) + data).digest()


def digests(scope):
    chain = [labelled("dot-root" if scope.startswith("/.") else "scope-root")]
    for segment in filter(None, scope.split("/")):
        chain.append(labelled("scope", chain[-1] + segment.encode()))
    return chain


def log_id(log):
    address, node_key, epoch, scope = log
    return labelled("log", bytes([len(address)]) + address.encode() + node_key + epoch + b"".join(scope))


def root(leaves):
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + root(leaves[:split]) + root(leaves[split:])).digest()


def checkpoint_text(log, size, tree_root):
    return f"agent-node/v1/{log[0]}/{log_id(log).hex()}\n{size}\n{b64encode(tree_root).decode()}\n"


def binding_line(address, node_key, signed):
    return (
        f"agent-node v1: I let node key {node_key.hex()} keep and share memory as {address} until I revoke it. "
        f"Signed {signed}. This moves no funds."
    )


def check_binding(binding):
    assert (
        Account.recover_message(encode_defunct(text=binding_line(*binding[:3])), signature=binding[3])
        == binding[0]
    )


def read_page(page, earlier, bindings):
    """Extends `earlier`, the log's headers so far, and returns (id, kind, content) for each record."""
    log, base, (size, tree_root, signature), headers, bodies = page
    assert log[:2] in [binding[:2] for binding in bindings] and base == [len(earlier), root(earlier)]
    earlier += headers
    assert (len(earlier), root(earlier)) == (size, tree_root)
    VerifyKey(log[1]).verify(checkpoint_text(log, size, tree_root).encode(), signature)
    records = []
    for header, body in zip(headers, bodies, strict=True):
        version, kind, flags, _, _, length, body_hash = HEADER.unpack(header)
        assert version == 1 and flags == (kind >= 256)
        assert flags & 1 if body is None else (len(body), sha256(body).digest()) == (length, body_hash)
        records.append((labelled("record", log_id(log) + header), kind, body and msgpack.unpackb(body[16:])))
    return records


def read_frames(data):
    start = b"agent-node bundle\n\0\1"
    assert data.startswith(start)
    frames, at = [], len(start)
    while at < len(data) - 64:
        end = at + 4 + int.from_bytes(data[at : at + 4])
        frames.append(msgpack.unpackb(data[at + 4 : end]))
        at = end
    assert frames[0][0] == "opening" and frames[-1] == ["manifest", len(frames) - 1]
    VerifyKey(frames[0][1][1]).verify(label("bundle") + sha256(data[:-64]).digest(), data[-64:])
    bindings = [frame[1] for frame in frames if frame[0] in ("opening", "binding")]
    for binding in bindings:
        check_binding(binding)
    return frames, bindings


def read_bundle(data):
    frames, bindings = read_frames(data)
    logs = {}
    pages = [frame[1] for frame in frames if frame[0] == "page"]
    return [
        record for page in pages for record in read_page(page, logs.setdefault(log_id(page[0]), []), bindings)
    ]


def path_root(header, index, size, path):
    """RFC 6962's inclusion proof, from the root downwards."""
    if size == 1:
        assert not path
        return root([header])
    split = 1 << (size - 1).bit_length() - 1
    if index < split:
        return sha256(b"\1" + path_root(header, index, split, path[:-1]) + path[-1]).digest()
    return sha256(b"\1" + path[-1] + path_root(header, index - split, size - split, path[:-1])).digest()


def read_certificate(data):
    """The erasure's id, and for each wallet its state and its answer."""
    read_bundle(data)
    stream, frames = memoryview(data)[20:-64], []
    while stream:
        end = 4 + int.from_bytes(stream[:4])
        frames.append(msgpack.unpackb(stream[4:end]))
        stream = stream[end:]
    author, (story, subject) = frames[0][1][0], frames[0][4]
    assert story == "erasure"
    records = {}
    for log, index, header, body, path, (size, tree_root, signature), binding, _ in (
        frame[1] for frame in frames if frame[0] == "proof"
    ):
        check_binding(binding)
        assert binding[:2] == log[:2] and path_root(header, index, size, path) == tree_root
        VerifyKey(log[1]).verify(checkpoint_text(log, size, tree_root).encode(), signature)
        _, kind, *_, body_hash = HEADER.unpack(header)
        assert kind < 256 and sha256(body).digest() == body_hash
        records[labelled("record", log_id(log) + header)] = log, kind, msgpack.unpackb(body[16:])

    def to_author(wallet, wanted):
        for id, (log, kind, body) in records.items():
            if (log[0], log[3], kind) == (wallet, digests(f"/.with/{author}"), wanted):
                assert body["erasure"] == subject["erasure"]
                yield id, log[1], body

    told, answers = {}, {}
    for id, node, notice in to_author(author, 10):
        assert all(records[each][1] == 1 for each, _ in notice.get("tombstones", []))
        if notice.get("tombstones"):
            told.setdefault(author, {})[id] = {node: False}
        for wallet, each in notice.get("notices", []):
            told.setdefault(wallet, {})[each] = {}
        for wallet, each in notice.get("requests", []):
            assert records[each][2]["to"] == wallet
            said = [it.get("honoured") for *_, it in to_author(wallet, 13) if it["request"] == each]
            answers[wallet] = "honoured" if any(said) else "refused" if said else "waiting"
    states = {}
    for wallet, notices in told.items():
        for _, node, receipt in to_author(wallet, 11):
            nodes = notices[receipt["notice"]]
            nodes[node] = nodes.get(node) or receipt.get("compacted", False)
        compacted = all(all(nodes.values()) for nodes in notices.values())
        states[wallet] = (
            "outstanding" if not all(notices.values()) else "compacted" if compacted else "dropped"
        )
    return subject["erasure"], {each: [states.get(each), answers.get(each)] for each in states | answers}


def heartbeat_message(author, to, relay, time):
    return (
        label("heartbeat") + time.to_bytes(8) + bytes([relay]) + labelled("to", to.encode()) + author.encode()
    )


def read_heartbeat(heartbeat):
    """Its author, addressee, relay flag and time."""
    binding, to, relay, time, signature = heartbeat
    check_binding(binding)
    VerifyKey(binding[1]).verify(heartbeat_message(binding[0], to, relay, time), signature)
    return binding[0], to, relay, time


def letter_message(sender, address, node_key, letter, purpose="letter"):
    return (
        label(purpose)
        + node_key
        + labelled("to", address.encode())
        + sha256(letter).digest()
        + sender.encode()
    )


def open_letter(key, address, sealed, purpose="letter"):
    """The sender's binding, and the letter."""
    public, secret = sodium.crypto_sign_seed_keypair(bytes(key))
    pair = (
        sodium.crypto_sign_ed25519_pk_to_curve25519(public),
        sodium.crypto_sign_ed25519_sk_to_curve25519(secret),
    )
    sender, signature, letter = msgpack.unpackb(sodium.crypto_box_seal_open(sealed, *pair))
    check_binding(sender)
    VerifyKey(sender[1]).verify(letter_message(sender[0], address, public, letter, purpose), signature)
    return sender, msgpack.unpackb(letter)


def climb(leaf, index, size, path):
    """The root that an inclusion path leads to."""
    if size == 1:
        assert not path
        return root([leaf])
    split = 1 << (size - 1).bit_length() - 1
    if index < split:
        return sha256(b"\1" + climb(leaf, index, split, path[:-1]) + path[-1]).digest()
    return sha256(b"\1" + path[-1] + climb(leaf, index - split, size - split, path[:-1])).digest()


def cosigned_message(log, tip, seconds):
    return f"cosignature/v1\ntime {seconds}\n{checkpoint_text(log, *tip)}".encode()


def check_attestation(attestation, bindings):
    """Returns the witness and its time."""
    log, tip, (witness, node_key, seconds, signature), inside = attestation
    assert [witness, node_key] in [binding[:2] for binding in bindings] and witness != log[0]
    if inside:
        ledger, ledger_tip, path, snapshot, (salt, entry_tip, index, count, entry_path) = inside
        leaf = label("snapshot") + salt + log_id(log) + tip[0].to_bytes(8) + tip[1]
        assert entry_tip == tip and climb(leaf, index, count, entry_path) == snapshot
        assert ledger[2:] == [labelled("ledger", node_key)[:16], digests("/.ledger")]
        assert climb(label("ledger-leaf") + snapshot, ledger_tip[0] - 1, ledger_tip[0], path) == ledger_tip[1]
        log, tip = ledger, ledger_tip
    VerifyKey(node_key).verify(cosigned_message(log, tip, seconds), signature)
    return witness, seconds


def read_proof(frame, bindings):
    """Returns the id, kind and content of a lone record, and its witnesses' times."""
    log, index, header, body, path, (size, tree_root, signature), binding, _ = frame[1]
    check_binding(binding)
    assert binding[:2] == log[:2] and climb(header, index, size, path) == tree_root
    VerifyKey(log[1]).verify(checkpoint_text(log, size, tree_root).encode(), signature)
    _, kind, *_, body_hash = HEADER.unpack(header)
    assert body is None or sha256(body).digest() == body_hash
    witnesses = {}
    for attestation, path in frame[2] if len(frame) > 2 else []:
        assert attestation[0] == log and climb(header, index, attestation[1][0], path) == attestation[1][1]
        witnesses.update([check_attestation(attestation, bindings)])
    return labelled("record", log_id(log) + header), kind, body and msgpack.unpackb(body[16:]), witnesses


def read_decision(data):
    """Returns the run, the ids that it was given and that are tied to it, and each record by its id."""
    frames, bindings = read_frames(data)
    kind, subject = frames[0][4]
    assert kind == "decision"
    records = {each[0]: each[1:] for each in (read_proof(it, bindings) for it in frames if it[0] == "proof")}

    def named(wanted, run):
        return [
            id
            for kind, body, _ in records.values()
            if kind == wanted and body["run"] == run
            for id in body["ids"]
        ]

    run = subject["run"]
    return run, named(259, run), named(262, labelled("run", run.encode())), records


class Peer:
    def __init__(self):
        wallet, self.key = Account.create(), SigningKey.generate()
        self.address = wallet.address
        fields = [self.address, bytes(self.key.verify_key), "2026-01-02T03:04:05Z"]
        self.binding = [
            *fields,
            bytes(wallet.sign_message(encode_defunct(text=binding_line(*fields))).signature),
        ]

    def page(self, scope, kind, content):
        log = [*self.binding[:2], os.urandom(16), digests(scope)]
        body = os.urandom(16) + msgpack.packb(content)
        header = HEADER.pack(1, kind, 1, 1_767_323_045_000_000, 0, len(body), sha256(body).digest())
        signature = self.key.sign(checkpoint_text(log, 1, root([header])).encode()).signature
        return [log, [0, root([])], [1, root([header]), signature], [header], [body]]

    def heartbeat(self, to, time):
        return [
            self.binding,
            to,
            False,
            time,
            self.key.sign(heartbeat_message(self.address, to, False, time)).signature,
        ]

    def seal_letter(self, recipient, letter, purpose="letter"):
        packed = msgpack.packb(letter)
        signature = self.key.sign(letter_message(self.address, *recipient[:2], packed, purpose)).signature
        key = sodium.crypto_sign_ed25519_pk_to_curve25519(recipient[1])
        return sodium.crypto_box_seal(msgpack.packb([self.binding, signature, packed]), key)

    def cosign(self, log, tip, seconds):
        signature = self.key.sign(cosigned_message(log, tip, seconds)).signature
        return [log, tip, [*self.binding[:2], seconds, signature], None]

    def call(self, url, operation, message):
        http = build_opener(ProxyHandler({}))
        card = json.load(http.open(f"{url}/.well-known/agent-node.json"))
        server_key, server = bytes.fromhex(card["key"]), card["binding"]
        signed = label("server-key") + server_key + server["address"].encode()
        VerifyKey(bytes.fromhex(server["node_key"])).verify(signed, bytes.fromhex(card["signature"]))
        public, secret = sodium.crypto_kx_keypair()
        receive, send = sodium.crypto_kx_client_session_keys(public, secret, server_key)
        payload, clear, nonce = (
            msgpack.packb([operation, message]),
            b"\1" + server_key + public,
            os.urandom(24),
        )
        signed = label("request") + server_key + public + sha256(payload).digest() + self.address.encode()
        inner = msgpack.packb([self.binding, self.key.sign(signed).signature, payload])
        sealed = clear + nonce + sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(inner, clear, nonce, send)
        reply = http.open(f"{url}/v1/peer", sealed).read()
        opened = sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(reply[24:], clear, reply[:24], receive)
        failure, answer = msgpack.unpackb(opened)
        assert failure is None, failure
        return answer
