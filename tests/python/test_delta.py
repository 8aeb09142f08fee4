"""Delta tables. delta-rs reads them and plays the other writer."""

import json
import math
import os
import shutil
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake

import cleave
from feeds import Feed


class DeltaFeed(Feed):
    def __init__(self, folder, cli, put):
        super().__init__(folder, cli, put)
        self.path = folder / "table"
        self.target()

    def target(self, **keys):
        self.contract["target"] = {"path": "table", "storage_format": "delta"} | keys

    def columns(self, **types):
        self.contract["schema"] = [{"name": name, "type": kind} for name, kind in types.items()]

    def load(self, name, rows, **keys):
        self.deliver(name, rows, ",".join(c["name"] for c in self.contract["schema"]) + "\n")
        return self.run(**keys)

    def only(self, name, rows, **keys):
        shutil.rmtree(self.folder / "inbox", ignore_errors=True)
        return self.load(name, rows, **keys)

    def delta(self):
        return DeltaTable(self.path)

    def table(self, where="true"):
        query = QueryBuilder().register("t", self.delta())
        return pa.table(query.execute(f"SELECT * FROM t WHERE {where} ORDER BY id").read_all())

    def sql(self, query):
        return cleave.sql(query.format(f"'{self.path}'")).to_pylist()

    def append_elsewhere(self, *ids, name="other", **options):
        rows = pa.table({"id": pa.array(ids, pa.int64()), "name": [name] * len(ids)})
        write_deltalake(self.path, rows, mode="append", **options)

    def actions(self, kind, version):
        lines = (self.path / f"_delta_log/{version:020}.json").read_text().splitlines()
        return [action[kind] for action in map(json.loads, lines) if kind in action]

    def commit_by_hand(self, *actions):
        log = self.path / "_delta_log"
        version = max(int(path.stem) for path in log.glob("*.json")) + 1
        (log / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))

    def checkpoint_and_clear(self):
        self.delta().create_checkpoint()
        for path in sorted((self.path / "_delta_log").glob("*.json"))[:-1]:
            path.unlink()


@pytest.fixture
def lake(tmp_path, cli, put):
    return DeltaFeed(tmp_path, cli, put)


def test_each_input_is_appended_once_with_its_record_and_rejects(lake, cli):
    first = lake.load("a", "1,x\nbad,y\n", gates={"min_loaded": 0.5})
    assert lake.load("b", "z,z\n", status=3)["status"] == "refused"
    assert lake.load("b", "2,z\n")["version"] == lake.delta().version() == 2
    assert lake.run()["status"] == "nothing_new"
    assert lake.ids() == [1, 2]
    shown = list(lake.delta().history())[1]["cleave"]
    assert (shown["id"], shown["records"], shown["rejects"]) == (first["id"], first["records"], [])
    assert DeltaTable(lake.path, version=1).to_pyarrow_dataset().count_rows() == 1
    history = cleave.history(lake.path)
    assert [(run["run"], run["status"], run["version"]) for run in history] == [
        (1, "published", 1),
        (2, "refused", 1),
        (3, "published", 2),
    ]
    assert os.path.getsize(history[0]["report"]) > 0
    assert json.loads(cli("rejects", "table").stdout)["text"] == "bad,y"
    assert json.loads(cli("rejects", "table", "--run=2").stdout)["text"] == "z,z"
    assert lake.sql("SELECT run FROM rejects({}) ORDER BY run") == [{"run": 1}, {"run": 2}]
    assert lake.sql("SELECT count(*) AS n FROM runs({})") == [{"n": 3}]
    assert lake.delta().vacuum(0, enforce_retention_duration=False, full=True) == []


def test_a_refused_first_run_makes_no_table(lake):
    lake.load("a", "bad,y\n", status=3)
    assert not DeltaTable.is_deltatable(str(lake.path))
    assert [run["status"] for run in cleave.history(lake.path)] == ["refused"]


def test_a_correction_replaces_its_own_rows(lake):
    lake.deliver("a", "1,x\n")
    lake.load("b", "2,y\n", on_changed="replace")
    lake.append_elsewhere(9)
    lake.load("a", "3,fixed\n")
    assert lake.ids() == [2, 3, 9]
    lake.delta().optimize.compact()
    assert "another writer" in lake.load("a", "4,again\n", status=3)["reason"]
    assert lake.ids() == [2, 3, 9]


