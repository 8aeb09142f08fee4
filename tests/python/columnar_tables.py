"""Seeded tables that lead the Parquet and ORC writers into each of their encodings."""

import datetime as dt
from decimal import Decimal
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROWS = 35_003  # Several pages of each column, and no multiple of a block.


def text(numbers, prefix=""):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def phrases(rng, rows, most, vocabulary=5000):
    letters = rng.integers(97, 123, (vocabulary, 9), dtype=np.uint8)
    words = pa.array([bytes(row[: 2 + at % 8]).decode() for at, row in enumerate(letters)])
    ends = np.concatenate([[0], np.cumsum(rng.integers(1, most + 1, rows))]).astype(np.int32)
    picks = (vocabulary * rng.random(ends[-1]) ** 3).astype(np.int64)
    return pc.binary_join(pa.ListArray.from_arrays(ends, words.take(picks)), " ")


def decimals(units, precision, scale):
    return pa.array(units).cast(pa.decimal128(38, 0)).view(pa.decimal128(precision, scale))


def without(column, missing):
    return pc.if_else(missing, pa.scalar(None, column.type), column)


@cache
def shapes(rows=ROWS):
    """Flat columns of each cardinality, order and sparsity, in the types that the reader yields."""
    rng = np.random.default_rng(7)
    row = np.arange(rows)
    wide = rng.integers(-(2**63), 2**63, rows)
    few = rng.integers(0, 7, rows)
    late = np.where(row < rows * 0.6, few, wide)
    dense = {
        "counter": row,
        "falling": -row * 1000 - rng.integers(0, 900, rows),
        "constant": np.full(rows, 42),
        "few": few,
        "runs": np.repeat(rng.integers(0, 10**6, rows), rng.integers(1, 40, rows))[:rows],
        "random": rng.integers(0, 10**9, rows),
        "any_long": wide,
        "each_width": wide >> (row // 600 % 64),
        "outliers": np.where(rng.random(rows) < 0.02, wide, rng.integers(0, 10**6, rows)),
        "late_variety": late,
        "extremes": np.where(row % 2, 2**63 - 1 - row, -(2**63) + row),
        "any_int": wide.astype(np.int32),
        "extreme_ints": np.where(row % 2, 2**31 - 1 - row, -(2**31) + row).astype(np.int32),
        "flag": few < 3,
        "flag_runs": row // 1000 % 2 == 0,
        "precise": rng.normal(size=rows),
        "price": np.floor(rng.lognormal(6, 2, rows)) / 100,
        "rating": few / 2,
        "single": rng.normal(size=rows).astype(np.float32),
        "money": decimals(rng.integers(-(10**11), 10**11, rows), 12, 2),
        "fee": decimals(few - 3, 3, 1),
        "huge": decimals(wide, 38, 10),
        "day": pa.array(rng.integers(-5000, 20000, rows).astype(np.int32), pa.date32()),
        "moment": pa.array(rng.integers(-(10**15), 2 * 10**15, rows), pa.timestamp("us")),
        "instant": pa.array(np.cumsum(few) * 10**6 + 17 * 10**14, pa.timestamp("us", "UTC")),
        "category": text(few, "类别"),
        "long_category": text(rng.integers(0, 500, rows), "a prefix longer than any key "),
        "empty": pa.array([""] * rows),
        "identifier": text(rng.integers(0, 10**8, rows), "CUST_"),
        "sorted_text": text(row + 10**6, "https://example.com/items/"),
        "hash": pa.array([rng.bytes(8).hex() for _ in row]),
        "late_text": text(np.where(row < rows * 0.3, few, wide)),
        "prose": phrases(rng, rows, 12),
        "blob": pa.array([rng.bytes(size) for size in few * 3]),
    }
    columns = {name: pa.array(column) for name, column in dense.items()}
    gaps = {
        "some": rng.random(rows) < 0.3,
        "most": rng.random(rows) < 0.99,
        "early": row < rows * 0.7,
        "late": row > rows * 0.7,
        "all": row >= 0,
    }
    for name in ["few", "random", "flag", "precise", "money", "moment", "category", "prose"]:
        for share, missing in gaps.items():
            columns[f"{name}_{share}_null"] = without(columns[name], missing)
    return pa.table(columns)


def nested(rows=3000):
    kinds = {
        "list": ([[1, None, 3], [], None, [4]], pa.list_(pa.int64())),
        "map": ([[("a", "x"), ("b", None)], None, []], pa.map_(pa.string(), pa.string())),
        "struct": (
            [{"n": 1, "tags": ["a", "b"]}, None, {"n": None, "tags": None}, {"n": 2, "tags": []}],
            pa.struct([("n", pa.int32()), ("tags", pa.list_(pa.string()))]),
        ),
        "between": ([1, 2, None], pa.int64()),
        "deep": ([[[1.5], None, []], None, [[None, 2.5]]], pa.list_(pa.list_(pa.float64()))),
    }
    return pa.table(
        {name: pa.array((cycle * rows)[:rows], type) for name, (cycle, type) in kinds.items()}
    )


def edges():
    """The ends of each type's range, and the moments that calendars and zones make awkward."""
    moments = [
        dt.datetime(1, 1, 1),
        dt.datetime(1582, 10, 10, 12),
        dt.datetime(1900, 1, 1, 0, 0, 0, 1),
        dt.datetime(1969, 12, 31, 23, 59, 58, 500_000),
        dt.datetime(1969, 12, 31, 23, 59, 59, 1),
        dt.datetime(1969, 12, 31, 23, 59, 59, 999_999),
        dt.datetime(1970, 1, 1),
        dt.datetime(2024, 3, 10, 2, 30),
        dt.datetime(2024, 11, 3, 1, 30, 0, 120_000),
        dt.datetime(9999, 12, 31, 23, 59, 59, 999_999),
    ]
    most = Decimal("9" * 28 + "." + "9" * 10)
    return pa.table(
        {
            "row": range(10),
            "zoneless": pa.array(moments, pa.timestamp("us")),
            "zoned": pa.array(moments, pa.timestamp("us", "UTC")),
            "day": [moment.date() for moment in moments],
            "decimal": pa.array([most, most.copy_negate(), 0, None, 1] * 2, pa.decimal128(38, 10)),
            "double": [float("inf"), -float("inf"), 5e-324, -0.0, None] * 2,
            "text": ["", "\0", "\U0010ffff" * 100, "é" * 70_000, None] * 2,
        }
    )


def same(got, want):
    if pa.types.is_map(want.type) and not pa.types.is_map(got.type):  # Polars has lists of pairs.
        want = want.cast(pa.list_(want.type.field(0).type))
    return got.cast(want.type).equals(want)


def differing(got, want):
    """The names of the columns that differ, which says more than two whole tables would."""
    assert got.column_names == want.column_names
    return [name for name in want.column_names if not same(got[name], want[name])]


def texts_without_a_greatest():
    """No short text sorts after the last of each list in both UTF-8 and UTF-16."""
    return [["a", "（b", "😀"], ["a", "ÿ" * 200]]
