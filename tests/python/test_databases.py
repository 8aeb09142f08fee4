"""Tables go out of real database servers, through cleave, and back in unchanged."""

import contextlib
import datetime as dt
import itertools
import os
import pwd
import shutil
import subprocess
import tempfile
import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave
from remotes import PASSWORD, SPELLED_PASSWORD, free_ports
from test_engine import cluster  # noqa: F401

TEXTS = ["plain", "", None, "\\N", "NULL", "a\tb", "a\nb", "a\r\nb\r", "\\", "C:\\new\\t", "\\."]
TEXTS += ['"quoted"', "'", " padded ", "林晓 🙂", "\b\f\v\x1a\x01", "\ufeffmark", "\\\n", "\\x41"]
BLOBS = [bytes(range(256)), b"", None, b"\\N", b"\\x00", b"\0"]
FLAGS = [True, False, None]
AMOUNTS = [Decimal("12345678901234567890.1234"), Decimal("-0.0001"), None, Decimal("0.0000")]
RATIOS = [0.1 + 0.2, 1.0, None, -1e-300, 1e22]
DAYS = [dt.date(2024, 2, 29), None, dt.date(1000, 1, 1), dt.date(9999, 12, 31)]
TIMES = [dt.datetime(2024, 3, 1, 8, 0, 0, 120), None, dt.datetime(1969, 12, 31, 23, 59, 59)]
COLUMNS = {  # Each with its type in cleave, PostgreSQL and MySQL.
    "id": (range(len(TEXTS)), "long", "bigint", "bigint"),
    "words": (TEXTS, "string", "text", "text"),
    "bytes": (BLOBS, "binary", "bytea", "blob"),
    "flag": (FLAGS, "boolean", "boolean", "boolean"),
    "amount": (AMOUNTS, "decimal(24,4)", "numeric(24,4)", "decimal(24,4)"),
    "ratio": (RATIOS, "double", "float8", "double"),
    "day": (DAYS, "date", "date", "date"),
    "seen": (TIMES, "timestamp", "timestamp", "datetime(6)"),
}
ROWS = [
    {name: values[row % len(values)] for name, (values, *_) in COLUMNS.items()}
    for row in range(len(TEXTS))
]
SCHEMA = ",".join(f"{name}:{column[1]}" for name, column in COLUMNS.items())


class Server:
    """A server in a folder of its own, reached only through a socket in that folder."""

    def __init__(self, programs, folder):
        self.programs, self.folder = programs, folder
        self.launch = {"cwd": folder, "text": True}

    def run(self, program, *arguments, stdin=""):
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, **self.launch)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @contextlib.contextmanager
    def running(self):
        log = self.folder / "log"
        command = self.prepare()
        with log.open("w") as out:
            process = subprocess.Popen(command, stdout=out, stderr=out, **self.launch)
        try:
            deadline = time.monotonic() + 120
            while self.ready not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield self
        finally:
            process.terminate()
            process.wait()

    def literal(self, value):
        if isinstance(value, str | bytes):
            data = value.encode() if isinstance(value, str) else value
            return self.literals[type(value)].format(data.hex())
        if value is None or isinstance(value, bool):
            return {None: "NULL", True: "true", False: "false"}[value]
        return f"'{value}'"


