"""The format "cleave" in a local Spark session. test_spark_slow.py repeats this on Spark 3.5."""

import gzip
import json
import os
import re
import uuid
from datetime import date, datetime
from decimal import Decimal
from functools import partial

import pytest

import cleave
from archives import zipped
from engines import outcome
from spark_session import start_session
from workbooks import by_openpyxl

DAMAGED = "id,name,n\n1,a,10\n2,b\n3,c,x\n4,d,40\n"
DECLARED = "id int, name string, n int"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            patch.delenv(name, raising=False)
        session = start_session(tmp_path_factory.mktemp("spark"), "local[2,2]")
    yield session
    session.stop()


@pytest.fixture
def load(spark, put):
    """`load(text, schema, **options)` reads a new file with that text."""
    names = (f"in/{number}.txt" for number in range(100))

    def read(text, schema=None, **options):
        path = str(put(next(names), text))
        return spark.read.load(path, format="cleave", schema=schema, **options)

    return read


@pytest.fixture
def setting(spark):
    names = []

    def change(name, value):
        names.append((name, spark.conf.get(name)))
        spark.conf.set(name, value)

    yield change
    for name, value in names:
        spark.conf.set(name, value)


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def fails(text):
    return pytest.raises(Exception, match=re.escape(text))


def written(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.rglob("part-*")))


def test_needs_no_options(load):
    frame = load(
        "Report\n\nid||price||ok||day||at||note\n"
        '1||2.5||true||2024-03-10||2024-03-10 02:30:00||"林\0😀\nx"\n2||||false||||||\n'
    )
    types = ["bigint", "double", "boolean", "date", "timestamp_ntz", "string"]
    assert frame.dtypes == list(zip(["id", "price", "ok", "day", "at", "note"], types, strict=True))
    assert rows(frame) == [
        (1, 2.5, True, date(2024, 3, 10), datetime(2024, 3, 10, 2, 30), "林\0😀\nx"),
        (2, None, False, None, None, None),
    ]


def test_declared_types(load):
    frame = load(
        "a|b|c|d|e|f|g|h\n-3|1.5|-12.34|-12345678901234567890.5|xy|1,\\N,3|k:1,l:2|300\n7|||||||\n",
        "a tinyint, b float, c decimal(6,2), d decimal(30,1), e binary, f array<int>, "
        "g map<string,long>, h smallint",
        sep="|",
    )
    wide = Decimal("-12345678901234567890.5")
    assert rows(frame) == [
        (-3, 1.5, Decimal("-12.34"), wide, b"xy", [1, None, 3], {"k": 1, "l": 2}, 300),
        (7, *[None] * 7),
    ]
    with fails("declared tinyint, which cannot hold 300"):
        load("a\n300\n", "a tinyint").collect()
    with fails("a type only for JSON"):
        load("a\n1\n", "a struct<x:int>").collect()


NESTED = [
    {"id": n, "user": {"tiny int": n, "tags": [[f"t{n}", None], []], "geo": {"x": n / 2}}}
    | {"items": [{"sku": "a", "ok": n % 2 == 0}] * (n % 3)}
    | ({"user": None} if n % 5 == 1 else {})
    for n in range(3000)
]


def test_nested_json(load, setting):
    setting("spark.sql.files.maxPartitionBytes", "100000")
    text = "".join(json.dumps(record) + "\n" for record in NESTED)
    frame = load(text)
    assert frame.rdd.getNumPartitions() > 2
    assert [row.asDict(recursive=True) for row in frame.collect()] == NESTED
    for source in (frame, load(text, frame.schema)):
        picked = source.where("user.geo.x = 1").selectExpr("user.geo.x", "items.ok", "user.tags")
        assert rows(picked) == [(1.0, [True, True], [["t2", None], []])]


def test_a_schema_for_json_goes_by_name(load):
    noon = "2024-07-01 12:00:00"
    text = json.dumps({"a": 1, "s": {"at_ntz": [noon], "tinyint": 2}, "m": {"k": {"at": noon}}})
    schema = (
        "absent int, s struct<`tinyint`: tinyint, at_ntz: array<timestamp>>, "
        "m map<string, struct<at: timestamp_ntz>>"
    )
    shown = load(text, schema).selectExpr("absent", "string(s)", "string(m)")
    assert rows(shown) == [(None, f"{{2, [{noon}]}}", f"{{k -> {{{noon}}}}}")]
    with fails("has offsets"):
        load(text.replace(noon, f"{noon}Z"), schema).collect()


