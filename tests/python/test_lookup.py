"""`lookup` adds columns by key, from a file, a table or MySQL."""

import datetime as dt
import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

import cleave
from feeds import checks, counts
from test_engine import both, cluster  # noqa: F401

HEADER = "id,store\n"
SCHEMA = [{"name": "id", "type": "long"}, {"name": "store"}]
STORES = "code,city,land\nS1,Paris,FR\nS2,Rome,IT\nS3,,XX\n"
CITY = {"from": "stores.csv", "key": {"store": "code"}, "take": ["city"]}


@pytest.fixture
def shop(feed):
    feed.contract |= {"schema": SCHEMA, "lookup": [CITY]}
    feed.put("stores.csv", STORES)
    return feed


def by_id(feed, name):
    return feed.table().sort_by("id")[name].to_pylist()


@pytest.mark.parametrize("schema", [SCHEMA, None])
@pytest.mark.parametrize("extra_columns", [None, "gather"])
def test_codes_become_cities_in_run_after_run(shop, schema, extra_columns):
    shop.deliver("a.csv", "1,S2\n2,S9\n3,S1\n4,\\N\n", HEADER)
    keys = {"schema": schema, "extra_columns": extra_columns, "derive": {"loud": "upper(city)"}}
    said = shop.call("--dry-run", drop="store", **keys).stderr
    assert "lookup stores.csv (3 rows): 2 records found no match" in said
    (first,) = shop.run("--report", "out.html")["lookups"]
    assert first == {"source": "stores.csv", "hash": first["hash"], "rows": 3, "misses": 2}
    assert first["hash"] in (shop.folder / "out.html").read_text()

    shop.deliver("b.csv", "5,S1\n", HEADER)
    assert shop.run()["lookups"] == [first | {"misses": 0}]
    shop.put("stores.csv", STORES.replace("Paris", "Lyon"))
    shop.deliver("c.csv", "6,S1\n", HEADER)
    assert shop.run()["lookups"][0]["hash"] != first["hash"]
    assert by_id(shop, "loud") == ["ROME", None, "PARIS", None, "PARIS", "LYON"]
    assert shop.table().column_names == ["id", *["extra"] * bool(extra_columns), "city", "loud"]
    assert cleave.history(shop.folder / "table")[0]["lookups"] == [first]


@pytest.mark.parametrize("later", ['{"id": 2, "store": "S2"}\n', ""])
def test_json_without_a_schema(shop, later):
    shop.put("inbox/a.jsonl", '{"id": 1, "store": "S1"}\n')
    shop.run(schema=None, derive={"loud": "upper(city)"})
    shop.put("inbox/b.jsonl", later)
    assert not any("city" in note for note in shop.run(ready={"quiet_for": "0s"})["notes"])
    assert by_id(shop, "loud") == ["PARIS", "ROME"][: 1 + bool(later)]


def test_one_lookup_uses_the_column_of_another(shop):
    shop.put("lands.jsonl", '{"iso": "FR", "city": "Paris", "vat": 0.2}\n')
    shop.deliver("a.csv", "1,S1\n2,S2\n3,S9\n", HEADER)
    lands = {"from": "lands.jsonl", "key": {"land": "iso"}, "take": ["city", "vat"]}
    record = shop.run(
        lookup=[CITY | {"take": ["city", "land"]}, lands | {"rename": {"capital": "city"}}],
        drop="land",
    )
    assert [lookup["misses"] for lookup in record["lookups"]] == [1, 2]
    assert shop.table().to_pylist()[:2] == [
        {"id": 1, "store": "S1", "city": "Paris", "capital": "Paris", "vat": 0.2},
        {"id": 2, "store": "S2", "city": "Rome", "capital": None, "vat": None},
    ]
    assert record["columns"][-1]["sources"] == ["store"]
    assert record["columns"][-1]["transformation"] == "looked up in lands.jsonl"


