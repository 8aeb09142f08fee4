"""How each tool reads JSON Lines. As in routes.py, only the peers are told the schema."""

from collections.abc import Callable
from typing import Any

import routes
from task import Task

command = routes.command
fault = routes.fault


def keyed_schema(task: Task) -> Any:
    """The columns under the keys that the input has for them."""
    import pyarrow as pa

    keys = dict(task.job.feed.keys)
    schema = pa.ipc.open_file(task.truth).schema
    return pa.schema(field.with_name(keys.get(field.name, field.name)) for field in schema)


def by_pyarrow(task: Task, source: str) -> Any:
    import pyarrow as pa
    from pyarrow import json

    schema = keyed_schema(task)
    # Its parser has no dates.
    parsed = [f.with_type(pa.timestamp("s")) if f.type == pa.date32() else f for f in schema]
    options = json.ParseOptions(explicit_schema=pa.schema(parsed))
    table = json.read_json(source, parse_options=options).cast(schema)
    return routes.deliver(task, table.rename_columns(list(task.types)))


def by_polars(task: Task, source: str) -> Any:
    import polars as pl

    def spelling(kind: Any) -> str:
        return "%F" if kind == pl.Date else "%FT%T%.3f%#z" if kind.time_zone else "%FT%T"

    # It parses times much faster from a column of strings than from the JSON.
    schema = pl.Schema(keyed_schema(task))
    times: dict[str, Any] = {key: kind for key, kind in schema.items() if kind.is_temporal()}
    frame = pl.scan_ndjson(source, schema={**schema, **dict.fromkeys(times, pl.String)})
    frame = frame.with_columns(
        pl.col(key).str.strptime(kind, spelling(kind)) for key, kind in times.items()
    )
    frame = frame.rename({key: name for name, key in task.job.feed.keys})
    if task.job.to:
        return frame.sink_parquet(task.out, compression="snappy")
    return frame.collect(engine="streaming")


def by_duckdb(task: Task, source: str) -> Any:
    import duckdb

    duckdb.execute("SET autoinstall_known_extensions = false")
    empty = duckdb.from_arrow(keyed_schema(task).empty_table())
    types = dict(zip(empty.columns, map(str, empty.types), strict=True))
    chosen = ", ".join(f'"{key}" AS "{name}"' for key, name in zip(types, task.types, strict=True))
    query = f"SELECT {chosen} FROM read_ndjson('{source}', columns={types})"
    if task.job.to:
        return duckdb.execute(
            f"COPY ({query}) TO '{task.out}' (FORMAT parquet, COMPRESSION snappy)"
        )
    return duckdb.execute(query).to_arrow_table()


ROUTES: dict[str, Callable[[Task, str], Any]] = {
    "cleave": routes.by_cleave,
    "pyarrow": by_pyarrow,
    "polars": by_polars,
    "duckdb": by_duckdb,
}
