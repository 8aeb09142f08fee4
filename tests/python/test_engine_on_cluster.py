"""Contracts on a cluster of two executors with a Hive metastore, in a zone that is not UTC."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import cleave
from changing import MERGE, Table
from engines import contract_in, deliver, outcome
from spark_session import move_spark_home, spark3_variables

pytestmark = pytest.mark.slow

QUICK_START = "-XX:TieredStopAtLevel=1"
TIMES = ["2024-03-10 03:30:00.123456", "2024-11-03 01:30:00", "1999-12-31 00:00:00"]
AMOUNTS = ["0.10", "-9999999999.99", "12.34"]
KINDS = ["it's; a/b=${c}", "", "林"]


def session():
    from pyspark.sql import SparkSession

    return SparkSession.getActiveSession()


def start_session(folder, version):
    if version == "3":
        os.environ.update(spark3_variables())
        sys.path.insert(0, os.environ["CLEAVE_SPARK3"])
    from pyspark.sql import SparkSession

    os.chdir(folder)
    move_spark_home(folder / "home")
    os.environ.update(TZ="America/New_York", SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.extraJavaOptions": QUICK_START,
        "spark.executor.extraJavaOptions": QUICK_START,
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.files.maxPartitionBytes": "200k",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
    assert builder.enableHiveSupport().getOrCreate().version.startswith(version)


def stop_session():
    session().stop()


@pytest.fixture(scope="module", params=["4", "3"])
def driver(request, tmp_path_factory):
    """`driver(function, ...)` calls in a process of its own, since a process gets only one JVM."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(start_session, tmp_path_factory.mktemp("spark"), request.param).result()
        yield lambda *call, **keywords: pool.submit(*call, **keywords).result()
        pool.submit(stop_session).result()


def query(*statements):
    return [[tuple(row) for row in session().sql(text).collect()] for text in statements][-1]


def executors_below(parent):
    for listing in Path(f"/proc/{parent}/task").glob("*/children"):
        for child in listing.read_text().split():
            if b"CoarseGrainedExecutorBackend" in Path(f"/proc/{child}/cmdline").read_bytes():
                yield int(child)


def run_and_kill_an_executor(contract):
    context = session().sparkContext
    while context._jsc.sc().getExecutorMemoryStatus().size() < 3:
        time.sleep(0.1)
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(cleave.run, contract, engine="spark")
        while len(list(contract.parent.glob("*/staging/*/.cleave-tasks*/*"))) < 4:
            assert not run.done(), run.result()
            time.sleep(0.01)
        os.kill(next(executors_below(context._gateway.proc.pid)), signal.SIGKILL)
        record = run.result()
    tracker = context.statusTracker()
    stages = [s for job in tracker.getJobIdsForGroup() for s in tracker.getJobInfo(job).stageIds]
    return record, sum(tracker.getStageInfo(stage).numFailedTasks for stage in stages)


def test_a_run_that_loses_an_executor_gives_the_local_result(driver, tmp_path):
    deliver(tmp_path, 40_000)
    record, lost_tasks = driver(run_and_kill_an_executor, contract_in(tmp_path / "spark"))
    assert lost_tasks > 0
    expected = outcome(tmp_path / "local", cleave.run(contract_in(tmp_path / "local")))
    assert outcome(tmp_path / "spark", record) == expected


def test_a_merge_with_a_lookup_takes_corrected_rejects_later(driver, tmp_path):
    table = Table(tmp_path, "delta")
    table.target(**MERGE)
    (tmp_path / "regions.csv").write_text("code,city\nr0,Oslo\nr1,Lima\n")
    lookup = [{"from": "regions.csv", "key": {"region": "code"}, "take": ["city"]}]
    contract = table.save(lookup=lookup, gates={"min_loaded": 0.9})
    table.deliver(*(f"{key},1,U,r{key % 2},first" for key in range(30_000)))
    driver(cleave.run, contract, engine="spark")
    changes = (f"{key},2,{'UD'[key % 2]},r1,second" for key in range(10_000, 40_000))
    table.deliver(*changes, "7,late,U,r0,bad")
    record = driver(cleave.run, contract, engine="spark")
    assert [record["rows"][name] for name in ("inserted", "deleted")] == [5000, 10_000]

    (reject,) = cleave.rejects(table.path)
    assert reject["line"] == 30_002
    fix = tmp_path / "fix.jsonl"
    fix.write_text(json.dumps(reject | {"text": "7,2,U,r0,mended"}))
    with pytest.raises(cleave.UsageError, match="by the local engine"):
        driver(cleave.run, contract, corrected=fix, engine="spark")
    cleave.run(contract, corrected=fix)
    expected = {key: ("first", ["Oslo", "Lima"][key % 2]) for key in range(10_000)}
    expected |= dict.fromkeys(range(10_000, 40_000, 2), ("second", "Lima"))
    expected[7] = ("mended", "Oslo")
    assert {row[0]: row[1:] for row in table.rows("id", "name", "city")} == expected


