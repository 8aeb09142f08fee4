"""Hive 3.1 and old Sparks read our files and run `hive.sql`, in a zone that is not UTC."""

import datetime as dt
import itertools
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import cleave
from columnar_tables import edges, nested, shapes, texts_without_a_greatest
from hive_scripts import *  # noqa: F403
from sql_shells import SqlError, sql_shell

pytestmark = pytest.mark.slow

ENGINES = [("hive", ""), ("spark", "3.1.3"), ("spark", "3.2.0")]  # The last has ORC 1.6.
NUMBERS = itertools.count()
HOURS_BEHIND_UTC = 7


@pytest.fixture(scope="module", params=ENGINES, ids="".join)
def sql(request, tmp_path_factory):
    with sql_shell(tmp_path_factory.mktemp("engine"), *request.param) as sql:
        sql.is_hive = request.param[0] == "hive"
        sql("SET hive.optimize.index.filter=true")  # Has Hive hand its filters to the readers.
        yield sql


def hive_type(type):
    if pa.types.is_struct(type):
        return f"struct<{','.join(f'{field.name}:{hive_type(field.type)}' for field in type)}>"
    if pa.types.is_map(type):
        return f"map<{hive_type(type.key_type)},{hive_type(type.item_type)}>"
    if pa.types.is_list(type):
        return f"array<{hive_type(type.value_type)}>"
    if pa.types.is_decimal(type):
        return f"decimal({type.precision},{type.scale})"
    names = {"int64": "bigint", "int32": "int", "date32": "date", "bool": "boolean"}
    name = str(type).partition("[")[0]
    return names.get(name, name)


@pytest.fixture(params=["parquet", "orc"])
def storage(request):
    return request.param


@pytest.fixture
def load(sql, tmp_path, storage):
    """Writes a table, declares it and returns its name."""

    def write_and_declare(table, columns="", old_readers=True, **options):
        name = f"t{next(NUMBERS)}"
        (tmp_path / name).mkdir()
        cleave.write(table, tmp_path / name / f"a.{storage}", old_readers=old_readers, **options)
        columns = columns or ", ".join(f"`{f.name}` {hive_type(f.type)}" for f in table.schema)
        place = f"STORED AS {storage} LOCATION 'file:{tmp_path / name}'"
        sql(f"CREATE EXTERNAL TABLE {name} ({columns}) {place}")
        return name

    return write_and_declare


def storable(table, storage):
    """Without the kind of timestamp that is refused."""
    refused = pa.timestamp("us", "UTC" if storage == "orc" else None)
    return table.select([field.name for field in table.schema if field.type != refused])


def parsed(text, type):
    if text in ("NULL", "null"):
        return None
    if pa.types.is_timestamp(type):
        moment = dt.datetime.fromisoformat(text)
        if type.tz:
            moment = (moment + dt.timedelta(hours=HOURS_BEHIND_UTC)).replace(tzinfo=dt.UTC)
        return moment
    if pa.types.is_binary(type):
        return bytes.fromhex(text)
    if pa.types.is_boolean(type):
        return text.lower() == "true"
    if pa.types.is_floating(type):
        return float(text)
    if pa.types.is_date(type):
        return dt.date.fromisoformat(text)
    return text if pa.types.is_string(type) else Decimal(text)


def differences(sql, name, table, rest=""):
    """The columns of `table` that the engine shows otherwise."""
    forms = {pa.binary(): "hex(`{}`)"}
    if sql.is_hive:  # Its own casts spoil old dates and the longest decimals.
        forms |= {pa.date32(): "`{}`", pa.decimal128(38, 10): "`{}`"}
    items = [forms.get(f.type, "CAST(`{}` AS string)").format(f.name) for f in table.schema]
    rows = [row.split("\t") for row in sql(f"SELECT {', '.join(items)} FROM {name} {rest}")]
    assert len(rows) == len(table)
    return [
        field.name
        for field, texts in zip(table.schema, zip(*rows, strict=True), strict=True)
        if pa.chunked_array([[parsed(text, field.type) for text in texts]], field.type)
        != table[field.name]
    ]


def ways_to_read(sql):
    """Hive reads row by row for a plain query, and in vectors for any other."""
    if sql.is_hive:
        sql("SET hive.fetch.task.conversion=none")
        yield
        sql("SET hive.fetch.task.conversion=more")
    yield