@pytest.mark.parametrize(
    ("kind", "ours", "theirs", "cities"),
    [
        ("string", ["007", "7", "8"], ["007", "08"], ["a", None, None]),
        ("string", ["7", "1.50", "NA"], ["7", "1.50", "NA"], ["a", "b", "c"]),
        ("long", ["7", "008", "9"], ["007", "8", "none"], ["a", "b", None]),
        ("int", ["7", "-1"], ["7.0", "4294967295"], ["a", None]),
        ("decimal(5,2)", ["1.5", "1.23"], ["1.50", "1.234"], ["a", None]),
        ("double", ["0.1", "2"], ["0.10", "2.0"], ["a", "b"]),
        ("boolean", ["true", "false"], ["0", "1"], ["b", "a"]),
        ("date", ["2024-03-01", "2024-03-02"], ["20240301"], ["a", None]),
        ("timestamp", ["2024-03-01T08:00:00Z"], ["2024-03-01 09:00:00+01:00"], ["a"]),
    ],
)
def test_their_key_is_read_as_our_type(shop, kind, ours, theirs, cities):
    rows = "".join(f"{key},{city}\n" for key, city in zip(theirs, "abc", strict=False))
    shop.put("stores.csv", "code,city\n" + rows)
    shop.deliver("a.csv", "".join(f"{at},{key}\n" for at, key in enumerate(ours)), HEADER)
    notes = shop.run(schema=[SCHEMA[0], {"name": "store", "type": kind}])["notes"]
    assert by_id(shop, "city") == cities
    has_misfit = "none" in theirs or "1.234" in theirs
    assert any("1 key of stores.csv cannot be read" in note for note in notes) == has_misfit


@pytest.mark.parametrize("kind", ["string", "long"])
@pytest.mark.parametrize("codes", [pa.array([7, 8], pa.int16()), pa.array(["7", "8"])])
def test_a_typed_file_keeps_the_types_of_its_columns(shop, kind, codes):
    taken = {"rate": [Decimal("0.10"), None], "since": [dt.date(2020, 1, 2)] * 2, "tags": [[1], []]}
    pq.write_table(pa.table({"code": codes} | taken), shop.folder / "stores.parquet")
    shop.deliver("a.csv", "1,7\n", HEADER)
    shop.run(
        schema=[SCHEMA[0], {"name": "store", "type": kind}],
        lookup=[CITY | {"from": "stores.parquet", "take": list(taken)}],
        drop="store",
    )
    assert shop.table().to_pylist() == [{"id": 1} | {name: taken[name][0] for name in taken}]


def test_a_published_table_and_a_key_of_two_columns(shop):
    shop.put("prices.txt", "店|n|价\nab|1|9\na|11|8\n".encode("gbk"))
    target = {"path": "prices", "storage_format": "delta", "partition_by": "n"}
    prices = {"source_path": "prices.txt", "format": {"encoding": "GBK"}, "target": target}
    cleave.run(shop.put("prices.yaml", json.dumps(prices)))
    shop.deliver("a.csv", "1,ab\n11,a\n1,a\n", HEADER)
    key = {"key": {"store": "店", "id": "n"}, "take": "价"}
    file = {"from": "prices.txt", "format": {"encoding": "GBK"}, "rename": {"same": "价"}}
    shop.run(lookup=[key | {"from": "prices"}, key | file])
    assert shop.column("价") == shop.column("same") == [9, 8, None]


def test_a_taken_column_keeps_the_type_that_the_table_has(shop):
    lookup = [CITY | {"take": ["zip", "rate"]}]
    for at, row in enumerate(["01067,0.5", "10115,2", "1.50,"]):
        shop.put("stores.csv", f"code,zip,rate\nS1,{row}\n")
        shop.deliver(f"{at}.csv", f"{at},S1\n", HEADER)
        shop.run(lookup=lookup, target={"path": "table", "storage_format": "delta"})
    table = DeltaTable(shop.folder / "table").to_pyarrow_table().sort_by("id")
    assert table["zip"].to_pylist() == ["01067", "10115", "1.50"]
    assert table["rate"].to_pylist() == [0.5, 2.0, None]


def test_a_taken_column_is_widened_only_on_request(shop):
    lookup = CITY | {"take": "rate"}
    shop.put("stores.csv", "code,rate\nS1,2\n")
    shop.deliver("a.csv", "1,S1\n", HEADER)
    shop.run(lookup=[lookup])
    shop.put("stores.csv", "code,rate\nS1,2.5\n")
    shop.deliver("b.csv", "2,S1\n", HEADER)
    assert "the lookup's `format.schema`" in shop.run(status=3)["reason"]
    shop.run(lookup=[lookup | {"format": {"schema": "rate:decimal(38,2)"}}])
    assert by_id(shop, "rate") == [Decimal("2"), Decimal("2.5")]


def test_a_table_gains_a_lookup_and_then_a_column_of_the_feed(shop):
    shop.deliver("a.csv", "1,S1\n", HEADER)
    shop.run(schema=None, extra_columns="keep", lookup=None, drop="store")
    shop.deliver("b.csv", "2,S2\n", HEADER)
    shop.run(lookup=[CITY])
    shop.deliver("c.csv", "3,5,S1\n", "id,n,store\n")
    shop.run()
    assert shop.table().sort_by("id").to_pydict() == {
        "id": [1, 2, 3],
        "city": [None, "Rome", "Paris"],
        "n": [None, None, 5],
    }


