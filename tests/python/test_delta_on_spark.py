"""delta-spark reads cleave's Delta tables, and cleave builds on what it writes. Needs `mvn`."""

import os
from datetime import datetime

import pytest

import cleave
from remotes import maven
from test_delta import PARTITIONS, lake, load_extremes, load_partitions  # noqa: F401

pytestmark = pytest.mark.slow

JARS = ["io.delta:delta-spark_4.1_2.13:4.4.0", "io.delta:delta-storage:4.4.0"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("delta-spark")
    for jar in JARS:
        maven(folder, "dependency:copy", f"-Dartifact={jar}", f"-DoutputDirectory={folder}")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.extraClassPath": f"{folder}/*",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def name_of(feed):
    return f"delta.`{feed.path}`"


@pytest.mark.parametrize("case", PARTITIONS)
def test_partition_values(spark, lake, case):  # noqa: F811
    values = load_partitions(lake, case)
    rows = spark.sql(f"SELECT * FROM {name_of(lake)} ORDER BY id")
    assert rows.toArrow()["key"].to_pylist() == values
    rows.where("id = 0").write.format("delta").mode("append").save(str(lake.path))
    lake.only("b", f"50,{next(iter(PARTITIONS[case][1]))}\n")
    assert lake.ids() == [*range(1, len(values)), 50]


def test_no_file_is_skipped_wrongly(spark, lake):  # noqa: F811
    for where, expected in load_extremes(lake):
        rows = spark.sql(f"SELECT id FROM {name_of(lake)} WHERE {where} ORDER BY id").collect()
        assert [row.id for row in rows] == expected, where


def test_the_two_take_turns(spark, lake):  # noqa: F811
    table = name_of(lake)
    lake.columns(id="long", at="timestamp")
    lake.load("a", "1,2024-03-10 02:30:00\n")
    spark.sql(f"INSERT INTO {table} VALUES (9, NULL)")
    spark.sql(f"OPTIMIZE {table}")
    logs = spark._jvm.org.apache.spark.sql.delta.DeltaLog
    logs.forTable(spark._jsparkSession, str(lake.path)).checkpoint()
    (lake.path / f"_delta_log/{0:020}.json").unlink()
    lake.load("b", "2,\n")
    lake.load("c", "3,\n")
    cleave.rollback(lake.path)
    expected = {"id": [1, 2, 9], "at": [datetime(2024, 3, 10, 2, 30), None, None]}
    assert spark.sql(f"SELECT * FROM {table} ORDER BY id").toArrow().to_pydict() == expected
    assert cleave.sql(f"FROM '{lake.path}' ORDER BY id").to_pydict() == expected
    history = spark.sql(f"DESCRIBE HISTORY {table} LIMIT 2").collect()
    assert [row.operation for row in history] == ["RESTORE", "WRITE"]


def test_a_run_on_spark_publishes_and_registers_the_table(spark, lake):  # noqa: F811
    lake.target(database="cleaned", table="events", partition_by=["name"])
    lake.load("a", "1,x\n")
    for statement in (lake.path / "_cleave/hive.sql").read_text().split(";")[:-1]:
        spark.sql(statement)
    lake.deliver("b", "2,a b\n3,\n")
    assert cleave.run(lake.folder / "feed.yaml", engine="spark")["version"] == 2
    rows = spark.sql("SELECT * FROM cleaned.events ORDER BY id").toArrow()
    assert rows.to_pydict() == {"id": [1, 2, 3], "name": ["x", "a b", None]}


def test_a_checkpoint_of_cleave_is_read_and_built_on(spark, lake):  # noqa: F811
    lake.target(partition_by=["name"], mode="overwrite_partitions")
    lake.append_elsewhere(9, partition_by=["name"], configuration={"delta.checkpointInterval": "3"})
    for rows in ("1,a b\n", "2,\n", "3,a b\n"):
        lake.load("a", rows)
    for path in sorted((lake.path / "_delta_log").glob("*.json"))[:3]:
        path.unlink()
    spark.sql(f"INSERT INTO {name_of(lake)} VALUES (4, 'x')")
    rows = spark.sql(f"SELECT * FROM {name_of(lake)} ORDER BY id").collect()
    assert [tuple(row) for row in rows] == [(2, None), (3, "a b"), (4, "x"), (9, "other")]