def test_overwrite_may_change_the_columns_and_a_rollback_restores_them(lake):
    lake.load("a", "1,x\n")
    lake.append_elsewhere(9)
    identity = lake.delta().metadata().id
    lake.columns(id="long", at="timestamp")
    assert "'name' is missing" in lake.only("b", "2,2024-03-01 08:00:00\n", status=3)["reason"]
    lake.target(mode="overwrite")
    assert lake.run()["notes"] == ["overwrote 1 file of another writer"]
    assert lake.table().to_pylist() == [{"id": 2, "at": datetime(2024, 3, 1, 8)}]
    protocol = lake.delta().protocol()
    assert protocol.reader_features == ["timestampNtz"]
    assert set(protocol.writer_features) == {"appendOnly", "invariants", "timestampNtz"}
    assert lake.delta().metadata().id == identity
    cleave.rollback(lake.path)
    assert lake.table().to_pydict() == {"id": [1, 9], "name": ["x", "other"]}


PARTITIONS = {
    "string": ("string", {"a/b=c %20+": "a/b=c %20+", "北京:?#": "北京:?#", "null": "null"}),
    "int": ("int", {"-1": -1, "7": 7}),
    "boolean": ("boolean", {"true": True, "false": False}),
    "date": ("date", {"2024-03-01": date(2024, 3, 1), "0001-01-01": date(1, 1, 1)}),
    "double": ("double", {"1": 1.0, "1e21": 1e21, "-0.1": -0.1}),
    "decimal": ("decimal(20,8)", {"0.00000001": Decimal("1e-8"), "12.5": Decimal("12.5")}),
    "timestamp": (
        "timestamp",
        {
            "2024-03-01 08:00:00": datetime(2024, 3, 1, 8),
            "1969-12-31 23:59:59.000001": datetime(1969, 12, 31, 23, 59, 59, 1),
        },
    ),
    "instant": ("timestamp", {"2024-03-01T08:00:00+02:00": datetime(2024, 3, 1, 6, tzinfo=UTC)}),
}


def load_partitions(lake, case):
    kind, values = PARTITIONS[case]
    lake.columns(id="long", key=kind)
    lake.target(partition_by=["key"], mode="overwrite_partitions")
    if case == "instant":
        lake.contract["format"] = {"timezone": "UTC"}
    lake.load("a", "".join(f"{n},{text}\n" for n, text in enumerate([*values, ""])))
    return [*values.values(), None]


@pytest.mark.parametrize("case", PARTITIONS)
def test_partition_values_mean_the_same_to_both_writers(lake, case):
    values = load_partitions(lake, case)
    assert lake.column("key") == values
    theirs = pa.table({"id": [100] * len(values), "key": values})
    write_deltalake(
        lake.path, theirs.cast(pa.schema(lake.delta().schema().to_arrow())), mode="append"
    )
    assert [row["key"] for row in lake.sql("FROM {} WHERE id < 100 ORDER BY id")] == values
    assert {row["key"] for row in lake.sql("FROM {} WHERE id = 100")} == set(values)
    lake.only("b", f"50,{next(iter(PARTITIONS[case][1]))}\n51,\n")
    kept = range(1, len(values) - 1)
    assert lake.ids() == [*kept, 50, 51, *[100] * len(kept)]


def test_an_empty_partition_value_is_not_turned_into_null(lake):
    lake.target(partition_by=["name"])
    lake.deliver("a", '1,""\n')
    assert "would read as null" in lake.call(status=1).stderr
    assert not DeltaTable.is_deltatable(str(lake.path))


