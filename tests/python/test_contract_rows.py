"""Cleaning, deriving, filtering and checking."""

import datetime
import json
import random
import re

import pyarrow.dataset as ds
import pytest

import cleave
from feeds import checks, counts


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def replace(pattern, replacement=""):
    return {"type": "replace", "pattern": pattern, "replacement": replacement}


def test_cleaning_rules_apply_in_order_before_the_conversion(feed):
    trim, to_null = {"type": "trim"}, {"type": "empty_to_null"}
    cases = [
        ("string", [trim], "\u3000\t a b\u00a0\r\n", "a b"),
        ("string", [trim], " ", ""),
        ("string", [trim, to_null], " ", None),
        ("string", [to_null, trim], " ", ""),
        ("string", [{"type": "default", "value": "x"}, {"type": "upper"}], None, "X"),
        ("string", [{"type": "upper"}], "émile ж 中", "ÉMILE Ж 中"),
        ("string", [{"type": "lower"}, replace("a", "Z")], "Ab@[", "Zb@["),
        ("string", [replace(r"(\d+)-(\d+)", r"$2\$\1")], "1-22 3-4", "22$1 4$3"),
        ("long", [replace("[$,]")], "$1,200", 1200),
        ("long", [replace("^n/a$"), to_null, {"type": "default", "value": -1}], "n/a", -1),
    ]
    schema = [
        {"name": f"c{at}", "type": kind, "cleaning_rules": rules}
        for at, (kind, rules, _, _) in enumerate(cases)
    ]
    row = ",".join("" if text is None else quoted(text) for _, _, text, _ in cases)
    feed.deliver("a.csv", row + "\n", ",".join(column["name"] for column in schema) + "\n")
    feed.run(schema=schema, format={"delimiter": ",", "header": True})
    assert list(feed.table().to_pylist()[0].values()) == [wanted for *_, wanted in cases]


def test_replacing_agrees_with_another_engine(feed):
    patterns = [r"[\r\n\t]+", r"\s+", " {2,}", "[^0-9]", r"\D+", "a", r"\.", "é+", "[é1]", "ab|1"]
    patterns += [r"\bab", r"\Bb", "^a", "(?i)A", "[a-b]{3,}", "(?m)^b", "[^a]+", r"\W"]
    rng = random.Random(5)
    texts = ["".join(rng.choices("aab1. \t\né中", k=rng.randrange(1, 40))) for _ in range(300)]
    schema = [
        {"name": f"c{at}", "cleaning_rules": [replace(p, " ")]} for at, p in enumerate(patterns)
    ]
    rows = "".join(",".join([quoted(text)] * len(patterns)) + "\n" for text in texts)
    feed.deliver("a.csv", rows, "")
    feed.run(schema=schema, format={"delimiter": ",", "header": False, "quote": '"'})
    for pattern, column in zip(patterns, feed.table().columns, strict=True):
        assert column.to_pylist() == [re.sub(pattern, " ", text, flags=re.A) for text in texts]


def test_derived_columns_see_earlier_ones_and_only_rows_that_pass_the_filter(feed):
    feed.deliver("a.csv", "1,20\n2,TEST\n3,\n4,40\n")
    record = feed.run(
        derive={"n": "name::INT", "id": "id * 10", 'a "b"': "`n` + id", "at": "_source_line"},
        filter="name <> 'TEST' -- a remark",
    )
    assert counts(record, "read", "loaded", "filtered") == (4, 2, 2)
    assert feed.table().to_pydict() == {
        "id": [10, 40],
        "name": ["20", "40"],
        "n": [20, 40],
        'a "b"': [30, 80],
        "at": [2, 5],
    }
    assert sorted(record["columns"][3]["sources"]) == ["id", "name"]


def test_a_value_that_cannot_be_derived_stops_the_run_at_its_line(feed, tmp_path):
    feed.deliver("a.csv", "1,1\n" * 5000 + "2,x\n3,y\n")
    said = feed.call(status=1, derive={"n": "name::INT"}).stderr
    assert "inbox/a.csv, line 5002" in said and "'x'" in said
    assert not list(tmp_path.glob("table/*"))


