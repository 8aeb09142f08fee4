"""`cleave sql`."""

import subprocess
import sys
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave

DAY, MORNING = date(2024, 3, 1), datetime(2024, 3, 1, 8, 5)
INVALID = ["", "x", "2024-02-30", "2024-13-01", "20240301", "2024/03/01", "24-03-01", "infinity"]
EXPRESSIONS = {
    "to_date('2024-03-01')": DAY,
    "to_date(' 2024-3-1T23:59 ')": DAY,
    "to_date('2024-03')": DAY,
    "to_date('1969-12-31')": date(1969, 12, 31),
    "to_date(NULL)": None,
    "to_date(DATE '2024-03-01')": DAY,
    "to_date(max(TIMESTAMP '2024-03-01 23:59:59'), 'yyyy')": DAY,
    "to_date('01/03/2024', 'dd/MM/yyyy')": DAY,
    "to_date(20240301, 'yyyyMMdd')": DAY,
    "to_date('2024-03-01', 'dd/MM/yyyy')": None,
    "to_timestamp('2024-03-01 08:05:00')": MORNING,
    "to_timestamp('2024-03-01T16:05:00.25+08:00')": MORNING.replace(microsecond=250_000),
    "to_timestamp('2024-03-01 25:00:00')": None,
    "to_timestamp('2024-03-01 08:05:00 soon')": None,
    "to_timestamp('1.3.2024 8:05 AM', 'd.M.yyyy h:mm a')": MORNING,
    "to_timestamp(DATE '2024-03-01')": datetime(2024, 3, 1),
    "to_timestamp(1709280300)": MORNING,
    "to_timestamp('2024-03-01 08:05:00.0000009')": MORNING,
    "to_date('01.03.24', '%d.%m.%y')": DAY,
    "to_date('Fri, 01 Mar 2024', 'EEE, dd MMM yyyy')": DAY,
    "to_timestamp('20240301080500000', 'yyyyMMddHHmmssSSS')": MORNING,
    "to_timestamp('2024-03-01 16:05+08:00', 'yyyy-MM-dd HH:mmZ')": MORNING,
    "to_timestamp('2024-03-01 08:05:00.0000009', 'yyyy-MM-dd HH:mm:ss.SSSSSSS')": MORNING,
    "to_date(20240301::DECIMAL(8), 'yyyyMMdd')": DAY,
    "(SELECT s.try_to_date() FROM (SELECT '2024-03-01' s))": DAY,
    "(SELECT date_add(a, b - a) FROM (SELECT now() a, now() b)) = now()": True,
    "(SELECT list(if(n % 2 = 1, TRY(n + 1), 0)) FROM range(4) t(n))": [0, 2, 0, 4],
    "(SELECT count(TRY(coalesce(nullif(n % 3, 0) || '', ('x' || n)::DATE || ''))) "
    "FROM range(3000) t(n))": 2000,
    "$$a rlike `b`$$ || e'\\' rlike c'": "a rlike `b`' rlike c",
    "regexp_replace('abcdefghij', repeat('(.)', 10), '$10$1')": "ja",
    "trunc(2.75, 1)::DOUBLE": 2.7,
    "trunc(2.75)::DOUBLE": 2,
    "date_add(DATE '2024-02-29', INTERVAL 1 DAY)": datetime(2024, 3, 1),
    "(SELECT date_add(DATE '2024-03-01', i) FROM (SELECT INTERVAL 485 MINUTES i))": MORNING,
    "(SELECT date_add(max(d), n) FROM (SELECT '2024-02-29' d, 1::BIGINT n) GROUP BY n)": DAY,
    "date_add(max(DATE '2024-02-28'), max(2))": DAY,
    "date_add(max(DATE '2024-03-01'), max(INTERVAL 485 MINUTES))": MORNING,
    "datediff('month', DATE '2024-01-31', DATE '2024-03-01')": 2,
    "(SELECT rlike FROM (SELECT 7 AS rlike) WHERE rlike > 1)": 7,
    "'a' || '1' RLIKE '^a' || '[0-9]$' AND 'b' NOT RLIKE 'a'": True,
    "concat('a', NULL)": None,
    "concat('a', 1, 'b')": "a1b",
    r"regexp_replace('a1b2', '(\d)', '<$1>')": "a<1>b<2>",
    "CAST(2.7 AS INT)": 2,
    "CAST(avg(-2.7e0) AS BIGINT)": -2,
    "'2.7'::INT": 2,
    "9007199254740993.9::BIGINT": 9007199254740993,
    "TRY_CAST('x' AS INT)": None,
    "typeof(1e3)": "DOUBLE",
    "'`a`'": "`a`",
} | {f"{name}('{text}')": None for text in INVALID for name in ("to_date", "to_timestamp")}


def test_expressions_mean_what_they_do_in_spark():
    values = cleave.sql("SELECT " + ", ".join(EXPRESSIONS)).to_pylist()[0].values()
    assert dict(zip(EXPRESSIONS, values, strict=True)) == EXPRESSIONS


def test_a_column_is_named_after_sparks_function():
    query = "SELECT to_date(s), nvl(s, s) FROM (SELECT '2024-03-01' s)"
    assert cleave.sql(query).column_names == ["to_date(s)", "nvl(s, s)"]


