"""What another writer has declared in a Delta table, or left in it. delta-rs plays that writer."""

import json
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import cleave
from stores import s3_options
from test_delta import DeltaFeed
from test_engine import cluster  # noqa: F401
from test_remote_tables import bucket  # noqa: F401

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def lake(tmp_path, cli, put):
    return DeltaFeed(tmp_path, cli, put)


def create(lake, *fields, **options):
    DeltaTable.create(lake.path, pa.schema([("id", pa.int64()), *fields]), **options)


def declared(name, type, declaration):
    """As Spark records CHAR and VARCHAR."""
    return pa.field(name, type, metadata={"__CHAR_VARCHAR_TYPE_STRING": declaration})


def load_json(lake, value, **keys):
    lake.put("inbox/a.jsonl", json.dumps({"id": 1, "v": value}) + "\n")
    return lake.run(**keys)


def add_by_hand(lake, name, rows, partition=None, **options):
    pq.write_table(rows, lake.path / name, store_schema=False, **options)
    add = {"path": name, "size": (lake.path / name).stat().st_size, "modificationTime": 1}
    lake.commit_by_hand({"add": add | {"partitionValues": partition or {}, "dataChange": True}})


TEXT = pa.string()
NUMBERS = pa.list_(pa.field("element", pa.int64(), nullable=False))
CONSTRAINTS = [
    (pa.field("v", NUMBERS), "array<long>", [1], [1, None], "'v.element' is never null"),
    (pa.field("v", NUMBERS), "array<long>", None, [None], "'v.element' is never null"),
    (
        pa.field("v", pa.map_(TEXT, pa.field("value", pa.int64(), nullable=False))),
        "map<string,long>",
        {"a": 1},
        {"a": None},
        "'v.value' is never null",
    ),
    (
        pa.field("v", pa.list_(pa.struct([("n", NUMBERS)]))),
        "array<struct<n:array<long>>>",
        [None, {"n": None}, {"n": []}, {"n": [1]}],
        [{"n": [None]}],
        "'v.element.n.element' is never null",
    ),
    (declared("v", TEXT, "varchar(3)"), "string", "北京😀", "abcd", "at most 3 characters"),
    (declared("v", TEXT, "char(2)"), "string", "a", "ab ", "at most 2 characters"),
    (
        declared(
            "v",
            pa.struct([("string", TEXT), ("m", pa.map_(TEXT, pa.list_(TEXT)))]),
            "struct<string:string,m:map<char(1),array<varchar(2)>>>",
        ),
        "struct<string:string,m:map<string,array<string>>>",
        {"string": "any length", "m": {"k": ["ab", None]}},
        {"string": "", "m": {"k": ["abc"]}},
        "'v.m.value.element' holds at most 2",
    ),
]


@pytest.mark.parametrize(("field", "kind", "good", "bad", "reason"), CONSTRAINTS)
def test_declared_limits_are_kept(lake, field, kind, good, bad, reason):
    create(lake, field)
    lake.columns(id="long", v=kind)
    assert reason in load_json(lake, bad, status=3)["reason"]
    assert lake.delta().version() == 0 and not list(lake.path.glob("*.parquet"))
    assert reason in lake.run("--dry-run", status=3)["reason"]
    load_json(lake, good, on_bad_file="hold")
    assert lake.table()["v"].to_pylist() == pa.array([good], field.type).to_pylist()
    del lake.contract["on_bad_file"]
    lake.target(mode="overwrite")
    assert reason in load_json(lake, bad, status=3)["reason"]


def test_a_file_that_breaks_a_limit_is_held_back(lake):
    create(lake, declared("name", TEXT, "varchar(2)"))
    lake.deliver("a", "1,ab\n")
    lake.deliver("b", "2,cd\n3,too long\n")
    lake.deliver("c", "4,ef\n")
    (held,) = lake.run(on_bad_file="hold", status=3)["held"]
    assert "inbox/b, line 3: the Delta table declares that 'name'" in held["reason"]
    assert lake.ids() == [1, 4]


def test_a_dry_run_ignores_the_limits_of_columns_that_it_would_replace(lake):
    create(lake, declared("name", TEXT, "varchar(2)"), ("more", TEXT))
    lake.target(mode="overwrite")
    lake.deliver("a", "1,too long\n")
    assert lake.run("--dry-run")["status"] == "dry_run"