def test_the_date_of_an_instant_is_that_in_the_feeds_time_zone(feed):
    feed.deliver("a.csv", "2024-03-01 07:00:00\n", "at\n")
    schema = [{"name": "at", "type": "timestamp"}]
    feed.run(schema=schema, format={"timezone": "Asia/Shanghai"}, derive={"day": "to_date(at)"})
    instant = datetime.datetime(2024, 2, 29, 23, tzinfo=datetime.UTC)
    assert feed.table().to_pylist() == [{"at": instant, "day": datetime.date(2024, 3, 1)}]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.threaded
def test_duplicates_and_repeats_are_found_exactly_across_parts(feed, threads):
    rng = random.Random(threads)
    rows = [
        (at, rng.randrange(9000), rng.choice(["a", "ab", "b" * 300, ""])) for at in range(90_000)
    ]
    text = [f"{at},{key},{name}\n" for at, key, name in rows]
    feed.deliver("a.csv", "".join(text[:60_000]), "id,key,name\n")
    feed.deliver("b.csv", "".join(text[60_000:]), "id,key,name\n")
    kept = {}
    for at, key, name in rows:
        kept.setdefault((key, name or at), (at, key))  # A key with a null equals no other.
    seen = set()
    repeats = [at for at, key in kept.values() if key in seen or seen.add(key)]
    record = feed.run(
        *("--threads", threads, "--set", "format.memory=2GB"),
        schema=[{"name": "id", "type": "long"}, {"name": "key", "type": "int"}, {"name": "name"}],
        deduplicate=["key", "name"],
        quality_rules=[{"name": "keys", "unique": "key", "severity": "warning"}],
    )
    assert feed.column("id") == [at for at, _ in kept.values()]
    dropped = len(rows) - len(kept)
    assert counts(record, "loaded", "filtered", "duplicates") == (len(kept), dropped, dropped)
    assert record["inputs"][0]["records"]["loaded"] == sum(at < 60_000 for at, _ in kept.values())
    result = checks(record)["keys"]
    assert result["failed_rows"] == len(repeats)
    assert [sample["line"] for sample in result["samples"]] == [at + 2 for at in repeats[:5]]


def test_each_kind_of_rule_finds_its_rows(feed):
    feed.deliver("a.csv", '1,2024-03-01\n2,"two\nlines"\n2,\n,it\'s\n9,2024-02-30\n')
    rules = {
        "dates": ({"expression": "to_date(name) IS NOT NULL"}, [3, 5, 6, 7]),
        "null_fails": ({"expression": "id > 0"}, [6]),
        "fault_fails": ({"expression": "name::DATE > '2000-01-01'"}, [3, 5, 6, 7]),
        "complete": ({"complete": ["id", "name"]}, [5, 6]),
        "unique": ({"unique": ["id"]}, [5]),
        "range": ({"range": {"column": "id", "min": 1.4, "max": 8}}, [2, 7]),
        "allowed": ({"allowed": {"column": "name", "values": ["it's", "2024-03-01"]}}, [3, 7]),
        "pattern": ({"pattern": {"column": "name", "regex": r"[\d-]+|it"}}, [3, 6]),
    }
    record = feed.run(status=3, quality_rules=[{"name": n} | r for n, (r, _) in rules.items()])
    assert (record["status"], record["version"]) == ("refused", 0)
    for name, (_, lines) in rules.items():
        result = checks(record)[name]
        assert (result["passed"], result["failed_rows"]) == (False, len(lines))
        places = [(row["file"], row["line"]) for row in result["samples"]]
        assert places == [("inbox/a.csv", line) for line in lines], name
    assert checks(record)["range"]["samples"][1]["text"] == "id = 9"


@pytest.mark.parametrize(
    ("rule", "status", "passed"),
    [
        ({"expression": "id >= 5", "threshold": 0.995}, 0, True),
        ({"expression": "id >= 6", "threshold": 0.995}, 3, False),
        ({"expression": "id >= 1"}, 3, False),
        ({"expression": "id >= 1", "severity": "warning"}, 0, False),
        ({"row_count": {"min": 1000, "max": 1000}}, 0, True),
        ({"row_count": {"min": 1001}}, 3, False),
        ({"row_count": {"max": 999}}, 3, False),
    ],
)
def test_thresholds_and_severity_decide(feed, tmp_path, rule, status, passed):
    feed.deliver("a.csv", "".join(f"{at},x\n" for at in range(1000)))
    record = feed.run(status=status, quality_rules=[rule])
    assert record["checks"][0]["passed"] == passed
    assert bool(list(tmp_path.glob("table/*.parquet"))) == (status == 0)