class Postgres(Server):
    dialect, type_at, ready = "postgres", 2, "ready to accept connections"
    literals = {str: "convert_from('\\x{}', 'UTF8')", bytes: "'\\x{}'"}
    dump = "COPY source TO '{}'"
    load = "COPY target FROM '{}'"

    def hand_to_nobody(self):
        """PostgreSQL does not run as root, and no other account may see into root's home. So it
        is installed again in the folder, as conda does it: by changing the prefix in its programs.
        """
        prefix = self.programs.parent
        unused = shutil.ignore_patterns("doc", "locale", "man", "mysql", "terminfo", "zoneinfo")
        for part in ("lib", "share"):
            shutil.copytree(prefix / part, self.folder / part, symlinks=True, ignore=unused)
        old, new = bytes(prefix), bytes(self.folder).rjust(len(bytes(prefix)), b"/")
        assert len(old) == len(new), "set TMPDIR to a shorter path"
        (self.folder / "bin").mkdir()
        for name in ("initdb", "postgres", "psql"):
            copy = Path(shutil.copy(self.programs / name, self.folder / "bin"))
            copy.write_bytes(copy.read_bytes().replace(old, new))
        nobody = pwd.getpwnam("nobody")
        os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self.programs = self.folder / "bin"
        self.launch |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def prepare(self):
        if os.geteuid() == 0:
            self.hand_to_nobody()
        data = ["-D", self.folder / "data"]
        self.run("initdb", *data, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        return [self.programs / "postgres", *data, "-F", "-k", self.folder, "-h", ""]

    def sql(self, text):
        options = ["-h", self.folder, "-U", "test", "-XqAt", "-v", "ON_ERROR_STOP=1", "postgres"]
        return self.run("psql", *options, stdin=text)


class Mysql(Server):
    dialect, type_at, ready = "mysql", 3, "ready for connections"
    network = ("--skip-networking",)
    literals = {str: "_utf8mb4 x'{}'", bytes: "x'{}'"}
    dump = "SELECT * FROM source INTO OUTFILE '{}' CHARACTER SET binary"
    load = "LOAD DATA INFILE '{}' INTO TABLE target CHARACTER SET binary; SHOW WARNINGS"

    def prepare(self):
        options = ["--no-defaults", f"--datadir={self.folder}/data", "--skip-log-bin"]
        options += [*self.network, "--loose-mysqlx=OFF", "--performance-schema=OFF"]
        options += ["--innodb-doublewrite=OFF", "--innodb-flush-method=nosync"]
        options += ["--innodb-redo-log-capacity=8M", f"--secure-file-priv={self.folder}"]
        options += ["--user=root"] if os.geteuid() == 0 else []
        self.run("mysqld", *options, "--initialize-insecure")
        return [self.programs / "mysqld", *options, f"--socket={self.folder}/socket"]

    def sql(self, text):
        setup = "CREATE DATABASE IF NOT EXISTS test COLLATE utf8mb4_0900_bin; USE test; "
        options = ["--no-defaults", f"--socket={self.folder}/socket", "-uroot", "-N"]
        options += ["--default-character-set=utf8mb4"]
        return self.run("mysql", *options, stdin=setup + text)


@pytest.fixture(params=[Postgres, Mysql])
def server(request, servers):
    with (
        tempfile.TemporaryDirectory() as folder,
        request.param(servers, Path(folder)).running() as started,
    ):
        yield started


def test_a_table_survives_the_trip(server, cli, tmp_path):
    types = ", ".join(f"{name} {column[server.type_at]}" for name, column in COLUMNS.items())
    values = ", ".join(f"({', '.join(map(server.literal, row.values()))})" for row in ROWS)
    server.sql(f"CREATE TABLE source ({types}); CREATE TABLE target ({types})")
    server.sql(f"INSERT INTO source VALUES {values}")

    dumped, written = server.folder / "dumped", server.folder / "written"
    server.sql(server.dump.format(dumped))
    reading = [dumped, "--dialect", server.dialect, "--schema", SCHEMA]
    cli("convert", *reading, "-o", "table.parquet")
    assert pq.read_table(tmp_path / "table.parquet").to_pylist() == ROWS

    cli("convert", *reading, "-o", written, "--out-dialect", server.dialect)
    assert server.sql(server.load.format(written)) == ""
    same = "SELECT * FROM source INTERSECT SELECT * FROM target"
    assert server.sql(f"SELECT count(*) FROM ({same}) AS same") == str(len(ROWS))
    assert server.sql("SELECT count(*) FROM target") == str(len(ROWS))


@pytest.fixture(scope="module")
def mysql(servers):
    with tempfile.TemporaryDirectory() as folder:
        server = Mysql(servers, Path(folder))
        (port,) = free_ports(1)
        server.network = ("--bind-address=127.0.0.1", f"--port={port}")
        server.url = f"mysql://report:{SPELLED_PASSWORD}@127.0.0.1:{port}/test"
        with server.running():
            server.sql(f"CREATE USER report IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON * TO report")
            yield server


def test_a_query_lands_in_mysql_unchanged(mysql, cli, tmp_path):
    types = ", ".join(f"{name} {column[mysql.type_at]}" for name, column in COLUMNS.items())
    values = ", ".join(f"({', '.join(map(mysql.literal, row.values()))})" for row in ROWS)
    mysql.sql(f"CREATE TABLE wanted ({types}); INSERT INTO wanted VALUES {values}")
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet")
    for _ in range(2):
        cli("sql", "FROM 'rows.parquet'", "-o", f"{mysql.url}/landed")
    exact = "id, hex(words), hex(bytes), flag, amount, ratio, day, seen"
    landed = mysql.sql(f"SELECT {exact} FROM landed ORDER BY id")
    assert landed == mysql.sql(f"SELECT {exact} FROM wanted ORDER BY id")

    odd = """SELECT TIMESTAMPTZ '2024-03-01 08:00:00+08' AS "a`; b?", [1, 2] AS 林"""
    cli("sql", odd, "-o", f"{mysql.url}/it's%20`odd`", "--timezone", "Asia/Tokyo")
    stored = mysql.sql("SELECT `a``; b?`, 林 FROM `it's ``odd```")
    assert stored == "2024-03-01 00:00:00.000000\t[1,2]"


def test_mysql_keeps_its_rows_unless_all_new_ones_fit(mysql, cli):
    mysql.sql(
        "CREATE TABLE top (n decimal(6,1) PRIMARY KEY); CREATE TABLE old (n int) ENGINE=MyISAM"
    )
    cli("sql", "FROM range(5000) AS t(n)", "-o", f"{mysql.url}/top")
    for query, table, cause in [
        ("SELECT n % 4999 AS n FROM range(5000) AS t(n)", "top", "Duplicate entry"),
        ("SELECT 1.25 AS n", "top", "truncated"),
        ("SELECT 1 AS other", "top", "Unknown column"),
        ("FROM range(100001) AS t(n)", "top", "100,000 rows"),
        ("SELECT 1 AS n", "old", "no transactions"),
        ("SELECT 'nan'::DOUBLE AS n", "fresh", "column 'n'"),
        ("SELECT '2024-01-01 00:00:00.123456789'::TIMESTAMP_NS AS n", "fresh", "microseconds"),
    ]:
        done = cli("sql", query, "-o", f"{mysql.url}/{table}", status=None)
        assert done.returncode > 0 and cause in done.stderr and "s3cr" not in done.stderr
    assert mysql.sql("SELECT count(*) FROM top; SHOW TABLES LIKE 'fresh'") == "5000"


@pytest.mark.parametrize(
    ("column", "fits", "changes"),
    [
        ("int", "2.0::DOUBLE", "1.5"),
        ("int(5) ZEROFILL", "'7'", "'007'"),
        ("int AUTO_INCREMENT KEY", "0", "NULL"),
        ("decimal(30,2)", "1e22", "0.1::DOUBLE + 0.2"),
        ("float", "0.1", "0.123456789"),
        ("double", "-1e-300", "9007199254740993"),
        ("double(6,2)", "1.50", "1.005"),
        ("datetime", "DATE '2024-03-01'", "TIMESTAMP '2024-03-01 23:59:59.6'"),
        ("timestamp(3)", "TIMESTAMP '2024-03-01 8:00:00.12'", "'2024-03-01 08:00:00.1234'"),
        ("date", "TIMESTAMP '2024-03-01 00:00:00'", "'01/02/03'"),
        ("time(1)", "TIME '08:00:10'", "TIME '08:00:10.25'"),
        ("year", "2024", "24"),
        ("char(3)", "' a'", "'a '"),
        ("binary(3)", "'abc'::BLOB", "'ab'::BLOB"),
        ("enum('b','a')", "'a'", "1"),
        ("bit(8)", "NULL", "1"),
        ("json", "{'b': [1.50, 2], 'a': 'é\"' || chr(1)}", "[0.12345678901234567890123]"),
    ],
)  # fmt: skip
def test_mysql_may_not_change_a_value(mysql, cli, column, fits, changes):
    mysql.sql(f"DROP TABLE IF EXISTS narrow; CREATE TABLE narrow (v {column})")
    cli("sql", f"SELECT {fits} AS v", "-o", f"{mysql.url}/narrow")
    before = mysql.sql("SELECT count(*), max(v) FROM narrow")
    done = cli("sql", f"SELECT {changes} AS v", "-o", f"{mysql.url}/narrow", status=1)
    assert "column 'v'" in done.stderr
    assert mysql.sql("SELECT count(*), max(v) FROM narrow") == before


def test_mysql_checks_the_password_and_the_certificate(mysql, cli):
    query = ["sql", "SELECT 1 AS n", "-o"]
    url = mysql.url.replace(f":{SPELLED_PASSWORD}", "") + "/one"
    cli(*query, url, env={"MYSQL_PWD": PASSWORD})
    assert "Access denied" in cli(*query, url, env={"MYSQL_PWD": "wrong"}, status=None).stderr
    trusting = f"{mysql.url}/one?ssl-ca={mysql.folder}/data"
    cli(*query, f"{trusting}/ca.pem")
    assert "TLS" in cli(*query, f"{trusting}/client-cert.pem", status=None).stderr


@pytest.mark.parametrize(
    ("column", "literal", "kind", "value"),
    [
        ("boolean", "2", pa.int8(), 2),
        ("tinyint unsigned", "255", pa.int16(), 255),
        ("int(5) zerofill", "4294967295", pa.int64(), 2**32 - 1),
        ("mediumint", "-8388608", pa.int32(), -(2**23)),
        ("bigint", "-9223372036854775808", pa.int64(), -(2**63)),
        ("bigint unsigned", "18446744073709551615", pa.decimal128(20), 2**64 - 1),
        ("decimal(4,4) unsigned", "0.1234", pa.decimal128(4, 4), Decimal("0.1234")),
        ("decimal(38,0)", "-" + "9" * 38, pa.decimal128(38), Decimal("-" + "9" * 38)),
        ("decimal(50,1)", "9" * 49 + ".5", pa.string(), "9" * 49 + ".5"),
        ("float", "16777215", pa.float32(), 16777215.0),
        ("double", "0.1e0 + 0.2e0", pa.float64(), 0.1 + 0.2),
        ("bit(1)", "1", pa.bool_(), True),
        ("bit(12)", "2049", pa.int64(), 2049),
        ("year", "2024", pa.int16(), 2024),
        ("time(3)", "'23:59:59.125'", pa.time64("us"), dt.time(23, 59, 59, 125000)),
        ("timestamp(1) null", "'2024-03-01 08:00:00.5+08:00'", pa.timestamp("us", "UTC"),
         dt.datetime(2024, 3, 1, 0, 0, 0, 500000, dt.UTC)),
        ("enum('b','a')", "'a'", pa.string(), "a"),
        ("varchar(9) charset gbk", "'林晓'", pa.string(), "林晓"),
        ("json", "'[1,2]'", pa.string(), "[1, 2]"),
        ("binary(2)", "x'ff'", pa.binary(), b"\xff\0"),
    ],
)  # fmt: skip
def test_a_query_reads_the_exact_types_of_mysql(mysql, cli, tmp_path, column, literal, kind, value):
    mysql.sql(f"DROP TABLE IF EXISTS typed; CREATE TABLE typed (v {column})")
    mysql.sql(f"INSERT INTO typed VALUES ({literal}), (NULL)")
    cli("sql", f"FROM '{mysql.url}/typed'", "-o", "typed.parquet")
    values = pq.read_table(tmp_path / "typed.parquet")["v"]
    assert (values.type, values.to_pylist()) == (kind, [value, None])


def test_a_query_joins_mysql_with_a_file(mysql, cli, put, tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet")
    cli("sql", "FROM 'rows.parquet'", "-o", f"{mysql.url}/back")
    cli("sql", f"FROM '{mysql.url}/back' ORDER BY id", "-o", "back.parquet")
    assert pq.read_table(tmp_path / "back.parquet").to_pylist() == ROWS

    cli("sql", "FROM range(100000) AS t(n)", "-o", f"{mysql.url}/many")
    mysql.sql("CREATE VIEW nothing AS SELECT * FROM many WHERE n < 0")
    put("some.csv", "n\n5\n99999\n100000\n")
    many = f"'{mysql.url}/many?ssl-ca={mysql.folder}/data/ca.pem'"
    query = f"SELECT sum(many.n) AS total FROM 'some.csv' JOIN {many} USING (n)"
    assert cli("sql", query, "--to", "csv").stdout == "total\n100004\n"
    assert cli("sql", f"FROM '{mysql.url}/nothing'", "--to", "csv").stdout == "n\n"


def test_no_message_about_reading_shows_the_password(mysql, cli):
    mysql.sql("SET sql_mode = ''; CREATE TABLE zero (d date); INSERT INTO zero VALUES (0)")
    mysql.sql("CREATE TABLE late (t time); INSERT INTO late VALUES ('25:00:00')")
    for query, cause in [
        (f"FROM '{mysql.url}/zero'", "column 'd' has a value that no date can hold"),
        (f"FROM '{mysql.url}/late'", "column 't'"),
        (f"FROM '{mysql.url}/absent'", "doesn't exist"),
        (f"FROM '{mysql.url}'", "database/table"),
        (f"FROM '{mysql.url.replace('@', 'x@')}/zero'", "Access denied"),
        (f"FROM range(1) '{mysql.url}/a' '{mysql.url}/b'", "syntax error"),
        (f"SELECT '{mysql.url}/zero'::INT", "mysql://report:***@"),
        (f"FROM runs('{mysql.url}/zero')", ""),
        (f"FROM read_csv('{mysql.url}/zero')", ""),
    ]:
        done = cli("sql", query, status=None)
        assert done.returncode > 0 and cause in done.stderr and "s3cr" not in done.stderr, query


def test_a_contract_looks_codes_up_in_mysql(mysql, feed, cluster):  # noqa: F811
    mysql.sql("CREATE TABLE stores (code int, city text, rate decimal(4,2), opened date)")
    mysql.sql("SET sql_mode = ''; INSERT INTO stores VALUES (7, '北京', 0.5, 0), (8, NULL, 1, 0)")
    source = f"{mysql.url}/stores"
    feed.deliver("a.csv", "7,a\n9,b\n")
    record = feed.run(lookup=[{"from": source, "key": {"id": "code"}, "take": ["city", "rate"]}])
    assert record["lookups"][0]["source"] == "mysql://" + source.partition("@")[2]
    feed.deliver("b.csv", "8,c\n")
    cleave.run(feed.folder / "feed.yaml", engine="spark")
    table = feed.table().sort_by("id")
    assert table["city"].to_pylist() == ["北京", None, None]
    assert table["rate"].to_pylist() == [Decimal("0.50"), Decimal("1.00"), None]
    kept = [path.read_bytes() for path in feed.folder.glob("*table*/**/*") if path.is_file()]
    assert not any(b"s3cr" in data for data in itertools.chain(kept, *cluster.rounds))
