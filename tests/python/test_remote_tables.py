"""Contracts that publish to S3 and HDFS. delta-rs and pyarrow read the result."""

import json
import random
import re
import shutil
import subprocess

import pyarrow as pa
import pyarrow.orc
import pytest
from deltalake import DeltaTable, write_deltalake

import cleave
from engines import contract_in, deliver
from stores import s3_options
from test_delta import DeltaFeed
from test_engine import cluster  # noqa: F401

HIVE = {"storage_format": "orc", "database": "d", "table": "t", "mode": "overwrite"}


class RemoteFeed(DeltaFeed):
    def __init__(self, folder, cli, put, store):
        super().__init__(folder, cli, put)
        self.store, self.path = store, f"{store.url}/table"
        self.target()

    def target(self, **keys):
        super().target(path=str(self.path), **keys)

    def delta(self):
        if self.path.startswith("s3"):
            return DeltaTable(self.path, storage_options=s3_options())
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        for name in self.store.files():
            self.put(f"copy/{name}", self.store.get(name))
        return DeltaTable(self.folder / "copy/table")

    def script(self):
        return self.store.get("table/_cleave/hive.sql").decode()

    def acknowledge(self):
        """Does what the script's last statement does."""
        folder = re.search(r"INSERT OVERWRITE DIRECTORY '(.*)' SELECT 1;\n$", self.script())[1]
        self.store.put(folder.removeprefix(f"{self.store.url}/") + "/000000_0", b"1\n")

    def switched_to(self):
        """The ids in each folder that the script gives the catalog."""
        found = []
        for folder in sorted(set(re.findall(r"LOCATION '(.*/(?:v\d+-\w+|empty))'", self.script()))):
            start = folder.removeprefix(f"{self.store.url}/") + "/"
            names = [name for name in self.store.files() if name.startswith(start)]
            assert names
            stored = [self.store.get(name) for name in names if name.endswith(".orc")]
            tables = [pyarrow.orc.read_table(pa.BufferReader(one)) for one in stored]
            found.append([key for table in tables for key in table["id"].to_pylist()])
        return found


@pytest.fixture
def lake(writable, tmp_path, cli, put):
    return RemoteFeed(tmp_path, cli, put, writable)


@pytest.fixture
def bucket(s3, tmp_path, cli, put):
    return RemoteFeed(tmp_path, cli, put, s3)


def before_commit(relay, version, act):
    """Calls `act(request)` at the first put of that commit. It returns True if it has answered."""
    met = []

    def meddle(request):
        if request.command == "PUT" and request.path.endswith(f"{version:020}.json") and not met:
            met.append(request)
            return act(request) is True

    relay.meddle = meddle
    return met


def test_a_delta_table_with_its_ledger_history_and_rejects(lake, cli):
    lake.target(partition_by=["name"])
    first = lake.load("a", "1,a b%+é\n2,\nbad,y\n", gates={"min_loaded": 0.5})
    assert lake.load("b", "z,z\n", status=3)["status"] == "refused"
    assert lake.load("b", "3,z\n")["version"] == lake.delta().version() == 2
    assert lake.run()["status"] == "nothing_new"
    assert lake.table().to_pydict() == {"id": [1, 2, 3], "name": ["a b%+é", None, "z"]}
    assert lake.sql("FROM {} ORDER BY id") == lake.table().to_pylist()
    assert lake.sql("SELECT count(*) AS n FROM runs({})") == [{"n": 3}]
    history = cleave.history(lake.path)
    assert history[0] == first and first["table"] == lake.path
    assert [run["status"] for run in history] == ["published", "refused", "published"]
    assert b"<html" in lake.store.get(first["report"].removeprefix(f"{lake.store.url}/"))
    assert json.loads(cli("rejects", lake.path).stdout)["text"] == "bad,y"
    assert json.loads(cli("rejects", lake.path, "--run=2").stdout)["text"] == "z,z"
    into = ["convert", "inbox/b", "-o", f"{lake.path}/name=z/more.parquet"]
    assert "behind its history" in cli(*into, status=2).stderr
    assert not any(".tmp" in name for name in lake.store.files())