def test_rejects_fail_the_rules_that_read_their_faulty_column(feed):
    feed.deliver("a.csv", "".join(f"{at},x\n" for at in range(7)) + "bad,x\nworse,x\n9,too,many\n")
    rules = {"id": "id >= 0", "derived": "twice >= 0", "name": "name = 'x'"}
    record = feed.run(
        status=3,
        derive={"twice": "2 * id"},
        quality_rules=[{"name": name, "expression": rule} for name, rule in rules.items()],
        gates={"min_loaded": 0.7, "max_null_rate": {"id": 0.29, "name": 0.125}},
    )
    assert {name: (found["value"], found["passed"]) for name, found in checks(record).items()} == {
        "id": (0.7, False),
        "derived": (0.7, False),
        "name": (7 / 8, False),
        "min_loaded": (0.7, True),
        "max_null_rate.id": (0.3, False),
        "max_null_rate.name": (0.125, True),
    }


def test_one_reject_refuses_the_load_unless_a_gate_allows_it(feed):
    feed.deliver("a.csv", "1,a\n2,b\n,c\n4,d\n")
    feed.contract["schema"][0]["nullable"] = False
    assert "inbox/a.csv:4" in feed.call(status=3).stderr
    assert counts(feed.run(gates={"min_loaded": 0.75}), "loaded", "rejected") == (3, 1)


def test_a_load_is_compared_with_the_last_one_published(feed):
    rule = {"change": {"max_drop": 0.5, "max_growth": 1, "max_null_rate_rise": 0.2}}
    steps = [(10, "x", 0), (4, "x", 3), (21, "x", 3), (10, "", 3), (5, "y", 0), (11, "z", 3)]
    for day, (rows, name, status) in enumerate(steps):
        path = feed.deliver(f"{day}.csv", f"{day},{name}\n" * rows)
        feed.run(path, status=status, quality_rules=[rule])


def test_profiles_count_nulls_and_characters(feed):
    feed.deliver("a.csv", "1,中文\n2,abc\n3,\n4,xyz\n")
    name = feed.run()["columns"][1]
    assert [name[key] for key in ("nulls", "null_rate", "max_length", "longest")] == [
        1,
        0.25,
        3,
        "abc",
    ]


def test_columns_that_the_contract_lacks_are_kept_and_can_be_checked(feed):
    feed.deliver("a.csv", "1,a,1\n" * 400_000 + "2,b,1.5\n", "id,name,size\n")
    record = feed.run(extra_columns="keep", deduplicate="id", filter="size >= 1")
    assert counts(record, "loaded", "filtered") == (2, 399_999)
    assert feed.column("size") == [1, 1.5]


def test_a_dry_run_gives_the_verdict_and_leaves_no_trace(feed, tmp_path):
    feed.deliver("a.csv", "1,a\n")
    record = feed.run("--dry-run", monitoring={"metrics": "run.prom"})
    assert (record["status"], *counts(record, "loaded")) == ("dry_run", 1)
    failing = {"quality_rules": [{"name": "never", "expression": "id < 0"}]}
    assert feed.run("--dry-run", "--report", "r.html", status=3, **failing)["status"] == "refused"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["feed.yaml", "inbox", "r.html"]
    assert "never" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("flags", "rows", "rule", "message"),
    [
        (["--timeout", "300ms"], 2_000_000, "sha2(repeat(name, 9000 + id), 512) > ''", "time"),
        (["--memory", "40MB"], 1, "length(repeat(name, 200000000 + id)) > 0", "memory"),
    ],
)
def test_a_limit_stops_the_run_cleanly(feed, cli, flags, rows, rule, message):
    feed.deliver("a.csv", "1,a\n")
    feed.run()
    feed.deliver("b.csv", "2,b\n" * rows)
    said = feed.call(*flags, status=1, quality_rules=[{"expression": rule}]).stderr
    assert f"{message} limit" in said
    assert feed.ids() == [1]
    assert feed.run(quality_rules=[])["version"] == 2
    assert len(feed.table()) == 1 + rows


