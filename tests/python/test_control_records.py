"""Header and trailer records, and footers that are really records."""

import gzip
import json
from decimal import Decimal

import pyarrow.dataset as ds
import pytest

from feeds import checks, counts

HEADER = "id,name,amount\n"
ROWS = "1,ann,10.50\n2,bo,-0.25\n3,cy,1000.00\n"
PATTERN = r"T\|(?P<rows>[^|]*)\|(?P<amount>[^|]*)"


def schema(amount="decimal(12,2)"):
    return [{"name": "id", "type": "long"}, {"name": "name"}, {"name": "amount", "type": amount}]


@pytest.fixture
def sales(feed):
    feed.contract |= {"schema": schema(), "trailer": {"pattern": PATTERN}, "on_overlap": "load"}
    feed.contract["ready"] = {"quiet_for": "0s"}
    return feed


def failures(record):
    return "\n".join(
        f"{check['name']}: {check['observed']}, wanted {check['wanted']}"
        for check in record["checks"]
        if not check["passed"]
    )


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("plain", HEADER + ROWS + "T|3|1010.25\n", {}),
        ("padded", HEADER + ROWS + "T|0003|+001010.250   \n\n \n\x1a", {}),
        ("grouped", HEADER + ROWS + "T|3|1,010.25\n", {}),
        ("no line end", HEADER + ROWS + "T|3|1010.25", {}),
        ("crlf", (HEADER + ROWS + "T|3|1010.25\n").replace("\n", "\r\n"), {}),
        ("cr", (HEADER + ROWS + "T|3|1010.25\n").replace("\n", "\r"), {}),
        ("gzip", gzip.compress((HEADER + ROWS + "T|3|1010.25\n").encode()), {}),
        ("utf-16", (HEADER + ROWS + "T|3|1010.25\n").encode("utf-16"), {}),
        ("ebcdic", (HEADER + ROWS + "T|3|1010.25\n").encode("cp037"), {"encoding": "cp037"}),
        ("commas", (HEADER + ROWS).replace(",", ";").replace(".", ",") + "T|3|1.010,25\n", {}),
        ("one skipped line", HEADER + ROWS + "T|3|1010.25\n", {"skip_footer": 1}),
        ("two", HEADER + ROWS + "Total,,1010.25\nT|3|1010.25\n", {"skip_footer": 2}),
        (
            "widths",
            "1ann  10.50\n2bo   -0.25\n3cy 1000.00\nT|3|1010.25\n",
            {"widths": "1,3,7", "header": False},
        ),
        (
            "json",
            '{"id":1,"name":"a","amount":10.5}\n{"id":2,"name":"b","amount":-0.25}\n'
            '{"id":3,"name":"c","amount":1000}\nT|3|1010.25\n',
            {"type": "jsonl"},
        ),
    ],
)
def test_a_trailer_that_agrees_is_skipped(sales, name, content, format):
    sales.put("inbox/a.txt", content)
    record = sales.run(format=format)
    assert counts(record, "loaded", "skipped") == (3, format.get("skip_footer", 1))
    assert sales.column("amount") == [Decimal("10.50"), Decimal("-0.25"), Decimal(1000)]


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("T|4|1010.25\n", "3 records, wanted 4"),
        ("T|3|1010.26\n", "a sum of 1010.25 in amount, wanted 1010.26"),
        ("T|3|1010\n", "a sum of 1010.25 in amount, wanted 1010"),
        ("T|3|1010.25-\n", "wanted 1010.25-"),
        ("T|3|lots\n", "wanted lots"),
        ("T||1010.25\n", "3 records"),
        ("", "no trailer"),
        ("T|3|1010.25|x\n", "no trailer"),
        ("T|3|1010.25\n4,di,0\n", "no trailer"),
    ],
)
def test_a_file_that_differs_from_its_trailer_is_refused(sales, ending, said):
    sales.deliver("a.csv", ROWS + "T|3|1010.25\n", HEADER)
    sales.deliver("b.csv", "0" + ROWS + ending, HEADER)
    record = sales.run(status=3)
    assert "trailer.file_1" in record["reason"] and record["reason"].endswith(" inbox/b.csv")
    assert said in failures(record) and record["version"] == 0