def test_timestamps_keep_their_meaning_in_another_zone(load):
    def shown(frame):
        return rows(frame.selectExpr(*(f"string({name})" for name in frame.columns)))[0]

    noon = "2024-07-01 12:00:00"
    text = f"a|b|c|d\n{noon}|{noon}|{noon}Z|{noon}\n"
    schema = "a timestamp, b timestamp_ntz, c timestamp, d array<timestamp>"
    assert shown(load(text, sep="|")) == (noon, noon, "2024-07-01 08:00:00", noon)
    assert shown(load(text, schema, sep="|")) == (noon, noon, "2024-07-01 08:00:00", f"[{noon}]")
    in_shanghai = load(text, schema, sep="|", timeZone="Asia/Shanghai")
    assert shown(in_shanghai)[:2] == ("2024-07-01 00:00:00", noon)
    with fails("has offsets"):
        load(f"a\n{noon}Z\n", "a timestamp_ntz").collect()


@pytest.mark.parametrize(
    ("text", "schema", "options"),
    [
        ("1;a\n2;b\n", None, {"sep": ";", "header": False, "inferSchema": False}),
        ("x\ty\n1\t-\n", "a int, b string", {"sep": "\\t", "header": True, "nullValue": "-"}),
        ("a,b\n'x,\\'y',2\n", "a string, b int", {"header": True, "quote": "'", "escape": "\\"}),
        ('a,b\n"x,2\n', "a string, b int", {"header": True, "quote": "", "mode": "FAILFAST"}),
        ("#c\n1, x \n", "a int, b string", {"comment": "#", "ignoreLeadingWhiteSpace": True}),
        ("1, x \n", "a int, b string", {"sep": ",", "ignoreTrailingWhiteSpace": True}),
        ("1,é~2,b~".encode("latin1"), "a int, b string", {"lineSep": "~", "charset": "ISO-8859-1"}),
        ('d,t\n01.02.2024,"x\ny"\n', "d date, t string",
         {"header": True, "dateFormat": "dd.MM.yyyy", "multiLine": True}),
        ("t\n2024/11/03 01:30\n", "t timestamp",
         {"header": True, "timestampFormat": "yyyy/MM/dd HH:mm"}),
        (DAMAGED, DECLARED, {"header": True, "mode": "DROPMALFORMED"}),
    ],
)  # fmt: skip
def test_sparks_options_mean_what_they_do_in_spark(spark, put, text, schema, options):
    path = str(put("in.csv", text))
    ours, theirs = (spark.read.load(path, name, schema, **options) for name in ("cleave", "csv"))
    assert ours.schema == theirs.schema
    assert rows(ours) == rows(theirs) != []


def test_cleaves_options(load):
    assert rows(load("a|n\nx|y|1\nz|2\nw|3\n", absorb="a", limit=2)) == [("x|y", 1), ("z", 2)]
    assert rows(load("a,b;1,-;?,2;", recordEnd=";", **{"null": "-", "null.2": "?"})) == [
        (1, None),
        (None, 2),
    ]
    frame = load("x\ny\n", header_rows=0, provenance=True)
    assert [(row[0], os.path.basename(row[1]), row[2]) for row in rows(frame)] == [
        ("x", "2.txt", 1),
        ("y", "2.txt", 2),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimeter": ","}, "no reading option 'delimeter'; the nearest is 'delimiter'"),
        ({"partitionBy": "a"}, "no reading option 'partitionBy'"),
        ({"nanValue": "x"}, "can only be 'NaN'"),
        ({"header": "yes"}, "takes true or false"),
        ({"mode": "lenient"}, "takes PERMISSIVE, DROPMALFORMED or FAILFAST"),
        ({"mode": "FAILFAST", "badRecordsPath": "bad"}, "choose one"),
    ],
)
def test_no_option_is_ignored(load, options, message):
    with fails(message):
        load("a,b\n1,2\n", **options)


def test_a_schema_never_mixes_columns_up(load):
    text = "a,b,c\n1,2,3\n"
    assert rows(load(text, "c int, a int")) == [(3, 1)]
    assert rows(load(text, "c int, b int, a int", enforceSchema=False)) == [(3, 2, 1)]
    assert rows(load(text, "c int, b int, a int", enforceSchema=True)) == [(1, 2, 3)]
    with fails("'c' is column 1 of the schema, but column 3 of the file"):
        load(text, "c int, b int, a int").collect()
    with fails("contradicts the job's schema"):
        load(text, "a int, b int, c int", columns="b").collect()
    with fails("has 3 columns, but the schema only 2"):
        load(text, "x int, y int", header=True).collect()


