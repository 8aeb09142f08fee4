"""What the driver of a cluster with two executors spends on a scan, and on a contract.

The input has quoted line breaks, and one record in a hundred repeats a key from far before. Each
job gets a new session, and runs on a small input first, so that the JVM has loaded its classes.

`python driver_share.py FOLDER MEGABYTES JOB` prints the figures of one job as JSON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from report import markdown_table

SIZES = (6, 60)  # Times --mb.
WARM_UP_MEGABYTES = 20
BLOCK_ROWS = 20_000
REPEAT_EVERY = 100
EXECUTORS = 2
TYPES = {
    "id": "long",
    "title": "string",
    "stars": "int",
    "body": "string",
    "posted_at": "timestamp",
}


def write_reviews(path: Path, megabytes: float) -> int:
    """Returns the number of records."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    import tables

    block, rows = tables.reviews(np.random.default_rng(1), BLOCK_ROWS), 0
    with pa.OSFile(str(path), "wb") as file, pyarrow.csv.CSVWriter(file, block.schema) as writer:
        while file.tell() < megabytes * 1e6:
            ids = np.arange(rows + 1, rows + BLOCK_ROWS + 1)
            ids = np.where(ids % REPEAT_EVERY == 0, ids // REPEAT_EVERY * 2 - 1, ids)
            writer.write_table(block.set_column(0, "id", pa.array(ids)))
            rows += BLOCK_ROWS
    return rows


def start_session(folder: Path) -> Any:
    import pyspark
    from pyspark.sql import SparkSession

    import cleave

    # The workers of a cluster keep their files under SPARK_HOME.
    home = Path(pyspark.__file__).parent
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(home / name)
    (library,) = (home / "jars").glob("scala-library-*")
    os.environ.update(
        SPARK_HOME=str(folder), SPARK_SCALA_VERSION=library.name[14:18], SPARK_LOCAL_IP="127.0.0.1"
    )
    builder = (
        SparkSession.Builder()
        .master(f"local-cluster[{EXECUTORS},1,1024]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
    )
    session = cleave.spark.configure(builder).getOrCreate()
    while session.sparkContext._jsc.sc().getExecutorMemoryStatus().size() <= EXECUTORS:
        time.sleep(0.1)
    return session


def scan(session: Any, source: Path, _rows: int) -> None:
    session.read.load(str(source), "cleave").write.save(format="noop", mode="overwrite")


def contract(_session: Any, source: Path, rows: int) -> None:
    import cleave

    keys = {
        "source_path": source.name,
        "schema": [{"name": name, "type": kind} for name, kind in TYPES.items()],
        "deduplicate": ["id"],
        "deduplicate_scope": "run",
        "target": {"path": source.stem},
    }
    source.with_suffix(".yaml").write_text(json.dumps(keys))
    records = cleave.run(source.with_suffix(".yaml"), engine="spark")["records"]
    if (records["read"], records["duplicates"]) != (rows, rows // REPEAT_EVERY):
        raise SystemExit(f"wanted {rows} records, of which 1 in {REPEAT_EVERY} repeats: {records}")


JOBS = {"scan": scan, "deduplicate": contract}


def descendants(process: int) -> Iterator[int]:
    for listing in Path(f"/proc/{process}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from descendants(child)


def total(processes: list[int], file: str, key: str) -> int:
    texts = (Path(f"/proc/{process}/{file}").read_text() for process in processes)
    return sum(int(text.partition(f"{key}:")[2].split()[0]) for text in texts)


def cpu_seconds(processes: list[int]) -> float:
    stats = (Path(f"/proc/{process}/stat").read_text().rpartition(")")[2] for process in processes)
    return sum(sum(map(int, stat.split()[11:13])) for stat in stats) / os.sysconf("SC_CLK_TCK")


def measure(folder: Path, megabytes: float, job: str) -> dict[str, float]:
    from concurrent.futures import ProcessPoolExecutor

    small, source = folder / "small.csv", folder / "reviews.csv"
    with ProcessPoolExecutor(1) as helper:  # Its memory is not the driver's.
        small_rows = helper.submit(write_reviews, small, WARM_UP_MEGABYTES).result()
        rows = helper.submit(write_reviews, source, megabytes).result()
    before_session = total([os.getpid()], "io", "rchar")
    session = start_session(folder)
    jvm = session.sparkContext._gateway.proc.pid
    driver = [os.getpid(), jvm]

    def counters() -> list[float]:
        executors = total(list(descendants(jvm)), "io", "rchar")
        return [total(driver, "io", "rchar"), executors, cpu_seconds(driver), time.monotonic()]

    JOBS[job](session, small, small_rows)
    before = counters()
    JOBS[job](session, source, rows)
    spent = [now - then for now, then in zip(counters(), before, strict=True)]
    figures = dict(zip(["driver", "executors", "cpu", "seconds"], spent, strict=True))
    figures["memory"] = total(driver, "status", "VmHWM") * 1024
    if job == "scan" and (found := session.read.load(str(source), "cleave").count()) != rows:
        raise SystemExit(f"wanted {rows} rows, but the scan gives {found}")
    session.stop()
    return figures | {"input": source.stat().st_size, "start_up": before[0] - before_session}


def report(data: Path, megabytes: float) -> str:
    lines = []
    for job in JOBS:
        for times in SIZES:
            with tempfile.TemporaryDirectory(dir=data) as folder:
                command = [sys.executable, __file__, folder, str(times * megabytes), job]
                found = json.loads(subprocess.check_output(command))
            lines.append(
                [
                    f"{job}, {found['input'] / 1e6:,.0f} MB",
                    f"{found['driver'] / found['input']:.2%}",
                    f"{found['cpu']:.1f} s",
                    f"{found['memory'] / 1e6:,.0f} MB",
                    f"{found['start_up'] / 1e6:,.0f} MB",
                    f"{found['executors'] / found['input']:.0%}",
                    f"{found['seconds']:.1f} s",
                ]
            )
    heading = ["Job", "Driver reads", "Its CPU", "Its peak memory", "Its start-up reads"]
    return markdown_table([*heading, "Executors read", "Time"], lines)


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])))
