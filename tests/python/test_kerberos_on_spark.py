"""Executors without a Kerberos ticket, on Kerberized HDFS."""

import json
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor

import pytest

import cleave
from spark_session import move_spark_home, start_session

pytestmark = pytest.mark.slow


def scan_and_load(folder, url):
    os.chdir(folder)
    move_spark_home(folder / "home")
    (folder / "events").mkdir()
    settings = {
        "spark.executorEnv.KRB5CCNAME": f"FILE:{folder}/no-tickets",
        "spark.executorEnv.HADOOP_CONF_DIR": os.environ["HADOOP_CONF_DIR"],
        "spark.hadoop.fs.defaultFS": "file:///",
        "spark.hadoop.hadoop.security.authentication": "simple",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": f"file:{folder}/events",
    }
    spark = start_session(folder, "local-cluster[1,1,1024]", **settings)
    try:
        cache = spark.sparkContext.parallelize([0], 1).map(lambda _: os.environ["KRB5CCNAME"])
        assert cache.first().endswith("no-tickets")
        rows = spark.read.format("cleave").load(f"{url}/in").collect()
        return sorted(map(tuple, rows)), cleave.run(folder / "feed.yaml", engine="spark")
    finally:
        spark.stop()


def test_executors_use_the_drivers_token_and_keep_it_nowhere(
    kerberized_hdfs, kdc, cli, put, tmp_path, monkeypatch
):
    store = kerberized_hdfs
    store.put("in/a.csv", b"id,name\n1,a\n2,b\n")
    store.put("in/b.csv", b"id,name\n3,c\n")
    target = {"path": f"{store.url}/table", "storage_format": "delta"}
    put("feed.yaml", json.dumps({"source_path": f"{store.url}/in", "target": target}))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", kdc.java_option)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        rows, record = pool.submit(scan_and_load, tmp_path, store.url).result()
    assert rows == [(1, "a"), (2, "b"), (3, "c")] and record["records"]["loaded"] == 3
    total = cli("sql", f"SELECT sum(id) FROM '{store.url}/table'", "--to", "csv")
    assert total.stdout.split()[1] == "6"

    # A token holds its kind, which may be in base64 at any of three offsets.
    token = re.compile(rb"WEBHDFS delegation|V0VCSERGUyBkZWxl|QkhERlMgZGVsZWdh|RUJIREZTIGRlbGVn")
    logs = [*(tmp_path / "events").rglob("events_*"), *(tmp_path / "home/work").rglob("std*")]
    assert len(logs) >= 3
    kept = [path.read_bytes() for path in logs] + [store.get(name) for name in store.files()]
    assert not any(map(token.search, [*kept, repr(record).encode()]))