def test_a_bad_record_with_nowhere_to_go_is_an_error(load):
    with fails("line 3"):
        load(DAMAGED)
    with fails("badRecordsPath"):
        load(DAMAGED, DECLARED, mode="PERMISSIVE").select("id").collect()


def test_permissive_keeps_bad_records_as_rows(load):
    assert set(rows(load(DAMAGED, mode="PERMISSIVE").select("id", "_corrupt_record"))) == {
        (1, None), (3, None), (4, None), (None, "2,b")
    }  # fmt: skip
    schema = f"bad string, {DECLARED}, _source_file string, _source_line long"
    frame = load(DAMAGED, schema, columnNameOfCorruptRecord="bad", provenance=True)
    assert sorted(rows(frame.select("_source_line", "bad", "id"))) == [
        (2, None, 1), (3, "2,b", None), (4, "3,c,x", None), (5, None, 4)
    ]  # fmt: skip
    assert frame.count() == 4
    assert load("a,b\n1,2\n", mode="PERMISSIVE").columns == ["a", "b"]
    decoded = load("a,b\n1,2\n林\n3,4\n".encode("gbk"), mode="PERMISSIVE", encoding="gbk")
    assert (None, None, "林") in rows(decoded)


def test_rejects_are_filed_once_and_counted_whatever_is_pruned(load, tmp_path):
    frame = load(DAMAGED, DECLARED, badRecordsPath=str(tmp_path / "bad"))
    assert frame.count() == 2
    ids = frame.select("id")
    assert rows(ids) == [(1,), (4,)]
    (log,) = (tmp_path / "bad").iterdir()
    filed = [json.loads(line) for line in log.read_text().splitlines()]
    assert [(record["line"], record["text"]) for record in filed] == [(3, "2,b"), (4, "3,c,x")]
    scan = ids._jdf.queryExecution().executedPlan().collectLeaves().head()
    assert scan.metrics().apply("rejectedRecords").value() == 2
    assert scan.schema().catalogString() == "struct<id:int>"


def test_one_file_with_line_breaks_in_fields_is_split_exactly(load, setting):
    setting("spark.sql.files.maxPartitionBytes", "20000")
    wanted = [
        (n, "".join(f"{n + k},looks like a row\n" for k in range(n % 9 + 1))) for n in range(999)
    ]
    frame = load("id,note\n" + "".join(f'{n},"{note}"\n' for n, note in wanted))
    assert frame.rdd.getNumPartitions() >= 5
    assert rows(frame) == wanted
    assert rows(frame.limit(1)) == wanted[:1]


def test_paths(spark, put, tmp_path):
    def total(*paths, **options):
        frame = spark.read.load(list(map(str, paths)), "cleave", **options)
        return sum(row.n for row in frame.collect()), frame.rdd.getNumPartitions()

    for number in range(70):
        put(f"a b/{number}.csv", f"n,s\n{number},x\n")
    packed = put("c/z.csv.gz", gzip.compress(b"s,n\ny,10000\n"))
    assert total(tmp_path / "a b", packed) == (12415, 1)
    assert total((tmp_path / "a b").as_uri(), pathGlobFilter="6?.csv")[0] == 645
    assert total(f"file:{tmp_path}/a*/{{1,2}}.csv")[0] == 3
    with fails("no files found"):
        total(tmp_path / "*.tsv")


@pytest.mark.parametrize(
    ("path", "schema", "options"),
    [
        ("t", None, {}),
        ("t", "N long, id string, s string", {}),
        ("t/dt=2024-03-01", None, {}),
        ("t/dt=*/*/*.csv", None, {}),
        ("t/dt=2024-03-02/*", None, {"basePath": "t"}),
        ("t", None, {"recursiveFileLookup": True}),
    ],
)
def test_folders_become_columns_as_in_spark(spark, put, tmp_path, path, schema, options):
    put("t/dt=2024-03-01/n=1/a b.csv", "id,s\n1,x\n2,y\n")
    put("t/dt=2024-03-01/n=__HIVE_DEFAULT_PARTITION__/a.csv", "id,s\n")
    put("t/dt=2024-03-01/n=__HIVE_DEFAULT_PARTITION__/b.csv", "id,s\n3,z\n")
    put("t/dt=2024-03-02/n=-7/a.csv.gz", gzip.compress(b"id,s\n4,w\n"))
    options = options | {"header": True, "inferSchema": False}
    if "basePath" in options:
        options["basePath"] = str(tmp_path / "t")
    ours, theirs = (
        spark.read.load(str(tmp_path / path), name, schema, **options).selectExpr(
            "*", "input_file_name()", "_metadata.file_size", "_metadata.file_name"
        )
        for name in ("cleave", "csv")
    )
    assert ours.dtypes == theirs.dtypes
    assert set(rows(ours)) == set(rows(theirs)) != set()


