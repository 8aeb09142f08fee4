"""Private values are planted in a feed, and then sought in every byte that a run leaves."""

import base64
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import cleave
from feeds import checks, counts
from test_engine import cluster  # noqa: F401
from test_monitoring import receiver  # noqa: F401

# Every private value has one of these in it.
PLANTED = re.compile("|".join(["Zq7", "ZQ7", "87654", "秘密"]))
HEADER = "id,name,card,amount\n"
SCHEMA = [
    {"name": "id", "type": "long"},
    {"name": "name"},
    {"name": "card", "sensitive": True},
    {"name": "amount", "type": "long"},
]
PLAIN_SCHEMA = [{**column, "sensitive": False} for column in SCHEMA]
GOOD = "".join(f"{n},name{n},Zq7-{n},{n}0\n" for n in range(1, 9))
DAMAGED = (
    "11,bad,Zq7-a,lots\n"  # Another column is at fault.
    "12,Zq7-b,5\n"
    "13,with,comma,Zq7-c\n"  # The fields have shifted, and their number is right.
    "Zq7-d,14,x,5\n"
    "15,a,b,Zq7-e,5\n"
    '16,"a"b,Zq7-f,5\n'
    "17,x,y,name' Zq7-g 'id\n"  # These look as if the reason's quotation had ended.
    "18,x,y,\"', Zq7-h ',\"\n"
    '19,x,y,"{""a"": 1} Zq7-i"\n'
)
UNENDED = '9,a,"Zq7' + "x" * 5_000_000


def leaks(*places):
    """The planted values in texts, bytes and files, in any encoding that the tests use."""
    found = []
    for place in places:
        data = place.read_bytes() if hasattr(place, "read_bytes") else place
        data = data.encode() if isinstance(data, str) else data
        data += b"".join(map(base64.b64decode, re.findall(rb'"base64": ?"([^"]*)"', data)))
        for encoding in ("utf-8", "gbk"):
            text = data.decode(encoding, errors="replace")
            found += [
                text[max(at.start() - 80, 0) : at.end() + 40] for at in PLANTED.finditer(text)
            ]
    return found


class Watched:
    """A feed with every kind of output, none of which may show a planted value."""

    def __init__(self, feed, hook):
        self.feed, self.hook = feed, hook
        hooks = [{"url": hook.url, "when": "always", "format": to} for to in ("json", "slack")]
        feed.contract |= {
            "schema": SCHEMA,
            "gates": {"min_loaded": 0},
            "ready": {"quiet_for": "0s"},
            "monitoring": {"metrics": "out.prom", "lineage": "out.jsonl", "webhooks": hooks},
        }
        self.exempt = []  # Patterns of the files that may have the values.

    def run(self, status=0, format=None, **keys):
        logs = {"rejects": "out-rejects.jsonl", "repairs": "out-repairs.jsonl"}
        keys["format"] = logs | (format or {})
        dry = self.feed.call("--dry-run", status=status, **keys)
        done = self.feed.call("--json", "--report", "out.html", status=status)
        bodies = [call.body for call in self.hook.calls]
        assert leaks(dry.stdout, dry.stderr, done.stdout, done.stderr, *bodies) == []
        assert {path: leaks(path) for path in self.files() if leaks(path)} == {}
        return json.loads(done.stdout) if status in (0, 3) else done.stderr

    def files(self):
        skipped = ["inbox/*", *self.exempt]
        paths = [path for path in self.feed.folder.rglob("*") if path.is_file()]
        return [path for path in paths if not any(map(path.match, skipped))]

    def rejects(self):
        return cleave.rejects(self.feed.folder / "table")


@pytest.fixture
def watched(feed, receiver):  # noqa: F811
    watched = Watched(feed, receiver)
    watched.exempt = ["part-*.parquet", "data/*"]  # The history links to the data files.
    return watched


def target(storage_format, **keys):
    return {"path": "table", "storage_format": storage_format, "compression": "none"} | keys


