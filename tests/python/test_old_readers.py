"""What `old_readers` writes and refuses. test_old_readers_for_real.py has the readers agree."""

import datetime as dt
import json

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import cleave
from columnar_tables import differing, nested, shapes, texts_without_a_greatest
from test_engine import cluster  # noqa: F401

CATALOG = {"path": "table", "database": "d", "table": "t"}
ORC = {"storage_format": "orc"}
TIMES = [{"name": "id", "type": "long"}, {"name": "at", "type": "timestamp"}]
PLAIN = {"PLAIN", "RLE", "RLE_DICTIONARY"}
ROWS = "".join(f"{number},name {number}\n" for number in range(3000))


def chunks(*paths):
    for path in paths:
        footer = pq.read_metadata(path)
        for group in map(footer.row_group, range(footer.num_row_groups)):
            yield from map(group.column, range(group.num_columns))


def encodings(*paths):
    return {encoding for chunk in chunks(*paths) for encoding in chunk.encodings}


def stored_times(feed):
    files = (feed.folder / "table").rglob("*.parquet")
    return {chunk.physical_type for chunk in chunks(*files) if chunk.path_in_schema == "at"}


def one(value, type=None, name="v"):
    return pa.table({name: pa.array([value], type)})


def test_parquet_has_plain_encodings_and_int96(tmp_path):
    flat = shapes().drop_columns([name for name in shapes().column_names if "moment" in name])
    for table in (nested(), flat):
        cleave.write(table, tmp_path / "a.parquet", old_readers=True)
        assert encodings(tmp_path / "a.parquet") <= PLAIN
        assert differing(pq.read_table(tmp_path / "a.parquet"), table) == []
    footer = pq.read_metadata(tmp_path / "a.parquet")
    assert footer.schema.column(flat.column_names.index("instant")).physical_type == "INT96"
    assert footer.metadata[b"org.apache.spark.version"] == b"3.1.0"


def test_cleave_reads_its_own_very_old_times_as_it_wrote_them(tmp_path):
    times = pa.array([dt.datetime(1, 1, 1), dt.datetime(1500, 3, 1)], pa.timestamp("us", "UTC"))
    cleave.write(pa.table({"at": times}), tmp_path / "a.parquet", old_readers=True)
    assert cleave.read(tmp_path / "a.parquet")["at"].to_pylist() == times.to_pylist()


def test_the_command_takes_the_option_also_for_folders(cli, put, tmp_path):
    put("a.csv", "id,Name\n" + ROWS)
    cli("convert", "a.csv", "-o", "new.parquet")
    cli("convert", "a.csv", "-o", "old.parquet", "--old-readers")
    assert encodings(tmp_path / "old.parquet") <= PLAIN
    assert not encodings(tmp_path / "new.parquet") <= PLAIN
    put("b.csv", "id,k\n" + "".join(f"{number},a\n" for number in range(3000)))
    cli("convert", "b.csv", "-o", "folder", "--partition-by", "k", "--old-readers")
    assert encodings(*tmp_path.glob("folder/*/*")) == {"PLAIN", "RLE"}
    cli("convert", "a.csv", "-o", "a.orc", "--old-readers")
    assert pyarrow.orc.read_table(tmp_path / "a.orc").column_names == ["id", "name"]


def test_parquet_gets_only_the_types_of_hive(tmp_path):
    table = pa.table(
        {"a": pa.array([255], "uint8"), "b": pa.array([[2**64 - 1]], pa.list_(pa.uint64()))}
    )
    cleave.write(table, tmp_path / "a.parquet", old_readers=True)
    found = pq.read_table(tmp_path / "a.parquet")
    assert found.schema.types == [pa.int16(), pa.list_(pa.decimal128(20, 0))]
    assert found.to_pylist() == table.to_pylist()


