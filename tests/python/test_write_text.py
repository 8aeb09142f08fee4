"""How values are spelled in CSV and JSON Lines."""

import datetime as dt
import gzip
import json
import math
import random
import struct
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import cleave


@pytest.fixture
def written(tmp_path):
    def write(columns, name="out.csv", **options):
        cleave.write(pa.table(columns), tmp_path / name, **options)
        return (tmp_path / name).read_bytes()

    return write


@pytest.fixture
def lines(written):
    return lambda column: written({"v": column}, out_header_rows=0).decode().split("\n")[:-1]


def one(value, type=None):
    return pa.array([value], type)


MAP = pa.map_(pa.string(), pa.int64())
ID = "00112233-4455-6677-8899-aabbccddeeff"
SPELLINGS = [  # A value, its CSV, and its JSON if that is not the same text in quotes.
    (one(True), "true", "true"),
    (one(-128, pa.int8()), "-128", "-128"),
    (one(2**64 - 1, pa.uint64()), str(2**64 - 1), str(2**64 - 1)),
    (one(1.0), "1.0", "1.0"),
    (one(-0.0), "-0.0", "-0.0"),
    (one(1e15), "1000000000000000.0", "1000000000000000.0"),
    (one(1e300), "1e+300", "1e+300"),
    (one(0.1, pa.float32()), "0.1", "0.1"),
    (one(1.5, pa.float16()), "1.5", "1.5"),
    (one(math.nan), "NaN", None),
    (one(-math.inf, pa.float32()), "-Infinity", None),
    (one(Decimal("-0.05"), pa.decimal32(4, 2)), "-0.05", "-0.05"),
    (one(Decimal("1E-12"), pa.decimal64(15, 12)), "0.000000000001", "0.000000000001"),
    (one(Decimal("12E2"), pa.decimal128(5, -2)), "1200", "1200"),
    (one(Decimal("9" * 36 + ".10")), "9" * 36 + ".10", "9" * 36 + ".10"),
    (one(Decimal("-" + "9" * 70)), "-" + "9" * 70, "-" + "9" * 70),
    (one(dt.date(1, 2, 3)), "0001-02-03", None),
    (one(dt.date(1969, 12, 31), pa.date64()), "1969-12-31", None),
    (one(2**31 - 1, pa.date32()), "+5881580-07-11", None),
    (one(-1, pa.timestamp("ms")), "1969-12-31 23:59:59.999", '"1969-12-31T23:59:59.999"'),
    (one(0, pa.timestamp("s", "Asia/Tokyo")), "1970-01-01 00:00:00Z", '"1970-01-01T00:00:00Z"'),
    (one(1, pa.time64("ns")), "00:00:00.000000001", None),
    (one(86399, pa.time32("s")), "23:59:59", None),
    (one(-1500, pa.duration("ms")), "PT-1.5S", None),
    (one((1, 2, 0), pa.month_day_nano_interval()), "P1M2D", None),
    (one(uuid.UUID(ID).bytes, pa.uuid()), ID, None),
    (one(None), "", "null"),
    (one("a\x01\\é", pa.string_view()), "a\x01\\é", r'"a\u0001\\é"'),
    (one("x", pa.large_string()).dictionary_encode(), "x", None),
    (pc.run_end_encode(one("x")), "x", None),
    (pa.UnionArray.from_sparse(one(1, pa.int8()), [one(7), one("x")]), "x", None),
    (one(b"abcd", pa.binary(4)), "abcd", '"YWJjZA=="'),
    (one([1, None], pa.large_list(pa.int8())), r'"1,\N"', "[1,null]"),
    (one([], pa.list_view(pa.int8())), '""', "[]"),
    (one([[1], []], pa.list_(pa.list_(pa.int8()), 2)), '"[[1],[]]"', "[[1],[]]"),
    (one([("a", 1), ("b", 2)], MAP), '"a:1,b:2"', '{"a":1,"b":2}'),
    (one([(1, "x")], pa.map_(pa.int8(), pa.string())), "1:x", '{"1":"x"}'),
    (one({"a": [1], "b": None}), '"{""a"":[1],""b"":null}"', '{"a":[1],"b":null}'),
]


@pytest.mark.parametrize(("value", "csv", "as_json"), SPELLINGS, ids=[s[1] for s in SPELLINGS])
def test_each_type_has_its_spelling(written, lines, value, csv, as_json):
    sliced = pa.concat_arrays([value] * 3).slice(1)
    assert lines(sliced) == [csv] * 2
    line = '{"v":' + (as_json or json.dumps(csv)) + "}\n"
    assert written({"v": sliced}, "out.jsonl").decode() == line * 2


def test_integers_of_every_length(lines):
    values = [s * (10**n + d) for n in range(19) for d in (-1, 0, 1) for s in (1, -1)] + [-(2**63)]
    assert lines(values) == [str(value) for value in values]


def test_doubles_are_as_short_as_they_can_be(lines):
    rng = random.Random(1)
    values = [round(rng.gauss(0, 10 ** rng.randrange(10)), rng.randrange(11)) for _ in range(20000)]
    values += [math.nextafter(value, 1) for value in values[:5000]]
    values += filter(math.isfinite, struct.unpack("5000d", rng.randbytes(40000)))
    assert [Decimal(line) for line in lines(values)] == [Decimal(repr(v)) for v in values]


