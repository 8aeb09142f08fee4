"""The command as a shell sees it: arguments, streams, statuses and signals."""

import fcntl
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import termios
import time

import pyarrow.parquet as pq
import pytest

ROWS = "id,name\n1,a\n2,b\n"
TYPED = ["--delimiter", ",", "--header-rows", "0", "--schema", "id:long,name:string"]


def open_terminal(columns=80):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    return ours, theirs


def read_terminal(ours, until):
    shown = b""
    while until not in shown:
        shown += os.read(ours, 4096)
    return shown.decode()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_convert_keeps_stdout_for_data_and_stderr_for_the_summary(cli, root, tmp_path):
    done = cli("convert", root / "examples/bank.txt", "-o", "bank.parquet")
    assert done.stdout == ""
    assert "loaded 8 rows of 7 columns" in done.stderr and "'||'" in done.stderr
    assert "\r" not in done.stderr
    assert pq.read_table(tmp_path / "bank.parquet")["branch_code"][0].as_py() == "0012"
    quiet = cli("convert", "-", "-o", "-", "-q", stdin=ROWS)
    assert (quiet.stdout, quiet.stderr) == (ROWS, "")


def test_every_command_has_help_with_examples(cli):
    listing = cli("--help").stdout.split("Commands:")[1].split("Examples:")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert {"convert", "head", "sniff"} <= set(commands)
    for command in commands:
        assert re.search(rf"Examples:\n  cleave {command} ", cli(command, "--help").stdout)
    assert re.fullmatch(r"cleave \d+\.\d+\.\d+\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("", 2, "Usage:"),
        ("covnert in.csv", 2, "the nearest is 'convert'"),
        ("convert in.csv", 2, "-o FILE"),
        ("convert -o x.csv", 2, "an argument is missing"),
        ("convert in.csv -o", 2, "-o needs a value"),
        ("convert in.csv -o x.csv --delimter ,", 2, "the nearest is --delimiter"),
        ("convert in.csv -o x.csv --trim=yes", 2, "--trim takes no value"),
        ("convert in.csv -o x.csv --threads many", 2, "a whole number"),
        ("convert in.csv -o x.unknown", 2, "--to"),
        ("head in.csv -n -1", 2, "a whole number"),
        ("head in.csv --to csv", 2, "no option --to"),
        ("convert missing.csv -o x.csv", 1, "missing.csv"),
        ("convert in.csv -o /dev/full --to csv", 1, "disk is full"),
        ("convert bad.csv -o x.csv", 1, "--rejects"),
        ("convert in.csv -o ./in.csv", 2, "in.csv"),
        ("convert in.csv -o x.csv --rejects in.csv", 2, "in.csv"),
        ("convert in.csv -o x.csv --repairs in.csv", 2, "in.csv"),
        ("convert in.csv -o x.csv --rejects ./x.csv", 2, "both write"),
        ("convert in.csv -o - --rejects -", 2, "both write"),
        ("convert in.csv -o x.csv --rejects r --repairs r", 2, "both write"),
        ("convert in.csv -o t/ --partition-by id --rejects t/r", 2, "both write"),
    ],
)
def test_a_failure_has_its_status_and_changes_nothing(cli, put, tmp_path, line, status, message):
    put("in.csv", ROWS)
    put("bad.csv", ROWS + "3,c,surplus\n4,d\n")
    done = cli(*line.split(), status=status)
    assert message in done.stderr and done.stdout == ""
    assert names_in(tmp_path) == ["bad.csv", "in.csv"]
    assert (tmp_path / "in.csv").read_text() == ROWS


@pytest.mark.parametrize(
    ("text", "arguments", "row"),
    [
        ("a-b\nx-1\n", ["--delimiter", "-"], '{"a":"x","b":1}'),
        ("a--b\nx--1\n", ["--delimiter", "--"], '{"a":"x","b":1}'),
        ("a[SEP]b\nx[SEP]1\n", ["--delimiter", "[SEP]"], '{"a":"x","b":1}'),
        ("a\x01b\nx\x011\n", [r"--delimiter=\x01"], '{"a":"x","b":1}'),
        ("a,b\nx,-1\n", ["--null", "-1"], '{"a":"x","b":null}'),
        ("a,b\n\\N,1\n", ["--null", ""], '{"a":"\\\\N","b":1}'),
        ("a,b,c\n?,[x],1\n", ["--null", "?", "--null", "[x]"], '{"a":null,"b":null,"c":1}'),
        ("a,b\nx,1\n", ["--columns", "b", "--"], '{"b":1}'),
    ],
)
def test_an_option_takes_exactly_the_next_word(cli, put, text, arguments, row):
    done = cli("convert", "-o", "-", "--to", "jsonl", *arguments, put("in.txt", text))
    assert done.stdout == row + "\n"


