"""What a store of an older format needs, once, before it is copied into today's."""

from pathlib import Path

from agent_node.store.branches import HEAD
from agent_node.store.datafile import HOT_ROW
from agent_node.store.transaction import ROOT_TABLE, Txn


def upgrade_rows(txn: Txn) -> None:
    """Format 1 may keep the head of its busiest branch outside the branches' table, in a "hot row"."""
    root = txn.table(ROOT_TABLE)
    if row := root.get(HOT_ROW):
        txn.table("branches").put(row[:4] + HEAD, row[4:])
        root.delete(HOT_ROW)


def remove_leftovers(folder: Path) -> None:
    """A compaction of format 1 that was cut short left its copy here, with all its text."""
    (folder / "compacting.mdb").unlink(missing_ok=True)
