"""cleave beside Spark's own CSV reader and writer. CLEAVE_TEST_SEEDS asks for more random cases."""

import os
import random
import re
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave
from spark_session import start_session

SEEDS = range(int(os.environ.get("CLEAVE_TEST_SEEDS", "8")))
PIECES = [*'\\\\\\""\',,;|^#\t\n\r nNa林', "\r\n", "\\\\", '\\"', '""', "||", "word"]
WHOLE = [None, "", "\\N", "NA", r"\\server\share", "C:\\dir\\", "C:\\a,b\\", 'say "hi"', '"', "\\"]
SCHEMA = "id bigint, a string, b string"
BLANKS = "".join(map(chr, range(33)))


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    session = start_session(tmp_path_factory.mktemp("spark"), "local[1]")
    yield session
    session.stop()


def hostile_rows(rng, count):
    def value():
        if rng.random() < 0.3:
            return rng.choice(WHOLE)
        return "".join(rng.choices(PIECES, k=rng.randint(1, 6)))

    return [(number, value(), value()) for number in range(count)]


def changed(rows, change):
    return [(n, *(value and change(value) for value in values)) for n, *values in rows]


def without(rows, *unwanted):
    return [row for row in rows if not set(row[1:]) & set(unwanted)]


def random_options(rng):
    """Options that mean the same in reading and in writing."""
    options = {
        "sep": rng.choice([",", ",", "\t", ";", "|", "||"]),
        "quote": rng.choice('""\''),
        "escape": rng.choice('\\\\\\^"'),
        "header": rng.random() < 0.5,
        "nullValue": rng.choice(["NA", "\\N", "NULL"]),
    }
    if rng.random() < 0.3:
        options["lineSep"] = rng.choice(["\n", "\r", "\x1e"])
    if rng.random() < 0.2 and options["escape"] != options["quote"]:
        options["charToEscapeQuoteEscaping"] = options["escape"]
    return options


def own_options(options):
    """The same, as the command and Python take them."""
    own = {"dialect": "spark", "delimiter": options["sep"], "null": options["nullValue"]}
    own |= {"quote": options["quote"], "escape": options["escape"]}
    own["header_rows"] = int(options["header"])
    return own | ({"record_end": options["lineSep"]} if "lineSep" in options else {})


def write_in_spark(spark, rows, folder, **options):
    spark.createDataFrame(rows, SCHEMA).write.options(**options).csv(str(folder))


def collected(frame):
    return sorted(tuple(row) for row in frame.collect())