def test_a_failure_is_printed_once(sales):
    sales.deliver("a.csv", ROWS + "T|3|1010.25\n", HEADER)
    sales.deliver("b.csv", ROWS + "T|4|1010.25\n", HEADER)
    assert sales.call(status=3).stderr.count("3 records, wanted 4") == 1


@pytest.mark.parametrize(("total", "status"), [("$5.00", 0), ("5.00", 0), ("$5.01", 3), ("$", 3)])
def test_a_stated_sum_is_cleaned_like_its_column(sales, total, status):
    rules = [{"type": "replace", "pattern": "[$]", "replacement": ""}]
    sales.contract["schema"][2]["cleaning_rules"] = rules
    sales.deliver("a.csv", f"1,ann,$5.00\nT|1|{total}\n", HEADER)
    sales.run(status=status)


@pytest.mark.parametrize(("total", "status"), [("1.234", 0), ("1,234", 3), ("1234.00", 0)])
def test_a_stated_sum_has_the_decimal_mark_of_its_column(sales, total, status):
    sales.contract["schema"][2]["name"] = "Net.Amount"
    rows = "1;a;1233,5\n2;b;0,5\n" + "3;c;0\n" * 50
    sales.deliver("a.csv", f"{rows}T|{total}\n", "id;name;Net.Amount\n")
    sales.run(status=status, trailer={"pattern": r"T\|(?P<net_amount>.*)"})


def test_a_dropped_column_cannot_be_summed(sales):
    done = sales.call(status=2, schema=schema()[:2], extra_columns="drop")
    assert "`extra_columns` leaves out, add it to `schema`" in done.stderr


def test_each_file_has_its_own_totals(sales):
    for number in range(100):
        rows = f"{number},x,{number}.01\n" * (number % 3)
        total = Decimal(f"{number}.01") * (number % 3)
        sales.deliver(f"{number:03}.csv", f"{rows}T|{number % 3}|{total}\n", HEADER)
    assert sales.run()["records"]["loaded"] == 99
    sales.deliver("x.csv", "1,x,1\nT|1|2\n", HEADER)
    sales.deliver("y.csv", "1,y,2\nT|1|1\n", HEADER)
    assert {"trailer.file_1", "trailer.file_2"} <= checks(sales.run(status=3)).keys()


@pytest.mark.parametrize("declares", [True, False])
@pytest.mark.parametrize(
    ("content", "status"),
    [(HEADER + "T|0|0.00\n", 0), (HEADER + "T|0|\n", 0), ("T|0|0\n", 0), (HEADER, 3), ("", 3)],
)
def test_a_file_without_records(sales, declares, content, status):
    if not declares:
        del sales.contract["schema"]
    sales.put("inbox/a.csv", content)
    sales.deliver("b.csv", ROWS + "T|3|1010.25\n", HEADER)
    sales.run(status=status)


@pytest.mark.parametrize(
    ("type", "values", "right", "wrong"),
    [
        ("long", [2**63 - 1, 2**63 - 1, 1], 2**64 - 1, 2**64 - 2),
        ("int", [-5, "", 2], "3-", "3"),
        ("long", [600, 634], "1.234", "1.235"),
        ("decimal(38,2)", ["9" * 34 + ".01", "0.01"], "9" * 34 + ".02", "9" * 34 + ".03"),
        ("decimal(9,3)", ["1233.5", "0.5"], "1,234", "1.234"),
        ("double", [0.1] * 1000, "100.000000", "100.000001"),
        ("double", [1.004, 2], "3.00", "3.01"),
        ("double", [-1.5, -2], "(3.50)", "3.50"),
        ("float", [0.1, 0.2], "0.30", "0.31"),
        ("string", ["0012", "0030"], "00042", "00043"),
    ],
)
def test_sums_are_exact(sales, type, values, right, wrong):
    rows = "".join(f"1,x,{value}\n" for value in values)
    for total, status in ((wrong, 3), (right, 0)):
        sales.deliver("a.csv", f"{rows}T|{len(values)}|{total}\n", HEADER)
        sales.run(status=status, schema=schema(type))