def test_folders_lose_nothing(spark, put, tmp_path):
    put("t/zip=00501/_k=a%2F%E6%9E%97/a.csv", "id,zip\n1,other\nbad,,\n2,more\n")
    put("t/b.csv", "id,zip\n3,x\n")
    frame = spark.read.load(str(tmp_path / "t"), "cleave", mode="PERMISSIVE")
    assert frame.columns == ["id", "zip_2", "_corrupt_record", "zip", "_k"]
    assert set(rows(frame)) == {
        (1, "other", None, "00501", "a/林"),
        (2, "more", None, "00501", "a/林"),
        (None, None, "bad,,", "00501", "a/林"),
        (3, "x", None, None, None),
    }
    with fails("the folder zip=00501 does not hold a boolean"):
        spark.read.load(str(tmp_path / "t"), "cleave", "id int, zip boolean")
    with fails("is not below the basePath"):
        spark.read.load(str(tmp_path / "t"), "cleave", basePath=str(tmp_path / "u"))


def test_a_query_reads_only_the_folders_and_rows_that_it_needs(spark, put, tmp_path):
    put("t/dt=2024-03-01/a.csv", "id,day\n1,01/02/2024\n2,13/02/2024\n")
    put("t/dt=2024-03-02/a.csv", "id,day\nbad,\n")
    schema, path = "id int, day date, dt date", tmp_path / "t"
    frame = spark.read.load(str(path), "cleave", schema, absorb="auto")
    spark.sql(f"CREATE TABLE days ({schema}) USING cleave LOCATION '{path}'")
    for source in (frame, spark.table("days")):
        assert rows(source.where("dt < '2024-03-02' AND id > 1").select("id")) == [(2,)]
        assert source.where("dt = '2025-01-01'").count() == 0
    assert [row.day.month for row in frame.take(2)] == [2, 2]
    with fails("bad"):
        frame.count()
    first = spark.read.load(str(path / "dt=2024-03-01"), "cleave", "id int, day date").first()
    assert first.day == date(2024, 2, 1)


def jobs_during(spark, work):
    """The number of Spark jobs that `work()` runs."""
    group = f"group-{uuid.uuid4()}"
    spark.sparkContext.setLocalProperty("spark.jobGroup.id", group)
    try:
        work()
    finally:
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", None)
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    return len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))


def test_executors_survey_all_but_small_inputs_and_limits(spark, load, setting):
    text = "id,note\n" + "".join(f'{n},"line\n{n}"\n' for n in range(5000))
    assert jobs_during(spark, lambda: load(text)) == 0
    setting("spark.sql.files.maxPartitionBytes", "30000")
    assert jobs_during(spark, lambda: load(text)) == 1  # The driver sniffs one plain file.
    assert jobs_during(spark, lambda: load(text, "id int, note string").take(3)) == 1
    with fails(".txt, line 10002: "):
        load(text + "1,2,3\n" + text[8:])


@pytest.mark.parametrize("kind", ["gzip", "zip", "workbook"])
def test_executors_survey_packed_files(load, setting, kind):
    setting("spark.sql.files.maxPartitionBytes", "100")
    table = [("id", "s"), *((number, "x") for number in range(200))]
    text = "".join(f"{number},{word}\n" for number, word in table)
    packed = {
        "gzip": gzip.compress(text.encode()),
        "zip": zipped({"a.csv": text}),
        "workbook": by_openpyxl(table),
    }
    assert rows(load(packed[kind])) == table[1:]


def test_executors_list_and_sniff_many_files(spark, put, tmp_path):
    for number in range(600):
        put(f"many/k={number % 3}/{number}.csv", f"n,s\n{number},x\n")
    frames = []
    path = str(tmp_path / "many")
    assert (
        jobs_during(
            spark, lambda: frames.append(spark.read.load(path, "cleave", "n int, s string"))
        )
        == 1
    )
    found = frames[0].groupBy("k").sum("n")
    assert sorted(rows(found)) == [(k, sum(range(k, 600, 3))) for k in range(3)]


