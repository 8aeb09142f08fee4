"""How each tool turns a text log into two tables: its incidents with causes, and their events.

All also count errors by the minute and by their masked text, and the failed requests. The peers are
told the layout, and spared what this log does not need: stack traces, errors without a trace id,
precursors outside the trace, and all rules but two.
"""

import os
from typing import Any

from task import Task

RULES = [
    ("memory", "OutOfMemoryError", "GC overhead limit exceeded", 3),
    ("connection_pool", "Connection refused", "Connection is not available", 5),
]


def events_path(task: Task) -> str:
    return os.path.join(os.path.dirname(task.out), "events.parquet")


def by_polars(task: Task, source: str) -> None:
    import polars as pl

    # Splitting is several times faster than a regular expression.
    names = ["day", "clock", "thread", "level", "trace_id", "logger", "dash", "message"]
    rows = (
        pl.scan_lines(source, name="text", row_index_name="line", row_index_offset=1)
        .select("line", pl.col("text").str.splitn(" ", len(names)).struct.rename_fields(names))
        .unnest("text")
        .with_columns(
            pl.col("thread", "trace_id").str.strip_chars("[]"),
            timestamp=(pl.col("day") + pl.col("clock")).str.to_datetime("%Y-%m-%d%H:%M:%S%.3f"),
        )
        .drop("day", "clock", "dash")
        .collect(engine="streaming")
        .lazy()
    )
    is_error = pl.col("level") == "ERROR"
    errors = rows.filter(is_error).sort("timestamp", "line").with_row_index("incident", 1)
    errors = errors.with_columns(template=pl.col("message").str.replace_all(r"\d+", "<*>"))
    before = (pl.col("at") - pl.col("timestamp")).dt.total_milliseconds()
    events = (
        rows.join(
            errors.select("incident", "trace_id", at="timestamp", error="message"), "trace_id"
        )
        .filter(before.abs() <= 10_000)
        .sort("incident", "timestamp", "line")
    )
    cause = pl.coalesce(
        pl.when(
            pl.col("error").str.contains(error, literal=True)
            & pl.col("message").str.contains(after, literal=True)
            & before.is_between(0, seconds * 1000)
        ).then(pl.lit(name))
        for name, error, after, seconds in RULES
    )
    causes = events.group_by("incident").agg(cause=cause.max())
    incidents = errors.join(causes, "incident", maintain_order="left")
    plans = [
        incidents.sink_parquet(task.out, compression="snappy", lazy=True),
        events.drop("at", "error").sink_parquet(events_path(task), compression="snappy", lazy=True),
        rows.group_by(pl.col("timestamp").dt.truncate("1m")).agg(pl.len(), is_error.sum()),
        errors.group_by("template").len().top_k(10, by="len"),
        errors.select(pl.col("trace_id").n_unique()),
    ]
    pl.collect_all(plans, engine="streaming")


def by_duckdb(task: Task, source: str) -> None:
    import duckdb

    cause = " ".join(
        f"WHEN contains(error, '{error}') AND contains(message, '{after}')"
        f" AND timestamp BETWEEN failed - INTERVAL {seconds} SECOND AND failed THEN '{name}'"
        for name, error, after, seconds in RULES
    )
    script = rf"""
        CREATE TABLE log AS SELECT text[:23]::TIMESTAMP AS timestamp, part[3][2:-2] AS thread,
            part[4] AS level, part[5][2:-2] AS trace_id, part[6] AS logger,
            substr(text, strpos(text, ' - ') + 3) AS message
          FROM (SELECT text, string_split(text, ' ') AS part FROM read_csv('{source}',
            columns = {{text: 'VARCHAR'}}, delim = '\x1f', quote = '', auto_detect = false));
        CREATE TABLE errors AS SELECT row_number() OVER (ORDER BY timestamp, rowid) AS incident, *,
            rowid + 1 AS line, regexp_replace(message, '\d+', '<*>', 'g') AS template
          FROM log WHERE level = 'ERROR';
        CREATE TABLE events AS SELECT incident, log.*, log.rowid + 1 AS line,
            errors.timestamp AS failed, errors.message AS error
          FROM errors JOIN log USING (trace_id)
          WHERE abs(epoch_ms(log.timestamp) - epoch_ms(errors.timestamp)) <= 10000;
        COPY (FROM errors JOIN (SELECT incident, max(CASE {cause} END) AS cause FROM events
          GROUP BY incident) USING (incident) ORDER BY incident) TO '{task.out}';
        COPY (SELECT * EXCLUDE (failed, error) FROM events ORDER BY incident, timestamp, line)
          TO '{events_path(task)}';
    """.replace(r"\x1f", "\x1f")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(script)
        for query in (
            "date_trunc('minute', timestamp), count(*), countif(level = 'ERROR') FROM log"
            " GROUP BY 1",
            "template, count(*) FROM errors GROUP BY 1 ORDER BY 2 DESC LIMIT 10",
            "count(DISTINCT trace_id) FROM errors",
        ):
            database.execute(f"SELECT {query}").fetchall()


# These jobs are run only by the command, so cleave's entry is its command line.
def command(task: Task, source: str) -> list[str]:
    return ["cleave", "logs", source, "--from=log", "-o", task.out, "--events", events_path(task)]


ROUTES = {"cleave": command, "polars": by_polars, "duckdb": by_duckdb}


def fault(task: Task, _result: object) -> str | None:
    """A request has one error at most, and all its lines lie within a second or two."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    from checks import difference

    def among(table: pa.Table, others: pa.Table) -> Any:
        return pc.is_in(table["trace_id"], others["trace_id"].combine_chunks())

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    errors = truth.filter(pc.equal(truth["level"], "ERROR"))
    events = truth.filter(among(truth, errors))
    cause = pa.nulls(len(errors), pa.string())
    for name, error, after, _ in RULES:
        is_warned = among(errors, events.filter(pc.match_substring(events["message"], after)))
        is_it = pc.and_(is_warned, pc.match_substring(errors["message"], error))
        cause = pc.if_else(is_it, name, cause)
    errors = errors.append_column("cause", cause)
    order = [("trace_id", "ascending"), ("timestamp", "ascending")]
    return difference(pq.read_table(task.out, columns=errors.column_names), errors) or difference(
        pq.read_table(events_path(task), columns=events.column_names).sort_by(order),
        events.sort_by(order),
    )
