"""The Python package: what it takes, returns and raises."""

import datetime
import gzip
import io
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave

TEXT = "id||name\n1||林晓\n2||\n"
TABLE = pa.table({"id": [1, 2], "name": ["林晓", None]})
CSV = "id,name\n1,林晓\n2,\n"
TYPED = {"delimiter": ",", "header_rows": 0, "schema": "id:long,name:string"}


class Trickle:
    """A file object with nothing but `read`, which gives little at a time."""

    def __init__(self, content):
        self.content = content
        self.threads = set()

    def read(self, size):
        self.threads.add(threading.current_thread())
        piece, self.content = self.content[: min(size, 3)], self.content[min(size, 3) :]
        return piece


class Endless:
    def __init__(self):
        self.given = 0

    def read(self, size):
        self.given += size
        return b"1,abcde\n" * max(1, size // 8)


def scan_all(source, **options):
    return cleave.scan(source, **options).read_all()


@pytest.mark.parametrize("read", [cleave.read, scan_all])
def test_every_kind_of_input(put, tmp_path, read):
    path = put("in/a.txt", TEXT)
    data = TEXT.encode()
    with path.open("rb") as binary, path.open(encoding="utf-8") as text:
        paths = [path, str(path), tmp_path / "in", tmp_path / "in/*.txt", [path]]
        contents = [data, bytearray(data), memoryview(data), gzip.compress(data)]
        files = [binary, text, io.BytesIO(data), io.StringIO(TEXT), Trickle(data), Trickle(TEXT)]
        for source in paths + contents + files:
            assert read(source).equals(TABLE), source
    assert read([path, data, io.StringIO(TEXT)]).equals(pa.concat_tables([TABLE] * 3))


def test_a_file_object_is_read_by_the_calling_thread_alone():
    source = Trickle(TEXT)
    scan_all(source)
    assert source.threads == {threading.current_thread()}


def test_a_long_text_file_loses_no_byte_between_reads():
    table = cleave.read(io.StringIO("id,name\n" + "1,林晓林晓林晓\n" * 400_000))
    assert table["name"].value_counts().to_pylist() == [
        {"values": "林晓林晓林晓", "counts": 400_000}
    ]


@pytest.mark.parametrize(
    ("data", "options", "row"),
    [
        (b"a\x01b\nx\x011\n", {"delimiter": "\x01"}, {"a": "x", "b": 1}),
        (b"a\tb\nx\t1\n", {"delimiter": r"\t"}, {"a": "x", "b": 1}),
        (b"a\\tb\nx\\t1\n", {"delimiter": rb"\t"}, {"a": "x", "b": 1}),
        (b'a,b\n"x",1\n', {"quote": None, "from_": "csv", "limit": None}, {"a": '"x"', "b": 1}),
        (b"a;b,c\nx;1\n", {"delimiter": ";", "columns": ["b,c"]}, {"b,c": 1}),
        (b"a,b\nx,1\n", {"columns": "b,a", "all_text": True}, {"b": "1", "a": "x"}),
        (b"a,b,c\n?,-,1\n", {"null": ["?", "-"]}, {"a": None, "b": None, "c": 1}),
        (b"a,b\n-1,-1\n", {"null": {"b": "-1"}}, {"a": -1, "b": None}),
        (b"a b,c`\n1,2\n", {"schema": {"a b": str, "c`": "double"}}, {"a b": "1", "c`": 2.0}),
        (b"a,b\n1,2\n", {"schema": pa.schema({"a": pa.string()})}, {"a": "1", "b": 2}),
        (b"a  b\nxy 1\n", {"widths": [3, 1], "memory": 10**9}, {"a": "xy", "b": 1}),
    ],
)
def test_options_in_their_python_forms(data, options, row):
    assert cleave.read(data, **options).to_pylist() == [row]


def test_a_schema_takes_pyarrow_and_python_types():
    schema = {"a": pa.decimal128(9, 2), "b": pa.int32(), "c": datetime.date}
    table = cleave.read(b"a,b,c\n1.5,2,2024-03-01\n", schema=schema)
    assert table.schema.types == [pa.decimal128(9, 2), pa.int32(), pa.date32()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cleave.read(b"a", delimeter=","), "the nearest is 'delimiter'"),
        (lambda: cleave.read(b"a", threads=-1), "a whole number"),
        (lambda: cleave.read(b"a", to="csv"), "an option for writing"),
        (lambda: cleave.read(b"a", columns=[]), "columns is empty"),
        (lambda: cleave.read([]), "empty"),
        (lambda: cleave.read(io.StringIO("é"), encoding="latin1"), "decoded already"),
        (lambda: cleave.write(TABLE, io.StringIO(), delimiter="|"), "try out_delimiter"),
        (lambda: cleave.write(TABLE, io.StringIO(), to="parquet"), "'wb'"),
        (lambda: cleave.write(TABLE, io.BytesIO()), "which format"),
        (lambda: cleave.write(TABLE, io.BytesIO(), partition_by=["id"]), "give a path"),
    ],
)
def test_a_wrong_call_is_refused(call, message):
    with pytest.raises(cleave.UsageError, match=message):
        call()


def test_an_open_input_is_not_replaced(put):
    path = put("in.csv", TEXT)
    with path.open("rb") as file, pytest.raises(cleave.UsageError, match="replace the input"):
        cleave.convert(file, path)
    assert path.read_text() == TEXT


def test_a_missing_input_is_a_file_not_found_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.csv") as caught:
        cleave.read(tmp_path / "missing.csv")
    assert caught.value.file == str(tmp_path / "missing.csv")


