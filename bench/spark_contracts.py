"""A contract on Spark, beside Spark itself reading the CSV and writing Parquet.

The session starts in the first call, which is not timed. Only cleave also checks three rules,
hashes its input, profiles the columns, syncs the files and keeps a record.
"""

import json
import os

import spark_scans
from task import Task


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
    spark_scans.session()
    cleave.run(path, engine="spark")


def by_spark(task: Task, source: str) -> None:
    is_warm = spark_scans.session.cache_info().currsize
    for _ in range(1 if is_warm else 1 + spark_scans.WARM_UP_RUNS):
        spark_scans.by_spark(task, source).write.parquet(task.out, mode="overwrite")


ROUTES = {"cleave": by_cleave, "pyspark": by_spark}


def fault(task: Task, _result: object) -> str | None:
    import pyarrow as pa
    from pyarrow import dataset

    from checks import difference

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    return difference(dataset.dataset(task.out).to_table().sort_by("order_id"), truth)