@pytest.fixture
def stream(spark, tmp_path):
    """`stream(schema, **options)` reads what is new in `inbox`, and returns each batch's rows."""
    (tmp_path / "inbox").mkdir()

    def run(schema=None, path="inbox", select=("*",), fails_on=None, **options):
        batches = []

        def keep(frame, _):
            found = sorted(rows(frame))
            assert fails_on not in found, "the sink failed"
            batches.append(found)

        options = {"quietFor": "0s", **options}
        frame = spark.readStream.load(str(tmp_path / path), "cleave", schema, **options)
        writer = frame.selectExpr(*select).writeStream.foreachBatch(keep).trigger(availableNow=True)
        writer.start(checkpointLocation=str(tmp_path / "checkpoint")).awaitTermination()
        return batches

    return run


def test_a_stream_reads_each_file_once(stream, put, tmp_path):
    def run(**options):
        return stream("id int, note string, dt int", "inbox/*/*.csv", basePath=base, **options)

    base = str(tmp_path / "inbox")
    assert run() == []
    for number in range(3):
        path = put(f"inbox/dt={number}/a.csv", f'id,note\n{number},"a\nb"\n')
        os.utime(path, (number, number))
    assert run(maxFilesPerTrigger=2) == [[(0, "a\nb", 0), (1, "a\nb", 1)], [(2, "a\nb", 2)]]
    put("inbox/dt=0/b.csv", "id,note\n3,c\n")
    with fails("the sink failed"):
        run(fails_on=(3, "c", 0))
    put("inbox/dt=0/c.csv", "id,note\n4,d\n")
    assert run() == [[(3, "c", 0)], [(4, "d", 0)]]
    assert run() == []
    offsets = (tmp_path / "checkpoint/offsets/3").read_text()
    assert offsets.splitlines()[-1] == "3"


def test_a_stream_takes_no_unfinished_file(spark, stream, put):
    by_function = "substring_index(input_file_name(), '/', -1)"
    name = by_function if spark.version < "4" else "_metadata.file_name"
    run = partial(stream, "id int, s string", select=["id", name])
    put("inbox/a.csv.part", "id,s\n1,x\n")
    put("inbox/b.csv", "")
    put("inbox/c.csv", "id,s\n3,x\n")
    put("inbox/d.csv", "id,s\n4,x\n")
    assert run(quietFor="1h") == []
    put("inbox/c.ok", "done")
    assert run(quietFor="1h", readyMarker=".ok") == [[(3, "c.csv")]]
    put("inbox/b.csv", "id,s\n2,x\n")
    assert run(quietFor="1s", pathGlobFilter="*.csv") == [[(2, "b.csv"), (4, "d.csv")]]


def test_a_stream_stops_at_a_file_that_has_changed(stream, put):
    path = put("inbox/a.csv", "id,s\n1,x\n")
    assert stream() == [[(1, "x")]]
    put("inbox/a.csv", "id,s\n1,x\n2,y\n")
    with fails("a.csv has changed since the stream read it"):
        stream()
    put("inbox/a.csv.gz", gzip.compress(path.read_bytes()))
    path.unlink()
    with fails("a.csv.gz counts as the same file as"):
        stream()
    put("inbox/b.zip", zipped({"b.csv": "s,id\nz,3\n"}))
    assert stream(onChanged="ignore") == [[(3, "z")]]


def test_a_stream_refuses_braces_that_hadoop_would_expand_once(stream, put):
    put("inbox/a.csv", "id,s\n1,x\n")
    with fails("pathGlobFilter"):
        stream("id int, s string", "inbox/*.{csv,txt}")


def test_a_stream_remembers_how_values_are_spelled(stream, put):
    put("inbox/a.csv", "price;day\n1,5;25/02/2024\n")
    assert stream("price double, day date") == [[(1.5, date(2024, 2, 25))]]
    put("inbox/b.csv", "price;day\n1.250;03/04/2024\n")
    assert stream("price double, day date") == [[(1250.0, date(2024, 4, 3))]]


def test_a_running_stream_follows_its_inbox(spark, put, tmp_path):
    put("inbox/0.csv", "id,s\n0,x\n")
    frame = spark.readStream.load(str(tmp_path / "inbox"), "cleave", quietFor="0s")
    checkpoint = str(tmp_path / "checkpoint")
    query = frame.writeStream.start(
        format="memory", queryName="followed", checkpointLocation=checkpoint
    )
    try:
        query.processAllAvailable()
        put("1.csv", "id,s\n1,y\n").rename(tmp_path / "inbox/1.csv")
        query.processAllAvailable()
        query.processAllAvailable()  # The first may have met a listing that was under way.
    finally:
        query.stop()
    assert sorted(rows(spark.table("followed"))) == [(0, "x"), (1, "y")]


