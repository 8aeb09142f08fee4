"""Messages on stderr start on a line of their own, wherever stdout goes."""

import json
import os
import subprocess

import pytest

from test_command import open_terminal, read_terminal

CONVERT = ["convert", "a.csv", "-o", "-"]


@pytest.fixture
def merged(put, tmp_path):
    put("a.csv", "a,b\n1,2\n")

    def run(*arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(["cleave", *arguments], cwd=tmp_path, **pipes).stdout

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        CONVERT,
        [*CONVERT, "--out-record-end", "|"],
        [*CONVERT, "--to", "parquet"],
        ["convert", "a.csv", "-o", "/dev/stdout", "--to", "csv", "--out-record-end", "\\r"],
        ["sql", "FROM 'a.csv'", "-o", "-", "--out-record-end", "|"],
        ["sql", "FROM 'a.csv'"],
        ["head", "a.csv"],
    ],
)
def test_one_pipe_has_a_line_break_between_data_and_summary(merged, cli, arguments):
    together, apart = merged(*arguments), cli(*arguments, text=False)
    assert together == apart.stdout.removesuffix(b"\n") + b"\n" + apart.stderr
    assert not apart.stderr.startswith(b"\n")


def test_an_error_starts_its_own_line(merged, put):
    put("late.csv", "a,b\n" + "1,2\n" * 1_000_000 + "3,4,5\n")
    options = ["--out-record-end=|", "--all-text", "--threads=1"]
    assert b"1,2|\ncleave: " in merged("convert", "late.csv", "-o", "-", *options)


def test_the_commands_for_tables_end_their_lines(merged, put, root):
    put("feed.yaml", json.dumps({"source_path": "a.csv", "target": {"path": "table"}}))
    assert b"</html>\n" in merged("run", "feed.yaml", "--dry-run", "--report", "-")
    assert b"\nloaded " in merged("logs", root / "examples/outage/logs", "--json")
    for command, target in [("run", "feed.yaml"), *((it, "table") for it in ("verify", "vacuum"))]:
        assert b"\n}\n" in merged(command, target, "--json")
    assert b"\n}\n" in merged("rollback", "table", "--json")


@pytest.mark.parametrize("then", ["", "| cat"])
@pytest.mark.parametrize("end", ["|", "\\n"])
def test_a_terminal_shows_the_summary_after_all_rows(put, tmp_path, then, end):
    put("a.csv", "a,b\n" + "1,2\n" * 50_000)
    ours, theirs = open_terminal()
    command = f"cleave convert a.csv -o - --out-record-end '{end}' {then}"
    with subprocess.Popen(command, shell=True, cwd=tmp_path, stdout=theirs, stderr=theirs):
        shown = read_terminal(ours, until=b"a header")
        os.close(ours)
    os.close(theirs)
    rows, _, _ = shown.partition("loaded 50,000 rows")
    assert rows.count("1,2") == 50_000 and rows.endswith(("\n", "\x1b[K"))
