"""What a column's text becomes: inferred and declared types, nulls, and ambiguous spellings."""

import logging
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import cleave


def column(*values, delimiter="|", **options):
    text = "".join(f"{value}{delimiter}x\n" for value in ["v", *values])
    return cleave.read(text.encode(), delimiter=delimiter, header_rows=1, **options)["v"]


def same(got, wanted):
    return [(type(value), value) for value in got] == [(type(value), value) for value in wanted]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1", " -2 ", "NA", '""', "null"], [1, -2, None, None, None]),
        (["9223372036854775807", "-9223372036854775808"], [2**63 - 1, -(2**63)]),
        (["1", "2.50", "1e3", "-inf", ".5"], [1.0, 2.5, 1000.0, float("-inf"), 0.5]),
        (["0.30000000000000004", "0.10000000000000001"], [0.1 + 0.2, 0.1]),
        (["1.000000000000000056e-01", "5e-324"], [0.1, 5e-324]),
        (["9007199254740993", "0.5"], [Decimal("9007199254740993.0"), Decimal("0.5")]),
        (["73100000000000412.37"], [Decimal("73100000000000412.37")]),
        (["1,234,567", "12"], [1234567, 12]),
        (["1,234", "0.5"], [1234.0, 0.5]),
        (["1.234", "0,5"], [1234.0, 0.5]),
        (["1'234.5", "12,34,567", "\u22123"], [1234.5, 1234567.0, -3.0]),
        (["1 234,5", "2\u00a0000"], [1234.5, 2000.0]),
        (["TRUE", "false", "N/A"], [True, False, None]),
        (["2024-02-29", "2024/3/1", "2024年3月1日"], [date(2024, 2, 29), *[date(2024, 3, 1)] * 2]),
        (["1 Mar 2024", "01-MAR-2024", "Friday, March 1, 2024"], [date(2024, 3, 1)] * 3),
        (["1/3/2024", "12/31/2024"], [date(2024, 1, 3), date(2024, 12, 31)]),
        (["1.3.2024", "12.31.2024"], [date(2024, 1, 3), date(2024, 12, 31)]),
        (["1.3.2024", "31.12.2024"], [date(2024, 3, 1), date(2024, 12, 31)]),
        (
            ["2024-03-01", "2024-03-01T12:05:00,25", "2024-03-01 12:05 AM"],
            [
                datetime(2024, 3, 1),
                datetime(2024, 3, 1, 12, 5, 0, 250000),
                datetime(2024, 3, 1, 0, 5),
            ],
        ),
        (
            ["2024-03-01T08:00:00Z", "2024-03-01 16:00:00+08", "2024-03-01 02:30:00 -0530"],
            [datetime(2024, 3, 1, 8, tzinfo=UTC)] * 3,
        ),
    ],
)
def test_inference_gives_the_value(texts, values):
    assert same(column(*texts).to_pylist(), values)


@pytest.mark.parametrize(
    "texts",
    [
        ["1", "007"],
        ["1", "+2"],
        ["1", "9223372036854775808"],
        ["1e400", "1"],
        ["0." + "123456789" * 5],
        ["1.5", "1,5"],
        ["12E34", "1E5"],
        ["12E34", "15", "7E21"],
        ["10.100.200.100", "0"],
        ["555 010 123"],
        ["192.168.100.200"],
        ["NaN"],
        ["NA", "NULL"],
        ["true", "1"],
        ["2023-02-29"],
        ["25/06/2024", "06/25/2024"],
        ["2024-03-01 08:00:00", "2024-03-01 08:00:00Z"],
        ["2024-03-01 08:00:00.1234567"],
    ],
)
def test_what_a_type_would_change_stays_text(texts):
    assert column(*texts).to_pylist() == texts