def test_totals_are_those_of_the_records_as_read(sales):
    sales.deliver("a.csv", ROWS * 50_000 + "T|150000|50512500.00\n", HEADER)
    record = sales.run(derive={"amount": "amount * 2"}, filter="id <> 2", deduplicate="id")
    assert counts(record, "loaded", "filtered") == (2, 149_998)
    assert sales.column("amount") == [21, 2000]


@pytest.mark.parametrize(
    ("bad", "total", "said"),
    [
        ("none,di,5.00", "1015.25", None),
        ("none,di,5.00", "1010.25", "a sum of 1015.25"),
        ("4,di,5.00,x", "1010.25", "the record on line 5 cannot be read"),
        ("4,di,5.0O", "1010.25", "the record on line 5 cannot be read"),
    ],
)
def test_rejected_records_count_and_add_up(sales, bad, total, said):
    sales.deliver("a.csv", f"{ROWS}{bad}\nT|4|{total}\n", HEADER)
    record = sales.run(status=3 if said else 0, gates={"min_loaded": 0.5})
    assert said in failures(record) if said else sales.ids() == [1, 2, 3]


@pytest.mark.parametrize(("trailer", "status"), [("T|4|1015.25", 0), ("T|1|5.00", 3)])
def test_the_trailer_of_a_grown_file_covers_all_of_it(feed, trailer, status):
    feed.deliver("a.csv", ROWS, HEADER)
    feed.run(schema=schema())
    feed.deliver("a.csv", f"{ROWS}4,di,5.00\n{trailer}\n", HEADER)
    feed.run(status=status, trailer={"pattern": PATTERN})
    assert feed.ids() == ([1, 2, 3] if status else [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("T(", "no RE2 pattern"),
        ("(?P<amont>.*)", "the nearest is 'amount'"),
        ("(?P<day>.*)", "date"),
    ],
)
def test_a_wrong_pattern_is_found_before_any_input(feed, pattern, said):
    columns = [*schema(), {"name": "day", "type": "date"}]
    done = feed.call(status=2, schema=columns, trailer={"pattern": pattern})
    lines = (feed.folder / "feed.yaml").read_text().splitlines()
    line = next(at for at, text in enumerate(lines, 1) if '"pattern"' in text)
    assert f"feed.yaml:{line}: trailer.pattern" in done.stderr and said in done.stderr


def test_groups_name_inferred_columns(feed):
    del feed.contract["schema"]
    feed.deliver("a.csv", "1,2.5\n2,4\nT|6.5\n", "id,Net Amount\n")
    assert "names no column" in feed.call(status=2, trailer={"pattern": r"T\|(?P<x>.*)"}).stderr
    feed.run(trailer={"pattern": r"T\|(?P<net_amount>.*)"})
    assert feed.column("Net Amount") == [2.5, 4]


def test_a_pipe_is_held_to_its_trailer(sales, cli):
    sales.call(status=None, gates={"min_loaded": 0.5})
    cli("run", "feed.yaml", "-", stdin=HEADER + ROWS + "none,di,5\nT|4|1010.25\n", status=3)
    cli("run", "feed.yaml", "-", stdin=HEADER + ROWS + "none,di,5\nT|4|1015.25\n")
    assert sales.ids() == [1, 2, 3]


def test_a_topic_has_no_trailer(sales):
    assert "trailer: with a Kafka topic" in sales.call("kafka://127.0.0.1:1/t", status=2).stderr


def test_a_drill_leaves_the_trailer_out(sales):
    sales.deliver("a.csv", ROWS * 10 + "T|30|10102.50\n", HEADER)
    report = json.loads(sales.call("--json", command="drill", gates={"min_loaded": 0}).stdout)
    assert (report["status"], report["records"]) == ("published", 30)


@pytest.fixture
def footed(feed):
    feed.contract |= {"schema": schema(), "format": {"skip_footer": 1}}
    feed.contract["ready"] = {"quiet_for": "0s"}
    return feed