@pytest.mark.parametrize(
    ("query", "status", "message"),
    [
        ("SELECT [1, 2][0]", 2, "lists start at 1"),
        ("SELECT 1" + "::INT" * 7, 2, "nest at most 6 deep"),
        ("SELEC 1", 2, "syntax error"),
        ("SELECT nam FROM 'a.csv'", 2, '"name"'),
        ("COPY (SELECT 1) TO 'out.csv'", 2, "only queries"),
        ("FROM 'absent.csv'", 1, "absent.csv"),
        ("FROM 'bad.csv'", 1, "bad.csv, line 4"),
        ("SELECT if(n < 500000, n, error('late')) FROM range(600000) t(n)", 1, "late"),
    ],
)
def test_a_failed_query_says_why_and_writes_nothing(cli, put, tmp_path, query, status, message):
    put("a.csv", "id,name\n1,a\n")
    put("bad.csv", "id,name\n1,a\n2,b\n3,c,d\n4,e\n")
    assert message in cli("sql", query, "-o", "out.csv", status=status).stderr
    assert not (tmp_path / "out.csv").exists()


def test_raw_files_are_read_by_cleave_and_joined(cli, put, tmp_path):
    put("it's.csv", "code[SEP]名字\n007[SEP]甲\n008[SEP]乙\n")
    for day in (1, 2):
        put(f"pay/{day}.txt", f"code||amount\n007||{day}.5\n008||1\n")
    query = """WITH paid AS (FROM 'pay/*.txt')
        SELECT `名字`, sum(amount) AS total FROM 'it''s.csv' JOIN paid USING (code)
        GROUP BY ALL ORDER BY total DESC"""
    assert cli("sql", query, "-o", "-").stdout == "名字,total\n甲,4.0\n乙,2.0\n"
    assert cli("sql", query).stdout.split()[:4] == ["名字", "total", "string", "double"]
    cli("sql", query, "-o", "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["total"].to_pylist() == [4, 2]
    assert "would replace" in cli("sql", query, "-o", "it's.csv", status=2).stderr


@pytest.mark.parametrize("memory", [None, "40MB"])
def test_many_rows_keep_their_order_and_values(put, memory):
    rows = "".join(f"{at},{'text ' * (at % 19)},{at % 2 == 0},{at};1\n" for at in range(200_000))
    path = put("a.csv", "id,note,even,tags\n" + rows)
    options = {"schema": "tags:array<int>", "item_delimiter": ";", "provenance": False}
    assert cleave.sql(f"FROM '{path}'", memory=memory, **options).equals(
        cleave.read(path, **options)
    )


@pytest.mark.parametrize("format", ["parquet", "orc"])
@pytest.mark.parametrize("key", ["id", "file_index"])
def test_a_table_is_read_with_its_partition_columns(feed, tmp_path, format, key):
    names = ["a/b=c+d %41", "NULL", None, "007", "*"]
    rows = [f"{at * 7},{name or ''},2024-03-0{at + 1} 08:05:00\n" for at, name in enumerate(names)]
    feed.deliver("a.csv", "".join(rows), f"{key},name,seen\n")
    feed.contract["schema"][0]["name"] = key
    feed.contract["schema"].append({"name": "seen", "type": "timestamp"})
    target = {"path": "table", "storage_format": format, "partition_by": ["dt", "name"]}
    feed.run(target=target, derive={"dt": "to_date(seen)"})
    table = cleave.sql(f"FROM '{tmp_path}/table' ORDER BY 1")
    assert table.schema.types == [pa.int64(), pa.string(), pa.timestamp("us"), pa.date32()]
    assert (table["name"].to_pylist(), table["seen"][0].as_py()) == (names, MORNING)
    query = f"SELECT count(*) FROM '{tmp_path}/table' WHERE dt > '2024-03-03'"
    assert cleave.sql(query)[0].to_pylist() == [2]


@pytest.mark.parametrize("name", ["a.parquet", "a.orc", "a.arrow", "a.jsonl", "parts"])
def test_what_convert_writes_can_be_queried(put, tmp_path, name):
    options = {"partition_by": "name"} if name == "parts" else {}
    cleave.convert(put("a.csv", "id,name\n1,x\n2,y\n"), tmp_path / name, **options)
    assert cleave.sql(f"FROM '{tmp_path / name}'").to_pydict() == {"id": [1, 2], "name": ["x", "y"]}


def test_a_tables_history_can_be_queried(feed, cli):
    feed.deliver("a.csv", "1,a\n2,\nx,c\n4,long one\n")
    feed.run(status=3)
    feed.run(gates={"min_loaded": 0.5})
    answers = {
        "run, status, loaded, rejected FROM runs('table')": "1,refused,3,1 2,published,3,1",
        "nulls, max_length FROM profiles('table') WHERE run = 2 AND name = 'name'": "1,8",
        "run, passed FROM checks('table')": "1,false 2,true",
        "location, size, loaded FROM inputs('table') WHERE run = 2": "inbox/a.csv,30,3",
        "run, line, rejects.column FROM rejects('table')": "1,4,id 2,4,id",
        "count(*) FROM repairs('table')": "0",
    }
    for query, answer in answers.items():
        assert cli("sql", f"SELECT {query}", "--to", "csv").stdout.split()[1:] == answer.split()


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_pythons_duckdb_works_beside_ours(order):
    steps = [
        "import cleave; assert cleave.sql('SELECT version()')[0][0].as_py().startswith('v1.5')",
        "import duckdb; assert duckdb.sql('SELECT version()').fetchall()[0][0].startswith('v2')",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(steps[at] for at in order * 2)], check=True)


@pytest.mark.parametrize("partition_by", [[], ["name"]])
def test_an_empty_table_has_its_columns(feed, tmp_path, partition_by):
    feed.deliver("a.csv", "")
    feed.run(target={"path": "table", "partition_by": partition_by})
    table = cleave.sql(f"FROM '{tmp_path}/table'")
    assert table.equals(pa.schema({"id": pa.int64(), "name": pa.string()}).empty_table())