def test_a_python_function_may_stop_early(load):
    from pyspark.sql.functions import udf

    frame = load("note\n" + "some words\n" * 500_000, header=True)
    assert rows(frame.select(udf(len, "int")("note").alias("n")).where("n > 0").limit(1)) == [(10,)]


def test_insert(spark, put, tmp_path):
    def shown(name):
        return sorted(rows(spark.sql(f"SELECT * FROM {name}")))

    (tmp_path / "t").mkdir()
    spark.sql(
        "CREATE TABLE filled (n int, s string) USING cleave "
        f"OPTIONS (path '{tmp_path}/t', sep '||', header 'false', mode 'FAILFAST')"
    )
    assert shown("filled") == []
    for values in ("(1, 'a')", "(2, 'b')"):
        spark.sql(f"INSERT INTO filled VALUES {values}")
    assert shown("filled") == [(1, "a"), (2, "b")]
    spark.sql("INSERT OVERWRITE filled SELECT n + 5, s FROM filled WHERE n = 2")
    assert written(tmp_path / "t") == b"7||b\n"

    old = put("p/k=1/a.csv", "n,s\n1,x\n")
    for kind, name, key in [("TEMPORARY VIEW", "viewed", 2), ("TABLE", "parted", 3)]:
        spark.sql(f"CREATE {kind} {name} USING cleave OPTIONS (path '{tmp_path}/p')")
        spark.sql(f"INSERT INTO {name} VALUES (5, 'y', {key})")
        assert shown(name)[-1] == (5, "y", key)
        assert written(tmp_path / f"p/k={key}") == b"n,s\n5,y\n"
    spark.sql(f"CREATE TABLE single USING cleave LOCATION '{old}'")
    with fails("whose path is one folder"):
        spark.sql("INSERT OVERWRITE single VALUES (1, 'z')")


def test_another_s3_endpoint_is_not_ignored(spark):
    spark.conf.set("fs.s3a.endpoint", "http://127.0.0.1:1")
    with fails("does not use fs.s3a.endpoint"):
        spark.read.load("s3a://bucket:1/in", "cleave")  # With a port, it can lead nowhere.
    spark.conf.unset("fs.s3a.endpoint")


def test_a_managed_table(spark):
    spark.sql("CREATE TABLE managed (k int, s string) USING cleave PARTITIONED BY (k)")
    spark.sql("INSERT INTO managed (k, s) VALUES (1, 'a'), (2, 'b')")
    assert rows(spark.sql("SELECT s FROM managed WHERE k = 2")) == [("b",)]


def test_a_changed_file_is_an_error(load, put):
    frame = load("a,b\n1,2\n")
    put("in/0.txt", "a,b\n1,2\n3,4\n")
    with fails("has changed"):
        frame.collect()


def test_sql(spark, put):
    path = put("in.txt", "a[SEP]b\n1[SEP]x\n2[SEP]-\n")
    for kind, name in [("TEMPORARY VIEW", "seen"), ("TABLE", "kept")]:
        spark.sql(f"CREATE {kind} {name} USING cleave OPTIONS (path '{path}', nullValue '-')")
        assert rows(spark.sql(f"SELECT b FROM {name} WHERE a = 2")) == [(None,)]
    spark.sql(
        f"CREATE TABLE noted (x int, b string) USING cleave COMMENT '1' LOCATION '{path}' "
        "TBLPROPERTIES (team = 'data')"
    )
    assert rows(spark.sql("SELECT x FROM noted")) == [(1,), (2,)]
    assert rows(spark.newSession().read.load(str(path), "cleave").groupBy().sum()) == [(3,)]


def test_what_is_written_reads_back(spark, tmp_path):
    frame = spark.sql(
        "SELECT id, if(id = 1, NULL, 'a||b\\n林\"') AS s, id / 4 AS x, 1.50 AS d, "
        "DATE '2024-03-01' AS day, TIMESTAMP '2024-07-01 12:00:00' AS at, "
        "TIMESTAMP_NTZ '2024-03-10 02:30:00' AS wall, array(1, 2) AS items "
        "FROM range(0, 30000, 1, 3)"
    )
    out = str(tmp_path / "out")
    frame.write.save(out, "cleave", sep="||", newlines="escape", compression="gzip")
    assert gzip.decompress(written(tmp_path / "out")).count(b"\n") == 30000 + 3
    back = spark.read.load(out, "cleave", frame.schema, sep="||", newlines="escape")
    assert rows(back.where("id % 999 = 1")) == rows(frame.where("id % 999 = 1"))
    assert cleave.read(out, delimiter="||", newlines="escape")["id"].to_pylist() == [*range(30000)]


