"""Scans in a running Spark session: through cleave, and through Spark's own CSV reader.

Both feed every row to the `noop` sink. Spark is told the dialect and the schema. cleave is told
nothing, and its pass over the input to plan the scan is timed too. The session starts in the first
call, which is not timed.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

from task import Task

WARM_UP_RUNS = 2  # Until the JVM has compiled the hot paths.


@functools.cache
def session() -> Any:
    from pyspark.sql import SparkSession

    import cleave

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = (
        SparkSession.Builder()
        .master(f"local[{len(os.sched_getaffinity(0))}]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.memory", "2g")
        .config("spark.sql.session.timeZone", "UTC")
    )
    return cleave.spark.configure(builder).getOrCreate()


def by_cleave(task: Task, source: str) -> Any:
    return session().read.load(source, "cleave", **task.job.options)


def by_spark(task: Task, source: str) -> Any:
    feed = task.job.feed
    schema = ", ".join(
        f"`{name}` {kind.replace('timestamp', 'timestamp_ntz')}"
        for name, kind in task.types.items()
    )
    options = {
        "sep": feed.delimiter,
        "header": True,
        "escape": '"',
        "multiLine": bool(feed.quoted),
        # Without a format, Spark tries several for each value.
        "timestampNTZFormat": "yyyy-MM-dd HH:mm:ss",
    }
    return session().read.load(source, "csv", schema, **options)


def scanning(load: Callable[[Task, str], Any]) -> Callable[[Task, str], Any]:
    def scan(task: Task, source: str) -> Any:
        for _ in range(1 if session.cache_info().currsize else 1 + WARM_UP_RUNS):
            frame = load(task, source)
            frame.write.save(format="noop", mode="overwrite")
        return frame

    return scan


ROUTES = {"cleave": scanning(by_cleave), "pyspark": scanning(by_spark)}


def fault(task: Task, frame: Any) -> str | None:
    import checks

    return checks.fault(task, frame.toArrow())
