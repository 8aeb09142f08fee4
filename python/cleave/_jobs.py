"""Reading, converting and writing."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol, Unpack

from . import _native
from ._files import Source, Target, sources, target
from ._option_types import ConvertOptions, ReadOptions, WriteOptions
from ._options import encode
from ._summary import Counts, report

if TYPE_CHECKING:
    import pyarrow as pa


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _batches(stream: ArrowStream) -> "pa.RecordBatchReader":
    import pyarrow as pa  # Slow to import, and `convert` does without it.

    return pa.RecordBatchReader.from_stream(stream)


def read(path: Source, **options: Unpack[ReadOptions]) -> "pa.Table":
    """Reads files, globs, folders, bytes or file objects into one table."""
    settings = encode(options, reading=True, writing=False)
    stream, summary = _native.read(sources(path, options), settings)
    report(summary)
    return _batches(stream).read_all()


def scan(path: Source, **options: Unpack[ReadOptions]) -> "pa.RecordBatchReader":
    """As `read`, but a batch at a time, in bounded memory. Dropping the reader stops the job.

    It returns once the types are final, which takes a pass over the input unless all are declared.
    """
    import pyarrow as pa

    settings = encode(options, reading=True, writing=False)
    job = _native.Scan(sources(path, options), settings)

    def batches() -> Iterator[pa.RecordBatch]:
        while (stream := job.next()) is not None:
            yield from _batches(stream)
        report(job.summary())

    return pa.RecordBatchReader.from_batches(_batches(job.empty()).schema, batches())


def convert(path: Source, out: Target, **options: Unpack[ConvertOptions]) -> Counts:
    """Writes what `read` would return to `out`, in the format that its extension or `to` names."""
    settings = encode(options, reading=True, writing=True)
    return report(_native.convert(sources(path, options, out), target(out), settings))


def write(table: ArrowStream, out: Target, **options: Unpack[WriteOptions]) -> Counts:
    """Writes a pyarrow, Polars, pandas or DuckDB table, or any other Arrow stream, to `out`."""
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"expected an object with __arrow_c_stream__, not {type(table).__name__}")
    return report(_native.write(table, target(out), encode(options, reading=False, writing=True)))


def sniff(path: Source, **options: Unpack[ReadOptions]) -> dict[str, Any]:
    """Says what a file, or the first of several, really is, as `cleave sniff --json` does."""
    settings = encode(options, reading=True, writing=False)
    found: dict[str, Any] = json.loads(_native.sniff(sources(path, options), settings))
    return found