def test_a_length_holds_for_a_partition_and_for_the_source_file(lake):
    limited = declared("name", TEXT, "varchar(2)"), declared("_source_file", TEXT, "varchar(200)")
    create(lake, *limited, ("_source_line", pa.int64()), partition_by=["name"])
    lake.target(partition_by=["name"])
    lake.deliver("a", "1,abc\n")
    assert "'name' holds at most 2" in lake.run("--provenance", status=3)["reason"]
    lake.deliver("a", "1,ab\n")
    lake.run("--provenance")
    lake.deliver("b" * 200, "2,ab\n")
    assert "'_source_file' holds at most" in lake.run("--provenance", status=3)["reason"]


def test_a_nested_field_that_is_not_null_stops_the_run(lake):
    create(lake, ("v", pa.list_(pa.struct([pa.field("n", pa.int64(), nullable=False)]))))
    lake.columns(id="long", v="array<struct<n:long>>")
    lake.put("inbox/a.jsonl", '{"id": 1, "v": [{"n": null}]}\n')
    assert "NOT NULL" in lake.call(status=2).stderr


def test_times_without_a_zone_do_not_enter_a_map_of_instants(lake):
    create(lake, ("v", pa.map_(TEXT, pa.timestamp("us", "UTC"))))
    lake.columns(id="long", v="map<string,timestamp>")
    assert "have a zone" in load_json(lake, {"a": "2024-03-01 12:00:00"}, status=3)["reason"]
    lake.run(format={"timezone": "UTC"})
    assert lake.column("v") == [[("a", NOON)]]


@pytest.mark.parametrize(
    ("one", "other"),
    [("Ärger", "ärger"), ("ИМЯ", "имя"), ("ΟΔΟΣ", "οδος"), ("\u212a", "k"), ("İl", "i\u0307l")],
)
def test_names_that_differ_only_in_case_are_refused(lake, one, other):
    with pytest.raises(Exception, match=r"(?i)duplicate"):
        create(lake, (one, TEXT), (other, TEXT))
    lake.put("inbox/a.jsonl", json.dumps({"id": 1, "v": {one: 1, other: 2}}) + "\n")
    lake.columns(id="long", v=f"struct<`{one}`:long,`{other}`:long>")
    assert "only in case" in lake.call(status=2).stderr
    lake.put("inbox/a.jsonl", json.dumps({"id": 1, one: 1}) + "\n")
    lake.columns(id="long", **{one: "long"})
    assert "only in case" in lake.call(derive={other: "id"}, status=2).stderr


def test_names_that_differ_in_more_than_case_are_kept(lake):
    names = ["Ärger", "Arger", "Örger", "Maße", "masse", "s\u0131r", "sir", "城市", "城区"]
    lake.columns(id="long", **dict.fromkeys(names, "string"))
    lake.load("a", "1" + ",x" * len(names) + "\n")
    assert lake.table().column_names == ["id", *names]


@pytest.mark.parametrize("history", ["made", "altered", "overwritten"])
def test_an_empty_table_keeps_the_columns_of_another_writer(lake, history):
    if history != "altered":
        create(lake, ("name", TEXT))
    if history == "overwritten":
        lake.target(mode="overwrite")
        lake.columns(id="long", n="long")
    lake.load("a", "1,2\n")
    cleave.rollback(lake.path)
    if history == "altered":
        rows = pa.table({"id": [9], "more": [1]})
        write_deltalake(lake.path, rows, mode="append", schema_mode="merge")
        lake.delta().delete()
    before = lake.delta().schema()
    lake.target()
    lake.columns(id="long", n="long")
    lake.deliver("a", "1,2\n", "id,n\n")
    for flags in (["--dry-run"], []):
        assert "'name' is missing" in lake.run(*flags, status=3)["reason"]
    assert lake.delta().schema() == before


def test_an_empty_table_of_our_own_takes_other_columns(lake):
    for column in ("name", "second", "third"):
        lake.columns(id="long", **{column: "string"})
        lake.load("a", "1,x\n")
        assert lake.table().column_names == ["id", column]
        cleave.rollback(lake.path)


def test_undeclared_columns_take_the_types_of_an_empty_table(lake):
    create(lake, ("name", TEXT))
    del lake.contract["schema"]
    lake.deliver("a", "1,2\n")
    lake.run()
    assert lake.column("name") == ["2"]


