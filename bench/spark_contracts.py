"""A contract on Spark, beside Spark itself reading the CSV and writing Parquet.

The session starts in the first call, which is not timed. Only cleave also checks three rules,
hashes its input, profiles the columns, syncs the files and keeps a record.
"""

import json
import os
from typing import TYPE_CHECKING

from task import Task

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def session() -> "SparkSession":
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    return SparkSession.getActiveSession() or builder.getOrCreate()


def by_cleave(task: Task, source: str) -> None:
    import cleave

    contract = {
        "source_path": source,
        "schema": [{"name": name, "type": kind} for name, kind in task.types.items()],
        "quality_rules": [
            {"complete": ["customer_id"]},
            {"range": {"column": "quantity", "min": 1, "max": 50}},
            {"row_count": {"min": 1}},
        ],
        "target": {"path": task.out},
    }
    path = os.path.join(os.path.dirname(os.path.dirname(task.out)), "contract.yaml")
    with open(path, "w") as file:
        json.dump(contract, file)
    session()
    cleave.run(path, engine="spark")


def by_spark(task: Task, source: str) -> None:
    types = {name: kind.replace("timestamp", "timestamp_ntz") for name, kind in task.types.items()}
    schema = ", ".join(f"`{name}` {kind}" for name, kind in types.items())
    # Naming the format keeps timestamps off Spark's slow path, which tries several.
    times = {"timestampNTZFormat": "yyyy-MM-dd HH:mm:ss"}
    reader = session().read.schema(schema).options(header=True, escape='"', **times)
    reader.csv(source).write.parquet(task.out)


ROUTES = {"cleave": by_cleave, "pyspark": by_spark}


def fault(task: Task, _result: object) -> str | None:
    import pyarrow as pa
    from pyarrow import dataset

    from checks import difference

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    return difference(dataset.dataset(task.out).to_table().sort_by("order_id"), truth)