@pytest.mark.parametrize("read", [cleave.read, scan_all])
def test_an_error_has_its_place_and_survives_pickling(put, read):
    path = put("in.csv", "1,a\n" * 3_000_000 + "x,b\n")
    with pytest.raises(cleave.DataError) as caught:
        read(path, **TYPED)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == (str(path), 3_000_001, "id")
    assert type(error) is cleave.DataError and str(error) == str(caught.value)


def test_a_file_objects_own_exception_comes_through():
    class Broken:
        def read(self, _):
            raise ZeroDivisionError

        write = read

    with pytest.raises(ZeroDivisionError):
        cleave.scan(Broken())
    with pytest.raises(ZeroDivisionError):
        cleave.convert(TEXT.encode(), Broken(), to="csv")


def test_convert_returns_the_counts_and_logs_the_summary(root, tmp_path, caplog):
    out, rejects = tmp_path / "out.parquet", tmp_path / "bad.jsonl"
    with caplog.at_level(logging.INFO, "cleave"):
        counts = cleave.convert(root / "examples/damaged.csv", out, rejects=rejects)
    assert counts == {"read": 7, "loaded": 5, "rejected": 2, "repaired": 0, "skipped": 0}
    assert pickle.loads(pickle.dumps(counts)).loaded == pq.read_table(out).num_rows
    assert [json.loads(line)["line"] for line in rejects.read_text().splitlines()] == [4, 6]
    assert "rejected 2 records" in caplog.text


@pytest.mark.filterwarnings("error")
def test_only_lines_skipped_unasked_are_warned_of(root):
    path = root / "examples/report.csv"
    with pytest.warns(cleave.SkippedLinesWarning, match="2 title lines") as caught:
        guessed = cleave.read(path)
    assert caught[0].filename == __file__
    assert cleave.read(path, skip=3).equals(guessed)


def test_outputs_may_be_file_objects(tmp_path):
    text, binary = io.StringIO(), io.BytesIO()
    cleave.convert(TEXT.encode(), text)
    cleave.write(TABLE, binary, to="parquet")
    with (
        (tmp_path / "a.parquet").open("wb", 0) as raw,
        gzip.open(tmp_path / "a.csv.gz", "wb") as gz,
    ):
        cleave.convert(TEXT.encode(), raw)
        cleave.write(TABLE, gz)
    assert text.getvalue() == gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode() == CSV
    assert pq.read_table(binary).equals(TABLE) and pq.read_table(raw.name).equals(TABLE)


def test_write_takes_the_tables_of_other_tools(tmp_path):
    lazy = pa.RecordBatchReader.from_batches(TABLE.schema, iter(TABLE.to_batches()))
    others = [pl.from_arrow(TABLE), TABLE.to_pandas(), duckdb.from_arrow(TABLE), lazy]
    for table in [*others, cleave.scan(io.StringIO(TEXT))]:
        assert cleave.write(table, tmp_path / "out.csv").loaded == 2
        assert (tmp_path / "out.csv").read_text() == CSV


def test_results_reach_other_tools_without_a_copy():
    before = pa.total_allocated_bytes()
    table = cleave.read(TEXT.encode())
    assert pa.total_allocated_bytes() == before
    address = table["id"].chunk(0).buffers()[1].address
    assert pl.from_arrow(table)["id"].to_arrow().buffers()[1].address == address
    assert table.to_pandas()["id"].tolist() == [1, 2]
    assert duckdb.from_arrow(cleave.scan(io.StringIO(TEXT))).fetchall() == [(1, "林晓"), (2, None)]


def test_scan_reads_only_a_little_ahead_and_stops_when_dropped(tmp_path):
    source = Endless()
    reader = cleave.scan(source, threads=2, rejects=tmp_path / "bad.jsonl", **TYPED)
    assert reader.read_next_batch()["name"][0].as_py() == "abcde"
    del reader
    assert source.given < 200e6 and list(tmp_path.iterdir()) == []


def test_other_threads_run_meanwhile(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    writer = threading.Timer(0.05, fifo.write_text, [TEXT])
    writer.start()
    assert cleave.read(fifo).equals(TABLE)


@pytest.mark.parametrize("as_file_object", [False, True])
def test_ctrl_c_ends_a_wait_for_input(tmp_path, as_file_object):
    silent, kept_open = os.pipe()
    main = threading.get_ident()
    threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
    with open(silent, "rb") as file, open(kept_open, "wb"), pytest.raises(KeyboardInterrupt):
        cleave.convert(file if as_file_object else f"/dev/fd/{silent}", tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("imports", ["cleave, pyarrow.parquet", "pyarrow.parquet, cleave"])
def test_either_import_order_works_and_an_open_scan_lets_python_exit(tmp_path, imports):
    script = f"""import io, {imports}
cleave.write(cleave.read(b"a,b\\n1,x\\n"), "out.parquet")
unfinished = cleave.scan(io.StringIO("1,a\\n" * 5_000_000), **{TYPED})
print(pyarrow.parquet.read_table("out.parquet").to_pylist())"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "[{'a': 1, 'b': 'x'}]\n", "")


def test_sniff_gives_what_the_command_prints(cli, put):
    path = put("in.txt", TEXT)
    assert cleave.sniff(path) == json.loads(cli("sniff", path, "--json").stdout)
    assert cleave.sniff(io.StringIO(TEXT))["dialect"]["delimiter"] == "||"
