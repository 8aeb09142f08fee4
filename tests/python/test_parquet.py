"""Parquet output, as pyarrow, Polars and DuckDB read it."""

import io
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import cleave
from columnar_tables import differing, edges, nested, phrases, shapes, text


def read_with_duckdb(path):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        return connection.read_parquet(str(path)).to_arrow_table()


READERS = {
    "pyarrow": pq.read_table,
    "polars": lambda path: pl.read_parquet(path).to_arrow(),
    "duckdb": read_with_duckdb,
}


@pytest.fixture
def written(tmp_path):
    def write(table, **options):
        cleave.write(table, tmp_path / "out.parquet", **options)
        return tmp_path / "out.parquet"

    return write


def chunks(path, group=0):
    rows = pq.read_metadata(path).row_group(group)
    return {rows.column(at).path_in_schema: rows.column(at) for at in range(rows.num_columns)}


def assert_all_read(path, table):
    faults = {name: differing(read(path), table) for name, read in READERS.items()}
    assert faults == {name: [] for name in READERS}


@pytest.mark.parametrize("codec", ["snappy", "none", "zstd", "gzip", "lz4"])
def test_every_shape_in_every_codec(written, codec):
    table = shapes() if codec in ("snappy", "none") else shapes().slice(20_000, 9000)
    path = written(table, compression=codec)
    assert_all_read(path, table)
    named = {chunk.compression for chunk in chunks(path).values()}
    assert named == {"UNCOMPRESSED" if codec == "none" else codec.upper()}


@pytest.mark.parametrize("rows", [0, 1, 2, 9, 257, 258])
def test_short_slices(written, rows):
    table = shapes().slice(27_995, rows)
    path = written(table)
    assert_all_read(path, table)
    assert pq.read_schema(path) == table.schema
    assert pq.read_metadata(path).num_row_groups == min(rows, 1)


@pytest.mark.parametrize("make", [nested, edges])
def test_nested_types_and_edge_values(written, make):
    table = make().slice(1)
    assert_all_read(written(table), table)


def test_many_row_groups_from_ragged_batches(written):
    table = shapes().slice(0, 3000)
    for name in nested().column_names:
        table = table.append_column(name, nested()[name])
    cuts = [0, 1, 2, 300, 300, 1001, 2999, 3000]
    ragged = pa.concat_tables(table.slice(a, b - a) for a, b in zip(cuts, cuts[1:], strict=False))
    path = written(ragged, memory="4MB", threads=3)
    assert pq.read_metadata(path).num_row_groups > 3
    assert_all_read(path, table)


def test_encodings_suit_the_values(written):
    expected = {
        "counter": {"DELTA_BINARY_PACKED"},
        "random": {"DELTA_BINARY_PACKED"},
        "any_long": {"PLAIN"},
        "precise": {"PLAIN"},
        "sorted_text": {"DELTA_BYTE_ARRAY"},
        "hash": {"DELTA_LENGTH_BYTE_ARRAY"},
        "category": {"PLAIN", "RLE_DICTIONARY"},
        "rating": {"PLAIN", "RLE_DICTIONARY"},
        "late_text": {"PLAIN", "RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY"},
    }
    found = chunks(written(shapes().select(list(expected))))
    assert {name: set(chunk.encodings) - {"RLE"} for name, chunk in found.items()} == expected


def test_no_column_is_much_larger_than_pyarrow_makes_it(written, tmp_path):
    pq.write_table(shapes(), tmp_path / "peer.parquet")
    peers = chunks(tmp_path / "peer.parquet")
    larger = {
        name: (chunk.total_compressed_size, peers[name].total_compressed_size)
        for name, chunk in chunks(written(shapes())).items()
        if chunk.total_compressed_size > 1.05 * peers[name].total_compressed_size + 200
    }
    assert larger == {}


def test_statistics_are_exact(written):
    for name, chunk in chunks(written(shapes())).items():
        column, found = shapes()[name], chunk.statistics
        assert found.null_count == column.null_count, name
        bounds = (found.min, found.max) if found.has_min_max else (None, None)
        assert bounds == tuple(pc.min_max(column).as_py().values()), name


def test_nan_leaves_no_bounds_and_zero_covers_both_signs(written):
    path = written(pa.table({"nan": [1.0, math.nan] * 500, "zero": [0.0, -0.0] * 500}))
    found = chunks(path)
    assert not found["nan"].statistics.has_min_max
    zero = found["zero"].statistics
    assert (str(zero.min), str(zero.max)) == ("-0.0", "0.0")
    assert [str(value) for value in pq.read_table(path)["zero"].to_pylist()[:2]] == ["0.0", "-0.0"]


@pytest.mark.parametrize(
    "value",
    ["a" * 300, "x" + "é" * 300, "a" + "\U0010ffff" * 99, "b" + "\x7f" * 300, b"a" + b"\xff" * 300],
)
def test_long_bounds_are_cut_but_still_hold(written, value):
    found = chunks(written(pa.table({"v": [value]})))["v"].statistics
    assert found.min < value < found.max
    assert len(found.max_raw) <= 256


