"""Mode merge."""

import itertools
import random

import pytest

import cleave
from changing import MERGE, Table, in_order, table  # noqa: F401
from test_engine import cluster  # noqa: F401


@pytest.fixture
def accounts(table):  # noqa: F811
    table.target(**MERGE, partition_by="region")
    return table


def changes(record):
    return tuple(record["rows"][name] for name in ("inserted", "updated", "deleted", "ignored"))


def test_rows_are_inserted_updated_moved_and_deleted(accounts):
    assert changes(accounts.load("1,1,I,eu,ann", "2,1,I,eu,bo", "3,1,I,us,cy")) == (3, 0, 0, 0)
    record = accounts.load("1,3,U,us,moved", "1,2,U,eu,old", "2,2,D,,", "4,1,I,eu,di", "9,1,D,,")
    assert changes(record) == (1, 1, 1, 2)
    assert accounts.rows("id", "region", "name") == [
        (1, "us", "moved"),
        (3, "us", "cy"),
        (4, "eu", "di"),
    ]
    assert accounts.run()["status"] == "nothing_new"
    cleave.rollback(accounts.path)
    assert accounts.rows("name") == [("ann",), ("bo",), ("cy",)]


def test_the_order_and_batching_of_files_do_not_matter(tmp_path):
    files = [
        ["1,1,I,eu,a", "2,1,I,eu,b"],
        ["1,3,D,eu,", "3,1,I,us,c"],
        ["1,2,U,us,late", "2,2,D,eu,", "2,4,I,us,back"],
        ["2,3,D,eu,", "3,2,U,eu,d"],
    ]
    for number, order in enumerate(itertools.permutations(files)):
        one = Table(tmp_path / str(number), "parquet")
        one.target(**MERGE, partition_by="region")
        for at, lines in enumerate(order):
            one.deliver(*lines)
            if number >> at & 1:
                one.run()
        one.run()
        assert one.rows("id", "name") == [(2, "back"), (3, "d")]


def test_without_latest_by_the_later_record_wins(accounts):
    accounts.target(mode="merge", key=["id", "region"], delete_when="op = 'D'")
    accounts.load("1,9,I,eu,a", "1,9,I,us,b", "1,1,U,eu,c")
    accounts.load("1,1,D,us,", "2,1,D,eu,")
    accounts.load("2,0,I,eu,d")
    assert accounts.rows("id", "name") == [(1, "c"), (2, "d")]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("long", ["", "-5", "9", "10"]),
        ("double", ["", "-2.5", "-0.5", "1e3"]),
        ("decimal(30,2)", ["", "-1.00", "0.01", "123456789012345678901234.00"]),
        ("timestamp", ["", "1969-12-31 00:00:00", "2024-03-01 08:00:00", "2024-03-01 08:00:01"]),
        ("date", ["", "1900-01-01", "2024-03-01", "2024-03-02"]),
    ],
)
def test_the_greatest_value_wins_and_null_is_the_least(tmp_path, kind, values):
    one = Table(tmp_path, "parquet")
    one.columns(id="long", seq=kind, name="long")
    one.target(mode="merge", key="id", latest_by="seq")
    pairs = list(itertools.permutations(range(len(values)), 2))
    for side in (0, 1):
        one.load(*(f"{key},{values[pair[side]]},{pair[side]}" for key, pair in enumerate(pairs)))
    assert sorted(one.rows("id", "name")) == [(key, max(pair)) for key, pair in enumerate(pairs)]


def test_only_files_with_a_touched_key_are_rewritten(accounts):
    accounts.load("1,1,I,eu,a", "3,1,I,eu,b")
    untouched = accounts.data_files()
    accounts.load("2,1,I,eu,c", "4,1,I,eu,d")
    record = accounts.load("2,2,U,eu,e")
    assert untouched < accounts.data_files()
    assert (record["files_removed"], record["files_written"]) == (1, 2)


def test_deleting_every_row_leaves_a_table_that_readers_open(accounts):
    accounts.load("1,1,I,eu,a")
    accounts.load("1,5,D,eu,")
    assert accounts.rows() == []
    assert changes(accounts.load("1,4,U,eu,late")) == (0, 0, 0, 1)
    assert accounts.rows() == []


