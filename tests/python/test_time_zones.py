"""Timestamps keep their zone at any depth, and a time that the clocks skipped has one rule."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave
from feeds import counts
from test_delta_of_others import add_by_hand, create, lake  # noqa: F401

ZONED, ZONELESS = "2024-03-01T12:00:00Z", "2024-03-01T12:00:00"
NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)
SKIPPED, NEW_YORK = "2024-03-10 02:30:00", "America/New_York"
MOVED = datetime(2024, 3, 10, 7, 30, tzinfo=UTC)


class MapFeed:
    """Loads one JSON record at a time, whose column `m` is a map of timestamps."""

    def __init__(self, feed, type="map<string,timestamp>", **target):
        self.feed, self.loads = feed, 0
        feed.contract["schema"] = [{"name": "id", "type": "long"}, {"name": "m", "type": type}]
        feed.contract["target"] |= target
        self.path = feed.folder / feed.contract["target"]["path"]

    def load(self, value, status=0):
        self.loads += 1
        record = json.dumps({"id": self.loads, "m": value}) + "\n"
        name = f"inbox/{self.loads}.jsonl"
        self.feed.put(name, record)
        return self.feed.run(status=status, source_path=name)


@pytest.mark.parametrize("storage", ["parquet", "orc", "delta"])
@pytest.mark.parametrize(("first", "other"), [(ZONED, ZONELESS), (ZONELESS, ZONED)])
def test_a_map_does_not_mix_zoned_and_zoneless_times(feed, storage, first, other):
    maps = MapFeed(feed, storage_format=storage)
    maps.load({"a": first})
    maps.load({})
    maps.load(None)
    assert "have a zone" in maps.load({"a": other}, status=3)["reason"]
    maps.load({"a": first})
    rows = cleave.sql(f"SELECT m['a'] AS t FROM '{maps.path}' ORDER BY id", timezone="Asia/Tokyo")
    time = NOON if first == ZONED else NOON.replace(tzinfo=None)
    assert rows["t"].to_pylist() == [time, None, None, time]


@pytest.mark.parametrize("storage", ["parquet", "orc", "old_readers"])
def test_the_zone_that_release_0_1_0_left_out_is_read_from_the_files(feed, storage):
    target = {"old_readers": True} if storage == "old_readers" else {"storage_format": storage}
    maps = MapFeed(feed, "map<string,struct<t:timestamp>>", **target)
    maps.load({"a": {"t": ZONED}})
    [change] = feed.folder.rglob("change.json")
    assert "timestamp_utc" in change.read_text()
    change.write_text(change.read_text().replace("timestamp_utc", "timestamp"))
    for _ in range(2):
        maps.load({"a": {"t": ZONELESS}}, status=3)
        maps.load({"a": {"t": ZONED}})
        rows = cleave.sql(f"SELECT m['a'].t AS t FROM '{maps.path}'", timezone="Asia/Tokyo")
        assert rows["t"].to_pylist() == [NOON, NOON]
        cleave.rollback(maps.path)


def test_one_old_load_among_empty_maps_shows_the_zone(feed):
    maps = MapFeed(feed)
    for _ in range(3):
        maps.load({"a": ZONED})
    first, _, last = sorted(maps.path.glob("*.parquet"))
    empty = pa.array([[]], pa.map_(pa.string(), pa.timestamp("us")))
    for path in first, last:
        pq.write_table(pa.table({"id": [0], "m": empty}), path)
    for change in feed.folder.rglob("change.json"):
        change.write_text(change.read_text().replace("timestamp_utc", "timestamp"))
    maps.load({"a": ZONED})


def forget_zones(s3):
    for name in s3.files():
        if name.endswith(".json"):
            s3.put(name, s3.get(name).replace(b"timestamp_utc", b"timestamp"))


def table_at_url(feed, s3):
    keys = {"mode": "overwrite_partitions", "partition_by": ["id"], "database": "d", "table": "t"}
    return MapFeed(feed, path=f"{s3.url}/table", old_readers=False, **keys)


def test_the_same_holds_for_a_table_at_a_url(feed, s3):
    maps = table_at_url(feed, s3)
    maps.load({"a": ZONED})
    forget_zones(s3)
    maps.load({"a": ZONELESS}, status=3)
    maps.load({"a": ZONED})
    assert cleave.sql(f"SELECT m['a'] AS t FROM '{s3.url}/table'")["t"].to_pylist() == [NOON] * 2
    cleave.rollback(f"{s3.url}/table")
    assert cleave.sql(f"FROM '{s3.url}/table'").num_rows == 1


def test_the_catalog_is_told_of_a_partition_that_replaces_an_old_one(feed, s3):
    maps = table_at_url(feed, s3)
    maps.load({"a": ZONED})
    forget_zones(s3)
    maps.loads = 0
    maps.load({"b": ZONED})
    [script] = [name for name in s3.files() if name.endswith("hive.sql")]
    assert b"SET LOCATION" in s3.get(script)


def test_files_are_not_asked_once_the_zone_is_recorded(feed, s3):
    maps = table_at_url(feed, s3)
    maps.load({"a": ZONELESS})
    [name] = [name for name in s3.files() if name.endswith(".parquet")]
    zoned = pa.array([[("a", NOON)]], pa.map_(pa.string(), pa.timestamp("us", "UTC")))
    pq.write_table(pa.table({"m": zoned}), other := pa.BufferOutputStream())
    s3.put(name, other.getvalue().to_pybytes())
    maps.load({"a": ZONELESS})


def test_a_catalog_is_told_the_zone_within_a_map(feed):
    MapFeed(feed, old_readers=False, database="d", table="t").load({"a": ZONED})
    [script] = feed.folder.rglob("hive.sql")
    assert "`m` map<string,timestamp>" in script.read_text()


def test_a_query_labels_nested_instants_as_utc():
    rows = cleave.sql("SELECT [now()] AS l, MAP {1: {'t': now()}} AS m", timezone="+08:00")
    assert rows["l"].type.value_type.tz == rows["m"].type.item_type["t"].type.tz == "UTC"


@pytest.mark.parametrize("others", [1, 500])  # Many cells take the SIMD path.
def test_a_skipped_time_in_a_column_does_not_fit(feed, others):
    feed.deliver("a.csv", f"1,{SKIPPED}\n" + "2,2024-03-10 03:30:00\n" * others, "id,t\n")
    inferred = cleave.read(feed.folder / "inbox/a.csv", timezone=NEW_YORK)
    assert inferred["t"].type == pa.string()
    schema = [{"name": "id", "type": "long"}, {"name": "t", "type": "timestamp"}]
    record = feed.run(schema=schema, format={"timezone": NEW_YORK}, status=None)
    assert [one["line"] for one in cleave.rejects(feed.folder / "table", run=record["run"])] == [2]
    assert counts(record, "rejected") == (1,)


def log_across_the_gap(region=""):
    times = ["2024-03-10 01:59:58", "2024-03-10 01:59:59", SKIPPED, "2024-03-10 03:45:00"]
    return "".join(f"{time}{region} INFO a.B - text\n" for time in times)


def test_so_it_is_in_a_log(put, cli):
    put("a.log", log_across_the_gap())
    refusal = cli("convert", "a.log", "-o", "a.parquet", "--timezone", NEW_YORK, status=1)
    assert "line 3" in refusal.stderr


def test_a_skipped_time_that_names_its_own_region_moves_forward(put):
    rows = cleave.read(put("a.log", log_across_the_gap(f" {NEW_YORK}")))
    assert rows["timestamp"][2].as_py() == MOVED


def test_an_expression_moves_a_skipped_time_forward(feed):
    feed.deliver("a.csv", f"1,{SKIPPED}\n")
    feed.run(format={"timezone": NEW_YORK}, derive={"t": "CAST(name AS TIMESTAMP)"})
    assert feed.column("t") == [MOVED]
    query = f"SELECT to_timestamp('{SKIPPED}') AS spark, '{SKIPPED}'::TIMESTAMPTZ AS duckdb"
    assert cleave.sql(query, timezone=NEW_YORK).to_pylist() == [{"spark": MOVED, "duckdb": MOVED}]


def test_so_does_a_delta_partition_in_the_tables_zone(lake):  # noqa: F811
    create(lake, ("at", pa.timestamp("us", "UTC")), partition_by=["at"])
    add_by_hand(lake, "a.parquet", pa.table({"id": [1]}), {"at": SKIPPED})
    zone = {"cleave.partitionTimeZone": NEW_YORK}
    lake.delta().alter.set_table_properties(zone, raise_if_not_exists=False)
    assert cleave.sql(f"FROM '{lake.path}'")["at"].to_pylist() == [MOVED]


@pytest.mark.parametrize(
    ("options", "text", "wanted"),
    [
        ({"timezone": "+08:00"}, "2024-03-01 20:00:00", NOON),
        ({"timezone": "+08:00"}, ZONED, NOON),
        ({"timestamp_format": "yyyyMMddHH"}, "2024030112", NOON.replace(tzinfo=None)),
        ({"timestamp_format": "yyyyMMddHHX"}, "2024030113+01", NOON),
        ({"date_format": "yyyyMMdd"}, "20240301", NOON.date()),
        ({"date_order": "dmy"}, "01/03/2024", NOON.date()),
        ({"decimal": ",", "thousands": "."}, "1.234,5", 1234.5),
    ],
)
def test_options_reach_the_items_of_arrays_and_maps(put, options, text, wanted):
    type = {datetime: "timestamp", float: "double"}.get(wanted.__class__, "date")
    path = put("a.tsv", "v\tl\tm\n" + f"{text}\t{text}|{text}\tk={text}\n" * 100)
    schema = f"v:{type},l:array<{type}>,m:map<string,{type}>"
    marks = {"delimiter": "\t", "item_delimiter": "|", "key_delimiter": "="}
    rows = cleave.read(path, schema=schema, **marks, **options)
    assert rows.to_pylist() == [{"v": wanted, "l": [wanted] * 2, "m": [("k", wanted)]}] * 100


def test_a_tables_zoneless_items_stay_so(feed):
    """Release 0.1.0 wrote such items whatever `timezone` said."""
    types = {"l": "array<timestamp>", "m": "map<string,timestamp>"}
    feed.contract["schema"] = [{"name": name, "type": type} for name, type in types.items()]
    for day, zone in enumerate([{}, {"timezone": "+08:00"}]):
        feed.deliver(f"{day}.csv", f"{ZONELESS}\tk{day}={ZONELESS}\n", "l\tm\n")
        feed.run(format={"delimiter": "\t", "header_rows": 1, "key_delimiter": "="} | zone)
    assert feed.column("l") == [[NOON.replace(tzinfo=None)]] * 2