@pytest.mark.parametrize(
    ("name", "table", "options", "reason"),
    [
        ("a.parquet", one(1), {"compression": "zstd"}, "lack the codec zstd"),
        ("a.parquet", one(1), {"compression": "lz4"}, "lack the codec lz4"),
        ("a.orc", one(1), {"compression": "zstd"}, "lack the codec zstd"),
        ("a.arrow", one(1), {}, "only of Parquet and ORC"),
        ("a.parquet", one([0], pa.list_(pa.timestamp("us"))), {}, "without a zone"),
        ("a.orc", one({"t": 0}, pa.struct([("t", pa.timestamp("s", "UTC"))])), {}, "with a zone"),
        ("a.parquet", one(dt.time(8)), {}, "which Hive lacks"),
        ("a.parquet", one(1, name="a b"), {}, "' ' in its name. Rename it, or write ORC"),
        ("a.orc", one(1, name="a.b"), {}, "'.' in its name"),
        ("a.orc", one(1, name="Ärger"), {}, "capital"),
        ("a.orc", one([{"a-b": 1}]), {}, "the field 'a-b'"),
        ("a.parquet", pa.table({"a": [1], "A": [2]}), {}, "but for its case"),
        ("a", pa.table({"a": [1], "K": [2]}), {"partition_by": "K"}, "overlooks the folders"),
        ("a.orc", one(dt.date(1582, 10, 14)), {}, "column 'v' has a day from 5 to 14 October"),
        ("a.orc", one([dt.datetime(1582, 10, 5)]), {}, "column 'v' has a day from 5 to 14"),
        ("a.orc", one(-1, pa.timestamp("ms")), {}, "last second of 1969"),
    ],
)
def test_what_they_could_not_read_is_refused(tmp_path, name, table, options, reason):
    with pytest.raises(cleave.Error, match=f"{reason}.*leave out --old-readers"):
        cleave.write(table, tmp_path / name, old_readers=True, **options)
    assert not list(tmp_path.iterdir())
    cleave.write(table, tmp_path / name, **options)


def test_the_neighbours_of_refused_times_are_written(tmp_path):
    times = ["1582-10-04 23:59:59.999999", "1582-10-15", "1969-12-31 23:59:59.000999", "1970-01-01"]
    table = pa.table({"v": [dt.datetime.fromisoformat(time) for time in times]})
    table = table.append_column("day", table["v"].cast(pa.date32()))
    cleave.write(table, tmp_path / "a.orc", old_readers=True)
    assert pyarrow.orc.read_table(tmp_path / "a.orc", ["day"])["day"] == table["day"]


def test_orc_always_has_a_least_text(tmp_path):
    for texts in texts_without_a_greatest():
        cleave.write(pa.table({"v": texts}), tmp_path / "a.orc", compression="none")
        least_is_a = b"\x0a\x01a"  # Field 1, of one byte: in the row index and in the footer.
        assert (tmp_path / "a.orc").read_bytes().count(least_is_a) == 2
        file = pyarrow.orc.ORCFile(tmp_path / "a.orc")
        assert file.stripe_statistics_length == 0 and file.read()["v"].to_pylist() == texts


