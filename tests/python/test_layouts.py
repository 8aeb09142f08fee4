"""--regex, --widths and --from framed."""

import gzip
import json
import struct
from datetime import date

import pyarrow.parquet as pq
import pytest

import cleave

pytestmark = pytest.mark.filterwarnings("ignore::cleave.SkippedLinesWarning")


def rows(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return [tuple(row.values()) for row in cleave.read(data, **options).to_pylist()]


def refusal(cli, put, data, *options, status=1):
    put("in.txt", data)
    return cli("convert", "in.txt", "-o", "out.jsonl", *options, status=status).stderr


def frames(*fields, prefix=">I", marker=b""):
    return b"".join(struct.pack(prefix, len(f + marker)) + f + marker for f in fields)


@pytest.mark.parametrize(
    ("text", "pattern", "options", "names", "expected"),
    [
        ("a=1\nb=\n", r"(?P<k>\w+)=(?P<v>\d*)", {}, ["k", "v"], [("a", 1), ("b", None)]),
        ("a=1\r\n\r\nb", r"(\w)(?:=(\d))?", {}, ["column_1", "column_2"], [("a", 1), ("b", None)]),
        ("x 1\ry 2\r", r"(x|y) (?<n>\d)", {}, ["n"], [(1,), (2,)]),
        ("GET é\nput 林\n", r"(?i:get|put) (?P<what>\pL)", {}, ["what"], [("é",), ("林",)]),
        ("K V\na 1\nK V\nb 2\n", r"(?P<k>\S+) (?P<v>\S+)", {}, ["k", "v"], [("a", 1), ("b", 2)]),
        ("id n\na 1\n", r"(\S+) (\S+)", {"header_rows": 1}, ["id", "n"], [("a", 1)]),
        ("t\n#c\n1;", r"(?P<n>\d)", {"skip": 1, "comment": "#", "skip_footer": 1}, ["n"], []),
        ("1;;2;", r"(\d)", {"record_end": ";", "keep_empty_rows": True, "schema": "n:int"}, ["n"],
         [(1,), (None,), (2,)]),
        ("  \n", r"(?P<line>.*)", {}, ["line"], [("  ",)]),
        ("a" * 5000 + "c\n", r"(?:(a+)+b|a*(?P<end>c))", {}, ["end"], [("c",)]),
    ],
)  # fmt: skip
def test_groups_become_columns(text, pattern, options, names, expected):
    assert cleave.read(text.encode(), regex=pattern, **options).column_names == names
    assert rows(text, regex=pattern, **options) == expected


def test_lines_that_do_not_match_are_set_aside(cli, put, tmp_path):
    put("in.txt", b"n=1\nn=2 more\nn=\xe9\nn=3\n")
    done = cli("convert", "in.txt", "-o", "-", "--regex", r"n=(?P<n>.)", "--rejects", "bad.jsonl")
    assert done.stdout.split() == ["n", "1", "3"]
    bad = [json.loads(line) for line in (tmp_path / "bad.jsonl").read_text().splitlines()]
    assert [(one["line"], one["offset"]) for one in bad] == [(2, 4), (3, 13)]
    assert "does not match" in bad[0]["reason"]
    assert "UTF-8" in bad[1]["reason"]


@pytest.mark.parametrize(
    ("text", "widths", "options", "names", "expected"),
    [
        ("id name\n1  Ann \n22  Bo \n", "3,4", {}, ["id", "name"], [(1, "Ann"), (22, "Bo")]),
        ("1  Anne\n2  Bo\n3  Cy\n", "3,4", {}, ["column_1", "column_2"],
         [(1, "Anne"), (2, "Bo"), (3, "Cy")]),
        ("Stock on hand\n\nitem   count\n------ -----\nnail      12\nbolt       7\n", "7,5", {},
         ["item", "count"], [("nail", 12), ("bolt", 7)]),
        ("林晓 é  😀😀😀😀😀😀😀😀😀1\nBo x  y        2\n", "3,3,9,1", {"header_rows": 0},
         [f"column_{n}" for n in (1, 2, 3, 4)], [("林晓", "é", "😀" * 9, 1), ("Bo", "x", "y", 2)]),
        ("007  20240105   \r\n\r\n008x 20231130\r\n", "3,2,8",
         {"schema": "code:string,mark:string,day:date", "date_format": "yyyyMMdd"},
         ["code", "mark", "day"],
         [("007", None, date(2024, 1, 5)), ("008", "x", date(2023, 11, 30))]),
        ("a b \n1 2 \n3\n", "2,2", {"pad": True}, ["a", "b"], [(1, 2), (3, None)]),
        ("#note\na b\n#more\n1 2\n", "2,1", {"comment": "#", "header_rows": 1},
         ["a", "b"], [(1, 2)]),
        ("Stock on hand\nitem   count\nnail      12\n", "7,5", {},
         ["item", "count"], [("nail", 12)]),
        ("CODENAME\n----====\n1   Anne\n", "4,4", {"skip": 0, "header_rows": 1, "comment": "--"},
         ["CODE", "NAME"], [(1, "Anne")]),
        ("CODENAME\n1   Anne\n2   Bert\n", "4,4", {},
         ["CODE", "NAME"], [(1, "Anne"), (2, "Bert")]),
        ("", "2,1", {}, [], []),
    ],
)  # fmt: skip
def test_columns_are_cut_by_width(text, widths, options, names, expected):
    assert cleave.read(text.encode(), widths=widths, **options).column_names == names
    assert rows(text, widths=widths, **options) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 Ann\n2 Bob!\n", "add its width"),
        ("1 Ann\n2\n", "--pad"),
        ("1 120\n2 13", "--pad"),
        ("1 Al \n2 Bo", "--pad"),
        (b"1 Ann\n2 \xa3\xa35\n", "--encoding"),
    ],
)
def test_a_line_of_the_wrong_length_is_bad(cli, put, text, words):
    message = refusal(cli, put, text, "--widths", "2,3", "--header-rows", "0")
    assert "line 2" in message
    assert words in message


