"""Past a limit, or when the machine fails, cleave says why, quickly, and leaves no output."""

import json
import resource
import signal
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.unsanitized
MEMORY, CPU_SECONDS = 1 << 30, 20


@pytest.fixture
def capped(tmp_path):
    """Runs `convert` under caps on memory and CPU time, and returns its status and message."""

    def run(*arguments, disk=resource.RLIM_INFINITY):
        def cap():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (disk, disk))
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

        command = ["cleave", "convert", "--threads", "2", *arguments]
        done = subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)
        return done.returncode, done.stderr

    return run


def packed(path, *pieces):
    """Writes a zstd stream of each piece's bytes, as often as its count says."""
    path.write_bytes(b"".join(pa.compress(text, "zstd", True) * count for text, count in pieces))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def columns(count):
    return ",".join(f"c{n}" for n in range(count)) + "\n" + ",".join("1" * count) + "\n"


PAST_A_LIMIT = {
    "delimiter": (lambda: "a\n", ["--delimiter", "=" * 65], 2, "64"),
    "columns": (lambda: columns(100_001), [], 1, "the limit is 100000"),
    "partitions": (
        lambda: "k,v\n" + "".join(f"{n},1\n" for n in range(10_001)),
        ["--partition-by", "k"],
        1,
        "10,000",
    ),
    "pattern size": (lambda: "a\n", ["--regex", "(?P<a>" + "a" * 40_000 + ")"], 2, "32"),
    "pattern groups": (lambda: "a\n", ["--regex", "(?P<a>a)" + "(b?)" * 1000], 2, "groups"),
    "keys": (lambda: "".join(f'{{"k{n}":1}}\n' for n in range(5001)), [], 1, "5,000"),
    "nesting": (lambda: '{"a":1}\n{"a":' + "[" * 10**6 + "]" * 10**6 + "}\n", [], 1, "500"),
    "nested type": (lambda: "a\n1\n", ["--schema", "a:" + "array<" * 9000], 2, "array"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_is_refused(capped, put, tmp_path, limit):
    text, arguments, wanted, message = PAST_A_LIMIT[limit]
    put("in", text())
    status, said = capped("in", "-o", "out", "--to", "parquet", *arguments)
    assert (status, names(tmp_path)) == (wanted, ["in"]) and message in said, said


@pytest.mark.parametrize(
    "layout", [[], ["--widths=1,1"], ["--regex=(?P<a>.*)"], ["--from=jsonl"], ["--from=log"]]
)
def test_two_gigabytes_without_a_line_break_are_refused(capped, tmp_path, layout):
    packed(tmp_path / "in", (b"x" * (1 << 20), 2048))
    status, said = capped("in", "-o", "out.parquet", *layout)
    assert (status, names(tmp_path)) == (1, ["in"]) and "--max-record-size" in said, said


def test_a_quote_that_never_closes_costs_one_record(capped, tmp_path):
    packed(
        tmp_path / "in", (b'a,b\n1,2\n3,"open\n', 1), ((b"5," + b"x" * 1021 + b"\n") * 1024, 300)
    )
    status, said = capped("in", "-o", "out.parquet")
    assert (status, names(tmp_path)) == (1, ["in"]) and "line 3" in said, said
    assert capped("in", "-o", "out.parquet", "--rejects", "bad")[0] == 0
    assert json.loads((tmp_path / "bad").read_text())["line"] == 3
    assert pq.read_metadata(tmp_path / "out.parquet").num_rows == 1 + 300 * 1024


def test_a_highly_compressed_stream_needs_no_more_memory(capped, tmp_path):
    packed(tmp_path / "in", (b"a,b\n", 1), ((b"5," + b"x" * 1021 + b"\n") * 1024, 2048))
    assert capped("in", "-o", "out.parquet")[0] == 0
    assert pq.read_metadata(tmp_path / "out.parquet").num_rows == 2048 * 1024


@pytest.mark.parametrize("out", ["out.parquet", "out.orc", "out.arrow", "out.csv"])
def test_a_disk_that_fills_keeps_the_old_output(capped, put, tmp_path, out):
    put("in", "a\n" + "".join(f"x{n * n}\n" for n in range(50_000)))
    old = put(out, "old")
    status, said = capped("in", "-o", out, disk=10_000)
    assert (status, old.read_text(), names(tmp_path)) == (1, "old", ["in", out]) and out in said
    status, said = capped("in", "-o", "/dev/full", "--to", out[4:])
    assert status == 1 and "the disk is full" in said


def test_an_input_that_shrinks_is_an_error(put):
    path = put("in", "a,b\n" + "1,some text\n" * 8_000_000)
    command = ["cleave", "convert", path, "--all-text", "--threads=1", "--to=csv", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.read(1)  # It now waits for the pipe, far from the end.
        path.write_text("a,b\n")
        said = job.communicate()[1]
    assert job.returncode == 1 and b"shrank" in said


@pytest.mark.parametrize("above", ["a,b\n1,2\n", ""])
def test_a_value_after_millions_of_delimiters_is_not_skipped(cli, put, above):
    put("in.csv", above + "," * 4_000_000 + "x\na,b\n3,4\n")
    done = cli("convert", "in.csv", "-o", "out.parquet", "--skip", "0", status=1)
    assert "record has 4,000,00" in done.stderr
