"""Where a backslash is an escape. test_spark_csv.py holds the dialect against Spark itself."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave
from feeds import Feed

HEAD = "n,text\n"
# More than the sniffer's sample, and the same with an escape and without.
FILLER = '1,"a, b"\n2,C:\\dir\\\n' * 8000
PAIRS = '3,"E:\\\\a,b\\\\"\n'
SPARK_NAME = "part-00000-5b1c7c0e-93b2-4c57-a1de-0f6f3c2d8e11-c000.csv"


def texts(source, **options):
    return cleave.read(source, **options)["text"].to_pylist()


@pytest.mark.parametrize("filler", ["", FILLER], ids=["early", "late"])
@pytest.mark.parametrize(
    ("records", "wanted"),
    [
        ('1,"a \\"b\\""\n2,\\\\host\\c\n3,D:\\\n', ['a "b"', "\\\\host\\c", "D:\\"]),
        ('1,"a\\",b"\n2,x\n', ['a",b', "x"]),
        ('1,"a\\"\nb"\n2,x\n', ['a"\nb', "x"]),
        (PAIRS + '4,"\\""\n', ["E:\\a,b\\", '"']),
        (PAIRS + '4,"a ""b"""\n', ["E:\\\\a,b\\\\", 'a "b"']),
        ('1,"C:\\dir\\"\n2,"\\\\host\\c\\"\n', ["C:\\dir\\", "\\\\host\\c\\"]),
        ('1,"C:\\"\n2,"D:\\"\n', ["C:\\", "D:\\"]),
        ('1,"\\\\host"\n', ["\\\\host"]),
    ],
)
def test_the_escape_is_found_wherever_it_shows(put, filler, records, wanted):
    found = texts(put("in.csv", HEAD + filler + records))
    assert found[filler.count("\n") :] == wanted
    assert found.count("C:\\dir\\") >= filler.count("dir")


def test_a_late_escape_is_found_in_streams_and_rejects_nothing(cli, put, tmp_path):
    text = HEAD + 30 * FILLER + '3,"a \\"b\\""\n'
    put("in.csv.gz", gzip.compress(text.encode(), 1))
    for source, stdin in [("in.csv.gz", ""), ("-", text)]:
        cli("convert", source, "-o", "out.parquet", "--rejects", "bad.jsonl", stdin=stdin)
        table = pq.read_table(tmp_path / "out.parquet")
        assert (len(table), table["text"][-1].as_py()) == (text.count("\n") - 1, 'a "b"')
        assert (tmp_path / "bad.jsonl").read_text() == ""


@pytest.mark.parametrize("filler", ["", FILLER], ids=["early", "late"])
def test_two_readings_are_refused_with_both_settings(cli, put, filler):
    path = put("in.csv", HEAD + filler + PAIRS)
    line = 2 + filler.count("\n")
    for more in (["out.parquet", "--rejects", "bad.jsonl"], ["-", "--all-text"]):
        error = cli("convert", "in.csv", "-o", *more, status=1).stderr
        assert f"line {line}:" in error
        assert "--dialect spark" in error and "--escape none" in error
    assert "--dialect spark" in cli("sniff", "in.csv").stdout
    assert texts(path, dialect="spark")[-1] == "E:\\a,b\\"
    assert texts(path, escape=None)[-1] == "E:\\\\a,b\\\\"


def test_other_inputs_and_sparks_name_settle_a_doubt(put):
    doubtful = put("a.csv", HEAD + PAIRS)
    assert texts([doubtful, put("b.csv", HEAD + '1,"\\""\n')])[0] == "E:\\a,b\\"
    assert texts([doubtful, put("c.csv", HEAD + '1,""""\n')])[0] == "E:\\\\a,b\\\\"
    assert texts(put(SPARK_NAME, HEAD + PAIRS)) == ["E:\\a,b\\"]
    many = [put(f"many/{n:02}.csv", HEAD + "1,x\n") for n in range(70)]
    assert texts([*many, doubtful, put("d.csv", HEAD + '1,"\\""\n')])[-2:] == ["E:\\a,b\\", '"']


def test_pairs_outside_quotes_may_be_either_escape(put):
    text = HEAD + '1,"a \\"b\\""\n2,c\\\\d\n'
    with pytest.raises(cleave.DataError, match=r"--dialect spark.*--escape"):
        texts(put("in.csv", text))
    assert texts(put(SPARK_NAME, text)) == ['a "b"', "c\\\\d"]
    assert texts(text.encode(), escape="\\") == ['a "b"', "c\\d"]


def test_a_databases_export_keeps_its_escape_everywhere():
    text = b'n,text\n1,"plain"\n2,"a \\"b\\""\n3,\\N\n4,"c\\\nd"\n'
    assert texts(text) == ["plain", 'a "b"', None, "c\nd"]


