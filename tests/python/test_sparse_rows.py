"""A missing value takes memory but no text, so wide and sparse rows must be bounded by cells."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.unsanitized
KEYS, ROWS = 2000, 60_000  # All their cells would take 1 GB.
MOST_MEGABYTES = 500
# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)"""


@pytest.fixture
def bounded(tmp_path):
    def run(*arguments, stdin=b""):
        command = [sys.executable, "-c", MEASURE, "cleave", *arguments]
        command += ["--memory=256MB", "--threads=8"]
        assert int(subprocess.check_output(command, cwd=tmp_path, input=stdin)) < MOST_MEGABYTES

    return run


def sparse_json():
    return "".join(f'{{"k{row % KEYS}":{row}}}\n' for row in range(ROWS))


def rows_with_values(table, name):
    return pc.indices_nonzero(table[name].combine_chunks().is_valid()).to_pylist()


@pytest.mark.parametrize("format", ["parquet", "orc", "arrow", "csv", "jsonl"])
def test_one_of_many_keys_in_each_record(bounded, put, tmp_path, format):
    put("in.jsonl", sparse_json())
    read = {"parquet": pq.read_table, "orc": pyarrow.orc.read_table}.get(format)
    bounded("convert", "in.jsonl", "--to", format, "-o", "out" if read else "/dev/null")
    if read:
        table = read(tmp_path / "out", columns=["k7"])
        wanted = list(range(7, ROWS, KEYS))
        assert rows_with_values(table, "k7") == table["k7"].drop_null().to_pylist() == wanted


def test_a_contract_keeps_large_row_groups_and_each_rows_line(bounded, put, tmp_path):
    put("in/a.jsonl.gz", pa.compress(sparse_json().encode(), "gzip", asbytes=True))
    put("in/b.jsonl", '{"k7":-1}\n{}\n')
    target = {"path": "table", "provenance": True}
    put("feed.yaml", json.dumps({"source_path": "in/*", "target": target}))
    bounded("run", "feed.yaml")
    [file] = (tmp_path / "table").glob("*.parquet")
    assert pq.read_metadata(file).num_row_groups < 5
    table = pq.read_table(file, columns=["k7", "_source_line"])
    assert table["_source_line"].to_pylist() == [*range(1, ROWS + 1), 1, 2]
    assert table["k7"].drop_null().to_pylist() == [*range(7, ROWS, KEYS), -1]


def test_padded_rows_between_full_ones_from_a_pipe(bounded, tmp_path):
    header = ",".join(f"c{at}" for at in range(KEYS)) + "\n"
    full = [f"{row}" + ",1" * (KEYS - 1) + "\n" for row in range(300)]
    text = "".join([header, *full, *(f"{row}\n" for row in range(ROWS)), *full])
    bounded("convert", "-", "--pad", "-o", "out.csv.zst", stdin=text.encode())
    with pa.input_stream(tmp_path / "out.csv.zst") as stream:
        firsts = [line.partition(b",")[0] for line in stream.read().splitlines()[1:]]
    assert list(map(int, firsts)) == [*range(300), *range(ROWS), *range(300)]


def test_arrays_of_objects_that_lack_their_keys(bounded, put, tmp_path):
    records = [{"a": [{f"k{at}": 1} for at in range(200)]}, *[{"a": [{}] * 500}] * 1000]
    put("in.jsonl", "\n".join(map(json.dumps, records)))
    bounded("convert", "in.jsonl", "-o", "out.orc")
    assert pyarrow.orc.ORCFile(tmp_path / "out.orc").nrows == 1001


def test_a_log_with_many_named_keys(bounded, put):
    line = "time=2024-03-01T08:00:00Z level=info msg=hi k{}=1\n"
    put("in.log", "".join(line.format(row % KEYS) for row in range(ROWS)))
    schema = ",".join(f"k{at}:long" for at in range(KEYS))
    bounded("convert", "in.log", "--schema", schema, "--to", "arrow", "-o", "/dev/null")


def test_partitions_keep_large_row_groups(bounded, put, tmp_path):
    put("in.jsonl", "".join(f'{{"p":1,"k{row % KEYS}":{row}}}\n' for row in range(ROWS // 3)))
    bounded("convert", "in.jsonl", "--partition-by=p", "--to=parquet", "-o", "out")
    [file] = (tmp_path / "out/p=1").iterdir()
    assert pq.read_metadata(file).num_row_groups == 1
    assert rows_with_values(pq.read_table(file, columns=["k7"]), "k7") == [*range(7, 20_000, KEYS)]


def test_a_query_does_not_hold_the_nulls(bounded, put, tmp_path):
    put("in.jsonl", sparse_json())
    bounded("sql", "SELECT count(*), sum(k7) FROM 'in.jsonl'", "-o", "out.csv")
    wanted = f"{ROWS},{sum(range(7, ROWS, KEYS))}"
    assert (tmp_path / "out.csv").read_text().split()[-1] == wanted
