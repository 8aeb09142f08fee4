"""An output appears whole or not at all, and devices and pipes are written in place."""

import base64
import json
import os
import resource
import subprocess
import sys

import pyarrow as pa
import pytest

import cleave

TABLE = pa.table({"a": [1]})
TEXT = "a\n1\n"


@pytest.mark.parametrize(
    ("name", "start"),
    [("x.TSV", b"a\tb"), ("x.txt", b"a,b"), ("x.ndjson", b'{"a"'), ("x.Pq", b"PAR1")],
)
def test_the_extension_names_the_format(tmp_path, name, start):
    cleave.write(pa.table({"a": [1], "b": [2]}), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("out", "status", "message"),
    [
        ("x.xlsx", 2, "use --to"),
        ("x.parquet.gz", 2, "--compression gzip"),
        ("x.csv.bz2", 2, "does not write .bz2"),
        ("missing/x.csv", 1, "there is no folder 'missing'"),
        ("folder.csv", 1, "it is a folder"),
        ("loop.csv", 1, "symbolic links"),
        ("full.csv", 1, "the disk is full"),
    ],
)
def test_failures_name_their_cause(cli, tmp_path, out, status, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    (tmp_path / "full.csv").symlink_to("/dev/full")
    assert message in cli("convert", "-", "-o", out, stdin=TEXT, status=status).stderr


def test_a_link_is_followed_and_permissions_are_kept(tmp_path, put):
    target = put("real/data", "old")
    target.chmod(0o640)
    (tmp_path / "link.csv").symlink_to("real/data")
    cleave.write(TABLE, tmp_path / "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (TEXT, 0o640)
    assert list(target.parent.iterdir()) == [target]


def test_a_failed_write_keeps_the_old_file(tmp_path, put):
    old = put("out.csv", "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(cleave.Error, match="file too large"):
            cleave.write(pa.table({"a": range(500_000)}), old)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(old, "old")]


def test_a_killed_process_leaves_nothing(tmp_path):
    script = """if True:
        import os, cleave, pyarrow as pa
        batch = pa.record_batch({"a": range(100_000)})
        def batches():
            yield from [batch] * 20
            os.kill(os.getpid(), 9)
        cleave.write(pa.RecordBatchReader.from_batches(batch.schema, batches()), "out.csv")"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert list(tmp_path.iterdir()) == []


def test_a_named_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with subprocess.Popen(["cat", tmp_path / "pipe.csv"], stdout=subprocess.PIPE) as reader:
        cleave.write(TABLE, tmp_path / "pipe.csv")
        assert reader.stdout.read().decode() == TEXT
    assert (tmp_path / "pipe.csv").is_fifo()


def test_a_closed_pipe_is_an_error():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb"), pytest.raises(cleave.Error, match="pipe was closed"):
        cleave.write(TABLE, f"/dev/fd/{writing}", to="csv")


def test_redirected_standard_output_is_appended_to(put):
    log = put("log", "before\n")
    with log.open("ab") as out:
        command = ["cleave", "convert", put("in.csv", TEXT), "-o", "/dev/stdout"]
        subprocess.run(command, stdout=out, check=True)
    assert log.read_text() == "before\n" + TEXT


def test_rejects_keep_their_exact_bytes(cli, put, tmp_path):
    put("in.csv", b'a,b\n1,x\nno,"\t"\n3,\xff\n')
    options = ["--schema", "a:long,b:string", "--header-rows", "1", "--rejects", "bad.jsonl"]
    cli("convert", "in.csv", "-o", "/dev/null", *options)
    first, second = map(json.loads, (tmp_path / "bad.jsonl").read_text().splitlines())
    assert "no" in first.pop("reason")
    assert first == {"file": "in.csv", "line": 3, "offset": 8, "column": "a", "text": 'no,"\t"'}
    assert base64.b64decode(second["base64"]) == b"3,\xff"

    put("in.csv", "a,b\n1,x\n")
    cli("convert", "in.csv", "-o", "/dev/null", *options)
    assert (tmp_path / "bad.jsonl").read_text() == ""