@pytest.mark.parametrize("engine", ["local", "spark"])
@pytest.mark.parametrize(
    ("target", "is_plain"),
    [
        (CATALOG, True),
        (CATALOG | {"storage_format": "delta"}, True),
        (CATALOG | {"old_readers": False}, False),
        ({"path": "table", "old_readers": True}, True),
        ({"path": "table", "table": "t"}, False),
    ],
)
def test_a_table_in_a_catalog_is_for_them_unasked(feed, cluster, engine, target, is_plain):  # noqa: F811
    feed.deliver("a.csv", ROWS)
    feed.call("--dry-run", target=target)
    cleave.run(feed.folder / "feed.yaml", engine=engine)
    assert (encodings(*feed.folder.glob("table/*.parquet")) <= PLAIN) == is_plain


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"target": CATALOG | {"compression": "zstd"}}, "codec zstd"),
        ({"target": CATALOG | ORC, "format": {"timezone": "UTC"}}, "with a zone"),
        ({"target": CATALOG | ORC | {"partition_by": ["at"]}}, "folders by a timestamp"),
        ({"target": CATALOG, "derive": {"a b": "1"}}, "' ' in its name"),
    ],
)
def test_a_contract_is_refused_before_its_input_is_opened(feed, keys, reason):
    feed.put("inbox/a.csv.gz", b"\x1f\x8b damaged")
    message = feed.call(status=2, schema=TIMES, **keys).stderr
    assert reason in message and "`target.old_readers: false`" in message
    assert not (feed.folder / "table").exists()


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_the_first_values_say_whether_times_have_a_zone(feed, cli, flags):
    feed.deliver("a.csv", "1,2024-03-01 08:00:00\n", "id,at\n")
    insisting = CATALOG | {"old_readers": True}
    assert "format.timezone" in feed.call(*flags, status=2, schema=TIMES, target=insisting).stderr
    feed.deliver("a.csv", "1,2024-03-01 08:00:00+08:00\n", "id,at\n")
    assert "with a zone" in feed.call(*flags, status=2, target=CATALOG | ORC).stderr
    feed.call(*flags, target=CATALOG)


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_unasked_zoneless_times_in_parquet_are_left_to_newer_readers(feed, cluster, engine):  # noqa: F811
    times = [dt.datetime(2024, 3, 1, 8) + dt.timedelta(seconds=n) for n in range(3000)]
    feed.deliver("a.csv", "".join(f"{n},{time}\n" for n, time in enumerate(times)), "id,at\n")
    feed.call("--dry-run", schema=TIMES, target=CATALOG)
    record = cleave.run(feed.folder / "feed.yaml", engine=engine)
    assert "cannot read this table" in record["notes"][0] and feed.column("at") == times
    assert (
        stored_times(feed) == {"INT64"} and encodings(*feed.folder.glob("table/*.parquet")) <= PLAIN
    )
    assert "`at` timestamp_ntz\n)\nUSING parquet" in script_of(feed)
    feed.deliver("b.csv", f"3000,{times[0]}\n", "id,at\n")
    assert feed.run(target=CATALOG | {"old_readers": False})["notes"] == []  # As the note advises.
    assert stored_times(feed) == {"INT64"} and len(feed.ids()) == 3001


def test_sql_reads_int96_as_instants(feed, cli):
    feed.deliver("a.csv", "1,2024-03-01 08:00:00+08:00\n2,9999-12-31 00:00:00Z\n", "id,at\n")
    feed.run(schema=TIMES, target=CATALOG)
    assert stored_times(feed) == {"INT96"}
    query = "SELECT strftime(\"at\", '%Y %H') AS t FROM 'table' ORDER BY id"
    found = cli("sql", query, "--timezone", "Asia/Tokyo", "-o", "-")
    assert found.stdout.split("\n")[1:3] == ["2024 09", "9999 09"]


def test_sql_gives_orc_columns_their_capitals_back(feed, cli):
    feed.deliver("a.csv", "1,a\n", "Id,NAME\n")
    feed.run(schema=[], target=CATALOG | ORC)
    assert feed.table("orc").column_names == ["id", "name"]
    assert cli("sql", "FROM 'table'", "-o", "-").stdout.split() == ["Id,NAME", "1,a"]


@pytest.mark.parametrize(
    ("header", "value", "target"),
    [
        ("id,at\n", "2024-03-01 08:00:00", {}),
        ("id,at\n", "2024-03-01 08:00:00", {"mode": "overwrite"}),
        ("id,at\n", "2024-03-01 08:00:00Z", {}),
        ("id,at\n", "2024-03-01 08:00:00Z", ORC),
        ("id,Name\n", "a", ORC),
        ("id,my name\n", "a", {}),
        ("id,name\n", "a", {"compression": "zstd"}),
    ],
)
def test_a_table_that_was_begun_without_it_goes_on(feed, header, value, target):
    feed.deliver("a.csv", f"1,{value}\n", header)
    feed.run(schema=[], target=CATALOG | target | {"old_readers": False})
    storage = target.get("storage_format", "parquet")
    before = feed.table(storage).schema
    for number in (2, 3):
        record = feed.run(
            feed.deliver(f"{number}.csv", f"{number},{value}\n", header), target=CATALOG | target
        )
        assert record["version"] == number and "cannot read this table" in record["notes"][0]
    read = {"parquet": pq.read_table, "orc": pyarrow.orc.read_table}[storage]
    assert all(read(path).schema == before for path in feed.folder.glob(f"table/*.{storage}"))
    feed.deliver("e.csv", f"4,{value}\n", header)
    insisting = CATALOG | target | {"old_readers": True}
    assert "old_readers" in feed.call(status=2, target=insisting).stderr