def test_nulls_are_sparks_if_its_empty_fields_show():
    assert texts(b'n,text\n1,"\\""\n2,\\N\n,\n') == ['"', "\\N", None]
    assert texts(b'n,text\n1,"\\""\n2,\\N\n') == ['"', None]
    assert texts(b"n,text\n2,\\N\n,\n\n", dialect="spark") == ["\\N", None]


def test_advice_does_not_corrupt_sparks_text(cli, put):
    put("in.csv", HEAD + '1,"plain"\n' + FILLER + '3,"a \\"b\\""\n')
    assert json.loads(cli("sniff", "in.csv", "--json").stdout)["suggestions"] == {
        "dialect": "spark"
    }
    error = cli("convert", "in.csv", "-o", "out.parquet", status=1).stderr
    assert "--dialect spark" in error and "--escape" not in error


def test_a_drafted_contract_does_not_rule_out_a_later_files_escape(cli, put, tmp_path):
    put("in/a.csv", HEAD + "1,x\n")
    put("in/b.csv", HEAD + FILLER + '3,"a \\"b\\""\n')
    put("feed.yaml", cli("sniff", "in", "--contract").stdout)
    cli("run", "feed.yaml")
    tables = [pq.read_table(path) for path in tmp_path.rglob("part*.parquet")]
    assert 'a "b"' in pa.concat_tables(tables)["text"].to_pylist()


def test_a_drafted_contract_keeps_the_dialect(cli, put):
    put("in.csv", HEAD + 20 * FILLER + '3,"a \\"b\\""\n')
    report = json.loads(cli("sniff", "in.csv", "--json").stdout)
    assert report["dialect"]["escapes_only_in_quotes"] and report["odd_count"] == 0
    assert "dialect: spark" in cli("sniff", "in.csv", "--contract").stdout


def test_the_dialect_is_written_as_spark_spells_it(tmp_path):
    table = pa.table({"n": [1, 2, 3], "text": ["\\\\host\\c\\", 'C:\\a,"b"\\', "NA"]})
    cleave.write(table, tmp_path / "out.csv", out_dialect="spark")
    wanted = HEAD + '1,\\\\host\\c\\\n2,"C:\\\\a,\\"b\\"\\\\"\n3,NA\n'
    assert (tmp_path / "out.csv").read_text() == wanted
    with pytest.raises(cleave.DataError, match="would be read as null"):
        cleave.write(table, tmp_path / "out.csv", out_dialect="spark", out_null="NA")


@pytest.mark.parametrize("rows_before", [0, 9000], ids=["early", "late"])
@pytest.mark.parametrize(
    ("start", "names", "dialect"),
    [
        ("", ["n", "text"], {}),
        ("", ["n", "text"], {"quoting": csv.QUOTE_ALL}),
        ("\ufeff", ["n", "text"], {"lineterminator": "\n"}),
        ("", ["", "text"], {"lineterminator": "\n"}),
        ('"n","text"\n', None, {"lineterminator": "\n"}),
    ],
    ids=["crlf", "all quoted", "byte order mark", "pandas index", "quoted header"],
)
def test_another_writers_habits_make_pairs_data(cli, put, start, names, dialect, rows_before):
    values = [*rows_before * ["plain value"], r"\\host, backup", r"open 'C:\\a', retry"]
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([*([names] if names else []), *enumerate(values)])
    content = start + text.getvalue()
    assert texts(put("in.csv", content.encode())) == values
    piped = cli("convert", "-", "-o", "-", "--to", "jsonl", "--all-text", stdin=content).stdout
    assert json.loads(piped.splitlines()[-1])["text"] == values[-1]
    assert "--dialect spark" not in cli("sniff", "in.csv").stdout


def test_the_rest_of_a_value_is_not_taken_for_a_habit():
    with pytest.raises(cleave.DataError, match="--dialect spark"):
        texts(b'n,text\n4,"a\\"\n,b"\n')


def test_a_proof_or_sparks_name_outweighs_habits(put):
    crlf = (HEAD + FILLER + PAIRS).replace("\n", "\r\n")
    assert texts(put(SPARK_NAME, crlf.encode()))[-1] == "E:\\a,b\\"
    assert texts(put("in.csv", (crlf + '4,"\\""\r\n').encode()))[-2:] == ["E:\\a,b\\", '"']


