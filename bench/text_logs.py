"""Text logs to Parquet. Peers are given a regular expression and the types; cleave nothing."""

from collections.abc import Callable
from typing import Any

from routes import WHOLE_LINE, by_cleave, command, fault
from task import Task

__all__ = ["ROUTES", "command", "fault"]


def has_traces(task: Task) -> bool:
    """If so, the first line of a record is the only one that starts with a digit."""
    return task.job.feed.regex.startswith("(?s)")


def time_format(task: Task) -> str:
    return "%Y-%m-%d %H:%M:%S%.3f" if has_traces(task) else "%d/%b/%Y:%H:%M:%S %z"


def by_polars(task: Task, source: str) -> Any:
    import polars as pl

    line = pl.col("line")
    records = pl.scan_csv(
        source, separator=WHOLE_LINE, quote_char=None, has_header=False, new_columns=["line"]
    )
    if has_traces(task):
        number = line.str.starts_with("2").cum_sum().set_sorted().alias("record")
        records = records.group_by(number, maintain_order=True).agg(line.str.join("\n"))

    def cell(name: str, kind: str) -> pl.Expr:
        if f"<{name}>" not in task.job.feed.regex:
            return pl.lit(None, pl.String).alias(name)
        text = line.struct.field(name)
        if kind.startswith("timestamp"):
            return text.str.to_datetime(time_format(task), time_unit="us")
        return text if kind == "string" else text.cast(pl.Int64)

    fields = records.select(line.str.extract_groups(task.job.feed.regex))
    cells = (cell(name, kind) for name, kind in task.types.items())
    return fields.select(cells).sink_parquet(task.out, compression="snappy")


def by_duckdb(task: Task, source: str) -> Any:
    import re

    import duckdb

    pattern = task.job.feed.regex
    groups = re.findall(r"\?P<(\w+)>", pattern)
    lines = (
        f"read_csv('{source}', delim='{WHOLE_LINE}', quote='', header=false,"
        " columns={'line': 'string'}, auto_detect=false)"
    )
    if has_traces(task):
        numbered = (
            "SELECT line, row_number() OVER () AS place, count_if(starts_with(line, '2'))"
            f" OVER (ROWS UNBOUNDED PRECEDING) AS record FROM {lines}"
        )
        lines = (
            "(SELECT string_agg(line, '\n' ORDER BY place) AS line"
            f" FROM ({numbered}) GROUP BY record ORDER BY record)"
        )

    def cell(name: str, kind: str) -> str:
        text = f"nullif(p['{name}'], '')" if name in groups else "NULL"
        if kind.startswith("timestamp["):
            return f"strptime({text}, '{time_format(task)}') AS {name}"
        return f'{text}::{kind} AS "{name}"'

    cells = ", ".join(cell(name, kind) for name, kind in task.types.items())
    fields = f"SELECT regexp_extract(line, '{pattern}', {groups}) AS p FROM {lines}"
    duckdb.execute("SET autoinstall_known_extensions = false")
    query = f"SELECT {cells} FROM ({fields})"
    return duckdb.execute(f"COPY ({query}) TO '{task.out}' (FORMAT parquet, COMPRESSION snappy)")


def by_pyarrow(task: Task, source: str) -> Any:
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv, parquet

    lines = csv.read_csv(
        source,
        csv.ReadOptions(column_names=["line"]),
        csv.ParseOptions(delimiter=WHOLE_LINE, quote_char=False),
        csv.ConvertOptions(column_types={"line": pa.string()}),
    )["line"].combine_chunks()
    if has_traces(task):
        starts = pc.indices_nonzero(pc.starts_with(lines, "2")).cast(pa.int32())
        offsets = pa.concat_arrays([starts, pa.array([len(lines)], pa.int32())])
        lines = pc.binary_join(pa.ListArray.from_arrays(offsets, lines), "\n")

    def cell(fields: pa.StructArray, name: str, kind: str) -> pa.Array:
        if fields.type.get_field_index(name) < 0:
            return pa.nulls(len(fields), pa.string())
        text = fields.field(name)
        if kind.startswith("timestamp["):
            return pc.strptime(text, time_format(task), "us")
        if kind == "string":
            return pc.if_else(pc.equal(text, ""), None, text)
        return text.cast(pa.int64() if kind == "long" else pa.timestamp("us"))

    def cut(start: int) -> pa.RecordBatch:
        fields = pc.extract_regex(lines[start : start + 50_000], task.job.feed.regex)
        return pa.record_batch(
            {name: cell(fields, name, kind) for name, kind in task.types.items()}
        )

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        table = pa.Table.from_batches(pool.map(cut, range(0, len(lines), 50_000)))
    return parquet.write_table(table, task.out, compression="snappy")


ROUTES: dict[str, Callable[[Task, str], Any]] = {
    "cleave": by_cleave,
    "pyarrow": by_pyarrow,
    "polars": by_polars,
    "duckdb": by_duckdb,
}