def test_a_table_takes_the_option_on_where_its_files_still_agree(feed):
    feed.run(feed.deliver("a.csv", ROWS), target=CATALOG | {"old_readers": False})
    assert feed.run(feed.deliver("b.csv", ROWS.replace("name", "x")), target=CATALOG)["notes"] == []
    assert encodings(max(feed.folder.glob("table/*.parquet"))) <= PLAIN and len(feed.ids()) == 6000


def test_a_table_that_was_begun_for_them_stays_so_until_it_is_overwritten(feed):
    def load(number, target, status=0):
        path = feed.deliver(f"{number}.csv", f"{number},2024-03-01 08:00:00Z\n", "id,at\n")
        return feed.call(path, schema=TIMES, target=target, status=status).stderr

    load(1, CATALOG)
    assert "codec zstd" in load(2, CATALOG | {"compression": "zstd"}, 2)
    assert "cannot share a folder" in load(2, CATALOG | {"old_readers": False}, 2)
    load(2, {"path": "table"})
    assert stored_times(feed) == {"INT96"}
    load(3, {"path": "table", "mode": "overwrite"})
    assert stored_times(feed) == {"INT64"}
    load(4, CATALOG | {"mode": "overwrite"})
    assert stored_times(feed) == {"INT96"}


def script_of(feed):
    return (feed.folder / "_table.cleave/hive.sql").read_text()


def test_the_script_declares_structs(feed):
    type = "struct<long:long,timestamp:array<struct<`1`:decimal(5,2)>>,m:map<string,struct<a:int>>>"
    feed.put("inbox/a.jsonl", '{"s": null}\n')
    feed.run(schema=[{"name": "s", "type": type}], target=CATALOG)
    fields = (
        "`long`:bigint,`timestamp`:array<struct<`1`:decimal(5,2)>>,`m`:map<string,struct<`a`:int>>"
    )
    assert f"`s` struct<{fields}>\n)\nSTORED AS parquet" in script_of(feed)


def test_the_script_declares_instants_in_a_map(feed):
    feed.put("inbox/a.jsonl", '{"m": {"a": "2024-03-01T08:00:00Z"}}\n')
    feed.run(schema=[{"name": "m", "type": "map<string,timestamp>"}], target=CATALOG)
    assert "`m` map<string,timestamp>\n)\nSTORED AS parquet" in script_of(feed)


def test_the_script_gives_odd_fields_to_spark_alone(feed):
    feed.put("inbox/a.jsonl", json.dumps({"s": {"a`b:c": 1, "林>": [{"": True}]}}) + "\n")
    feed.run(schema=[], target=CATALOG | {"old_readers": False})
    assert "struct<`a``b:c`:bigint,`林>`:array<struct<``:boolean>>>\n)\nUSING" in script_of(feed)


def test_the_script_accepts_the_entry_of_release_0_1_0_until_its_definition_changes(feed):
    feed.run(feed.deliver("a.csv", "1,a\n"), target=CATALOG | {"mode": "overwrite"})
    path = feed.folder / "_table.cleave/hive.json"
    source = json.loads(path.read_text())
    del source["mark"], source["partitions"]
    path.write_text(json.dumps(source | {"recreates": True}))
    for name in "bc":
        feed.run(feed.deliver(name, f"2,{name}\n"))
        assert "UNSET TBLPROPERTIES ('cleave.definition')" in script_of(feed)
    feed.run(feed.deliver("d", "3,d\n"), drop=["name"])
    assert "UNSET TBLPROPERTIES ('cleave.definition." in script_of(feed)
    assert "DROP" not in script_of(feed)


def test_the_script_stays_short_and_scans_nothing_for_many_partitions(feed):
    target = CATALOG | {"mode": "overwrite", "partition_by": ["id"]}
    for first in (0, 600):
        rows = "".join(f"{first + n},a\n" for n in range(600))
        feed.run(feed.deliver(f"{first}.csv", rows), target=target)
    script = script_of(feed)
    assert script.count("PARTITION (") == 600 and script.count("DROP IF EXISTS") == 2
    assert script.count("ANALYZE") == script.count("NOSCAN") == 1