def test_partitions_without_a_zone_are_overwritten_once_it_is_known(lake):
    create(lake, ("at", pa.timestamp("us", "UTC")), partition_by=["at"])
    for number, local in enumerate(["2024-03-01 12:00:00", "2024-03-01 20:00:00"]):
        add_by_hand(lake, f"{number}.parquet", pa.table({"id": [number]}), {"at": local})
    lake.columns(id="long", at="timestamp")
    lake.target(partition_by=["at"], mode="overwrite_partitions")
    lake.only("far", "7,2024-03-05T12:00:00Z\n")
    reason = lake.only("near", "8,2024-03-01T12:00:00Z\n", status=3)["reason"]
    assert "cleave.partitionTimeZone" in reason
    query = f"SELECT id FROM '{lake.path}' WHERE \"at\" = TIMESTAMPTZ '{NOON}'"
    assert cleave.sql(query, timezone="Asia/Shanghai")["id"].to_pylist() == [1]

    zone = {"cleave.partitionTimeZone": "Asia/Shanghai"}
    lake.delta().alter.set_table_properties(zone, raise_if_not_exists=False)
    assert cleave.sql(query)["id"].to_pylist() == [1]
    lake.run()
    assert lake.ids() == [0, 7, 8]


def nested_times(number, type):
    types = {
        "t": (type, NOON),
        "s": (pa.struct([("it's", type), ("n", pa.int64())]), {"it's": NOON, "n": 1}),
        "l": (pa.list_(pa.list_(pa.struct([("t", type)]))), [[{"t": NOON}, None], None]),
        "m": (pa.map_(type, type), [(NOON, NOON)]),
    }
    columns = {name: pa.array([value, None], type) for name, (type, value) in types.items()}
    return pa.table({"id": [number, number + 1], **columns})


@pytest.mark.parametrize("zone", ["UTC", "Asia/Shanghai", "America/New_York"])
def test_instants_stay_put_however_a_file_stores_them(lake, zone):
    marked, int96 = (nested_times(number, pa.timestamp("us", "UTC")) for number in (0, 2))
    write_deltalake(lake.path, marked)
    add_by_hand(lake, "int96.parquet", int96, use_deprecated_int96_timestamps=True)

    def rows(path):
        return cleave.sql(f"FROM '{path}' ORDER BY id", timezone=zone).to_pylist()

    assert rows(lake.path / "int96.parquet") == int96.to_pylist()
    assert rows(lake.path / "*.parquet") == marked.to_pylist() + int96.to_pylist()
    add_by_hand(lake, "unmarked.parquet", nested_times(4, pa.timestamp("us")))
    unmarked = nested_times(4, pa.timestamp("us", "UTC"))
    assert rows(lake.path) == pa.concat_tables([marked, int96, unmarked]).to_pylist()


def test_files_with_and_without_int96_keep_their_partitions(tmp_path):
    for number in range(4):
        (tmp_path / f"k={number}").mkdir()
        rows = pa.table({"file_index": [number], "t": [NOON]})
        path = tmp_path / f"k={number}/a.parquet"
        pq.write_table(rows, path, use_deprecated_int96_timestamps=number % 2 == 1)
    rows = cleave.sql(f"FROM '{tmp_path}' ORDER BY k", timezone="Asia/Tokyo").to_pylist()
    assert rows == [{"file_index": n, "t": NOON, "k": str(n)} for n in range(4)]


@pytest.mark.parametrize("damage", ["empty", "cut", "no rows"])
def test_a_damaged_checkpoint_is_passed_over(lake, damage):
    log = lake.path / "_delta_log"
    lake.load("a", "1,x\n")
    lake.checkpoint_and_clear()
    lake.load("b", "2,x\n")
    lake.delta().create_checkpoint()
    newest = log / f"{2:020}.checkpoint.parquet"
    if damage == "no rows":
        pq.write_table(pq.read_table(newest).slice(0, 0), newest)
    else:
        newest.write_bytes(newest.read_bytes()[: 100 if damage == "cut" else 0])
    lake.load("c", "3,x\n")
    assert lake.sql("SELECT list(id ORDER BY id) AS ids FROM {}") == [{"ids": [1, 2, 3]}]
    (log / f"{1:020}.checkpoint.parquet").unlink()
    assert newest.name in lake.call(status=1).stderr


