"""`hive.sql` in today's Spark, with a Hive metastore."""

import json
import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyspark
import pytest

from hive_scripts import *  # noqa: F403
from spark_session import start_session
from sql_shells import SPARK_SETTINGS, ZONE, SqlError
from test_remote_tables import HIVE, RemoteFeed

pytestmark = pytest.mark.slow


def start(folder):
    os.chdir(folder)
    os.environ["TZ"] = ZONE
    settings = {"spark.sql.catalogImplementation": "hive", "spark.sql.session.timeZone": ZONE}
    start_session(folder, "local[1]", **settings)


def query(statement):
    try:
        rows = pyspark.sql.SparkSession.getActiveSession().sql(statement).collect()
    except Exception as failure:
        raise SqlError(str(failure)) from None
    return ["\t".join("null" if value is None else str(value) for value in row) for row in rows]


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(start, tmp_path_factory.mktemp("spark")).result()
        yield lambda statement: pool.submit(query, statement).result()


@pytest.mark.parametrize("storage", ["parquet", "orc"])
def test_fields_with_odd_names_make_a_table_for_spark(catalog, feed, storage):
    odd = {"a b": 1, "x:y,z": [{"<林>": 2}], "it's": 3, "*/": 4}
    del feed.contract["schema"]
    catalog.load(json.dumps({"s": odd}) + "\n", "", storage_format=storage, old_readers=False)
    assert catalog.shown("s.`a b`, s.`x:y,z`[0].`<林>`, s.`it's`, s.`*/`") == ["1\t2\t3\t4"]


def test_the_null_partition_of_a_remote_table_is_added(sql, webhdfs, tmp_path, cli, put):
    lake = RemoteFeed(tmp_path, cli, put, webhdfs)
    lake.target(**HIVE | {"mode": "overwrite_partitions", "partition_by": ["id"], "table": "far"})
    lake.load("a", ",x\n")
    for statement in lake.script().split(";\n")[:-1]:
        sql(statement)
    assert sql("SELECT id, name FROM d.far") == ["null\tx"]


def test_sparks_own_shell_runs_the_script_and_stops_at_a_guard(feed):
    target = {"path": "table", "database": "d", "table": "t", "partition_by": ["name"]}
    feed.run(feed.deliver("a", "1,a\n"), target=target)
    feed.run(feed.deliver("b", "2,b\n"), derive={"n": "7"})  # Now it has a part for Hive alone.
    script = (feed.folder / "_table.cleave/hive.sql").read_text()
    reuse = "DROP TABLE d.t;\nCREATE TABLE d.t USING parquet AS SELECT 9L id, 'z' name;\n"
    feed.put("all.sql", f"{script}SELECT id, name FROM d.t;\n{reuse}{script}SELECT 'went on';\n")
    command = [Path(pyspark.__file__).parent / "bin/spark-sql", "-f", "all.sql"]
    command += [f"--conf={name}={value}" for name, value in SPARK_SETTINGS.items()]
    env = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(command, cwd=feed.folder, env=env, capture_output=True, text=True)
    assert "1\ta\n" in done.stdout and "went on" not in done.stdout
    assert done.returncode == 1 and "USER_RAISED_EXCEPTION" in done.stderr