@pytest.mark.parametrize(
    ("bare", "quoted", "wanted"),
    [
        (r"C:\dir", r"C:\\a,b\\", "C:\\a,b\\"),
        (r"\\host\a", r"\\\\host\\a,b", r"\\host\a,b"),
        (r"^\d+$", r"^\\d{1,3}$", r"^\d{1,3}$"),
        (r"\\host", r"\\host, backup", r"\\host, backup"),
        (r"read 'C:\\a'", r"done, wrote 'C:\\b'", r"done, wrote 'C:\\b'"),
        (r"\\+", r"\\s*,\\s*", None),
        (r"C:\dir", r"done, wrote 'C:\\b'", None),
    ],
)
def test_like_values_settle_a_doubt(cli, put, bare, quoted, wanted):
    path = put("in.csv", f'{HEAD}1,"{quoted}"\n2,{bare}\n')
    report = json.loads(cli("sniff", "in.csv", "--json").stdout)
    assert report["dialect"]["escapes_only_in_quotes"] == (wanted not in (None, quoted))
    if wanted:
        assert texts(path) == [wanted, bare]
    else:
        with pytest.raises(cleave.DataError, match="--escape none"):
            texts(path)


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
def test_a_late_escape_is_found_when_the_output_cannot_start_again(cli, put, name):
    text = HEAD + 8 * FILLER + PAIRS + 3 * (4 * FILLER + '4,"a\\"\n,b"\n') + '5,"\\""\n'
    put(name, gzip.compress(text.encode(), 1) if name.endswith("gz") else text)
    put("first.csv", HEAD + "0,x\n")
    arguments = ["convert", "first.csv", name, "-o", "-", "--all-text", "--provenance"]
    assert cli(*arguments).stdout == cli(*arguments, "--dialect", "spark").stdout


def test_a_row_of_nulls_is_kept_wherever_it_stands_in_sparks_text(put):
    assert texts(put(SPARK_NAME, HEAD + "1,a\n,\n")) == ["a", None]
    assert texts(put("in.csv", HEAD + '1,"\\""\n' + FILLER + ",\n"))[-1] is None


@pytest.mark.parametrize(
    ("first", "wanted"), [('1,"a \\"b\\""\n', "E:\\a,b\\"), ('1,"a ""b"""\n', "E:\\\\a,b\\\\")]
)
def test_a_table_remembers_the_escape(cli, put, tmp_path, first, wanted):
    feed = Feed(tmp_path, cli, put)
    for name, rows in {"a": first, "b": "2,plain\n", "c": PAIRS}.items():
        feed.deliver(name, rows)
        feed.run()
    assert sorted(feed.column("name")) == [wanted, 'a "b"', "plain"]


def test_a_feed_with_both_escapes_is_asked_and_a_setting_is_remembered(cli, put, tmp_path):
    feed = Feed(tmp_path, cli, put)
    for name, rows in {"a": '1,"\\""\n', "b": '2,""""\n'}.items():
        feed.deliver(name, rows)
        feed.run()
    feed.deliver("c", PAIRS)
    assert "--dialect spark" in feed.call(status=1).stderr
    feed.run("--set", "format.dialect=spark")
    feed.deliver("d", "4" + PAIRS)
    feed.run()
    assert feed.column("name").count("E:\\a,b\\") == 2


def test_a_contract_drafted_before_any_escape_reads_later_ones(cli, put, tmp_path):
    put("in/a.csv", HEAD + '1,"x, y"\n')
    put("feed.yaml", cli("sniff", "in", "--contract").stdout)
    cli("run", "feed.yaml")
    put("in/b.csv", HEAD + '3,"a \\"b\\""\n')
    cli("run", "feed.yaml")
    tables = [pq.read_table(path) for path in tmp_path.rglob("part*.parquet")]
    assert 'a "b"' in pa.concat_tables(tables)["text"].to_pylist()


@pytest.mark.parametrize("filler", ["", FILLER], ids=["early", "late"])
@pytest.mark.parametrize(
    ("head", "repair", "record"),
    [
        ("n,text,more\n", {"pad": True}, '3,"a \\"b\\"\n,\\\\"\n'),
        ("n,text,more\n", {"absorb": "more"}, '3,"a \\"b\\"\n,\\\\",c,d\n'),
    ],
    ids=["short", "long"],
)
def test_a_record_that_needs_repair_shows_the_escape(put, filler, head, repair, record):
    text = head + ("1,a\n" + filler).replace("\n", ",z\n") + record
    assert texts(put("in.csv", text), **repair)[-1] == 'a "b"\n,\\'


def test_a_short_record_that_reads_both_ways_is_refused(put):
    path = put("in.csv", "n,text,x,y\n" + 20 * "1,a,b,c\n" + '2,"a\\",b"\n')
    with pytest.raises(cleave.DataError, match="--dialect spark"):
        texts(path, pad=True)


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize(
    ("early", "line_end"), [(PAIRS, "\r\n"), (",\n", "\n")], ids=["pairs", "row of nulls"]
)
def test_records_before_a_late_proof_reach_stdout_as_they_reach_a_file(
    cli, put, tmp_path, threads, early, line_end
):
    text = HEAD + FILLER + early + 8 * FILLER + '4,"\\""\n' + early
    put("in.csv", text.replace("\n", line_end).encode())
    arguments = ["convert", "in.csv", "--all-text", "--provenance", "--threads", threads, "-o"]
    cli(*arguments, "out.csv")
    streamed = cli(*arguments, "-")
    assert streamed.stdout.splitlines() == (tmp_path / "out.csv").read_text().splitlines()
    assert "Spark's escapes" in streamed.stderr
