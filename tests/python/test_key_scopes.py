"""`deduplicate` and `unique` against the table, and beyond the memory."""

import random

import pytest

import cleave
from changing import Table, table  # noqa: F401
from test_engine import cluster  # noqa: F401


@pytest.fixture
def people(table):  # noqa: F811
    table.columns(id="long", day="string")
    return table


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"deduplicate": "id"}, "`deduplicate_scope: table`"),
        ({"quality_rules": [{"unique": "id"}]}, "`scope: table`"),
    ],
)
def test_without_a_scope_a_key_in_the_table_is_a_question(people, keys, advice):
    people.load("1,a", ",a", **keys)
    people.load("2,b", ",b")
    people.deliver("1,c", "3,c")
    for dry_run in (True, False):
        with pytest.raises(cleave.RefusedError, match=f"already has 1 key.*{advice}"):
            cleave.run(people.save(), dry_run=dry_run)
    assert len(people.rows()) == 4


@pytest.mark.parametrize(("scope", "days", "duplicates"), [("run", "aabb", 1), ("table", "aab", 2)])
def test_deduplicate_in_each_scope(people, scope, days, duplicates):
    people.load("1,a", "2,a", deduplicate="id", deduplicate_scope=scope)
    counts = people.load("2,b", "3,b", "3,c")["records"]
    assert (counts["read"], counts["duplicates"]) == (3, duplicates)
    assert "".join(day for (day,) in people.rows("day")) == days


def test_unique_in_each_scope(people):
    people.load("1,a", quality_rules=[{"unique": "id", "scope": "run"}])
    people.load("1,b")
    with pytest.raises(cleave.RefusedError) as refusal:
        people.load("2,c", "1,c", quality_rules=[{"unique": "id", "scope": "table"}])
    check = refusal.value.record["checks"][0]
    assert (check["failed_rows"], check["samples"][0]["line"]) == (1, 3)


def test_rows_that_the_load_replaces_do_not_count(people):
    people.deliver("1,a", name="a.csv")
    people.load("2,a", deduplicate="id", on_changed="replace")
    cleave.compact(people.path)
    people.deliver("1,fixed", name="a.csv")
    people.run()
    assert people.rows() == [(1, "fixed"), (2, "a")]


def test_partitions_that_the_load_overwrites_do_not_count(people):
    people.target(mode="overwrite_partitions", partition_by="day")
    people.load("1,a", "2,b", deduplicate="id", deduplicate_scope="table")
    people.archive()
    people.load("1,a", "2,a", "3,a")
    assert people.rows() == [(1, "a"), (2, "b"), (3, "a")]


def test_a_load_that_leaned_on_another_keeps_that_from_being_taken_back(people):
    people.load("1,a", deduplicate="id", deduplicate_scope="table")
    people.load("1,b", "2,b")
    with pytest.raises(cleave.RefusedError, match="run 2 left out records"):
        cleave.rollback(people.path, run=1)


def test_tasks_hold_keys_against_the_table(people, cluster):  # noqa: F811
    people.load(*(f"{key},a" for key in range(0, 9000, 3)))
    people.deliver(*(f"{key % 6000},b" for key in range(9000)))
    record = cleave.run(people.save(deduplicate="id", deduplicate_scope="table"), engine="spark")
    assert cluster.reads()[0] > 1
    assert record["records"]["loaded"] == 4000
    assert people.ids() == sorted({*range(0, 9000, 3), *range(6000)})


def test_keys_beyond_the_memory_spill_to_disk(tmp_path):
    one = Table(tmp_path, "parquet")
    one.columns(id="long", line="long", other="long")
    pick, first = random.Random(3), {}
    rules = [{"unique": "other", "scope": "table", "severity": "warning"}]
    for start in (0, 1_000_000):
        rows = [
            (pick.randrange(3_000_000), line, pick.randrange(10**10))
            for line in range(start, start + 1_000_000)
        ]
        others_before = {row[2] for row in first.values()}
        count_before = len(first)
        for row in rows:
            first.setdefault(row[0], row)
        lines = (",".join(map(str, row)) for row in rows)
        record = one.load(
            *lines, deduplicate="id", deduplicate_scope="table", quality_rules=rules, memory="100MB"
        )
        new_others = len({row[2] for row in first.values()} - others_before)
        assert record["checks"][0]["failed_rows"] == len(first) - count_before - new_others > 0
    assert sorted(cleave.read(one.path)["line"].to_pylist()) == [row[1] for row in first.values()]


def test_a_correction_may_not_drop_a_key_that_a_later_load_leaned_on(people):
    people.deliver("1,a", "2,a", name="a.csv")
    people.run(deduplicate="id", deduplicate_scope="table", on_changed="replace")
    people.load("1,b", "3,b")
    people.deliver("2,fixed", name="a.csv")
    with pytest.raises(cleave.RefusedError, match="takes 1 key out of the table"):
        people.run()
    people.deliver("1,fixed", "2,fixed", name="a.csv")
    people.run()
    assert people.rows() == [(1, "fixed"), (2, "fixed"), (3, "b")]