def test_every_mode_rollback_vacuum_and_verify(lake, cli):
    lake.target(partition_by=["name"])
    lake.deliver("a", "1,x\n")
    lake.load("b", "2,y\n", on_changed="replace")
    lake.load("a", "3,x\n")
    assert lake.ids() == [2, 3]
    lake.target(partition_by=["name"], mode="overwrite_partitions")
    lake.only("c", "4,y\n")
    assert lake.ids() == [3, 4]
    lake.target(mode="overwrite")
    lake.only("d", "5,z\n")
    assert lake.ids() == [5]
    assert cleave.vacuum(lake.path, keep=0, dry_run=True)["files"] == 4
    assert cleave.vacuum(lake.path, keep=1)["files"] == 2
    assert "vacuumed" in cli("rollback", lake.path, "--to=2", status=1).stderr
    cleave.rollback(lake.path)
    assert lake.ids() == [3, 4] and cleave.verify(lake.path)["intact"]
    assert len(cleave.history(lake.path)) == 5
    name = next(name for name in lake.store.files() if "name=x" in name)
    lake.store.put(name, lake.store.get(name)[::-1])
    assert "does not match its checksum" in cli("verify", lake.path, status=1).stderr


def test_racing_runs_double_nothing(lake):
    lake.load("0", "0,x\n", status=0)
    runs = []
    for number in range(1, 4):
        lake.put("next", f"id,name\n{number},x\n").rename(lake.folder / f"inbox/{number}")
        runs += [subprocess.Popen(["cleave", "run", "feed.yaml"], cwd=lake.folder) for _ in "ab"]
    assert {run.wait() for run in runs} == {0}
    assert lake.ids() == [0, 1, 2, 3]


def test_an_overtaken_run_looks_again(bucket, relay):
    bucket.load("a", "1,x\n")
    inputs = [bucket.deliver("b", "2,x\n"), bucket.deliver("c", "3,x\n")]
    met = before_commit(relay, 2, lambda _: bucket.cli("run", "feed.yaml", inputs[0]))
    assert [one["location"][-1] for one in bucket.run(env=relay.env)["inputs"]] == ["c"]
    assert met and bucket.ids() == [1, 2, 3]
    assert cleave.vacuum(bucket.path, keep=0)["files"] == 1
    assert cleave.verify(bucket.path)["intact"]


def test_an_overtaken_run_from_a_pipe_publishes_nothing(bucket, relay):
    bucket.load("a", "1,x\n")
    bucket.deliver("b", "2,x\n")
    before_commit(relay, 2, lambda _: bucket.cli("run", "feed.yaml"))
    done = bucket.cli("run", "feed.yaml", "-", stdin="id,name\n3,x\n", env=relay.env, status=1)
    assert "run again" in done.stderr and bucket.ids() == [1, 2]


def test_a_commit_of_another_writer_is_built_on(bucket, relay):
    bucket.load("a", "1,x\n")
    rows, options = pa.table({"id": [9], "name": ["other"]}), s3_options()
    before_commit(
        relay,
        2,
        lambda _: write_deltalake(bucket.path, rows, mode="append", storage_options=options),
    )
    assert bucket.load("b", "2,x\n", env=relay.env)["version"] == 3
    assert bucket.ids() == [1, 2, 9]


def test_a_vacuum_never_takes_the_files_of_what_then_commits(bucket, relay):
    freed = []

    def vacuum(request):
        freed.append(
            json.loads(bucket.cli("vacuum", bucket.path, "--keep=0", "--json").stdout)["files"]
        )

    bucket.target(mode="overwrite")
    bucket.load("a", "1,x\n")
    before_commit(relay, 2, vacuum)
    version = bucket.load("a", "2,x\n", env=relay.env)["version"]
    before_commit(relay, version + 1, vacuum)
    assert "vacuumed" in bucket.cli("rollback", bucket.path, env=relay.env, status=1).stderr
    assert freed == [1, 1] and bucket.ids() == [2]


def lose_the_reply(request):
    request.forward()
    request.close_connection = True
    return True