@pytest.mark.parametrize(
    ("text", "delimiter", "option", "given", "value"),
    [
        ("03/04/2024", "|", "date_order", "dmy", date(2024, 4, 3)),
        ("03/04/24", "|", "date_format", "MM/dd/yy", date(2024, 3, 4)),
        ("1,234", "|", "decimal", ",", 1.234),
        ("1.234", ";", "decimal", ",", 1234),
    ],
)
def test_an_ambiguous_column_stays_text_until_the_named_option_is_given(
    caplog, text, delimiter, option, given, value
):
    with caplog.at_level(logging.INFO, logger="cleave"):
        assert column(text, delimiter=delimiter).to_pylist() == [text]
    assert "--" + option.replace("_", "-") in caplog.text
    assert same(column(text, delimiter=delimiter, **{option: given}).to_pylist(), [value])


@pytest.mark.parametrize(
    ("files", "texts"),
    [
        (["v\ttags\n48.125\t1,2\n52.375\t3,4\n"], ["48.125", "52.375"]),
        (['v,tags\n"1,234","1,2"\n"12,500","3,4"\n'], ["1,234", "12,500"]),
        (['v,k\n"1,5",a\n' + "2,b\n" * 9000 + "1.125,c\n" + "2,b\n" * 9000], ["1,5", "2"]),
        (["v\tk\n1.200\ta\n950\tb\n"], ["1.200", "950"]),
        (["v,k\n1,a\n", "v;k\n1.200;b\n"], ["1", "1.200"]),
        (['v,k\n"1,5",a\n', "v,k\n1.200,b\n"], ["1,5", "1.200"]),
        (["v,k\n03/25/2024,a\n03.04.2024,b\n"], ["03/25/2024", "03.04.2024"]),
        (["v,k\n03.04.2024,03/25/2024\n"], ["03.04.2024"]),
        (["v,k\n2024-01-01 10:00-12:00,a\n"], ["2024-01-01 10:00-12:00"]),
        (["v\nthe\nv\nis\n"], ["the", "v"]),
    ],
    ids=lambda value: value[0][:20],
)
def test_weak_evidence_changes_no_value(put, files, texts):
    paths = [put(f"{number}.csv", text) for number, text in enumerate(files)]
    assert cleave.read(paths)["v"].to_pylist()[:2] == texts


def test_a_given_format_leaves_no_other_order():
    texts = ["01/02/2024", "25/02/2024"]
    assert column(*texts, date_format="MM/dd/yyyy").to_pylist() == texts
    with pytest.raises(cleave.UsageError, match="month twice"):
        column(*texts, timestamp_format="yyyy-MM-dd HH:MM")


def test_one_stray_value_does_not_choose_a_declared_spelling(tmp_path):
    rejects = tmp_path / "rejects.jsonl"
    values = column("1,5", "1.250", "2.75", schema="v:double", rejects=rejects)
    assert values.to_pylist() == [1.25, 2.75]
    with pytest.raises(cleave.DataError, match="--date-order"):
        column("25/03/2024", "03/04/2024", "03/26/2024", schema="v:date", rejects=rejects)


def test_a_database_keeps_its_own_null_and_end_marker():
    table = cleave.read(b"\\N\t-1\na\t2\n\\.\n", dialect="postgres", null="-1")
    assert table.to_pydict() == {"column_1": [None, "a"], "column_2": [None, 2]}


def test_one_column_settles_another():
    table = cleave.read(b"count;price;due;paid\n1.234;2,50;03/04/2024;25/06/2024\n")
    assert table.to_pylist() == [
        {"count": 1234, "price": 2.5, "due": date(2024, 4, 3), "paid": date(2024, 6, 25)}
    ]