@pytest.mark.parametrize(
    ("name", "prefix"),
    [("u8", "B"), ("u16le", "<H"), ("u16be", ">H"), ("u32le", "<I"), ("u32be", ">I")],
)
@pytest.mark.parametrize("marker", ["", "|~"])
def test_frames_hold_any_bytes(cli, put, tmp_path, name, prefix, marker):
    fields = [b"a|~\n", b"\xff\x00", b"17", b"\\N", b"", b"-4"]
    put("in.bin", frames(*fields, prefix=prefix, marker=marker.encode()))
    options = ["--from", "framed", "--length-prefix", name, "--schema", "s:string,b:binary,n:int"]
    cli("convert", "in.bin", "-o", "out.parquet", *options, *["--delimiter", marker] * bool(marker))
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"s": "a|~\n", "b": b"\xff\x00", "n": 17},
        {"s": "\\N", "b": None, "n": -4},
    ]


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (b"\0\0", "ends before field 1"),
        (frames(b"b", marker=b";"), "ends before field 2"),
        (b"\0\0\0\x09abc", "past the end"),
        (b"\x80\0\0\0abc", "past --max-record-size"),
        (frames(b"b", b"2"), "do not end in ';'"),
    ],
)
def test_a_broken_frame_stops_the_job_even_with_rejects(cli, put, rest, words):
    options = ["--from", "framed", "--length-prefix", "u32be", "--delimiter", ";"]
    options += ["--schema", "s:string,n:int", "--rejects", "bad.jsonl"]
    message = refusal(cli, put, frames(b"a", b"1", marker=b";") + rest, *options)
    assert "record 2 at byte 12" in message
    assert words in message


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_every_layout_is_read_across_chunks(pack):
    expected = [(n, "é" * (n % 9) + "x") for n in range(120_000)]
    text = "".join(f"{n:>7} {word:<12}\n" for n, word in expected).encode()
    framed = b"".join(frames(b"%d" % n, word.encode(), prefix="<H") for n, word in expected)
    for data, options in [
        (text, {"widths": "8,12"}),
        (text, {"regex": r" *(\d+) (\S+) *"}),
        (framed, {"from": "framed", "length_prefix": "u16le", "schema": "n:long,word:string"}),
    ]:
        assert rows(pack(data), threads=4, **options) == expected


def test_each_of_many_files_has_its_own_header(put, tmp_path):
    for n in range(70):
        put(f"in/{n:02}.txt", "k v\n" * (n % 2) + f"a {n}\n")
    table = cleave.read(tmp_path / "in", regex=r"(?P<k>\S+) (?P<v>\S+)")
    assert table["v"].to_pylist() == list(range(70))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--regex", "(a"], "not valid"),
        (["--regex", "a"], "no groups"),
        (["--regex", "(a)" + "b" * 40_000], "longer than"),
        (["--regex", "(a)", "--schema", "x:int,y:int"], "2 columns"),
        (["--regex", "(a)", "--widths", "1"], "cannot be used with"),
        (["--regex", "(a)", "--absorb", "auto"], "--absorb cannot be used with --regex"),
        (["--widths", "1,0"], "positive"),
        (["--widths", "1", "--delimiter", ","], "--delimiter cannot be used with --widths"),
        (["--from", "framed", "--schema", "a:int"], "--length-prefix"),
        (["--from", "framed", "--length-prefix", "u8"], "--schema"),
        (["--from", "framed", "--length-prefix", "u8", "--encoding", "gbk"], "--encoding"),
        (["--length-prefix", "u8"], "--from framed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_call_is_explained(cli, put, options, words):
    assert words in refusal(cli, put, "a\n", *options, status=2)