def test_python_returns_the_record_or_raises_with_it(feed, tmp_path):
    path = feed.deliver("a.csv", "1,a\n2,b\n")
    feed.run("--dry-run")
    with pytest.raises(cleave.RefusedError, match="small") as raised:
        rules = [{"name": "small", "expression": "id < 2"}]
        cleave.run(tmp_path / "feed.yaml", settings={"quality_rules": rules})
    assert raised.value.record["checks"][0]["failed_rows"] == 1
    record = cleave.run(tmp_path / "feed.yaml", path, provenance=True, threads=1)
    assert record == cleave.history(tmp_path / "table")[-1]
    assert ds.dataset(tmp_path / "table").to_table()["_source_line"].to_pylist() == [2, 3]


def test_a_drill_shows_what_each_rule_adds(feed, tmp_path):
    rows = "".join(f'{at},"名字 {at}",2024-03-{at % 28 + 1:02} 08:00:00\n' for at in range(6000))
    feed.put("inbox/a.csv", f"id,name,seen\n{rows}".encode("gbk"))
    feed.contract["schema"].append({"name": "seen", "type": "timestamp"})
    keys = {"format": {"encoding": "gbk"}, "gates": {"min_loaded": 0.9}}

    def published(report):
        return {harm: n["published"] for harm, n in report["damage"].items() if n["published"]}

    loose = feed.run(command="drill", monitoring={"metrics": "run.prom"}, **keys)
    assert [outcome["damaged"] for outcome in loose["damage"].values()] == [10] * 6
    assert sum(outcome["rejected"] for outcome in loose["damage"].values()) == 40
    assert (loose["status"], published(loose)) == (
        "published",
        {"wrong_year": 10, "overlong_field": 10},
    )
    assert "caught 40 of 60 damaged records" in feed.call(command="drill").stdout
    rules = [
        {"expression": "length(name) < 99"},
        {"range": {"column": "seen", "min": "2020-01-01"}},
    ]
    strict = feed.run(command="drill", quality_rules=rules)
    assert (strict["status"], published(strict)) == ("refused", {})
    assert strict["damage"]["wrong_year"]["failed_check"] == 10
    assert sorted(path.name for path in tmp_path.iterdir()) == ["feed.yaml", "inbox"]
    assert json.dumps(strict) == json.dumps(feed.run(command="drill"))


@pytest.mark.parametrize("rare", ["id % 997 = 0", f"id IN {tuple(range(0, 50_000, 997))}"])
def test_a_filter_keeps_the_order_of_the_rows(feed, rare):
    feed.deliver("a.csv", "".join(f"{at},x\n" for at in range(50_000)))
    feed.run(filter=f"{rare} OR id DIV 5000 % 2 = 1", derive={"same": "id"})
    kept = [at for at in range(50_000) if at % 997 == 0 or at // 5000 % 2]
    assert feed.column("id") == feed.column("same") == kept


def test_a_sample_of_a_reject_is_decoded(feed):
    feed.put("inbox/a.csv", "id,name\n1,甲\nx,图书馆\n".encode("gbk"))
    assert feed.run(status=3, format={"encoding": "gbk"})["rejects"][0]["text"] == "x,图书馆"


def test_a_column_named_like_a_keyword_needs_no_quotes(feed):
    names = ["at", "end", "Order", "left", "default", "like", "date"]
    feed.deliver("a.csv", "2024-03-01 07:00:00,5,2,it is,,x,7\n", ",".join(names) + "\n")
    derive = {
        "day": "to_date(at)",
        "hour": "extract(hour FROM at)",
        "span": "CASE WHEN NOT end < order THEN end - order ELSE end END /* it's */ + date",
        "start": "left(left, order) || ', at ''x'', end'",
        "other": "coalesce(default, `like`)",
        "unlike": "left NOT LIKE like AND at::date = date '2024-03-01'",
    }
    types = {"at": "timestamp", "end": "int", "Order": "int", "date": "int"}
    schema = [{"name": name, "type": types.get(name, "string")} for name in names]
    feed.run(schema=schema, derive=derive, filter="end > 1")
    values = [feed.column(name)[0] for name in derive]
    assert values == [datetime.date(2024, 3, 1), 7, 10, "it, at 'x', end", "x", True]