def load_extremes(lake):
    types = {"s": "string", "t": "timestamp", "d": "decimal(38,9)", "x": "double", "f": "float"}
    lake.columns(id="long", **types, day="date", none="int", list="array<int>")
    big = "12345678901234567890123456789.000000001"
    lake.load(
        "a",
        f"1,{'é' * 300}z,2024-03-01 08:00:00.000999,{big},NaN,0.1,1500-01-01,,\n"
        "2,a,1969-12-31 23:59:59.999999,-0.000000001,1,-2.5,2024-03-01,,\n",
    )
    return [
        (f"s = '{'é' * 300}z'", [1]),
        ("t > '2024-03-01 08:00:00.000500'", [1]),
        ("t < '1970-01-01 00:00:00'", [2]),
        (f"d = CAST('{big}' AS DECIMAL(38,9))", [1]),
        ("x > 5", [1]),
        ("x = 1", [2]),
        ("f = CAST(0.1 AS FLOAT)", [1]),
        ("day = '1500-01-01'", [1]),
        ("none IS NULL", [1, 2]),
    ]


def test_statistics_bound_every_value(lake):
    for where, expected in load_extremes(lake):
        assert lake.table(where)["id"].to_pylist() == expected, where
    (add,) = lake.actions("add", 1)
    stats = json.loads(add["stats"], parse_float=Decimal)
    assert stats["numRecords"] == stats["nullCount"]["none"] == 2
    assert stats["minValues"] == {
        "id": 1,
        "s": "a",
        "t": "1969-12-31T23:59:59.999",
        "d": Decimal("-1e-9"),
        "f": Decimal("-2.5"),
        "day": "1500-01-01",
    }
    assert stats["maxValues"]["t"] == "2024-03-01T08:00:00.001"
    assert stats["maxValues"]["d"] == lake.column("d")[0]
    assert stats["maxValues"]["s"] >= lake.column("s")[0]
    assert math.isnan(lake.column("x")[0])


@pytest.mark.parametrize("name", ["unit price", "a=b", "f(x)"])
def test_a_name_that_delta_cannot_hold_is_refused(lake, name):
    lake.columns(id="long", **{name: "string"})
    lake.deliver("a", "1,x\n", f"id,{name}\n")
    for flags in ([], ["--dry-run"]):
        assert f"cannot hold column '{name}'" in lake.call(*flags, status=2).stderr


@pytest.mark.parametrize("txn_expires", [False, True])
def test_the_ledger_outlasts_compaction_and_a_cleared_log(lake, txn_expires):
    lake.target(partition_by=["name"])
    lake.load("a", "1,a b%\n2,\n")
    lake.load("b", "3,a b%\n4,\n")
    lake.delta().optimize.compact()
    if txn_expires:
        for path in (lake.path / "_delta_log").glob("*.json"):
            lines = path.read_text().splitlines(keepends=True)
            path.write_text("".join(line for line in lines if not line.startswith('{"txn"')))
    lake.checkpoint_and_clear()
    lake.delta().vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    assert lake.run()["status"] == "nothing_new"
    assert lake.load("c", "5,c\n")["version"] == lake.delta().version()
    assert lake.ids() == [1, 2, 3, 4, 5]
    assert lake.sql("FROM {} ORDER BY id") == lake.table().to_pylist()
    assert len(cleave.history(lake.path)) == 3
    lake.target(partition_by=["name"], mode="overwrite")
    lake.only("d", "6,d\n")
    cleave.rollback(lake.path)
    assert lake.ids() == [1, 2, 3, 4, 5]


def test_a_lost_ledger_or_commit_stops_the_run(lake):
    lake.load("a", "1,x\n")
    lake.load("b", "2,x\n")
    (lake.path / "_cleave").rename(lake.folder / "aside")
    assert "loaded twice" in lake.call(status=1).stderr
    (lake.folder / "aside").rename(lake.path / "_cleave")
    (lake.path / f"_delta_log/{1:020}.json").unlink()
    assert "01.json' of the table" in lake.call(status=1).stderr


def test_a_rollback_keeps_what_others_added(lake, cli):
    lake.load("a", "1,x\n")
    lake.load("b", "2,y\n")
    lake.append_elsewhere(9)
    assert cleave.rollback(lake.path)["notes"] == ["kept 1 file of another writer"]
    assert lake.ids() == [1, 9]
    cleave.rollback(lake.path)
    assert lake.ids() == [9]
    cleave.rollback(lake.path, to=2)
    assert lake.ids() == [1, 2, 9]
    assert "no load by cleave" in cli("rollback", "table", "--to=3", status=2).stderr
    cleave.rollback(lake.path, to=1)
    assert [one["location"][-1] for one in lake.run()["inputs"]] == ["b"]
    assert lake.ids() == [1, 2, 9]


