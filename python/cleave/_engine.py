"""Spark as the engine of a contract. It carries tasks and statements that the C++ side wrote."""

import contextlib
import functools
import glob
import importlib.util
import os
import re
import sys
import threading
import uuid
import zipimport
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from . import _native, _shuffle
from ._errors import IoError, UsageError

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import SparkSession

_CANCEL_POLL_SECONDS = 0.1


def _start_task() -> int:
    """Returns how many threads the task may use."""
    from pyspark import TaskContext

    # Before each task, PySpark has every cached zip importer read its archive's index again, which
    # takes longer than a small task. They are made again on demand.
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimport.zipimporter):
            del sys.path_importer_cache[path]
    context = TaskContext.get()
    return context.cpus() if context else 1


def _run_tasks(tasks: Iterable[bytes]) -> list[bytes]:
    threads = _start_task()
    return [_native.run_task(task, threads) for task in tasks]


def _run_stage(
    stage: int, pairs: Iterable[tuple[int, _shuffle.Message]]
) -> Iterator[tuple[int, _shuffle.Message]]:
    return _shuffle.run_stage(stage, (message for _, message in pairs), _start_task())


def _cause(failure: Exception) -> str:
    """The one line that matters among Spark's stack traces."""
    text = str(failure)
    if "No module named 'cleave'" in text:
        return "the executors cannot import cleave; install it in the Python of PYSPARK_PYTHON"
    found = re.search(r"^cleave[\w.]*Error: (.*)", text, re.MULTILINE)
    found = found or re.search(r"^: (.*)", text, re.MULTILINE)
    return found[1] if found else text.strip().partition("\n")[0]


@contextlib.contextmanager
def _as_io_error() -> Iterator[None]:
    try:
        yield
    except Exception as failure:
        raise IoError(f"Spark failed: {_cause(failure)}") from failure


class SparkCluster:
    """The `Cluster` of src/contract/cluster. Spark starts only when the run first needs it."""

    def __init__(self) -> None:
        if not importlib.util.find_spec("pyspark") and (home := os.environ.get("SPARK_HOME")):
            sys.path += [f"{home}/python", *glob.glob(f"{glob.escape(home)}/python/lib/py4j*.zip")]
        if not importlib.util.find_spec("pyspark"):
            raise UsageError(
                f"the Spark engine needs pyspark, which {sys.executable} cannot import; "
                "install it, or set SPARK_HOME"
            )

    def _session(self) -> "SparkSession":
        from pyspark.sql import SparkSession

        if active := SparkSession.getActiveSession() or SparkSession._instantiatedSession:
            return active
        session = SparkSession.builder.appName("cleave").enableHiveSupport().getOrCreate()
        is_local = str(session.sparkContext.master).startswith("local")
        if is_local and "PYSPARK_PYTHON" not in os.environ:
            session.sparkContext.pythonExec = sys.executable
        return session

    @_as_io_error()
    def goal(self) -> tuple[int, int, int]:
        """The number of tasks at once, and the most and least text for each."""
        session = self._session()
        settings = session._jsparkSession.sessionState().conf()
        width = session.sparkContext.defaultParallelism
        return width, settings.filesMaxPartitionBytes(), settings.filesOpenCostInBytes()

    @_as_io_error()
    def run(self, tasks: list[bytes], is_cancelled: Callable[[], bool]) -> list[bytes]:
        context = self._session().sparkContext
        results = context.parallelize(tasks, len(tasks)).mapPartitions(_run_tasks)
        return self._collect(results, is_cancelled)

    @_as_io_error()
    def shuffle(
        self, stages: list[list[bytes]], is_cancelled: Callable[[], bool]
    ) -> list[list[bytes]]:
        first = _shuffle.first_partitions(stages)
        partitions = self._session().sparkContext.parallelize(first, len(first))
        pairs = partitions.flatMap(enumerate)
        for stage, tasks in enumerate(stages):
            if stage > 0:
                pairs = pairs.partitionBy(len(tasks), int)
            pairs = pairs.mapPartitions(functools.partial(_run_stage, stage))
        return _shuffle.results_by_stage(stages, self._collect(pairs.values(), is_cancelled))

    def _collect(self, results: "RDD[Any]", is_cancelled: Callable[[], bool]) -> list[Any]:
        context = results.context
        tag, done = f"cleave-{uuid.uuid4()}", threading.Event()

        def watch() -> None:
            while not done.wait(_CANCEL_POLL_SECONDS):
                if is_cancelled():
                    context.cancelJobsWithTag(tag)

        watcher = threading.Thread(target=watch)
        context.addJobTag(tag)
        watcher.start()
        try:
            return results.collect()
        finally:
            done.set()
            watcher.join()
            context.removeJobTag(tag)

    @_as_io_error()
    def look_up(self, name: str, key: str) -> tuple[bool, bool, bytes, bytes]:
        """Whether the catalog is Hive's and has `name`, its location, and its property `key`."""
        session = self._session()
        is_hive = session.conf.get("spark.sql.catalogImplementation") == "hive"
        if not session.catalog.tableExists(name):
            return is_hive, False, b"", b""
        facts, properties = (
            {row[0]: row[1] for row in session.sql(f"{question} {name}").collect()}
            for question in ("DESCRIBE TABLE EXTENDED", "SHOW TBLPROPERTIES")
        )
        return is_hive, True, facts.get("Location", "").encode(), properties.get(key, "").encode()

    @_as_io_error()
    def execute(self, statement: str) -> None:
        self._session().sql(statement)