@pytest.mark.parametrize("typed", ["declared", "inferred", "text"])
@pytest.mark.parametrize(
    ("ending", "is_footer"),
    [
        *((line + "\n", False) for line in ("4,di,5.00", "4,,", "99,di,3", '4,"d\ni",5.00')),
        *((line, False) for line in ("4,di,5.", "4,di,-", "4,di,", "4,d", '4,"d', "4,", "4")),
        *(
            (line + end, True)
            for end in ("\n", "")
            for line in (
                "Total,,1010.25",
                ",Total,1010.25",
                ",,1010.25",
                "6,,1010.25",
                "3,,1010.25",
                "T|3|1010.25",
                "T,3,1010.25",
                "99,3,1010.25",
                "(3 rows)",
                "3 rows selected.",
                "3",
                "EOF",
                "Prices may change, see our terms",
                "Prices may change,,",
            )
        ),
    ],
)
def test_a_skipped_footer_must_be_no_record(footed, typed, ending, is_footer):
    footed.deliver("a.csv", ROWS + ending, HEADER)
    if typed == "inferred":
        del footed.contract["schema"]
    elif typed == "text":
        footed.contract["schema"] = [{"name": name} for name in ("id", "name", "amount")]
    record = footed.run(status=0 if is_footer else 3, gates={"min_loaded": 0.5})
    if is_footer:
        assert footed.column("name") == ["ann", "bo", "cy"]
    else:
        assert "seems to be cut short" in failures(record)


@pytest.mark.parametrize(
    ("content", "format", "status"),
    [
        ("id,n\n1,10\n2,20\n3,30\n", {}, 3),
        ("id,name\n1,a\n2,b\n3,c\n", {}, 3),
        ("id,name\n0,a\n1,b\n2,c\n", {}, 3),
        ("id,name\n1,a\n", {}, 3),
        ("1,a\n", {}, 3),
        ("id,n\n" + "".join(f"{n},{n}\n" for n in range(100)), {}, 3),
        ("id,n\n1,10\n2,20\n,30\n", {}, 0),
        ("a,b\n5,100\n7,250\n12,350\n", {}, 0),
        ("shop,n\nEast,5\nWest,7\nAll shops,12\n", {}, 0),
        ("shop,n\nEast,5\nWest,7\nAll shops,13\n", {}, 3),
        ("k,n\nP,1\nQ,2\nS,3\nT,4\n", {}, 3),
        ("k,n,m\n01,7,5\n01,3,9\n99,2,20240301\n", {}, 0),
        ("shop||n\nEast||5\nWest||7\nNorth|", {}, 3),
        ('shop,note,n\nEast,a,5\nWest,b,7\nNorth,"two\n', {}, 3),
        ("shop,n\nEast,5.25\nWest,7.50\nNorth,-3.", {}, 3),
        ("shop,n\nTotal Oil,5\nWest,7\nTotal Gas,13\n", {}, 3),
        ("shop,city\nEast,Rome\nWest,Oslo\nNorth,Bern\n", {}, 3),
        ("shop,city\nEast,Rome\nWest,Oslo\nNorth, Bern\n", {}, 3),
        ("shop\nEast\nWest\nEOF\n", {"header": True}, 0),
        ("shop\nEast\nWest\nNorth\n", {"header": True}, 3),
        ("id,name\n1,a\n2,b\nTotal,2\n", {"skip_footer": 2}, 3),
        ("001ann\n002bob\n003cyd\n", {"widths": "3,3"}, 3),
        ("001ann\n002bob\nT00002\n", {"widths": "3,3"}, 0),
        ("1=a\n2=b\n3=c\n", {"regex": r"(?P<id>\d)=(?P<name>.)"}, 3),
        ("1=a\n2=b\nthe end\n", {"regex": r"(?P<id>\d)=(?P<name>.)"}, 0),
        ('{"id":1}\n{"id":2}\n{"id":3}\n', {}, 3),
        ('{"id":1}\n{"id":2}\n{"count":2}\n', {}, 0),
    ],
)
def test_footers_of_other_tables(footed, content, format, status):
    del footed.contract["schema"]
    footed.put("inbox/a.txt", content)
    footed.run(status=status, format={"skip_footer": 1} | format)