def test_text_with_no_short_upper_bound_has_none(written):
    assert not chunks(written(pa.table({"v": [b"\xff" * 300]})))["v"].statistics.has_min_max


def test_the_other_types_of_arrow_come_back(written):
    words = pa.array(["a", None, "a text too long to lie inside its view", ""] * 300)
    numbers = pa.array([1, None, 100, 0] * 300)
    text_types = [pa.large_string(), pa.string_view(), pa.large_binary(), pa.binary_view()]
    number_types = [pa.int8(), pa.uint16(), pa.uint64(), pa.duration("us"), pa.time64("us")]
    number_types += [pa.timestamp("ms", "Asia/Tokyo"), pa.timestamp("ns"), pa.decimal256(50, 2)]
    columns = [words.cast(type) for type in text_types] + [numbers.cast(t) for t in number_types]
    columns += [words.dictionary_encode(), pa.nulls(1200)]
    table = pa.table({str(column.type): column for column in columns}).slice(3)
    assert pq.read_table(written(table)).equals(table)


@pytest.mark.parametrize("type", [pa.string(), pa.string_view(), pa.int64()])
def test_a_null_among_the_values_of_a_dictionary(written, type):
    values = pa.array(["0", "3", None, "1", None, "2"]).cast(type).slice(1)
    indices = pa.array([4, 0, 1, None, 2, 3, 4], pa.int8())
    column = pa.DictionaryArray.from_arrays(indices, values, ordered=True)
    lists = pa.ListArray.from_arrays([0, 1, 3, 3, 4, 5, 6, 7], column)
    table = pa.table({"flat": column, "lists": lists}).slice(1)
    assert pq.read_table(written(table)).to_pydict() == table.to_pydict()


def test_polars_categories(written):
    frame = pl.DataFrame({"kind": ["a", None, "b"]}, {"kind": pl.Categorical})
    assert pl.read_parquet(written(frame)).equals(frame)


def test_old_readers_can_parse_who_wrote_the_file(written):
    """Hive 2's Parquet library refuses DELTA_BYTE_ARRAY from a writer that it cannot tell."""
    writer = pq.read_metadata(written(pa.table({"v": [1]}))).created_by
    assert re.fullmatch(r"cleave version [\d.]+ \(build \w+\)", writer)


def test_polars_frames_and_seconds(written):
    frame = pl.from_arrow(shapes().slice(0, 2000)).with_columns(tags=pl.concat_list("category"))
    assert pl.read_parquet(written(frame)).equals(frame)
    seconds = pa.table({"at": pa.array([1, None], pa.timestamp("s"))})
    assert differing(pq.read_table(written(seconds)), seconds) == []


def test_bytes_under_a_null_are_left_out(written):
    full = pa.array(["one", "hidden", "three"])
    column = pa.Array.from_buffers(pa.string(), 3, [pa.py_buffer(b"\x05"), *full.buffers()[1:]])
    path = written(pa.table({"v": column}), compression="none")
    assert pq.read_table(path)["v"].to_pylist() == ["one", None, "three"]
    assert b"hidden" not in path.read_bytes()


def test_required_columns(written):
    schema = pa.schema([pa.field("id", pa.int64(), nullable=False)], {"owner": "sales"})
    table = pa.table({"id": range(1000)}, schema)
    assert_all_read(written(table), table)
    assert pq.read_schema(written(table)).equals(schema, check_metadata=True)
    with pytest.raises(cleave.Error, match="'id' has nulls"):
        written(pa.Table.from_arrays([pa.array([1, None])], schema=schema))


def test_a_type_that_parquet_lacks_is_named(written, tmp_path):
    with pytest.raises(cleave.Error, match="cannot hold column 'span'"):
        written(pa.table({"span": pa.array([(1, 2, 3)], pa.month_day_nano_interval())}))
    assert list(tmp_path.iterdir()) == []


def test_millions_of_nulls_around_a_few_values(written):
    rows = np.arange(3_300_000)
    table = pa.table({"v": pa.array(rows % 3 == 0, mask=rows % 2_200_000 != 1_100_000)})
    assert_all_read(written(table), table)


def test_a_pipe_gets_the_same_bytes(written, tmp_path):
    table = shapes().slice(0, 5000)
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit((tmp_path / "pipe").read_bytes)
        cleave.write(table, tmp_path / "pipe", to="parquet", memory="8MB")
    assert piped.result() == written(table, memory="8MB").read_bytes()
    assert pq.read_table(io.BytesIO(piped.result())).equals(table)


def test_two_thousand_columns(written):
    rng = np.random.default_rng(3)
    kinds = [rng.integers(0, 100, 500), rng.random(500), text(range(500)), phrases(rng, 500, 3)]
    table = pa.table({f"c{at}": kinds[at % 4] for at in range(2000)})
    assert pq.read_table(written(table)).equals(table)
