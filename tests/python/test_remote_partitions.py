"""Partitioned folders and tables at a URL: how they are written, and how little SQL fetches."""

import datetime
import decimal
import json
import random
import re
import urllib.parse

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

ROWS_A_DAY = 6000
NOISE_BYTES = 100 * ROWS_A_DAY  # What one day's noise takes, however it is compressed.


def ids_by_file(store):
    return {
        name: pq.read_table(pa.BufferReader(store.get(name)))["id"].to_pylist()
        for name in store.files()
        if name != "out/_SUCCESS"
    }


def test_a_partitioned_folder_is_written_and_replaced(writable, cli, put):
    convert = ["convert", "in.csv", "-o", f"{writable.url}/out", "--partition-by", "day,city"]
    put("in.csv", "id,day,city\n1,a,x/y\n2,b,z\n3,a,x/y\n")
    cli(*convert)
    assert ids_by_file(writable) == {
        "out/day=a/city=x%2Fy/part-0-cleave.parquet": [1, 3],
        "out/day=b/city=z/part-0-cleave.parquet": [2],
    }
    writable.put("out/.cleave-of-a-killed-run.tmp/day=a/part-0-cleave.parquet", b"")
    put("in.csv", "id,day,city\n4,b,z\n5,c,z\n")
    cli(*convert)
    assert ids_by_file(writable) == {
        "out/day=b/city=z/part-0-cleave.parquet": [4],
        "out/day=c/city=z/part-0-cleave.parquet": [5],
    }
    assert writable.get("out/_SUCCESS") == b""

    itself = cli("convert", f"{writable.url}/out", *convert[2:], status=2)
    assert "would replace the input" in itself.stderr
    writable.put("out/day=b/notes.txt", b"mine")
    assert "holds 'day=b/notes.txt'" in cli(*convert, status=2).stderr
    assert len(writable.files()) == 4


def test_a_failed_replacement_never_shows_old_and_new_files_together(s3, relay, cli, put):
    convert = ["convert", "in.csv", "-o", f"{s3.url}/out", "--partition-by", "day"]
    outcomes = set()
    for failing in range(100):
        put("in.csv", "id,day\n1,a\n2,b\n")
        cli(*convert)
        put("in.csv", "id,day\n3,b\n4,c\n")
        changes = []

        def fail_from_then_on(request, changes=changes, failing=failing):
            changes += [request.path] * (request.command in ("PUT", "DELETE"))
            return len(changes) > failing and request.answer(403)

        relay.meddle = fail_from_then_on
        status = cli(*convert, env=relay.env, status=None).returncode
        ids = {found[0] for name, found in ids_by_file(s3).items() if "/." not in name}
        assert ids <= {1, 2} or ids <= {3, 4}
        kept = {found[0] for found in ids_by_file(s3).values()}
        assert kept >= {1, 2} or kept >= {3, 4}
        if "out/_SUCCESS" in s3.files():
            outcomes.add((status, *sorted(ids)))
        if status == 0:
            break
    assert outcomes == {(1, 1, 2), (0, 3, 4)}