@pytest.mark.parametrize("job", ["scan", "deduplicate"])
def test_the_driver_reads_a_small_share_of_the_input(tmp_path, job):
    script = Path(__file__).parents[2] / "bench/driver_share.py"
    env = os.environ | {"JAVA_TOOL_OPTIONS": QUICK_START}
    command = [sys.executable, script, tmp_path, "200", job]
    found = json.loads(subprocess.check_output(command, env=env))
    assert found["driver"] < 0.03 * found["input"] < found["input"] < found["executors"]


def test_the_time_limit_cancels_the_job(driver, tmp_path):
    deliver(tmp_path, 100_000)
    contract = contract_in(tmp_path / "spark", limits={"time": "500ms"})
    with pytest.raises(cleave.IoError, match="time limit"):
        driver(cleave.run, contract, engine="spark")
    assert not (tmp_path / "spark/table").exists()


@pytest.mark.parametrize("zone", ["", "America/New_York"])
@pytest.mark.parametrize("storage", ["parquet", "orc"])
def test_a_run_registers_values_that_read_back_unchanged(driver, feed, storage, zone):
    times = TIMES
    if (storage, zone) == ("parquet", ""):  # Only timestamp_ntz has the hour that clocks skip.
        times = ["2024-03-10 02:30:00", *TIMES[1:]]
    rows = list(zip(times, AMOUNTS, KINDS, strict=True))
    feed.deliver("a.csv", "".join(",".join(row) + "\n" for row in rows), "Seen,my sum,Kind\n")
    name = f"{storage}_{bool(zone)}"
    feed.call(
        "--dry-run",
        format={"timezone": zone} if zone else {},
        schema=[
            {"name": "Seen", "type": "timestamp"},
            {"name": "my sum", "type": "decimal(12,2)"},
            {"name": "Kind", "null": [""]},
        ],
        target={"path": "it's a;b", "database": "d", "table": name, "storage_format": storage}
        | {"partition_by": ["Kind"], "old_readers": False},
    )
    driver(cleave.run, feed.folder / "feed.yaml", engine="spark")
    found = driver(query, f"SELECT string(Seen), string(`my sum`), nvl(Kind, '') FROM d.{name}")
    assert sorted(found) == sorted(rows)
    assert len(driver(query, f"SHOW PARTITIONS d.{name}")) == 3
    for part, count in [("", 3), ("PARTITION (Kind = '林')", 1)]:
        assert f"bytes, {count} rows" in str(driver(query, f"DESCRIBE EXTENDED d.{name} {part}"))


def test_the_script_and_later_runs_keep_the_catalog_right(driver, feed):
    def shown(by_script=True):
        script = (feed.folder / "_table.cleave/hive.sql").read_text().split(";\n")[:-1]
        rows = driver(query, *(script if by_script else []), "SELECT * FROM d.kept ORDER BY id")
        assert f"{len(rows)} rows" in str(driver(query, "DESCRIBE EXTENDED d.kept")) or not rows
        return rows

    target = {"path": "table", "database": "d", "table": "kept"}
    feed.run(feed.deliver("a.csv", "1,a\n"), target=target)
    assert shown() == [(1, "a")]
    feed.run(feed.deliver("b.csv", "2,b\n"))
    assert shown() == [(1, "a"), (2, "b")]

    settings = {"target.mode": "overwrite", "target.partition_by": "name", "derive.n": "7"}
    for name, rows in [("c", "3,c\n"), ("d", "4,d\n5,e\n")]:
        inputs = feed.deliver(name, rows)
        driver(cleave.run, feed.folder / "feed.yaml", inputs, settings=settings, engine="spark")
    assert shown(by_script=False) == [(4, 7, "d"), (5, 7, "e")]
    assert driver(query, "SHOW PARTITIONS d.kept") == [("name=d",), ("name=e",)]
    for version, rows in [(2, [(1, "a"), (2, "b")]), (0, [])]:
        if cleave.rollback(feed.folder / "table", to=version)["notes"]:  # The columns changed.
            driver(query, "DROP TABLE d.kept")
        assert shown() == rows

    with pytest.raises(cleave.UsageError, match="already has"):
        driver(cleave.run, feed.folder / "feed.yaml", settings={"target.path": "x"}, engine="spark")