BANK = "date,text,amount,balance\n2024-03-01,Rent,-500.00,1500.00\n2024-03-02,Food,-20.50,1479.50\n"
ITEMS = "id,name,qty,amount\n11,a,2,10.50\n17,b,4,20.25\n"
PEOPLE = "name,qty,amount\nAnn,2,10.50\nBob,4,20.25\n"
EVENTS = '{"type":"row","a":1}\n{"type":"row","a":2}\n'


@pytest.mark.parametrize(
    ("records", "footer"),
    [
        (BANK, ",,,"),
        (BANK, ",Closing balance,,2479.50"),
        (BANK, ",,479.50,2479.50"),
        (BANK, "2024-03-31,Closing balance,,1479.50"),
        (BANK, ",Closing balance,,1479.50\nEnd of statement"),
        (ITEMS, "999999,EOF,0,0"),
        (ITEMS, ",,,\nTotal,,6,"),
        (PEOPLE, "Total sales,6,30.75"),
        (PEOPLE, "Total due,,31.00"),
        (PEOPLE, "T,2,3075"),
        (PEOPLE, "-----,-----,-----"),
        ("n,p\na,$10.00\nb,$5.00\n", ",$15.00"),
        ("n,p\na,10%\nb,90%\n", ",100%"),
        (EVENTS, '{"type":"trailer","n":2}'),
    ],
)
def test_real_footers_pass(footed, records, footer):
    del footed.contract["schema"]
    footed.put("inbox/a.txt", records + footer + "\n")
    assert counts(footed.run(format={"skip_footer": footer.count("\n") + 1}), "loaded") == (2,)


@pytest.mark.parametrize(
    ("records", "last"),
    [
        (PEOPLE, "Total Energies,5,3.00"),
        (PEOPLE, "Sum Li,5,3.00"),
        (PEOPLE, "End of Days,5,3.00"),
        (BANK, "2024-03-06,Total,-5.00,1474.50"),
        (ITEMS, "20, d,5,3.00"),
        (ITEMS, "20,d,,3.00"),
        (ITEMS, ",,,\n20,d,5,3.00"),
        (ITEMS + ",c,1,1.00\n", ",d,5,3.00"),
        (EVENTS, '{"type":"row"}'),
        (EVENTS, '{"type":"trailer","a":3}'),
    ],
)
def test_records_that_resemble_footers_are_not_skipped(footed, records, last):
    del footed.contract["schema"]
    footed.put("inbox/a.txt", records + last + "\n")
    record = footed.run(status=3, format={"skip_footer": last.count("\n") + 1})
    assert "seems to be cut short" in failures(record)


def test_a_matching_trailer_vouches_for_the_lines_above_it(footed):
    footed.deliver("a.csv", ROWS + "0,none,0\nThe end\n", HEADER)
    footed.run(status=3, format={"skip_footer": 2})
    footed.run(trailer={"pattern": "The end"})
    assert footed.ids() == [1, 2, 3]


def test_the_advice_on_a_footer_leads_to_the_right_rows(footed):
    footed.deliver("a.csv", ROWS, HEADER)
    assert "trailer.pattern" in footed.call(status=3).stderr
    footed.deliver("a.csv", ROWS + "0,none,0\n", HEADER)
    footed.run(status=3)
    footed.run(trailer={"pattern": "0,none,0"})
    assert footed.ids() == [1, 2, 3]


def test_convert_skips_what_it_is_told_to(cli, put):
    put("a.csv", HEADER + ROWS)
    assert cli("convert", "a.csv", "--skip-footer=1", "--to=csv", "-o-").stdout.count("\n") == 3


def day_file(top, delimiter, names, tag, bottom, amounts):
    lines = [[str(100 + at), f"shop {at}", amount] for at, amount in enumerate(amounts)]
    lines = [["id", "shop", "amount"]] * names + lines
    body = "".join(delimiter.join([tag] * bool(tag) + line) + "\n" for line in lines)
    numbers = {"n": len(amounts), "sum": sum(map(Decimal, amounts), Decimal("0.00"))}
    return (top + "\n" if top else "") + body + bottom.format(**numbers) + "\n"