def test_writing_options(spark, tmp_path):
    frame = spark.sql(
        "SELECT DATE '2024-03-01' d, TIMESTAMP_NTZ '2024-03-10 02:30:00' t, date(NULL) n, 'é' s"
    )
    options = {"dateFormat": "d, MMM", "timestampFormat": "HH:mm", "nullValue": "NA"}
    frame.write.save(str(tmp_path / "a"), "cleave", header=False, encoding="latin1", **options)
    assert written(tmp_path / "a") == b'"1, Mar",02:30,NA,\xe9\n'
    frame.limit(0).write.save(str(tmp_path / "b"), "cleave", out_delimiter=";")
    assert written(tmp_path / "b") == b"d;t;n;s\n"
    with fails("can only be 'false'"):
        frame.write.save(str(tmp_path / "c"), "cleave", quoteAll=True)


def test_save_modes(spark, tmp_path):
    out = tmp_path / "out"

    def save(number, mode, **options):
        spark.sql(f"SELECT {number} AS n, 'x,y' AS s").write.save(
            str(out), "cleave", mode, **options
        )
        return sorted(cleave.read(out)["n"].to_pylist())

    assert save(1, "error") == save(2, "ignore") == [1]
    with fails("already exists"):
        save(3, "error")
    assert save(4, "append") == [1, 4]
    with fails("cannot write column 's'"):
        save(5, "overwrite", quote="")
    spark.read.load(str(out), "cleave").where("n > 1").write.save(str(out), "cleave", "overwrite")
    assert written(out) == b'n,s\n4,"x,y"\n'
    assert os.listdir(tmp_path) == ["out"]
    assert (out / "_SUCCESS").exists()


def test_partitions(spark, tmp_path):
    def save(values, **options):
        frame = spark.sql(f"SELECT * FROM VALUES {values} AS t(k, n)")
        frame.write.partitionBy("k").save(str(tmp_path / "out"), "cleave", "overwrite", **options)
        theirs = set(rows(spark.read.csv(str(tmp_path / "out"), header=True)))
        assert set(rows(spark.read.load(str(tmp_path / "out"), "cleave", "n string"))) == theirs
        return theirs

    assert save("('a/b', 1), ('c', 2)") == {("1", "a/b"), ("2", "c")}
    assert save("('c', 3)", partitionOverwriteMode="dynamic") == {("1", "a/b"), ("3", "c")}


def test_writes_to_any_hadoop_file_system(spark, tmp_path):
    spark.conf.set("fs.viewfs.mounttable.test.link./data", tmp_path.as_uri())
    spark.range(0, 2, 1, 1).write.save("viewfs://test/data/out", "cleave")
    assert written(tmp_path / "out") == b"id\n0\n1\n"


def test_a_retried_task_writes_its_rows_once(spark, tmp_path):
    def fail_once(numbers):
        from pyspark import TaskContext

        yield from ((number,) for number in numbers)
        if TaskContext.get().attemptNumber() == 0:
            raise OSError("lost")

    numbers = spark.sparkContext.range(100_000, numSlices=1).mapPartitions(fail_once)
    spark.createDataFrame(numbers, "n long").write.save(str(tmp_path / "out"), "cleave")
    assert cleave.read(tmp_path / "out")["n"].to_pylist() == [*range(100_000)]


def run_recipes(root, title, **names):
    """Runs each Python block of one recipe on the Spark page, and yields what it defines."""
    from pyspark.sql import functions

    section = (root / "docs/spark.md").read_text().split(f"### {title}\n")[1].split("\n### ")[0]
    for block in re.findall(r"```python\n(.*?)```", section, re.DOTALL):
        scope = {"F": functions, **names}
        exec(block, scope)
        yield scope