def test_every_shape(sql, load, storage):
    table = storable(shapes(), storage)
    # Phoenix had summer time in some years before 1968.
    for name in {"moment", *(n for n in table.column_names if n.startswith("moment_"))}:
        if name in table.column_names:
            later = pc.add(pc.abs(table[name].cast("int64")), 1).cast(pa.timestamp("us"))
            table = table.set_column(table.column_names.index(name), name, later)
    name = load(table)
    for _ in ways_to_read(sql):
        assert differences(sql, name, table) == []
    for first in (10_000, 34_990):
        where = f"WHERE counter BETWEEN {first} AND {first + 9}"
        assert differences(sql, name, table.slice(first, 10), where) == []


def test_every_codec_that_is_not_refused(sql, load, storage):
    table = shapes(3000).select(["counter", "prose", "category"])
    for codec in ["none", "gzip", *(["lz4"] if storage == "orc" else [])]:
        assert differences(sql, load(table, compression=codec), table) == []


def test_nested_values(sql, load):
    name = load(nested(4))
    parts = "`list`[2], size(`list`), `map`['a'], `struct`.n, `struct`.tags[1], deep[0][1]"
    assert [row.upper() for row in sql(f"SELECT {parts} FROM {name}")] == [
        "3\t3\tX\t1\tB\tNULL",
        "NULL\t0\tNULL\tNULL\tNULL\tNULL",
        "NULL\t-1\tNULL\tNULL\tNULL\t2.5",
        "NULL\t1\tX\t2\tNULL\tNULL",
    ]


def test_old_dates_and_times(sql, load, storage):
    table = storable(edges().select(["row", "zoneless", "zoned", "day", "decimal"]), storage)
    if storage == "orc":
        table = table.filter(~pc.field("row").isin([1, 5]))  # These are refused.
    else:  # The zone's offset was not whole hours then.
        before_1900 = sql(f"SELECT CAST(zoned AS string) FROM {load(table.slice(1, 1))}")
        assert before_1900 == ["1582-10-10 04:31:42"]
        table = table.set_column(1, "zoned", pa.array([None] * 2 + table[1][2:].to_pylist()))
    name = load(table)
    for _ in ways_to_read(sql):
        assert differences(sql, name, table) == []
    if not (sql.is_hive and storage == "orc"):  # It misses this row in its own files too.
        assert sql(f"SELECT `row` FROM {name} WHERE `day` = DATE '0001-01-01'") == ["0"]


def test_types_that_hive_lacks_become_wider_ones(sql, load, storage):
    zone = None if storage == "orc" else "UTC"
    table = pa.table(
        {
            "Small": pa.array([255], pa.uint8()),
            "large": pa.array([2**64 - 1], pa.uint64()),
            "coded": pa.array(["a"]).dictionary_encode(),
            "views": pa.array([["b"]], pa.large_list(pa.string_view())),
            "nanos": pa.array([86_400_000_001_000], pa.timestamp("ns", zone)),
            "inside": pa.array([{"At": 86_400}], pa.struct([("At", pa.timestamp("s", zone))])),
            "nothing": pa.nulls(1),
        }
    )
    columns = "Small smallint, large decimal(20,0), coded string, views array<string>"
    name = load(table, f"{columns}, nanos timestamp, inside struct<At:timestamp>, nothing string")
    clock = "1970-01-01 17:00:00" if zone else "1970-01-02 00:00:00"
    times = "CAST(nanos AS string), CAST(inside.`At` AS string)"
    for _ in ways_to_read(sql):
        found = sql(f"SELECT small, large, coded, views[0], {times} FROM {name}")
        assert found == [f"255\t{2**64 - 1}\ta\tb\t{clock}.000001\t{clock}"]
    assert sql(f"SELECT count(*) FROM {load(table.select(['coded'])[:0], 'coded string')}") == ["0"]


@pytest.mark.parametrize("storage", ["orc"])
def test_filters_find_text_without_a_greatest_value_in_any_orc(sql, load):
    for texts in texts_without_a_greatest():
        name = load(pa.table({"v": texts + ["m"] * 10_000}), old_readers=False)
        for text in texts:
            assert sql(f"SELECT length(v) > 0 FROM {name} WHERE v = '{text}'") == ["true"]
        assert sql(f"SELECT count(*) FROM {name} WHERE v > 'm'") == [str(len(texts) - 1)]


@pytest.mark.parametrize("storage", ["parquet"])
def test_the_default_parquet_needs_a_newer_spark(sql, load):
    table = shapes().select(["counter", "hash"])
    name = load(table, old_readers=False)
    if sql.is_hive:
        assert differences(sql, name, table) == []
    else:
        with pytest.raises(SqlError, match="Unsupported encoding: DELTA"):
            differences(sql, name, table)