def days():
    noise = random.Random(1)
    ids = range(4 * ROWS_A_DAY)
    return pa.table(
        {
            "noise": [noise.randbytes(100).hex() for _ in ids],
            "id": ids,
            "price": pa.array([decimal.Decimal(id) / 100 for id in ids], pa.decimal128(9, 2)),
            "until": [datetime.datetime(2024, 3, 1, 0, 0, 0, id) for id in ids],
            "day": [datetime.date(2024, 3, 1 + id // ROWS_A_DAY) for id in ids],
        }
    )


@pytest.fixture
def query(s3, relay, cli):
    """Gives a query's rows, the days whose files it has asked for, and the bytes it got of them."""

    def run(text):
        seen, sizes = set(), []

        def count(request):
            path = urllib.parse.unquote(request.path.split("?")[0])
            if found := re.search(r"day=2024-03-0(\d)/.*\.(parquet|orc)$", path):
                seen.add(int(found[1]))
                reply = request.forward()
                sizes.append(len(reply[1]))
                return request.answer(*reply)
            return False

        relay.meddle = count
        done = cli("sql", text.format(f"'{s3.url}/t'"), "--to", "jsonl", env=relay.env)
        rows = [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]
        return rows, seen, sizes

    return run


@pytest.mark.parametrize("kind", ["parquet folder", "orc folder", "delta table", "orc table"])
def test_sql_fetches_only_the_partitions_and_columns_that_it_needs(
    s3, cli, feed, query, tmp_path, kind
):
    pq.write_table(days(), tmp_path / "in.parquet")
    format, _, place = kind.partition(" ")
    if place == "folder":
        cli("convert", "in.parquet", "-o", f"{s3.url}/t", "--partition-by", "day", "--to", format)
    else:
        target = {"path": f"{s3.url}/t", "storage_format": format, "partition_by": ["day"]}
        target |= {"mode": "overwrite_partitions", "database": "d", "table": "t"}
        feed.contract = {"source_id": "t", "source_path": "in.parquet"}
        for first in range(0, 4 * ROWS_A_DAY, ROWS_A_DAY):
            pq.write_table(days().slice(first, ROWS_A_DAY), tmp_path / "in.parquet")
            feed.run(target=target)
    always = {4} if place == "folder" else set()  # The last file gives a folder's columns.
    second = range(ROWS_A_DAY, 2 * ROWS_A_DAY)

    rows, seen, sizes = query("SELECT sum(id)::BIGINT FROM {} WHERE day = '2024-03-02'")
    assert (rows, seen) == ([(sum(second),)], {2} | always)
    assert sum(sizes) < NOISE_BYTES / 2 and len(sizes) <= 8
    rows, seen, sizes = query("SELECT count(*) FROM {}")
    assert rows == [(4 * ROWS_A_DAY,)] and sum(sizes) < NOISE_BYTES

    for text, wanted, needed in [
        ("WITH a AS (FROM {}) SELECT min(id) FROM a WHERE day::VARCHAR LIKE '%02'", 6000, {2}),
        ("SELECT min(id) FROM {} x WHERE id > 0 AND day(x.day::DATE) IN (2, 3)", 6000, {2, 3}),
        ("SELECT count(*) FROM {} WHERE day::DATE > current_date", 0, set()),
        ("SELECT count(*) FROM {} WHERE day::VARCHAR < 'x' OR day::VARCHAR::INT = 1", 24000, None),
        ("SELECT count(*) FROM {} t(a, day, b, c, d) WHERE day::VARCHAR = '7'", 1, None),
        ("SELECT count(*) FROM {} WHERE day > '2025-01-01'", 0, set()),
        ("SELECT count(*) FROM {} WHERE day = '2024-03-01' OR id = 12000", 6001, {1, 2, 3, 4}),
        ("SELECT min(id) FROM {0} WHERE day = (SELECT max(day) FROM {0})", 18000, {1, 2, 3, 4}),
        ("SELECT id FROM (FROM {} ORDER BY id LIMIT 1) WHERE day = '2024-03-02'", None, None),
        (
            "SELECT count(*) FROM {0} a JOIN {0} b ON a.id + 12000 = b.id"
            " WHERE a.day = '2024-03-01' AND b.day = '2024-03-03'",
            6000,
            {1, 3},
        ),
    ]:
        rows, seen, _ = query(text)
        assert rows == ([] if wanted is None else [(wanted,)]), text
        assert needed is None or seen == needed | always, text

    cli("sql", f"SELECT * REPLACE (day::DATE AS day) FROM '{s3.url}/t' ORDER BY id", "-o", "o.orc")
    assert pyarrow.orc.read_table(tmp_path / "o.orc").to_pylist() == days().to_pylist()


def test_sql_joins_the_columns_of_the_files_that_it_reads(s3, query):
    end = datetime.datetime(9999, 12, 31)
    for day, columns in enumerate([{"id": [1], "old": [[end]]}, {"ID": [2.5]}, {"id": [3]}], 1):
        out = pa.BufferOutputStream()
        pq.write_table(pa.table(columns), out, use_deprecated_int96_timestamps=True)
        s3.put(f"t/day=2024-03-0{day}/a.parquet", out.getvalue())
    assert query("SELECT id, year(old[1]) FROM {} ORDER BY id")[0] == [
        (1, 9999),
        (2.5, None),
        (3, None),
    ]
    assert query("FROM {} WHERE day = '2024-03-02'")[:2] == ([(2.5, "2024-03-02")], {2, 3})