@pytest.mark.parametrize(
    ("top", "delimiter", "names", "tag", "bottom"),
    [
        ("H|20240301|SALES", "||", True, "", "T|{n}|{sum}"),
        ("H|20240301|SALES", "||", False, "", "T|{n}|{sum}"),
        ("H||20240301||SALES", "||", True, "", "T||{n}||{sum}"),
        ("H|20240301|SALES", "|", False, "", "T|{n}|{sum}"),
        ("H|20240301|SALES|1", "|", False, "D", "T|{n}|{sum}|"),
        ("HDR,SALES,2024-03-01,7,a", ",", True, "", "TRL,{sum},20240301,{n:06}"),
        ("HEADER;SALES", "\t", True, "", "TRAILER COUNT={n} SUM={sum}"),
        ("00|20240301", "|", False, "01", "99|{n}|{sum}"),
        ("00|20240301|SALES|1", "|", False, "01", "99|{n}|{sum}|END"),
        ("00,20240301,SALES", ",", False, "", "99,{n},{sum}"),
        ("01|20240301", "|", False, "02", "09|{n}|{sum}"),
        ("h|20240301", "||", True, "", "t|{n}|{sum}"),
        ("H|20240301", "||", False, "T1", "T|{n}|{sum}"),
        ('"H","20240301"', ",", True, "", '"T","{n}","{sum}"'),
        ("H20240301", ";", True, "", "T{n:06}{sum:012}"),
        ("H20240301", ";", True, "", "T20240301{n:06}{sum:012}"),
        ("", "||", True, "", "T|{n}|{sum}"),
    ],
)
def test_a_draft_checks_the_control_records(cli, put, tmp_path, top, delimiter, names, tag, bottom):
    shape = (top, delimiter, names, tag, bottom)
    put("inbox/day1.txt", day_file(*shape, ["10.50", "7.25", "3.00"]))
    assert (
        json.loads(cli("sniff", "inbox/day1.txt", "--json").stdout)["dialect"]["delimiter"]
        == delimiter
    )
    put("feed.yaml", cli("sniff", "inbox", "--contract").stdout + "ready: {quiet_for: 0s}\n")
    cli("run", "feed.yaml")
    put("inbox/day2.txt", day_file(*shape, ["-2000.75"] * 12).replace("0301", "0302"))
    put("inbox/day3.txt", day_file(*shape, []))
    cli("run", "feed.yaml")
    table = ds.dataset(tmp_path / "warehouse/default.db/day1").to_table()
    assert sorted(table.columns[-1].to_pylist()) == [-2000.75] * 12 + [3, 7.25, 10.5]

    whole = day_file(*shape, ["1.25", "0.00", "2.50"])
    for wrong in (whole.replace("1.25", "1.26"), whole.replace(whole.splitlines()[-3] + "\n", "")):
        put("inbox/day4.txt", wrong)
        assert "failed trailer" in cli("run", "feed.yaml", status=3).stderr


@pytest.mark.parametrize(
    "content",
    [
        "H|20240301\ncode||n\nH||5\nT||6\nF||1\nT|3|12|x\n",
        "H|20240301\ncode||n\na||5\nb||6\nc||1\nT|END\n",
        "code||n\na||5\nb||6\nc||1\nEOF\n",
    ],
)
def test_a_draft_runs_whatever_the_trailer_holds(cli, put, tmp_path, content):
    put("day.txt", content)
    put("feed.yaml", cli("sniff", "day.txt", "--contract").stdout)
    cli("run", "feed.yaml")
    assert ds.dataset(tmp_path / "warehouse/default.db/day").to_table()["n"].to_pylist() == [
        5,
        6,
        1,
    ]