@pytest.mark.parametrize("storage_format", ["parquet", "delta"])
def test_a_sensitive_value_is_only_in_the_data_files(watched, feed, storage_format):
    feed.deliver("a.csv", GOOD + DAMAGED + "1,again,Zq7-1,5\n", HEADER)
    rules = [
        {"name": "form", "expression": "card = name", "severity": "warning"},
        {"name": "derived", "expression": "loud = 'x'", "severity": "warning"},
        {"name": "once", "unique": ["card"], "severity": "warning"},
    ]
    record = watched.run(
        derive={"lower": "lower(card)", "loud": "upper(lower)", "hashed": "md5(card)"},
        quality_rules=rules,
        target=target(storage_format),
    )
    assert counts(record, "loaded", "rejected") == (9, 9)
    assert checks(record)["form"]["samples"][0]["text"] == "name = name1, card = …"
    longest = {column["name"]: column["longest"] for column in record["columns"]}
    assert (longest["name"], longest["card"], len(longest["hashed"])) == ("name1", "", 32)
    assert sorted(feed.column("card"))[-1] == "Zq7-8"

    first = watched.rejects()[0]
    assert (first["line"], first["column"], first["text"]) == (10, "amount", "*,*,*,*")
    assert first["reason"] == "column 'amount' is declared long, which cannot hold '…'"
    assert first["redacted"] is True
    assert (feed.folder / first["file"]).read_text()[: first["offset"]] == HEADER + GOOD
    assert leaks(feed.cli("rejects", "table").stdout, feed.cli("history", "table").stdout) == []


@pytest.mark.parametrize("storage_format", ["parquet", "delta"])
@pytest.mark.parametrize("shaping", [{"drop": "card"}, {"derive": {"card": "sha2(card, 256)"}}])
def test_a_sensitive_value_that_is_dropped_or_hashed_is_nowhere(
    watched, feed, storage_format, shaping
):
    watched.exempt = []
    feed.deliver("a.csv", GOOD + DAMAGED, HEADER)
    assert watched.run(target=target(storage_format), **shaping)["records"]["loaded"] == 8


@pytest.mark.parametrize("schema", [PLAIN_SCHEMA, None])
@pytest.mark.parametrize(
    "shaping",
    [
        {"drop": "card"},
        {"derive": {"card": "sha2(lower(card), 256)"}},
        {"derive": {"digest": "md5(card)", "card": "digest"}},
        {"derive": {"card": "concat('****', right(card, 1))"}},
    ],
)
def test_a_dropped_or_hashed_value_reaches_only_the_rejects(watched, feed, schema, shaping):
    watched.exempt = ["*rejects*"]
    feed.deliver("a.csv", GOOD * 3 + "15,a,b,Zq7-e,5\n", HEADER)
    rules = [{"expression": "card = 'x'", "severity": "warning"}]
    record = watched.run(schema=schema, quality_rules=rules, target=target("parquet"), **shaping)
    assert record["rejects"][0]["text"] == "*,*,*,*,*"
    assert [reject["text"] for reject in watched.rejects()] == ["15,a,b,Zq7-e,5"]


def test_a_contract_that_hides_nothing_shows_its_samples(feed):
    feed.deliver("a.csv", GOOD + "11,bad,Zq7-a,lots\n", HEADER)
    derive = {"digest": "md5(card)", "twice": "amount * 2"}
    record = feed.run(schema=PLAIN_SCHEMA, derive=derive, drop="twice", status=3)
    assert record["rejects"][0]["text"] == "11,bad,Zq7-a,lots"


def test_json_keeps_the_members_that_are_not_sensitive(watched, feed):
    lines = [
        '{"id": 1, "name": "ann", "card": "Zq7-1", "amount": 5}',
        '{"id": 2.50, "name": "bob", "card": {"n": "Zq7-2"}, "Card No": "Zq7-3", "amount": 5}',
        '{"id": 3, "card": Zq7-4, "amount": 5}',
        "{'name': 87654321}",
        '{"id": 5, "card": "Zq7-5',
        '{"id": 6, "name": "cy", "Card No": "Zq7-6", "amount": 5}',
    ]
    feed.put("inbox/a.jsonl", "\n".join(lines) + "\n")
    record = watched.run(format={"type": "jsonl"}, extra_columns="gather", target=target("delta"))
    assert counts(record, "loaded", "rejected") == (2, 4)
    assert watched.rejects()[0]["text"] == '{"id":2.50,"name":"bob","card":"*","*":"*","amount":5}'


def test_fixed_width(watched, feed):
    feed.put("inbox/a.txt", "1 ann Zq7-1 10\n2 bob Zq7-2 xx\nZq7-3 10\n4 cy  Zq7-4 10\n")
    record = watched.run(format={"widths": "2,4,6,2", "header": False})
    assert counts(record, "loaded", "rejected") == (2, 2)