@pytest.mark.parametrize(
    "mishap",
    [
        lose_the_reply,
        lambda request: request.forward() and request.answer(500),
        lambda request: request.answer(409, b"<Code>ConditionalRequestConflict</Code>"),
    ],
)
def test_a_commit_outlasts_a_lost_reply_and_a_conflict(bucket, relay, mishap):
    met = before_commit(relay, 1, mishap)
    record = bucket.load("a", "1,x\n", env=relay.env)
    assert (record["run"], record["notes"]) == (1, [])
    assert met and bucket.delta().version() == 1 and bucket.ids() == [1]


def test_a_run_that_fails_at_any_put_loads_each_row_once(bucket, relay):
    bucket.load("0", "0,x\n", gates={"min_loaded": 0})
    for step in range(1, 10):
        puts = []

        def fail(request, step=step, puts=puts):
            puts += [request] if request.command == "PUT" else []
            return request.command == "PUT" and len(puts) >= step and request.answer(403)

        relay.meddle = fail
        bucket.deliver(str(step), f"{step},x\nbad,x\n")
        done = bucket.call(env=relay.env, status=None)
        assert len(bucket.ids()) == step + (done.returncode == 0)
        bucket.call()
    assert done.returncode == 0 and bucket.ids() == list(range(10))
    assert len(cleave.rejects(bucket.path)) == 9


def test_a_server_that_ignores_the_condition_is_refused(bucket, relay):
    def take_any_put(request):
        return bool(request.headers["If-None-Match"]) and request.answer(200)

    relay.meddle = take_any_put
    bucket.deliver("a", "1,x\n")
    assert "ignores conditional puts" in bucket.call(env=relay.env, status=2).stderr
    assert {path.rpartition("/")[2] for verb, path in relay.requests if verb == "PUT"} == {"probe"}


def test_a_checkpoint_spares_a_run_the_old_commits(bucket, relay):
    empty = pa.schema({"id": pa.int64(), "name": pa.string()})
    settings = {"delta.checkpointInterval": "4"}
    DeltaTable.create(bucket.path, empty, configuration=settings, storage_options=s3_options())
    for number in range(1, 6):
        bucket.load(str(number), f"{number},x\n")
    bucket.load("6", "6,x\n", env=relay.env)
    asked = " ".join(path for _, path in relay.requests)
    assert "04.checkpoint.parquet" in asked and "03.json" not in asked
    assert "03/change.json" not in asked
    assert bucket.ids() == [1, 2, 3, 4, 5, 6]


def test_a_long_log_is_listed_in_pages(bucket, relay):
    def one_at_a_time(request):
        if "list-type" not in request.path:
            return False
        if "continuation-token" not in request.path:
            rest.append(request.forward())
            page = (
                b"<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>"
            )
            return request.answer(200, b"<ListBucketResult>" + page + b"</ListBucketResult>")
        return request.answer(*rest.pop())

    rest = []
    bucket.load("a", "1,x\n")
    relay.meddle = one_at_a_time
    assert bucket.load("b", "2,x\n", env=relay.env)["version"] == 2
    assert bucket.ids() == [1, 2]


def test_other_folders_are_left_alone(bucket, cli):
    bucket.store.put("table/notes.txt", b"mine")
    bucket.deliver("a", "1,x\n")
    assert "not a Delta table" in bucket.call(status=2).stderr
    assert "not a table" in cli("history", bucket.path, status=2).stderr
    assert bucket.store.files() == ["table/notes.txt"]


def test_plain_files_go_to_a_new_folder_that_the_script_switches_to(lake):
    lake.target(**HIVE)
    for number in (1, 2, 3):
        lake.load("a", f"{number},x\n")
        assert lake.switched_to() == [[number]]
    assert lake.sql("FROM {}") == [{"id": 3, "name": "x"}]
    lake.acknowledge()
    assert cleave.vacuum(lake.path, keep=0)["files"] == 1  # A query may still be reading 2.
    cleave.rollback(lake.path)
    assert lake.switched_to() == [[2]] and cleave.verify(lake.path)["intact"]
    cleave.rollback(lake.path, to=0)
    assert lake.switched_to() == [[]]
    assert not any("_delta_log" in name for name in lake.store.files())
    lake.target()
    assert "plain Parquet or ORC" in lake.call(status=2).stderr


