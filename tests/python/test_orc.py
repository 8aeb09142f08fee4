"""ORC output, as pyarrow reads it. Spark's view is in test_columnar_in_spark.py."""

import datetime as dt
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import orc

import cleave
from columnar_tables import differing, edges, nested, shapes


@pytest.fixture
def written(tmp_path):
    def write(table, **options):
        cleave.write(table, tmp_path / "out.orc", **options)
        return tmp_path / "out.orc"

    return write


@pytest.mark.parametrize(
    ("codec", "name"),
    [
        ("snappy", "SNAPPY"),
        ("none", "UNCOMPRESSED"),
        ("zstd", "ZSTD"),
        ("gzip", "ZLIB"),
        ("lz4", "LZ4"),
    ],
)
def test_every_shape_in_every_codec(written, codec, name):
    table = shapes() if codec in ("snappy", "none") else shapes().slice(20_000, 9000)
    file = orc.ORCFile(written(table, compression=codec))
    assert file.compression == name
    assert differing(file.read(), table) == []


@pytest.mark.parametrize("rows", [0, 1, 2, 9, 513, 10_000, 10_001])
def test_short_slices(written, rows):
    table = shapes().slice(24_495, rows)
    file = orc.ORCFile(written(table))
    assert (file.nrows, file.nstripes) == (rows, min(rows, 1))
    assert differing(file.read(), table) == []


def test_many_stripes_with_nested_types(written):
    table = nested(25_000).slice(1)
    file = orc.ORCFile(written(table, memory="4MB", threads=3))
    assert file.nstripes == file.nstripe_statistics > 3
    assert differing(file.read(), table) == []


def test_edge_values(written):
    table = edges().slice(2, 7)  # pyarrow reads ORC's times as nanoseconds, which end in 2262.
    found = orc.read_table(written(table))
    assert differing(found, table) == []
    assert (found["zoneless"].type.tz, found["zoned"].type.tz) == (None, "UTC")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_times_on_both_sides_of_1970(written, unit):
    ticks = [
        sign * (10**power + odd) for sign in (1, -1) for power in range(10) for odd in (-1, 0, 1)
    ]
    table = pa.table({"at": pa.array(ticks, pa.timestamp(unit))})
    assert differing(orc.read_table(written(table)), table) == []


def test_integer_runs_of_every_kind(written):
    rng = np.random.default_rng(11)
    pieces = []
    for _ in range(1500):
        count, bits = rng.integers(1, 700), rng.integers(0, 63)
        piece = rng.integers(0, 2**bits, count)
        kind = rng.integers(5)
        if kind == 0:
            piece = np.sort(piece)[:: rng.choice([1, -1])]
        elif kind == 1:
            piece = np.arange(count) * (piece[0] >> 10)
        elif kind == 2:
            piece >>= np.where(rng.random(count) < rng.random() ** 4 / 8, 0, rng.integers(0, 40))
        elif kind == 3:
            piece = np.repeat(piece, rng.integers(1, 12, count))[:count]
        pieces.append(piece + (rng.integers(-(2**62), 2**62) >> rng.integers(0, 64)))
    table = pa.table({"v": np.concatenate(pieces)})
    assert orc.read_table(written(table)).equals(table)


def test_the_file_is_no_larger_than_pyarrow_makes_it(written, tmp_path):
    orc.write_table(shapes(), tmp_path / "peer.orc", compression="snappy")
    assert written(shapes()).stat().st_size < (tmp_path / "peer.orc").stat().st_size


def test_types_that_orc_lacks_keep_their_values(written):
    words = pa.array(["a", None, "a text too long to lie inside its view"])
    columns = [
        words.cast(pa.large_string()),
        words.cast(pa.string_view()),
        words.dictionary_encode(),
    ]
    columns += [pa.array([2**bits - 1, None, 0], f"uint{bits}") for bits in (8, 16, 32, 64)]
    columns += [pa.array([-128, None, 127], type) for type in (pa.int8(), pa.int16())]
    columns += [
        pa.nulls(3),
        pa.array([b"ab", None, b"cd"], pa.binary(2)),
        pa.array([dt.date(2024, 2, 29), None, dt.date(1900, 1, 1)], pa.date64()),
        pa.array([[1, 2], None, [3, None]], pa.list_(pa.uint8(), 2)),
        pa.array([[{"n": 1}], [], None], pa.large_list(pa.struct([("n", pa.uint32())]))),
    ]
    table = pa.table({str(column.type): column for column in columns})
    assert orc.read_table(written(table)).to_pydict() == table.to_pydict()


def test_polars_frames(written):
    frame = pl.DataFrame({"kind": ["a", None, "b"], "tags": [["x"], None, []]})
    frame = frame.with_columns(pl.col("kind").cast(pl.Categorical))
    assert orc.read_table(written(frame)).to_pydict() == frame.to_dict(as_series=False)


def test_a_type_that_nothing_holds_is_named(written, tmp_path):
    with pytest.raises(cleave.Error, match="ORC cannot hold column 'spans'"):
        written(pa.table({"spans": [[dt.timedelta(1)]]}))
    assert list(tmp_path.iterdir()) == []


def test_a_pipe_gets_the_same_bytes(written, tmp_path):
    table = shapes().slice(0, 5000)
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit((tmp_path / "pipe").read_bytes)
        cleave.write(table, tmp_path / "pipe", to="orc", memory="8MB")
    assert piped.result() == written(table, memory="8MB").read_bytes()
