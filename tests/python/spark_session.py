"""Starts small Spark sessions that listen on loopback only."""

import os
from pathlib import Path

import cleave


def spark3_variables():
    """What turns a new process to Spark 3.5."""
    return {
        "PYTHONPATH": f"{os.environ['CLEAVE_SPARK3']}:{os.environ['PYTHONPATH']}",
        "JAVA_HOME": os.environ["CLEAVE_SPARK3_JAVA"],
    }


def move_spark_home(folder):
    """The workers of a cluster keep their files under SPARK_HOME."""
    import pyspark

    home = Path(pyspark.__file__).parent
    (library,) = (home / "jars").glob("scala-library-*")
    folder.mkdir()
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(home / name)
    os.environ.update(SPARK_HOME=str(folder), SPARK_SCALA_VERSION=library.name[14:18])


def start_session(folder, master="local[2]", ship=False, **settings):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    builder = SparkSession.builder.master(master)
    for name, value in {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        **settings,
    }.items():
        builder = builder.config(name, value)
    return cleave.spark.configure(builder, ship=ship).getOrCreate()