@pytest.mark.parametrize("deed", ["compact", "delete", "widen"])
def test_a_rollback_does_not_undo_another_writer(lake, cli, deed):
    lake.load("a", "1,x\n")
    if deed == "widen":
        lake.target(mode="overwrite")
    lake.load("b", "2,y\n3,y\n")
    if deed == "compact":
        lake.delta().optimize.compact()
    elif deed == "delete":
        lake.delta().delete("id = 2")
    else:
        write_deltalake(
            lake.path, pa.table({"id": [9], "n": [1]}), mode="append", schema_mode="merge"
        )
    before = lake.table()
    assert "another writer" in cli("rollback", "table", status=3).stderr
    assert lake.table() == before
    assert lake.sql("FROM {} ORDER BY id") == before.to_pylist()


def test_vacuum_and_verify(lake, cli):
    lake.target(mode="overwrite")
    for number in (1, 2, 3):
        lake.only("a", f"{number},x\n")
    lake.append_elsewhere(9)
    assert cleave.vacuum(lake.path, keep=0, dry_run=True)["files"] == 2
    assert cleave.vacuum(lake.path, keep=1)["files"] == 1
    assert "vacuumed" in cli("rollback", "table", "--to=1", status=1).stderr
    cleave.rollback(lake.path)
    assert cleave.vacuum(lake.path, keep=0)["files"] == 1
    assert lake.ids() == [2, 9]
    assert cleave.verify(lake.path)["intact"]
    ours = lake.path / lake.actions("add", 2)[0]["path"]
    ours.write_bytes(ours.read_bytes()[::-1])
    (lake.path / lake.actions("add", 4)[0]["path"]).unlink()
    faults = sorted(fault.split("' ")[1] for fault in cleave.verify(lake.path)["faults"])
    assert faults == ["does not match its checksum", "is missing"]


def test_a_table_of_another_writer_is_joined(lake):
    lake.append_elsewhere(9, configuration={"delta.appendOnly": "false"})
    assert lake.sql("FROM {}") == [{"id": 9, "name": "other"}]
    assert lake.cli("rejects", "table").stdout == ""
    lake.load("a", "1,x\n")
    assert lake.ids() == [1, 9]
    assert lake.actions("metaData", 1) == []


def test_other_folders_are_left_alone(lake, put):
    lake.deliver("a", "1,x\n")
    foreign = put("table/notes.txt", "mine")
    assert "not a Delta table" in lake.call(status=2).stderr
    assert os.listdir(lake.path) == ["notes.txt"]
    foreign.unlink()
    lake.run()
    assert "is a Delta table" in lake.call(target={"path": "table"}, status=2).stderr


@pytest.mark.parametrize(
    ("named", "change"),
    [
        ("appendOnly", {"configuration": {"delta.appendOnly": "true"}}),
        ("checkConstraints", {"configuration": {"delta.constraints.a": "id > 0"}}),
        ("changeDataFeed", {"configuration": {"delta.enableChangeDataFeed": "true"}}),
        ("columnMapping", {"configuration": {"delta.columnMapping.mode": "name"}}),
        ("invariants", {"field": {"metadata": {"delta.invariants": "{}"}}}),
        ("NOT NULL", {"field": {"nullable": False}}),
        ("generatedColumns", {"field": {"metadata": {"delta.generationExpression": "1"}}}),
        ("identityColumns", {"field": {"metadata": {"delta.identity.start": 1}}}),
        ("deletionVectors", {"protocol": {"readerFeatures": ["deletionVectors"]}}),
        ("rowTracking", {"protocol": {"writerFeatures": ["rowTracking"]}}),
        ("minReaderVersion 4", {"protocol": {"minReaderVersion": 4}}),
        ("minWriterVersion 8", {"protocol": {"minWriterVersion": 8}}),
    ],
)
def test_unsupported_features_are_named(lake, cli, named, change):
    lake.load("a", "1,x\n")
    (metadata,) = lake.actions("metaData", 0)
    schema = json.loads(metadata["schemaString"])
    schema["fields"][0] |= change.get("field", {})
    metadata |= {
        "schemaString": json.dumps(schema),
        "configuration": change.get("configuration", {}),
    }
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7} | change.get("protocol", {})
    lake.commit_by_hand({"metaData": metadata}, {"protocol": protocol})
    lake.deliver("b", "2,y\n")
    assert named in lake.call(status=2).stderr
    assert named in cli("rollback", "table", status=2).stderr
    assert len(os.listdir(lake.path / "_delta_log")) == 3