def test_gbk(watched, feed):
    rows = "1|林|秘密1|5\n2|林|秘密2|多\n3|秘密3|5\n4|林|秘密4億|5|6\n"
    text = (HEADER.replace(",", "|") + rows).encode("gbk") + "5|林|秘密".encode("gbk") + b"\xff|5\n"
    feed.put("inbox/a.txt", text)
    record = watched.run(format={"encoding": "GBK", "delimiter": "|"})
    assert counts(record, "loaded", "rejected") == (1, 4)
    assert watched.rejects()[2]["text"] == "*|*|*|*|*"  # 億 ends in the byte of `|`.


def test_a_repair_may_move_a_value_to_any_column(watched, feed):
    feed.deliver("a.csv", GOOD + "9,Zq7-the-longest-of-all\n", HEADER)
    rules = [{"expression": "name LIKE 'name%'", "severity": "warning"}]
    record = watched.run(format={"pad": True}, quality_rules=rules, target=target("delta"))
    assert counts(record, "loaded", "repaired") == (9, 1)
    assert DeltaTable(feed.folder / "table").to_pyarrow_table().num_rows == 9


@pytest.mark.parametrize(
    ("text", "keys", "status", "said"),
    [
        ("Cards of Zq7-0\n\n" + HEADER + GOOD, {}, 0, "starting with '…'"),
        (HEADER + GOOD + "\nExported by Zq7-0 on 2024-03-01\n", {}, 0, "below the table"),
        (HEADER + GOOD + "ORA-01555: snapshot too old for Zq7-0\n", {}, 1, "ends in the message"),
        (GOOD, {"format": {"header": True}}, 3, "column 'card' is missing"),
        ('1,"a"b,Zq7-0,5\n' + GOOD, {"format": {"header": True, "quote": '"'}}, 1, "broken quote"),
        (HEADER + GOOD, {"format": {"skip_footer": 1}}, 3, "cut short"),
        (HEADER + GOOD, {"trailer": {"pattern": r"T,(?P<rows>\d+)"}}, 3, "no trailer"),
        (HEADER + GOOD, {"trailer": {"pattern": r"8,name8,(?P<rows>.*),80"}}, 3, "7 records"),
        (HEADER + GOOD, {"derive": {"n": "CAST(card AS INT)"}}, 1, "line 2"),
        (HEADER + "1,a,8765432187654321876,5\n", {"filter": "bigint(card) * 9 > 0"}, 1, "line 2"),
        (HEADER + GOOD + UNENDED, {"format": {"max_record_size": "1KB"}}, 1, "longer than"),
        (HEADER + GOOD + DAMAGED, {"gates": {}, "on_bad_file": "hold"}, 3, "held"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)  # fmt: skip
def test_no_message_quotes_the_input(watched, feed, text, keys, status, said):
    feed.put("inbox/a.csv", text)
    assert said in json.dumps(watched.run(status=status, **keys), ensure_ascii=False)


def test_drift_names_a_new_column_of_a_real_header(watched, feed):
    feed.deliver("a.csv", "1,ann,Zq7-1,5,north\n", "id,name,card,amount,region\n")
    assert "column 'region' is new" in watched.run(status=3)["reason"]


def test_a_record_in_place_of_the_header_of_a_feed_without_a_schema(watched, feed):
    feed.put("inbox/a.csv", "Zq7\nZq7-2\n")
    assert "no column 'card'" in watched.run(schema=None, drop="card", status=2)


def test_a_value_that_does_not_fit_the_table(watched, feed):
    watched.exempt = []
    feed.put("inbox/a.jsonl", '{"card": "Zq7-1", "user": {"id": 1}}\n')
    watched.run(schema=None, drop="card", format={"type": "jsonl"})
    feed.put("inbox/b.jsonl", '{"card": "Zq7-2", "user": {"id": 1, "card": 87654321}}\n')
    assert "does not fit" in watched.run(format={"type": "jsonl"}, status=3)["reason"]


def test_typed_input(watched, feed):
    rows = {"id": ["1", "x"], "name": ["a", "b"], "card": ["Zq7-1", "Zq7-2"], "amount": [1, 2]}
    (feed.folder / "inbox").mkdir()
    pq.write_table(pa.table(rows), feed.folder / "inbox/a.parquet")
    assert counts(watched.run(), "loaded", "rejected") == (1, 1)


def test_other_writers_of_a_delta_table_keep_no_statistics_either(watched, feed):
    feed.deliver("a.csv", GOOD, HEADER)
    watched.run(target=target("delta"))
    path = feed.folder / "table"
    properties = DeltaTable(path).metadata().configuration
    assert properties == {"delta.dataSkippingStatsColumns": "id,name,amount"}
    write_deltalake(path, DeltaTable(path).to_pyarrow_table(), mode="append")
    assert leaks(*(path / "_delta_log").glob("*.json")) == []
    assert pa.table(DeltaTable(path).get_add_actions(flatten=True))["max.id"].to_pylist() == [8, 8]


def test_a_lookup_by_a_sensitive_key(watched, feed):
    feed.deliver("a.csv", GOOD, HEADER)
    watched.exempt.append("cards.csv")
    feed.put("cards.csv", "number,twin\nZq7-1,Zq7-x\nZq7-1,Zq7-y\n")
    lookup = [{"from": "cards.csv", "key": {"card": "number"}, "take": "twin"}]
    assert "number = … stands twice" in watched.run(lookup=lookup, target=target("delta"), status=1)
    feed.put("cards.csv", "number,twin\nZq7-1,Zq7-x\n")
    assert watched.run()["lookups"][0]["misses"] == 7


@pytest.mark.parametrize("storage_format", ["parquet", "delta"])
def test_a_sensitive_key_is_merged_compacted_and_rolled_back(watched, feed, storage_format):
    merging = target(storage_format, mode="merge", key="card", delete_when="amount < 0")
    for at, rows in enumerate([GOOD, "1,new,Zq7-1,5\n2,gone,Zq7-2,-1\n", "9,ida,Zq7-9,5\n"]):
        feed.deliver(f"{at}.csv", rows, HEADER)
        watched.run(target=merging)
    watched.exempt.append("*.parquet")
    for command in ("compact", "rollback", "history"):
        done = feed.cli(command, "table")
        assert leaks(done.stdout, done.stderr, *watched.files()) == []


def test_the_stars_of_a_redacted_reject_are_never_loaded(watched, feed):
    feed.deliver("a.csv", GOOD + "9,with,comma,Zq7-9,5\n", HEADER)
    watched.run()
    (reject,) = watched.rejects()
    feed.put("inbox/.fix", json.dumps(reject | {"text": "9,*,*,5"}))
    assert "still has stars" in feed.call("--corrected", "inbox/.fix", status=2).stderr
    feed.put("inbox/.fix", json.dumps(reject | {"text": "9,comma,Zq7-9,5"}))
    assert counts(feed.run("--corrected", "inbox/.fix"), "loaded") == (1,)
    assert leaks(*watched.files()) == []


def test_a_sensitive_column_names_no_folder(watched, feed):
    feed.deliver("a.csv", GOOD, HEADER)
    derive = {"start": "left(card, 3)", "bucket": "pmod(hash(card), 16)"}
    for column in ("card", "start"):
        message = watched.run(derive=derive, target=target("delta", partition_by=column), status=2)
        assert re.search(rf"feed.yaml:\d+: target.partition_by.*'{column}' are sensitive", message)
    assert watched.run(target=target("delta", partition_by="bucket"))["partitions_written"] > 1


@pytest.mark.parametrize("text", [HEADER + GOOD * 20, '1,"a"b,Zq7-0,5\n' + GOOD, GOOD])
def test_a_drill(watched, feed, text):
    feed.put("inbox/a.csv", text)
    for flags in ([], ["--json"]):
        done = feed.call(*flags, command="drill", format={"header": True}, status=None)
        assert (done.returncode == 0) == text.startswith(HEADER)
        assert leaks(done.stdout, done.stderr) == []


def test_tasks_on_a_cluster(watched, feed, cluster, monkeypatch):  # noqa: F811
    seen = []
    run_tasks = cluster.run

    def run(tasks, is_cancelled):
        results = run_tasks(tasks, is_cancelled)
        seen.extend([*tasks, *results, *(path.read_bytes() for path in watched.files())])
        return results

    monkeypatch.setattr(cluster, "run", run)
    watched.exempt = []
    feed.deliver("a.csv", (GOOD * 100 + DAMAGED) * 3, HEADER)
    rules = [{"expression": "card = name", "severity": "warning"}]
    feed.call("--dry-run", drop="card", quality_rules=rules, target=target("parquet"))
    record = cleave.run(feed.folder / "feed.yaml", engine="spark")
    assert counts(record, "loaded", "rejected") == (2400, 27) and cluster.reads()[0] > 1

    feed.deliver("b.csv", "9,ann,Zq7-9,5\n", HEADER)
    with pytest.raises(cleave.DataError) as failure:
        cleave.run(feed.folder / "feed.yaml", engine="spark", settings={"filter": "int(card) > 0"})
    assert leaks(str(failure.value), json.dumps(record), *seen, *watched.files()) == []