def test_head_aligns_wide_characters_and_shows_what_is_hidden(cli, put):
    text = 'name,n,at\n林晓,1,2024-03-01 08:00:00\n"",22,\n,3,\nnull,4,\n"\x1b[2J\n",5,\nlast,6,\n'
    assert cli("head", put("in.csv", text), "-n", "5").stdout.splitlines() == [
        "name          n  at",
        "string     long  timestamp",
        "---------  ----  -------------------",
        "林晓          1  2024-03-01 08:00:00",
        '""           22  null',
        "null          3  null",
        '"null"        4  null',
        r"\x1b[2J\n     5  null",
    ]


def test_head_shows_ten_rows_and_nested_values(cli, put):
    path = put("in.txt", "tags|sizes\n" + "a,b|w:1,h:2\n" * 50)
    schema = "tags:array<string>,sizes:map<string,int>"
    lines = cli("head", path, "--delimiter", "|", "--schema", schema).stdout.splitlines()
    assert [re.split("  +", line) for line in lines[3:]] == [["[a, b]", "{w: 1, h: 2}"]] * 10


def test_head_fits_a_narrow_terminal(put):
    ours, theirs = open_terminal(columns=50)
    path = put("in.csv", f"a,b,c\n{'x' * 90},{'y' * 30},1234\n")
    subprocess.run(["cleave", "head", path], stdout=theirs, check=True)
    lines = read_terminal(ours, until=b"1234\r\n").splitlines()
    assert "x" * 40 + "…" in lines and max(map(len, lines)) <= 50


def test_progress_shows_on_a_terminal_and_makes_way_for_the_summary(tmp_path):
    ours, theirs = open_terminal()
    command = ["cleave", "convert", "-", "-o", tmp_path / "out.parquet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs) as job:
        assert read_terminal(ours, until=b" MB").startswith("\r")
        job.communicate(ROWS.encode())
    assert "\r\x1b[Kloaded 2 rows" in read_terminal(ours, until=b"columns")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_job_and_keeps_the_old_output(put, tmp_path, number):
    old = put("out.csv", "old")
    command = ["cleave", "convert", "-", "-o", old, "--rejects", tmp_path / "bad.jsonl", *TYPED]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdin.write(b"1,a\n" * 3_000_000)  # More than a pipe holds, so the job is under way.
        job.stdin.flush()
        job.send_signal(number)
        assert job.wait(timeout=30) == -number
        assert job.stderr.read() == b""
    assert names_in(tmp_path) == ["out.csv"] and old.read_text() == "old"


@pytest.mark.parametrize("how", ["close", "interrupt"])
def test_a_job_that_waits_for_its_reader_ends_quietly(put, tmp_path, how):
    path = put("in.csv", "1,a\n" * 500_000)
    command = ["cleave", "convert", path, "-o", "-", "--rejects", tmp_path / "bad.jsonl", *TYPED]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"id,name\n"
        time.sleep(0.05)
        if how == "close":
            job.stdout.close()
        else:
            job.send_signal(signal.SIGINT)
        assert job.wait(timeout=30) == -(signal.SIGPIPE if how == "close" else signal.SIGINT)
        assert job.stderr.read() == b""
    assert names_in(tmp_path) == ["in.csv"]


def test_the_examples_run_as_their_page_says(root):
    commands = re.findall(r"`(cleave [^`]+)` \|$", (root / "examples/README.md").read_text(), re.M)
    assert len(commands) >= 6
    for command in commands:
        done = subprocess.run(shlex.split(command), cwd=root / "examples", capture_output=True)
        assert done.returncode == 0 and done.stdout, done.stderr


def test_no_library_is_loaded_from_the_working_folder(cli, put):
    put("libstdc++.so.6", "not a library")
    assert cli("--version").stdout.startswith("cleave ")
