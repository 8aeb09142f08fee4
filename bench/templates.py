"""Adding each message's template. No peer learns templates, so the messages have only variables
with digits, and the peers are told a regular expression that masks just those."""

from collections.abc import Callable
from typing import Any

from routes import by_cleave, command, duckdb_query, polars_frame
from task import Task

__all__ = ["ROUTES", "command", "fault"]

VARIABLE = "[^ ]*[0-9][^ ]*"


def by_polars(task: Task, source: str) -> Any:
    import polars as pl

    template = pl.col("message").str.replace_all(VARIABLE, "<*>")
    frame = polars_frame(task, source).with_columns(template=template)
    return frame.sink_parquet(task.out, compression="snappy")


def by_duckdb(task: Task, source: str) -> Any:
    import duckdb

    duckdb.execute("SET autoinstall_known_extensions = false")
    return duckdb.execute(
        f"COPY (SELECT *, regexp_replace(message, '{VARIABLE}', '<*>', 'g') AS template FROM"
        f" ({duckdb_query(task, source)})) TO '{task.out}' (FORMAT parquet, COMPRESSION snappy)"
    )


ROUTES: dict[str, Callable[[Task, str], Any]] = {
    "cleave": by_cleave,
    "polars": by_polars,
    "duckdb": by_duckdb,
}


def fault(task: Task, _result: Any) -> str | None:
    import pyarrow as pa
    import pyarrow.compute as pc

    import checks

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    truth = truth.append_column(
        "template", pc.replace_substring_regex(truth["message"], VARIABLE, "<*>")
    )
    return checks.difference(checks.load_output(task, truth.schema), truth)