def test_many_rows_on_several_threads(shop):
    pick = random.Random(1).randrange
    cities = {f"S{n}": f"city {pick(1000)}" for n in range(0, 60_000, 2)}
    stores = [f"S{pick(60_000)}" for _ in range(600_000)]
    shop.put("stores.csv", "code,city\n" + "".join(f"{k},{v}\n" for k, v in cities.items()))
    shop.deliver("a.csv", "".join(f"{at},{key}\n" for at, key in enumerate(stores)), HEADER)
    record = shop.run("--threads", "3", deduplicate="id")
    assert by_id(shop, "city") == [cities.get(store) for store in stores]
    assert record["lookups"][0]["misses"] == sum(store not in cities for store in stores)


def test_a_gate_sees_misses_and_rejected_keys(shop):
    shop.put("stores.csv", "code,city\n1,Paris\n")
    shop.deliver("a.csv", "1,1\n2,2\n3,x\nbad,1\n", HEADER)
    record = shop.run(
        schema=[SCHEMA[0], {"name": "store", "type": "long"}],
        gates={"min_loaded": 0, "max_null_rate": {"city": 0.5}},
        status=3,
    )
    assert checks(record)["max_null_rate.city"]["failed_rows"] == 2


@pytest.mark.parametrize(
    ("stores", "keys", "status", "cause"),
    [
        (STORES + "S1,Nice,FR\n", {"drop": "store"}, 1, "code = S1 stands twice in stores.csv"),
        ("code,city\n7,a\n007,b\n", {"lookup": [CITY | {"key": {"id": "code"}}]}, 1, "1 and 2"),
        (STORES, {"lookup": [CITY | {"key": {"id": "code"}}]}, 1, "cannot be read as long"),
        (STORES + "S4,a,b,c\nS5,a,b\n", {"on_bad_file": "hold"}, 1, "stores.csv, line 5"),
        ("code,city\n", {}, 1, "has no rows"),
        (STORES, {"lookup": [CITY | {"from": "none.csv"}]}, 1, "none.csv"),
        (STORES, {"lookup": [CITY | {"take": "town"}]}, 2, "'town'"),
        (STORES, {"lookup": [CITY | {"key": {"stor": "code"}}]}, 2, "the nearest is 'store'"),
        (STORES, {"lookup": [CITY | {"take": []}]}, 2, "at least one column"),
        (STORES, {"lookup": [CITY, CITY]}, 2, "there is a column 'city' already"),
        (STORES, {"lookup": [CITY | {"rename": {"city": "town"}}]}, 2, "our name first"),
        (STORES, {"lookup": [CITY | {"key": {"k": "code"}}], "derive": {"k": "1"}}, 2, "`derive`"),
    ],
)  # fmt: skip
def test_a_wrong_lookup_stops_the_run(shop, stores, keys, status, cause):
    shop.put("stores.csv", stores)
    shop.deliver("a.csv", "1,S1\n", HEADER)
    message = shop.call(status=status, **keys).stderr
    assert cause in message and "feed.yaml:" in message and ": lookup." in message
    assert not list(shop.folder.glob("table/*.parquet"))


def test_a_column_that_the_feed_gains_is_not_overwritten(shop):
    shop.deliver("a.csv", "1,S1\n", HEADER)
    shop.run(schema=None)
    shop.deliver("b.csv", "2,S1,Oslo\n", "id,store,city\n")
    assert "there is a column 'city' already" in shop.call(status=2).stderr


def test_a_lookup_has_a_limit(shop):
    codes = pa.array(range(10_000_001))
    pq.write_table(pa.table({"code": codes}), shop.folder / "all.parquet")
    shop.deliver("a.csv", "1,S1\n", HEADER)
    lookup = [CITY | {"from": "all.parquet", "take": "code"}]
    assert "10,000,000 rows" in shop.call(lookup=lookup, status=1).stderr


@pytest.mark.parametrize("dry_run", [False, True])
def test_tasks_give_the_same_table_and_counts(both, cluster, put, dry_run):  # noqa: F811
    path = put("ids.csv", "id,half\n" + "".join(f"{n},{n // 2}\n" for n in range(0, 2400, 2)))
    lookup = [{"from": str(path), "key": {"id": "id"}, "take": "half"}]
    found = both(dry_run, lookup=lookup, drop=["note", "twice"])
    assert cluster.reads()[0] > 1
    assert 0 < found["record"]["lookups"][0]["misses"] < sum(counts(found["record"], "read"))
    for row in [] if dry_run else found["rows"]:
        assert row["half"] == (None if row["id"] is None or row["id"] % 2 else row["id"] // 2)
        assert "note" not in row