@pytest.mark.parametrize(
    ("title", "text", "wanted"),
    [
        ("Long delimiters", "id[SEP]name\n1[SEP]Ada\n", [[(1, "Ada")]]),
        ("Delimiters inside data", "NAME|AGE|DEP\nIlse|28|MSC\nNoor|Haddad|32|BSC\n",
         2 * [[("Ilse", 28, "MSC"), ("Noor|Haddad", 32, "BSC")]]),
        ("Rows by a regular expression", "a [GET /] 200\n", 2 * [[("a", "GET /", 200)]]),
        ("Binary fields", b"\0\0\0\1d\0\0\0\2\xff\n", 2 * [[("d", b"\xff\n")]]),
    ],
)  # fmt: skip
def test_recipes_for_reading(spark, root, put, title, text, wanted):
    scopes = run_recipes(root, title, spark=spark, path=str(put("in", text)))
    assert [rows(scope["frame"]) for scope in scopes] == wanted


@pytest.mark.parametrize("schema", [None, "template string, id int, text string"])
def test_templates(load, schema):
    frame = load("id,text\n1,bye user ann\n2,bye user bob\n", schema, templates="text", header=True)
    assert rows(frame.select("template", "id")) == [("bye user <*>", 1), ("bye user <*>", 2)]


def test_recipes_for_writing(spark, root, tmp_path):
    frame = spark.sql(r"SELECT 1 AS id, 'a\\b\r\nc' AS note")
    outputs = []
    for _ in run_recipes(root, "Escaped line breaks", frame=frame, path=str(tmp_path / "out")):
        outputs.append(written((tmp_path / "out").rename(tmp_path / str(len(outputs)))))
    assert outputs == 2 * [b"id,note\n1,a\\\\b\\r\\nc\n"]


def test_a_log_contract_gives_the_same_table(spark, setting, put, tmp_path):
    def event(number):
        at = f"2024-03-15 14:{number // 60:02}:{number % 60:02}"
        stack = "\njava.io.IOException" + "\n\tat a.B.c(B.java:1)" * 30 if number % 3 == 0 else ""
        level = "" if number == 77 else "error"
        return f"{at},000 [main] {level} a.B - failed traceId=t{number}{stack}\n"

    put("inbox/app.log", "".join(map(event, range(600))))
    put("inbox/messages-20240316", "Mar 15 14:22:08 web1 sshd[7]: started\n")
    put(
        "inbox/shop.json",
        '{"@timestamp": "2024-03-15T14:22:08Z", "level": "warn", "msg": "a"}\n' * 900,
    )
    setting("spark.sql.files.maxPartitionBytes", "20k")
    contract = {
        "source_path": "../inbox/*",
        "format": {"type": "log"},
        "gates": {"min_loaded": 0.99},
        "target": {"path": "table", "provenance": True},
    }
    outcomes = []
    for engine in ("local", "spark"):
        record = cleave.run(put(f"{engine}/feed.yaml", json.dumps(contract)), engine=engine)
        outcomes.append(outcome(tmp_path / engine, record))
    assert outcomes[1] == outcomes[0]
    assert (len(outcomes[0]["rows"]), len(outcomes[0]["rejects"])) == (1500, 1)

    later = '{"time": "2024-03-16T14:22:08Z", "level": "warn", "msg": "b"%s}\n'
    put("inbox/later.json", later % "" * 900 + later % ', "user": {"id": 7}')
    for engine in ("local", "spark"):
        cleave.run(tmp_path / engine / "feed.yaml", engine=engine)
        rows = outcome(tmp_path / engine, {"version": 2, "run": None})["rows"]
        assert [row["extra"] for row in rows if row["extra"]] == ['{"user":{"id":7}}']


@pytest.mark.parametrize("name", ["a.zip", "a.dat"])
def test_the_members_of_a_zip_are_splits(spark, put, setting, name):
    members = {f"{n}.csv": "id\n" + f"{n}\n" * 20_000 for n in range(4)}
    path = put(name, zipped(members))
    setting("spark.sql.files.maxPartitionBytes", "40000")
    frame = spark.read.load(str(path), format="cleave", provenance=True)
    assert frame.rdd.getNumPartitions() == 4
    assert sorted(rows(frame.groupBy("id", "_source_file").count())) == [
        (n, f"{path}/{n}.csv", 20_000) for n in range(4)
    ]
    assert spark.read.load(f"{path}/[12].csv", format="cleave").count() == 40_000


def test_partition_folders_in_an_archive_are_columns(spark, put):
    path = put("a.zip", zipped({"day=1/x.csv": "id\n7\n", "day=2/x.csv": "id\n8\n"}))
    assert rows(spark.read.load(str(path), format="cleave").where("day = 2")) == [(8, 2)]