def test_a_commit_during_the_run_is_built_on(lake):
    lake.load("a", "1,x\n")
    command = ["cleave", "run", "feed.yaml", "-"]
    with subprocess.Popen(command, cwd=lake.folder, stdin=subprocess.PIPE) as run:
        run.stdin.write(b"id,name\n" + b"2,y\n" * 100_000)  # More than a pipe holds.
        run.stdin.flush()
        lake.append_elsewhere(9)
        lake.checkpoint_and_clear()
    assert run.returncode == 0
    assert lake.ids() == [1, *[2] * 100_000, 9]


def test_racing_writers_lose_and_double_nothing(lake):
    lake.load("0", "0,x\n")
    runs = []
    for number in range(1, 9):
        lake.put("next", f"id,name\n{number},x\n").rename(lake.folder / f"inbox/{number}")
        runs += [subprocess.Popen(["cleave", "run", "feed.yaml"], cwd=lake.folder) for _ in "ab"]
        lake.append_elsewhere(100 + number)
    assert {run.wait() for run in runs} == {0}
    assert lake.ids() == [*range(9), *range(101, 109)]


def test_checkpoints_stand_in_for_the_commits_before_them(lake):
    lake.target(partition_by=["name"])
    lake.append_elsewhere(9, partition_by=["name"], configuration={"delta.checkpointInterval": "3"})
    now = lake.actions("commitInfo", 0)[0]["timestamp"]
    lake.commit_by_hand(
        {"txn": {"appId": "stream", "version": 7}},
        {"remove": {"path": "recent", "deletionTimestamp": now, "dataChange": True}},
        {"remove": {"path": "expired", "deletionTimestamp": 1, "dataChange": True}},
    )
    for number, name in enumerate(["a b%", "", "c", "d", "e", "f"]):
        lake.load(str(number), f"{number},{name}\n")
    log = lake.path / "_delta_log"
    pointer = json.loads((log / "_last_checkpoint").read_text())
    actions = pq.read_table(log / f"{6:020}.checkpoint.parquet")
    assert pointer == {"version": 6, "size": actions.num_rows}
    assert [gone["path"] for gone in actions["remove"].drop_null().to_pylist()] == ["recent"]
    rows = lake.table().to_pylist()
    for path in sorted(log.glob("*.json"))[:6]:
        path.unlink()
    assert lake.table().to_pylist() == lake.sql("FROM {} ORDER BY id") == rows
    assert len(rows) == 7 and lake.table("id = 2")["name"].to_pylist() == ["c"]
    assert lake.delta().transaction_version("stream") == 7
    assert lake.run()["status"] == "nothing_new"
    cleave.rollback(lake.path, to=3)
    assert lake.ids() == [0, 1, 9]
    assert len(lake.run()["inputs"]) == 4 and len(cleave.history(lake.path)) == 8


@pytest.mark.parametrize("name", ["_cleave/checkpoint.bin", "_delta_log/_last_checkpoint"])
def test_a_damaged_shortcut_is_passed_over(lake, name):
    lake.append_elsewhere(9, configuration={"delta.checkpointInterval": "1"})
    lake.load("a", "1,x\n")
    shortcut = lake.path / name
    for text in [shortcut.read_bytes()[:-5], b'{"version": 99}']:
        shortcut.write_bytes(text)
        assert lake.run()["status"] == "nothing_new"


def test_a_checkpoint_of_a_deleted_table_is_not_believed(lake):
    lake.append_elsewhere(9, configuration={"delta.checkpointInterval": "1"})
    lake.load("a", "1,x\n")
    old = (lake.path / "_cleave/checkpoint.bin").read_bytes()
    shutil.rmtree(lake.path)
    lake.only("b", "2,x\n")
    (lake.path / "_cleave/checkpoint.bin").write_bytes(old)
    lake.load("a", "1,x\n")
    assert lake.ids() == [1, 2]
