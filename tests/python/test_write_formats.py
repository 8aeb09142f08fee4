"""Other tools read Arrow, CSV and JSON Lines to the values that were written."""

import datetime as dt
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pytest

import cleave

ROWS = pa.table(
    {
        "long": [-(2**63), 0, None, 2**63 - 1],
        "double": [1.0, 0.1 + 0.2, None, -1e-300],
        "text": ['a,"b"\n林', "", None, " \\N\t"],
        "flag": [True, False, None, True],
        "money": [Decimal("12345678901.25"), Decimal("-0.05"), None, Decimal("0.00")],
        "day": [dt.date(2024, 2, 29), dt.date(1969, 12, 31), None, dt.date(9999, 12, 31)],
        "at": pa.array([1_700_000_000_500_000, 0, None, -1], pa.timestamp("us")),
        "instant": pa.array([1_700_000_000_000_001, 0, None, -1], pa.timestamp("us", "UTC")),
    }
)
TABLE = pa.concat_tables([ROWS] * 20_000).combine_chunks()
POLARS_TYPES = pl.DataFrame(ROWS).schema
SQL_TYPES = [
    "BIGINT",
    "DOUBLE",
    "VARCHAR",
    "BOOLEAN",
    "DECIMAL(13,2)",
    "DATE",
    "TIMESTAMP",
    "TIMESTAMPTZ",
]
COLUMNS = dict(zip(ROWS.column_names, SQL_TYPES, strict=True))


def by_duckdb(query):
    return duckdb.connect(config={"autoinstall_known_extensions": False}).sql(query)


def csv_by_pyarrow(path):
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(column_types=ROWS.schema),
    )


def json_by_pyarrow(path):
    exact = pyarrow.json.ParseOptions(explicit_schema=pa.schema([ROWS.schema.field("money")]))
    return pyarrow.json.read_json(path, parse_options=exact).select(ROWS.column_names)


def json_by_polars(path):
    # It has no decimals in JSON.
    frame = pl.read_ndjson(path, schema=dict(POLARS_TYPES) | {"money": pl.Float64})
    return frame.cast({"money": pl.String})


READERS = {
    "pyarrow.arrow": lambda path: pa.ipc.open_file(path).read_all(),
    "polars.arrow": pl.read_ipc,
    "pyarrow.csv": csv_by_pyarrow,
    "polars.csv": lambda path: pl.read_csv(path, schema=POLARS_TYPES),
    "polars.csv.gz": lambda path: pl.read_csv(path, schema=POLARS_TYPES),
    "duckdb.csv": lambda path: by_duckdb(f"FROM read_csv('{path}', columns={COLUMNS})"),
    "duckdb.csv.zst": lambda path: by_duckdb(f"FROM read_csv('{path}', columns={COLUMNS})"),
    "pyarrow.jsonl": json_by_pyarrow,
    "polars.jsonl": json_by_polars,
    "duckdb.jsonl.gz": lambda path: by_duckdb(f"FROM read_json('{path}', columns={COLUMNS})"),
}
# By default these cannot tell the empty string from null in CSV.
EMPTY_AND_NULL_BECOME = {"pyarrow.csv": "", "duckdb.csv": None, "duckdb.csv.zst": None}


@pytest.mark.parametrize("name", READERS)
def test_other_tools_read_the_same_values(tmp_path, name):
    cleave.write(TABLE, tmp_path / name)
    got = pa.table(READERS[name](tmp_path / name)).cast(ROWS.schema)
    rows = ROWS
    if name in EMPTY_AND_NULL_BECOME:
        texts = [text or EMPTY_AND_NULL_BECOME[name] for text in ROWS["text"].to_pylist()]
        rows = ROWS.set_column(2, "text", [texts])
    assert got.slice(0, 4).to_pylist() == rows.to_pylist()
    assert got.equals(pa.concat_tables([rows] * 20_000))


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_arrow_holds_views_and_dictionaries_once(tmp_path, compression):
    words = pl.Series([f"a word of some length {n % 1000}" for n in range(200_000)])
    frame = pl.DataFrame({"view": words, "kind": words.cast(pl.Categorical)})
    frame = frame.with_columns(nested=pl.struct("kind", items=pl.concat_list("view")))
    cleave.write(frame, tmp_path / "out.feather", compression=compression)
    assert pl.read_ipc(tmp_path / "out.feather").cast(frame.schema).equals(frame)
    assert (tmp_path / "out.feather").stat().st_size < 200_000 * 4 * 35


def test_tiny_batches_are_joined(tmp_path):
    stream = pa.RecordBatchReader.from_batches(ROWS.schema, ROWS.to_batches() * 1000)
    cleave.write(stream, tmp_path / "out.arrow")
    file = pa.ipc.open_file(tmp_path / "out.arrow")
    assert file.num_record_batches < 10
    assert file.read_all().equals(TABLE.slice(0, 4000))


def test_arrow_without_rows_keeps_its_schema(tmp_path):
    cleave.write(ROWS.slice(0, 0), tmp_path / "out.ipc")
    assert pa.ipc.open_file(tmp_path / "out.ipc").read_all().equals(ROWS.slice(0, 0))


def test_arrow_goes_down_a_pipe(cli):
    data = cli("convert", "-", "-o", "-", "--to", "arrow", stdin="a\n1\n", text=False).stdout
    assert pa.ipc.open_file(data).read_all().to_pydict() == {"a": [1]}
