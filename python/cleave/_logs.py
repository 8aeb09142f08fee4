"""Errors in logs, with what led up to them."""

import datetime
import json
import os
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from . import _native, _summary
from ._contracts import _paths
from ._files import Path, Source, sources
from ._option_types import ReadOptions
from ._options import encode
from ._tables import _check_count


class LogEvent(TypedDict):
    timestamp: str | None
    level: str | None
    source: str
    logger: str | None
    thread: str | None
    trace_id: str | None
    file: str
    line: int
    message: str


class Incident(LogEvent):
    """An error, whose own fields are those of an event."""

    incident: int
    template: str
    code: str | None
    cause: str | None
    evidence: list[LogEvent]
    events: list[LogEvent]
    events_omitted: int


class LogFindings(TypedDict):
    records: dict[str, int]
    errors: int
    error_rate: float
    failed_requests: int | None
    top_errors: list[dict[str, Any]]
    top_codes: list[dict[str, Any]]
    durations: list[dict[str, Any]]
    bucket_seconds: int
    timeline: list[dict[str, Any]]
    incidents: list[Incident]
    causes: list[dict[str, Any]]


def logs(
    path: Source,
    *,
    rules: Path | Iterable[Path] = (),
    window: float | str | datetime.timedelta | None = None,
    max_events: int | None = None,
    top: int | None = None,
    output: Path = "",
    events: Path = "",
    report: Path = "",
    **options: Unpack[ReadOptions],
) -> LogFindings:
    """Returns what `cleave logs --json` prints: the counts, and an incident for each error.

    A `window` that is a number is in seconds. `output` and `events` name tables to write, and
    `report` an HTML page.
    """
    _check_count("max_events", max_events)
    _check_count("top", top)
    if isinstance(window, datetime.timedelta):
        window = window.total_seconds()
    text, summary = _native.logs(
        sources(path, options),
        encode(options, reading=True, writing=False),
        _paths(rules),
        b"" if window is None else str(window).encode(),
        max_events,
        top,
        [os.fsencode(name) for name in (output, events, report)],
    )
    _summary.report(summary)
    findings: LogFindings = json.loads(text)
    return findings
