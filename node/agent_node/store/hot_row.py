"""Release 0.1.0 keeps the head of the branch that it writes most outside the branches' table, in a "hot row".

It may write one at any time, and it also reads a store that has none. So reads look there for a missing head,
and a write that follows another process's commit first moves it to the table.
"""

from agent_node.store.transaction import ROOT_TABLE, Txn

KEY = b"\0hot"
HEAD = b"z"  # Follows a branch's number, in the key of its head.


def head_of(txn: Txn, branch: bytes) -> bytes:
    row = txn.table(ROOT_TABLE).get(KEY) or b""
    return row[4:] if row.startswith(branch) else b""


def move_to_table(txn: Txn) -> None:
    root = txn.table(ROOT_TABLE)
    if row := root.get(KEY):
        txn.table("branches").put(row[:4] + HEAD, row[4:])
        root.delete(KEY)