def test_a_vacuum_spares_what_a_lagging_catalog_shows(bucket):
    def stored():
        return [int(name[7:15]) for name in bucket.store.files() if name.endswith(".orc")]

    bucket.target(**HIVE)
    for number in (1, 2, 3, 4):
        bucket.load("a", f"{number},x\n")
        if number <= 2:
            bucket.acknowledge()
    assert "kept 2 replaced files" in cleave.vacuum(bucket.path, keep=0)["notes"][0]
    assert stored() == [2, 3, 4]
    assert [name[-10] for name in bucket.store.files() if "/shown/" in name] == ["2"]


def test_the_script_of_an_earlier_run_does_not_stay(bucket, relay):
    def overtake(request):
        if request.command == "PUT" and request.path.endswith("hive.sql"):
            relay.meddle = lambda _: False
            bucket.load("a", "2,x\n")

    bucket.target(**HIVE)
    relay.meddle = overtake
    bucket.load("a", "1,x\n", env=relay.env)
    assert bucket.switched_to() == [[2]]


def test_the_catalog_ends_at_the_later_of_two_runs(bucket, cluster):  # noqa: F811
    def run(rows):
        bucket.deliver("a", rows)
        cleave.run(bucket.folder / "feed.yaml", engine="spark")

    def execute(statement):
        if "SET LOCATION" in statement:
            if later:
                run(later.pop())
            folders.append(int(re.search(r"/v(\d+)-", statement)[1]))

    later, folders = ["2,x\n"], []
    bucket.target(**HIVE)
    bucket.put("feed.yaml", json.dumps(bucket.contract))
    cluster.execute = execute
    run("1,x\n")
    assert folders == [2, 1, 2]
    run("3,x\n")
    assert cleave.vacuum(bucket.path, keep=0)["files"] == 1


ODD = ["a b", "a+b", "%41", "é/林", "..", "q?x=1#y", "~*!()'&;,@$", "<a>\\", " ", "_x", "a:b"]


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_odd_partition_values_survive_as_keys(bucket, cluster, engine):  # noqa: F811
    bucket.path += " +é"
    bucket.target(partition_by=["name"], mode="overwrite_partitions")
    bucket.put("feed.yaml", json.dumps(bucket.contract))
    for first in (0, 100):
        bucket.deliver("a", "".join(f'{n},"{name}"\n' for n, name in enumerate(ODD, first)))
        cleave.run(bucket.folder / "feed.yaml", engine=engine)
    assert cleave.vacuum(bucket.path, keep=0)["files"] == len(ODD)
    rows = [{"id": n, "name": name} for n, name in enumerate(ODD, 100)]
    assert bucket.sql("FROM {} ORDER BY id") == rows
    assert bucket.table().to_pylist() == rows
    assert sum(name.endswith(".parquet") for name in bucket.store.files()) == len(ODD)


def test_a_late_row_does_not_replace_a_plain_partition(bucket):
    bucket.target(**HIVE | {"mode": "overwrite_partitions", "partition_by": ["name"]})
    bucket.load("day", "1,x\n2,x\n3,x\n")
    assert "would shrink" in bucket.only("late", "4,x\n", status=3)["reason"]
    assert bucket.switched_to() == [[1, 2, 3]]


def test_the_script_switches_adds_and_drops_plain_partitions(bucket):
    bucket.target(**HIVE)
    bucket.load("a", "")
    assert bucket.switched_to() == [[]]
    bucket.target(**HIVE | {"mode": "overwrite_partitions", "partition_by": ["name"]})
    for rows in ("1,x\n", "2,y\n", "3,x\n4,z\n"):
        bucket.load("a", rows)
    assert bucket.switched_to() == [[3], [2], [4]]
    assert "PARTITION (`name` = 'x') SET LOCATION" in bucket.script()
    assert [row["id"] for row in bucket.sql("FROM {} ORDER BY id")] == [2, 3, 4]
    cleave.rollback(bucket.path, to=2)
    assert bucket.switched_to() == [[1]]
    assert "DROP IF EXISTS PARTITION (`name` = 'y')" in bucket.script()