def listed(table):
    return sorted(zip(*(column.to_pylist() for column in table.columns), strict=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_what_spark_writes_is_read_back(spark, tmp_path, seed):
    rng = random.Random(seed)
    options = random_options(rng)
    # Spark spells the empty string "", whatever its quote.
    unspellable = [options["nullValue"], *([""] if options["quote"] != '"' else [])]
    rows = without(hostile_rows(rng, 200), *unspellable)
    if options["sep"] == "||":  # Spark lets a value's last pipe run into the delimiter.
        rows = changed(rows, lambda value: value + "x" * value.endswith("|"))
    writing = {"quoteAll": rng.random() < 0.3, "escapeQuotes": rng.random() < 0.7}
    writing |= {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
    write_in_spark(spark, rows, tmp_path / "out", **options, **writing)
    assert collected(spark.read.load(str(tmp_path / "out"), "cleave", SCHEMA, **options)) == rows
    assert listed(cleave.read(tmp_path / "out", **own_options(options))) == rows


@pytest.mark.parametrize("seed", SEEDS)
def test_spark_reads_back_what_is_written(spark, tmp_path, seed):
    rng = random.Random(seed)
    options = random_options(rng)
    rows = without(hostile_rows(rng, 200), options["nullValue"])
    (tmp_path / "out").mkdir()
    frame = spark.createDataFrame(rows, SCHEMA)
    frame.write.save(str(tmp_path / "out"), "cleave", "append", **options)
    own = {f"out_{name}": value for name, value in own_options(options).items()}
    table = pa.table(list(zip(*rows, strict=True)), names=["id", "a", "b"])
    cleave.write(table, tmp_path / "out" / "own.csv", **own)
    # Otherwise Spark takes the first line break for the record end, even inside quotes.
    options.setdefault("lineSep", "\n")
    back = spark.read.options(multiLine=True, **options).csv(str(tmp_path / "out"), SCHEMA)
    assert collected(back) == sorted(2 * rows)


@pytest.mark.parametrize("header", [True, False])
def test_what_spark_writes_by_default_is_found_unasked(spark, tmp_path, cli, header):
    rng = random.Random(header)
    # Without an empty field to show how null is spelled, \N is taken for it.
    tables = [[*hostile_rows(rng, 40), (40, None, "x")] for _ in range(5 * len(SEEDS))]
    every = [(case, *row) for case, rows in enumerate(tables) for row in rows]
    frame = spark.createDataFrame(every, "case int, " + SCHEMA)
    frame.write.partitionBy("case").csv(str(tmp_path / "out"), header=header)
    wanted = [changed(rows, lambda value: value.strip(BLANKS)) for rows in tables]
    for case, rows in enumerate(wanted):
        assert listed(cleave.read(tmp_path / f"out/case={case}")) == rows, case
    cli("convert", "out/case=0", "-o", "out.parquet")
    assert listed(pq.read_table(tmp_path / "out.parquet")) == wanted[0]
    assert collected(spark.read.load(str(tmp_path / "out/case=0"), "cleave")) == wanted[0]


@pytest.mark.parametrize("late", ['say "hi"', "C:\\a,b\\"])
def test_a_late_escape_is_found_when_no_type_needs_a_pass(spark, tmp_path, late):
    rows = [*((n, "C:\\dir\\", "a, b") for n in range(5000)), (5000, late, "")]
    write_in_spark(spark, rows, tmp_path / "out", header=True)
    (tmp_path / "renamed.csv").write_bytes(next(tmp_path.glob("out/*.csv")).read_bytes())
    for name in ("out", "renamed.csv"):
        frame = spark.read.load(str(tmp_path / name), "cleave", inferSchema=False)
        assert frame.where("id = '5000'").first().a == late


def test_spark_reads_types_and_blank_lines_in_its_dialect(spark, tmp_path):
    moment = datetime(2024, 3, 1, 8, 0, 0, 500, UTC)
    row = {"d": date(2024, 3, 1), "t": moment, "x": float("-inf"), "m": Decimal("1.50"), "b": True}
    cleave.write(pa.Table.from_pylist([row]), tmp_path / "a.csv", out_dialect="spark")
    schema = "d date, t timestamp, x double, m decimal(3,2), b boolean"
    assert spark.read.csv(str(tmp_path / "a.csv"), schema, header=True).toArrow().to_pylist() == [
        row
    ]
    cleave.write(pa.table({"v": ["x", None, " ", "\\"]}), tmp_path / "b.csv", out_dialect="spark")
    back = spark.read.csv(str(tmp_path / "b.csv"), header=True)
    assert [row.v for row in back.collect()] == ["x", None, " ", "\\"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('1, "x, y" ,  z \n2,\t"\\"", 5" \n', {"ignoreLeadingWhiteSpace": True, "escape": "\\"}),
        ('1,"NA",NA\n2,"",\n', {"nullValue": "NA"}),
        ('1,"",\\N\n', {"nullValue": ""}),
        ('1,"a\\b\\,c",\\N\n,,\n', {"escape": "\\"}),
        ('1,a\\\\b,"c\\\n', {"escape": "\\", "quote": ""}),
    ],
)
def test_reading_options_mean_what_they_do_in_spark(spark, put, text, options):
    reader = spark.read.options(sep=",", header=False, **options).schema(SCHEMA)
    path = str(put("in.csv", text))
    assert reader.load(path, "cleave").collect() == reader.csv(path).collect()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("charToEscapeQuoteEscaping", "^"),
        ("emptyValue", "EMPTY"),
        ("quoteAll", "true"),
        ("escapeQuotes", "false"),
        ("ignoreLeadingWhiteSpace", "true"),
    ],
)
def test_writing_options_that_are_not_honoured_are_refused(spark, tmp_path, name, value):
    with pytest.raises(Exception, match=f"(?i)the option {name} can only be"):
        spark.range(1).write.save(str(tmp_path / "out"), "cleave", escape="\\", **{name: value})


def test_path_glob_filter_is_hadoops(spark, put, tmp_path):
    names = ["a.csv", "b.csv", "c.txt", "ab.csv", "{a,b}.csv", "^.csv", "林.csv", "a,b.csv"]
    for name in names:
        put(f"in/{name}", f"name\n'{name.replace(',', '_')}'\n")

    def files(source, glob):
        options = {"pathGlobFilter": glob, "header": True, "quote": '"', "sep": ","}
        return collected(spark.read.load(str(tmp_path / "in"), source, "name string", **options))

    for glob in ["{a,b}.csv", "*.{csv,t{x,y}t}", "[!a].*", "[^a-b].csv", r"\{a,b\}.csv", "?.csv"]:
        assert files("cleave", glob) == files("csv", glob) != [], glob
    assert files("cleave", "{x,y}.csv") == []
    with pytest.raises(Exception, match=re.escape("pathGlobFilter: Illegal file pattern")):
        files("cleave", "{a,b")


def test_zone_ids_are_sparks(spark, put):
    short_ids = list(spark._jvm.java.time.ZoneId.SHORT_IDS.keySet())
    offsets = "+8 -08 +0800 +8:00 +8:0 -08:3 +8:30:15 +083015 +18 -00:00 GMT+8 UTC+08:00 UT-3"
    zones = [*short_ids, *offsets.split(), "GMT+0530", "Z", "UT", "GMT0", "Etc/GMT+8", "EST5EDT"]
    times = ["1900-06-01 12:00:00", "2024-01-15 12:00:00", "2024-07-15 12:00:00"]
    path = put("in.csv", "\n".join(["t", *times]))
    pairs = spark.createDataFrame([(z, t) for z in zones for t in times], "zone string, t string")
    wanted = pairs.selectExpr("unix_micros(cast(t || ' ' || zone AS timestamp))").collect()
    found = [cleave.read(path, timezone=zone)["t"].cast("int64").to_pylist() for zone in zones]
    for at, zone in enumerate(zones):
        assert found[at] == [row[0] for row in wanted[3 * at : 3 * at + 3]], zone
    reader = spark.read.options(header=True, timeZone="PST").schema("t timestamp")
    assert reader.load(str(path), "cleave").collect() == reader.csv(str(path)).collect()
    for zone in ["pst", "+19", "+800", "GMT+", "UTC+8:60"]:
        with pytest.raises(cleave.UsageError, match="--timezone takes"):
            cleave.read(path, timezone=zone)