@pytest.mark.parametrize(
    ("declared", "options", "text", "value"),
    [
        ("int", {}, "+007", 7),
        ("long", {}, "12.0", 12),
        ("long", {}, "1,234", 1234),
        ("float", {}, "0.5", 0.5),
        ("double", {}, "0.1234567890123456789", 0.12345678901234568),
        ("decimal(5,2)", {}, "-1,50", Decimal("-1.50")),
        ("boolean", {}, "Y", True),
        ("date", {}, "2024-03-01 00:00:00", date(2024, 3, 1)),
        ("date", {"date_format": "%d%m%y"}, "010399", date(1999, 3, 1)),
        (
            "timestamp",
            {"timestamp_format": "dd MMM yyyy'T'hh[:mm] a"},
            "01 Mar 2024T08 pm",
            datetime(2024, 3, 1, 20),
        ),
        (
            "timestamp",
            {"timezone": "America/New_York"},
            "2024-11-03 01:30:00",
            datetime(2024, 11, 3, 5, 30, tzinfo=UTC),
        ),
        (
            "timestamp",
            {"timezone": "Europe/Berlin"},
            "9999-07-01 12:00:00",
            datetime(9999, 7, 1, 10, tzinfo=UTC),
        ),
        ("array<int>", {}, "1,,3", [1, None, 3]),
        ("map<string,date>", {}, "a:2024-03-01", [("a", date(2024, 3, 1))]),
    ],
)
def test_a_declared_type_takes(declared, options, text, value):
    assert same(column(text, schema=f"v:{declared}", **options).to_pylist(), [value])


@pytest.mark.parametrize(
    ("declared", "options", "text"),
    [
        ("int", {}, "2147483648"),
        ("int", {}, "1.234"),
        ("int", {}, "12.000"),
        ("float", {}, "1e39"),
        ("decimal(5,2)", {}, "1.255"),
        ("decimal(5,2)", {}, "1000"),
        ("date", {}, "2024-03-01 08:00:00"),
        ("date", {"date_format": "yyyyMMdd"}, "20240230"),
        ("timestamp", {"timezone": "America/New_York"}, "2024-03-10 02:30:00"),
        ("array<int>", {}, "1,x"),
        ("map<string,int>", {}, "a:1,a:2"),
    ],
)
def test_a_declared_type_refuses(declared, options, text):
    with pytest.raises(cleave.DataError) as raised:
        column("", text, schema=f"v:{declared}", **options)
    assert (raised.value.line, raised.value.column) == (3, "v")


@pytest.mark.parametrize(
    ("declared", "text", "delimiter"),
    [("double", "1,250", "|"), ("decimal(9,3)", "1.250", ";"), ("int", "1,250", ";")],
)
def test_a_declared_number_needs_its_mark(declared, text, delimiter):
    with pytest.raises(cleave.DataError, match="--decimal"):
        column("7", text, delimiter=delimiter, schema=f"v:{declared}")


def test_a_declared_date_needs_its_order():
    with pytest.raises(cleave.DataError, match="--date-order"):
        column("03/04/2024", schema="v:date")


def test_a_mostly_empty_column_keeps_its_values_in_their_rows():
    texts = [""] * 300
    texts[7], texts[130], texts[299] = "5", "NA", "-6"
    assert column(*texts).to_pylist() == [None] * 7 + [5] + [None] * 291 + [-6]
    texts[200] = "x"
    with pytest.raises(cleave.DataError, match="line 202"):
        column(*texts, schema="v:int")


def test_null_markers_can_belong_to_one_column():
    table = cleave.read(b'a,b,c\n-1,-1,"?"\n"?",\\N,?\n2,3,x\n', null=["a=-1", "?"])
    assert table.to_pydict() == {
        "a": [None, None, 2],
        "b": ["-1", "\\N", "3"],
        "c": ["?", None, "x"],
    }


@pytest.mark.parametrize(
    ("record_end", "last"),
    [("\r", "\n"), ("<EOL>", "<EOL>\r\n"), ("<EOL>\n", "<EOL>"), ("", "\r\n\x1a")],
)
def test_what_an_editor_left_at_the_end_is_no_value(record_end, last):
    text = (record_end or "\n").join(["a,b", "1,x", "2,y"]) + last
    assert cleave.read(text.encode(), record_end=record_end)["b"].to_pylist() == ["x", "y"]


def test_a_limit_looks_only_at_its_rows():
    assert column("1", "2", "x|too|many", "y", limit=2).to_pylist() == [1, 2]