@pytest.mark.parametrize(
    ("trailer", "pattern"),
    [
        ("T20240301000002", r"T\d{8}(?P<rows>\d+)"),
        ("T02032024000002", r"T\d{8}(?P<rows>\d+)"),
        ("T20240301", r"T\d{8}.*"),
        ("T240301", r"T\d.*"),
    ],
)
def test_a_draft_takes_no_part_of_a_date_for_the_count(cli, put, trailer, pattern):
    put("day.txt", f"id,n\n1,5\n2,6\n{trailer}\n")
    assert f"pattern: '{pattern}'" in cli("sniff", "day.txt", "--contract").stdout


def test_control_records_alone_are_too_little_for_a_draft(cli, put):
    put("day.txt", "H|20240301\nT|0|0\n")
    assert "is empty" in cli("sniff", "day.txt", "--contract", status=1).stderr


def test_a_damaged_first_record_is_no_header_record(cli, put):
    put("a.csv", "0,a\n" + "".join(f"{n},b,c\n" for n in range(1, 10)))
    assert "line 1" in cli("convert", "a.csv", "-o", "a.parquet", status=1).stderr


def test_a_draft_sees_the_trailer_of_a_large_compressed_file(cli, put):
    text = day_file("H|20240301", "||", True, "", "T|{n}|{sum}|77", ["0.25"] * 100_000)
    put("day.txt.gz", gzip.compress(text.encode(), 1))
    draft = cli("sniff", "day.txt.gz", "--contract").stdout
    assert r"pattern: 'T\|(?P<rows>\d+)\|(?P<amount>[^|]*)\|[^|]*'" in draft
    put("feed.yaml", draft)
    assert json.loads(cli("run", "feed.yaml", "--json").stdout)["records"]["loaded"] == 100_000


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ("H,W,D\n1,2,3\n4,5,6\n", 2),
        ("H,3,5\nT,2,1\nH,4,4\nT,1,1\n", 4),
        ("H,3,5\nA,2,1\nB,4,4\n", 3),
        ("00,3.5\n01,2.5\n02,4.5\n99,1.5\n", 4),
        ("H|id|n\nD|1|5\nD|2|6\n", 2),
        ("1,2024-03-01,5\n2,2024-03-02,6\n9,2024-03-03,7\n", 3),
        ("grade,n\nA,1\nB,2\nF,3\n", 3),
        ("1,Ann,125000\n2,Bob,98000\n3,Cy,70000\n9,Dee,24000\n", 4),
        ("1,Ann,240301\n2,Bob,98000\n2,Cy,70000\n9,Dee,24000\n", 4),
        ("1,a,125000\n" + "".join(f"{n},a,5\n" for n in range(2, 100)), 99),
        ("01 Mar 2024,Card ref 123456,5.00\n02 Mar 2024,Food,6.10\n09 Mar 2024,Gas,7.00\n", 3),
        ("10,Ann,125000\n20,Bob,98000\n90,Dee,24000\n", 3),
        ("H&M,2024-03-01,5\nIkea,2024-03-02,6\nIkea,2024-03-03,6\n", 3),
        ("HD,2024-03-01,350.1\nIBM,2024-03-01,180.2\nT,2024-03-01,17.1\n", 3),
        ("HD,2024-03-01,350.1\nIBM,2024-03-01,180.2\nIBM,2024-03-02,181.0\n", 3),
        ("H100234,Ann,5\nK100235,Bob,6\nT100236,Cy,7\n", 3),
        ("item,n\n1001,4\n1002,5\n1003,5\nT-1004,6\n", 4),
    ],
)
def test_values_that_look_like_marks_stay(cli, put, content, records):
    put("a.csv", content)
    report = json.loads(cli("sniff", "a.csv", "--json").stdout)
    assert (report["skipped_lines"], report["suggestions"]) == (0, {})
    assert cli("convert", "a.csv", "--to=jsonl", "-o-").stdout.count("\n") == records
    put("feed.yaml", cli("sniff", "a.csv", "--contract").stdout)
    assert counts(json.loads(cli("run", "feed.yaml", "--json").stdout), "loaded") == (records,)


def test_a_schema_keeps_a_first_record_that_starts_like_a_header_record(feed):
    feed.deliver("a.csv", "1,Ann,125000\n2,Bob,98000\n9,Dee,24000\n", header="")
    feed.run(schema=schema())
    assert feed.ids() == [1, 2, 9]