def test_tasks_upload_their_files_and_give_the_local_result(lake, cluster, tmp_path):  # noqa: F811
    deliver(tmp_path, 300)
    results = []
    for engine, path in [("local", str(tmp_path / "local/table")), ("spark", lake.path)]:
        target = {"path": path, "storage_format": "delta", "partition_by": ["dt"]}
        record = cleave.run(contract_in(tmp_path / engine, target=target), engine=engine)
        rows = cleave.sql(f"FROM '{path}' ORDER BY ALL").to_pylist()
        results.append((record["records"], rows, [one["text"] for one in cleave.rejects(path)]))
    assert results[0] == results[1] and len(cluster.reads()) == 3
    loaded = [row["id"] for row in rows if row["id"] is not None and row["id"] > 900]
    assert lake.table("id > 900")["id"].to_pylist() == loaded
    assert cleave.verify(lake.path)["intact"]
    assert not any("/tasks/" in name for name in lake.store.files())
    assert [path.name for path in (tmp_path / "spark").glob("*/")] == []


@pytest.mark.slow
def test_a_large_file_of_a_task_is_copied_in_parts(bucket, cluster, relay, monkeypatch):  # noqa: F811
    noise = random.Random(1).randbytes
    names = [noise(500).hex() for _ in range(20_000)]
    bucket.deliver("a", "".join(f"{n},{name}\n" for n, name in enumerate(names)))
    bucket.target(compression="none")
    bucket.put("feed.yaml", json.dumps(bucket.contract))
    cluster.goal = lambda: (1, 1 << 30, 1 << 30)
    ranges = []
    relay.meddle = lambda request: ranges.append(request.headers["x-amz-copy-source-range"])
    monkeypatch.setenv("AWS_ENDPOINT_URL", relay.env["AWS_ENDPOINT_URL"])
    cleave.run(bucket.folder / "feed.yaml", engine="spark")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{relay.behind}")
    assert len(list(filter(None, ranges))) == 2
    assert bucket.column("name") == names and cleave.verify(bucket.path)["intact"]


def test_a_run_on_tasks_switches_the_catalog(bucket, cluster):  # noqa: F811
    bucket.target(**HIVE)
    bucket.deliver("a", "1,x\n")
    bucket.call("--dry-run")
    cleave.run(bucket.folder / "feed.yaml", engine="spark", dry_run=True)
    assert bucket.store.files() == []
    cleave.run(bucket.folder / "feed.yaml", engine="spark")
    assert bucket.switched_to() == [[1]]
    assert len(cluster.statements) == 5
    assert set(cluster.statements) < set(bucket.script().split(";\n"))  # It adds its guards.
    cluster.entry = (True, True, f"{bucket.path}2/v1".encode(), b"")
    with pytest.raises(cleave.UsageError, match="already has"):
        cleave.run(bucket.folder / "feed.yaml", engine="spark")

    for day in ("2020", "2999"):
        bucket.store.put(f"table/_cleave/tasks/{day}-01-01T00-a/b/c", b"left")
    cleave.vacuum(bucket.path, keep=0)
    assert [name[20:24] for name in bucket.store.files() if "/tasks/" in name] == ["2999"]


def test_a_delta_table_is_merged_compacted_and_purged(lake, cluster):  # noqa: F811
    lake.target(mode="merge", key="id", latest_by="id", delete_when="name = 'gone'")
    lake.load("a", "1,x\n2,private\n3,z\n")
    lake.deliver("b", "1,y\n3,gone\n4,w\n")
    assert cleave.run(lake.folder / "feed.yaml", engine="spark")["rows"]["updated"] == 1
    lake.load("c", "5,v\n")
    cleave.rollback(lake.path, run=2)
    cleave.compact(lake.path)
    cleave.delete(lake.path, "id = 2", purge=True)
    assert lake.table().to_pydict() == {"id": [1, 3, 5], "name": ["x", "z", "v"]}
    assert not [name for name in lake.store.files() if b"private" in lake.store.get(name)]
