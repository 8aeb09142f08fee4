"""How each tool cleans, checks and partitions orders: two cleaning rules and three checks.

Only cleave also hashes its input, profiles the columns, syncs the files and keeps a record.
The peers check while or after they write, which is their fastest route.
"""

import json
import os
from typing import Any

from routes import Unable, duckdb_query, polars_frame
from task import Task

BREAKS = r"[\r\n\t]+"
STATES = ("shipped", "open", "returned", "cancelled")
CLEANING = [{"type": "trim"}, {"type": "replace", "pattern": BREAKS, "replacement": " "}]


def checks_uniqueness(task: Task) -> bool:
    return task.job.name.endswith("unique")


def write_contract(task: Task, source: str) -> str:
    third: dict[str, Any] = {"expression": f"status IN {STATES}"}
    contract = {
        "source_path": source,
        "schema": [
            {"name": name, "type": kind, "cleaning_rules": CLEANING if name == "note" else []}
            for name, kind in task.types.items()
        ],
        "derive": {"dt": "to_date(created_at)"},
        "quality_rules": [
            {"expression": "customer_id IS NOT NULL"},
            {"expression": "quantity BETWEEN 1 AND 50"},
            {"unique": ["order_id"]} if checks_uniqueness(task) else third,
        ],
        "target": {"path": task.out, "partition_by": ["dt"]},
    }
    path = os.path.join(os.path.dirname(os.path.dirname(task.out)), "contract.yaml")
    with open(path, "w") as file:
        json.dump(contract, file)
    return path


def by_cleave(task: Task, source: str) -> None:
    import cleave

    cleave.run(write_contract(task, source))


def by_polars(task: Task, source: str) -> None:
    import polars as pl

    rows = polars_frame(task, source).with_columns(
        pl.col("note").str.strip_chars().str.replace_all(BREAKS, " "),
        dt=pl.col("created_at").dt.date(),
    )
    checks = rows.select(
        pl.col("customer_id").is_not_null().all(),
        pl.col("quantity").is_between(1, 50).all(),
        pl.col("order_id").n_unique() == pl.len()
        if checks_uniqueness(task)
        else pl.col("status").is_in(STATES).all(),
    )
    folders = pl.PartitionBy(task.out, key="dt", include_key=False)
    sink = rows.sink_parquet(folders, compression="snappy", mkdir=True, lazy=True)
    if not all(pl.collect_all([checks, sink], engine="streaming")[0].row(0)):
        raise Unable("failed a check")


def by_duckdb(task: Task, source: str) -> None:
    import duckdb

    is_unique = "count(DISTINCT order_id) = count(*)"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(
            f"COPY (SELECT * REPLACE (regexp_replace(trim(note), '{BREAKS}', ' ', 'g') AS note),"
            f" created_at::DATE AS dt FROM ({duckdb_query(task, source)}))"
            f" TO '{task.out}' (FORMAT parquet, PARTITION_BY (dt))"
        )
        passed = database.execute(
            "SELECT bool_and(customer_id IS NOT NULL), bool_and(quantity BETWEEN 1 AND 50),"
            f" {is_unique if checks_uniqueness(task) else f'bool_and(status IN {STATES})'}"
            f" FROM '{task.out}/*/*.parquet'"
        ).fetchall()
    if not all(passed[0]):
        raise Unable("failed a check")


ROUTES = {"cleave": by_cleave, "polars": by_polars, "duckdb": by_duckdb}


def command(task: Task, source: str) -> list[str]:
    return ["cleave", "run", write_contract(task, source)]


def fault(task: Task, _result: object) -> str | None:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import dataset

    from checks import difference

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    note = pc.replace_substring_regex(pc.utf8_trim_whitespace(truth["note"]), BREAKS, " ")
    truth = truth.drop_columns("note").append_column("note", note)
    truth = truth.append_column("dt", truth["created_at"].cast(pa.date32()))
    folders = dataset.partitioning(pa.schema({"dt": pa.date32()}), flavor="hive")
    written = dataset.dataset(task.out, partitioning=folders).to_table()
    return difference(written.sort_by("order_id"), truth)