def test_void_columns_are_null_and_a_load_leaves_them_out(lake):
    inner = pa.struct([("n", pa.int64()), ("nothing", pa.null())])
    create(lake, ("void", pa.null()), ("v", inner))
    assert lake.sql("FROM {}") == []
    lake.columns(id="long", v="struct<n:long>")
    load_json(lake, {"n": 2})
    expected = [{"id": 1, "void": None, "v": {"n": 2, "nothing": None}}]
    assert lake.sql("FROM {}") == lake.table().to_pylist() == expected


def leaves(statistics, prefix=""):
    return {
        leaf
        for name, value in statistics.items()
        for leaf in (leaves(value, f"{prefix}{name}/") if type(value) is dict else [prefix + name])
    }


WIDE = [f"c{number}" for number in range(40)]


@pytest.mark.parametrize(
    ("names", "count", "expected"),
    [
        (None, None, ["id", "s/a", "s/b", "a.b", *WIDE[:28]]),
        (None, "2", ["id", "s/a"]),
        (None, "0", []),
        (None, "-1", ["id", "s/a", "s/b", "a.b", *WIDE]),
        ("C39, s.b ,`a.b`", "1", ["c39", "s/b", "a.b"]),
        ("s", None, ["s/a", "s/b"]),
        ("", None, []),
    ],
)
def test_the_table_chooses_the_columns_with_statistics(lake, names, count, expected):
    row = {"id": 1, "s": {"a": 2, "b": "private"}, "a.b": 3, **dict.fromkeys(WIDE, 4)}
    properties = {
        "delta.dataSkippingStatsColumns": names,
        "delta.dataSkippingNumIndexedCols": count,
    }
    properties = {name: value for name, value in properties.items() if value is not None}
    DeltaTable.create(lake.path, pa.Table.from_pylist([row]).schema, configuration=properties)
    lake.put("inbox/a.jsonl", json.dumps(row) + "\n")
    del lake.contract["schema"]
    lake.run()
    (add,) = lake.actions("add", 1)
    statistics = json.loads(add["stats"])
    for kind in ("minValues", "maxValues", "nullCount"):
        assert leaves(statistics[kind]) == set(expected)
    assert lake.table("s.b = 'private' AND c39 = 4").to_pylist() == [row]


def test_an_overwrite_takes_lost_columns_out_of_those_with_statistics(lake):
    key = "delta.dataSkippingStatsColumns"
    lake.append_elsewhere(9, configuration={key: "`id`, name"})
    lake.columns(id="long", other="string")
    lake.target(mode="overwrite")
    lake.load("a", "1,x\n")
    assert lake.delta().metadata().configuration[key] == "`id`"
    cleave.rollback(lake.path)
    assert lake.delta().metadata().configuration[key] == "`id`, name"


def test_files_that_tasks_upload_are_checked_and_get_statistics(bucket, cluster):  # noqa: F811
    DeltaTable.create(
        bucket.path,
        pa.schema([("id", pa.int64()), declared("name", TEXT, "varchar(2)")]),
        configuration={"delta.dataSkippingStatsColumns": "id"},
        storage_options=s3_options(),
    )
    bucket.deliver("a", "1,abc\n")
    bucket.call("--dry-run", status=3)
    with pytest.raises(cleave.Error, match="at most 2 characters"):
        cleave.run(bucket.folder / "feed.yaml", engine="spark")
    bucket.deliver("a", "1,ab\n")
    cleave.run(bucket.folder / "feed.yaml", engine="spark")
    add = json.loads(bucket.store.get(f"table/_delta_log/{1:020}.json").splitlines()[-1])["add"]
    assert json.loads(add["stats"])["maxValues"] == {"id": 1}


def test_a_query_gives_every_column_the_type_that_the_table_declares(lake):
    write_deltalake(lake.path, pa.table({"id": [1], "s": [{"b": 1}]}))
    added = {
        "id": [2],
        "s": [{"b": 2, "a b": NOON}],
        "small": pa.array([1], pa.int8()),
        "bytes": [b"\xff"],
        "deep": pa.array([[("k", [{"t": NOON}])]], pa.map_(TEXT, pa.array([[{"t": NOON}]]).type)),
    }
    write_deltalake(lake.path, pa.table(added), mode="append", schema_mode="merge")
    for condition in ("id = 0", "id = 2", "id = 1"):
        lake.delta().delete(condition)
        ours = cleave.sql(f"FROM '{lake.path}' ORDER BY id", timezone="Asia/Tokyo")
        assert ours.to_pylist() == lake.table().to_pylist()
        assert ours["small"].type == pa.int8() and ours["s"].type.names == ["b", "a b"]
