"""An encrypted table must answer exactly as LMDB's own does."""

import random
from contextlib import closing
from functools import partial
from itertools import islice

import pytest

from agent_node.store.datafile import create_datafile
from agent_node.store.encrypted.keys import DataKey
from agent_node.store.store import Store


@pytest.fixture
def stores(tmp_path):
    key = DataKey()
    for name in ("plain", "encrypted"):
        (tmp_path / name).mkdir()
    create_datafile(tmp_path / "plain", "owner")
    create_datafile(tmp_path / "encrypted", "owner", key)
    with (
        closing(Store.open(tmp_path / "plain")) as plain,
        closing(Store.open(tmp_path / "encrypted", lambda: key)) as encrypted,
    ):
        yield plain, encrypted


def random_calls(seed, name, txn):
    """Keys are short and few, so that they collide and are each other's prefixes. Long ones make the tree deep."""
    dice, table, answers = random.Random(seed), txn.table(name), []

    def key(least=1):
        start = bytes(dice.choices(b"\0abc\xff", k=dice.randint(least, 5)))
        return start.ljust(dice.choice([0, 0, 400]) if least else 0, b"c")

    def value():
        return dice.randbytes(dice.choice([0, 0, 9, 300, 600, 5_000]))

    for _ in range(dice.choice([1, 5, 60])):
        match dice.choices(["put", "many", "append", "delete", "sweep", "clear"], [40, 12, 6, 30, 4, 0.1])[0]:
            case "put":
                table.put(key(), value())
            case "many":
                table.put_many([(key(), value()) for _ in range(30)])
            case "append":
                new = {b"\xff" * 5 + dice.randbytes(2) for _ in range(20)}
                table.put_many(
                    [(each, value()) for each in sorted(new) if each > (table.last_key() or b"")], append=True
                )
            case "delete":
                answers.append(table.delete(key()))
            case "sweep":
                for each in list(table.keys(key(0)[: dice.randint(1, 2)] or b"\xff")):
                    table.delete(each)
            case "clear":
                table.clear()
        prefix = key(0)[:2]
        answers += [
            table.get(key()),
            table.count(),
            table.last_key(),
            table.first(prefix, key(0)),
            list(islice(table.keys(prefix, key(0)), 40)),
            list(islice(table.scan(prefix, key(0)), 10)),
            list(islice(table.scan_back(prefix, dice.choice([None, prefix + key(0)])), 20)),
        ]
    return answers


def everything(txn, name="rows"):
    return list(txn.table(name).scan()), list(txn.table(name).scan_back())


@pytest.mark.parametrize(("name", "seeds"), [("rows", 150), ("rows.back", 30)], ids=["a tree", "row by row"])
def test_random_calls_get_the_answers_that_a_plain_table_gives(stores, name, seeds):
    for seed in range(seeds):
        plain, encrypted = (store.write(partial(random_calls, seed, name)) for store in stores)
        assert encrypted == plain
        if seed % 50 == 25:
            stores[1].compact(lambda txn: None, lambda txn: None)
    plain, encrypted = (store.read(partial(everything, name=name)) for store in stores)
    assert encrypted == plain
    assert len(plain[0]) > seeds


def test_a_scan_passes_over_rows_that_are_deleted_meanwhile(stores):
    def thin_out(txn):
        table, seen = txn.table("rows"), []
        for key, _ in table.scan():
            seen.append(key)
            table.delete((int.from_bytes(key) + 1).to_bytes(2))
        return seen

    store = stores[1]
    store.write(
        lambda txn: txn.table("rows").put_many((each.to_bytes(2), bytes(600)) for each in range(2_000))
    )
    assert store.write(thin_out) == [each.to_bytes(2) for each in range(0, 2_000, 2)]


def test_deleted_rows_leave_no_block_behind(stores):
    def empty(txn):
        for key in list(txn.table("rows").keys(b"")):
            txn.table("rows").delete(key)

    store = stores[1]
    store.write(
        lambda txn: txn.table("rows").put_many((each.to_bytes(2), bytes(each)) for each in range(900))
    )
    store.write(lambda txn: txn.table("rows").put((899).to_bytes(2), bytes(700)))
    store.write(empty)
    assert store.read(lambda txn: txn.table("rows")._blocks.stored.count()) == 0


def test_a_failed_write_changes_nothing_that_later_reads_see(stores):
    def fail(txn):
        txn.table("rows").put(b"b", b"2")
        txn.table("rows").delete(b"a")
        raise KeyError

    store = stores[1]
    store.write(lambda txn: txn.table("rows").put(b"a", b"1"))
    with pytest.raises(KeyError):
        store.write(fail)
    assert store.read(everything)[0] == [(b"a", b"1")]


def test_a_blinded_table_answers_as_a_plain_one_under_each_head(stores):
    def calls(seed, txn):
        dice, table, answers = random.Random(seed), txn.table("catalog"), []

        def key(least=0):
            return dice.choice([b"a", b"b", b"c"]) * 16 + bytes(
                dice.choices(b"\0x\xff", k=dice.randint(least, 3))
            )

        table.put_many([(key(1), b"") for _ in range(5)])
        for _ in range(20):
            prefix = key()[:17]
            answers += [
                table.delete(key(1)) if dice.random() < 0.2 else table.get(key(1)),
                table.first(prefix, key()),
                list(table.keys(prefix, dice.choice([b"", key()]))),
                list(table.scan_back(prefix, dice.choice([None, prefix + key()[16:]]))),
            ]
        return table.count(), answers

    for seed in range(30):
        plain, encrypted = (store.write(partial(calls, seed)) for store in stores)
        assert encrypted == plain
        if seed == 15:
            stores[1].compact(lambda txn: None, lambda txn: None)
    assert b"a" * 16 not in (stores[1].folder / "data.mdb").read_bytes()