def test_keys_beyond_the_memory_spill_to_disk(tmp_path):
    one = Table(tmp_path, "parquet")
    one.columns(id="long", seq="long", op="string")
    one.target(**MERGE)
    pick, latest = random.Random(1), {}
    for _ in range(2):
        records = [
            (pick.randrange(900_000), pick.randrange(50), pick.choice("UUUD"))
            for _ in range(800_000)
        ]
        for record in records:
            latest[record[0]] = max(record, latest.get(record[0], record), key=lambda one: one[1])
        one.load(*(f"{key},{seq},{op}" for key, seq, op in records), memory="100MB")
    found = cleave.read(one.path).sort_by("id")
    expected = sorted(record for record in latest.values() if record[2] == "U")
    assert list(zip(*found.to_pydict().values(), strict=True)) == expected


def test_tasks_give_the_local_result(accounts, cluster):  # noqa: F811
    pick, latest = random.Random(2), {}
    for _ in range(2):
        rows = [(pick.randrange(900), pick.randrange(3), pick.choice("UUD")) for _ in range(3000)]
        for at, (key, seq, op) in enumerate(rows):
            if seq >= latest.get(key, (0,))[0]:
                latest[key] = (seq, op, f"n{at}")
        accounts.deliver(*(f"{k},{s},{op},r{k % 3},n{at}" for at, (k, s, op) in enumerate(rows)))
        cleave.run(accounts.save(), engine="spark")
    assert cluster.reads()[0] > 1
    kept = ((key, name) for key, (_, op, name) in latest.items() if op == "U")
    assert accounts.rows("id", "name") == in_order(kept)


def test_a_null_key_refuses_the_load(accounts):
    with pytest.raises(cleave.RefusedError, match="line 3: the key 'id' is null"):
        accounts.load("1,1,I,eu,a", ",1,I,eu,b")


def test_a_condition_that_cannot_be_computed_deletes_nothing(accounts):
    accounts.target(**MERGE | {"delete_when": "CAST(op AS INT) = 1"})
    with pytest.raises(cleave.DataError, match="line 2: .*`delete_when` cannot be computed"):
        accounts.load("1,1,I,eu,a")


def test_another_order_is_refused_while_keys_are_deleted(accounts):
    accounts.load("1,5,D,eu,", "2,1,I,eu,b")
    accounts.target(**MERGE | {"key": ["id", "name"]}, partition_by="region")
    with pytest.raises(cleave.RefusedError, match="could bring them back"):
        accounts.load("1,4,U,eu,a")


def test_a_wider_key_still_finds_its_rows_and_tombstones(accounts):
    accounts.columns(id="int", seq="int", op="string", region="string")
    accounts.load("1,5,D,eu", "2,1,I,eu")
    accounts.columns(id="long", seq="long", op="string", region="string")
    assert changes(accounts.load("1,4,U,eu", "2,2,U,us")) == (0, 1, 0, 1)


@pytest.mark.parametrize(
    ("target", "keys", "message"),
    [
        ({"mode": "merge"}, {}, "merge needs target.key"),
        ({"key": "id"}, {}, "needs `mode: merge`"),
        (MERGE | {"key": "idd"}, {}, "the nearest is 'id'"),
        (MERGE | {"latest_by": "name"}, {}, "'9' would come after '10'"),
        (MERGE | {"delete_when": "op"}, {}, "true or false"),
        (MERGE, {"on_changed": "replace"}, "cannot withdraw"),
        (MERGE, {"deduplicate": "seq", "deduplicate_scope": "table"}, "its only scope is `run`"),
        (MERGE, {"deduplicate": "id"}, "must keep the latest"),
    ],
)
def test_mistakes_in_the_contract(tmp_path, target, keys, message):
    one = Table(tmp_path, "parquet")
    one.target(**target)
    with pytest.raises(cleave.UsageError, match=message):
        one.load("1,1,I,eu,a", **keys)