def test_times_agree_with_python(lines):
    rng = random.Random(2)
    span = dt.datetime.max - dt.datetime.min
    values = [dt.datetime.min + span * rng.random() for _ in range(5000)]
    assert [dt.datetime.fromisoformat(line) for line in lines(values)] == values


ESCAPED = {"out_quote": "none", "out_escape": "\\"}
FIELDS = [
    ({}, ["a b", ""], 'a b,""\n'),
    ({}, ['say "x"', "1\r2"], '"say ""x""","1\r2"\n'),
    ({}, ["\\N", "\ufeffx"], '"\\N","\ufeffx"\n'),
    ({}, ["a", "b"], '"a",b\n'),
    ({}, [None, pa.scalar(None, pa.int8())], ',""\n'),
    ({"out_delimiter": "||"}, ["x|", "y|"], '"x|"||y|\n'),
    ({"out_delimiter": "||"}, ["|x|y", None], "|x|y||\n"),
    ({"out_delimiter": "."}, [1.5, 2], '"1.5".2\n'),
    ({"out_delimiter": "spaces"}, ["x\ty", None], '"x\ty" \\N\n'),
    ({"out_record_end": "<>"}, ["x<", "y<>"], 'x<,"y<>"<>'),
    ({"out_quote": "«"}, ["x«", "»"], "«x«««,»\n"),
    ({"out_null": "0"}, ["0", None], '"0",0\n'),
    ({"out_escape": "\\"}, ['"', "\\"], '"\\"",\\\\\n'),
    ({"out_newlines": "escape"}, ["x\r\ny\\", '"'], 'x\\r\\ny\\\\,""""\n'),
    (ESCAPED, ["x,y", "\r"], "x\\,y,\\\r\r\n"),
]


@pytest.mark.parametrize(("options", "row", "text"), FIELDS)
def test_fields_are_protected_only_where_needed(written, options, row, text):
    assert written({"a": row[:1], "b": row[1:]}, **options).decode().split("b", 1)[1].endswith(text)


def test_excel_runs_no_formula(written):
    table = {"=a": ["=1+1", " @x", "a-b"], "n": [-1, 2, 3]}
    text = "\ufeff'=a,n\r\n'=1+1,-1\r\n' @x,2\r\na-b,3\r\n"
    assert written(table, out_dialect="excel").decode() == text


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("hive", b"\x01\\N\x01true\x01AP8=\x01a\x031\x02b\x032\n"),
        ("mysql", b"\t\\N\t1\t\\0\xff\ta:1,b:2\n"),
        ("postgres", b"\t\\N\ttrue\t\\\\x00ff\ta:1,b:2\n"),
    ],
)
def test_databases_get_their_own_spellings(written, dialect, text):
    row = [one(""), one(None), one(True), one(b"\0\xff"), one([("a", 1), ("b", 2)], MAP)]
    assert written(dict(zip("abcde", row, strict=True)), out_dialect=dialect) == text


@pytest.mark.parametrize(
    ("options", "values", "message"),
    [
        ({"out_quote": "none"}, ["x,y"], "column 'v'.*'x,y'.*--out-escape"),
        ({"out_quote": "none"}, [""], "would be read as null"),
        ({"out_quote": "none"}, ["v"], "like the header"),
        ({"out_dialect": "hive"}, ["x\ry"], "--out-newlines escape"),
        ({"out_dialect": "hive"}, ["\\N"], "would be read as null"),
        ({"out_dialect": "mysql"}, ["\ufeffx"], "byte order mark"),
        ({"out_null": "-9"}, [1, -9], "would be read as null"),
        ({"out_null": "a,b"}, [None], "split wrongly"),
        ({"out_encoding": "latin1"}, ["é林"], "cannot spell.*林"),
        ({"out_encoding": "nonsense"}, ["x"], "unknown encoding"),
        ({"compression": "snappy"}, ["x"], "use gzip"),
        ({}, [["x,y"]], "--out-item-delimiter"),
        ({}, [[""]], "empty array"),
    ],
)
def test_what_cannot_be_spelled_is_refused(written, tmp_path, options, values, message):
    with pytest.raises(cleave.Error, match=message):
        written({"v": values}, **options)
    assert list(tmp_path.iterdir()) == []


MANY = {"n": range(300_000), "name": ["林晓"] * 300_000}
MANY_TEXT = "n,name\n" + "".join(f"{n},林晓\n" for n in MANY["n"])


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16be", "utf-8-sig", "iso-2022-cn"])
def test_parts_are_encoded_as_one_text(written, tmp_path, encoding):
    data = written(MANY, out_encoding=encoding)
    if encoding != "iso-2022-cn":  # Python lacks this one, which has shift states.
        assert data.decode(encoding) == MANY_TEXT
    assert cleave.read(tmp_path / "out.csv", encoding=encoding).equals(pa.table(MANY))


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("ZST", "zstd"), ("lz4", "lz4")])
def test_parts_are_compressed_as_one_text(written, suffix, codec):
    data = written(MANY, f"out.csv.{suffix}")
    assert len(data) < len(MANY_TEXT)
    assert pa.input_stream(pa.py_buffer(data), compression=codec).read().decode() == MANY_TEXT


def test_no_rows_still_make_a_valid_file(written):
    empty = {"a": pa.array([], pa.int8())}
    assert written(empty) == b"a\n"
    assert gzip.decompress(written(empty, "out.jsonl.gz")) == b""


def test_made_up_names_make_no_header(cli):
    assert cli("convert", "-", "-o", "-", stdin="1|2\n3|4\n").stdout == "1,2\n3,4\n"
