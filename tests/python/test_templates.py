"""`--templates`: which messages share a template, and where the column goes."""

import json
import random
import string

import pyarrow as pa
import pytest

import cleave

LOGINS = "id,message\n1,login failed for user ann\n2,\n3,login failed for user bob\n"
LOGIN = "login failed for user <*>"


@pytest.fixture
def templates(tmp_path):
    def find(messages, **options):
        path = tmp_path / "messages.csv"
        cleave.write(pa.table({"id": range(len(messages)), "message": messages}), path)
        return cleave.read(path, templates="message", **options)["template"].to_pylist()

    return find


TOGETHER = {
    "login failed for user <*> from <*>": [
        "login failed for user alice from 10.0.0.1",
        "login failed for user ahmed from fe80::1",
        "login failed for user j.smith from gate.example.org",
    ],
    "User <*> logged in from <*>": [
        "User Ada Lovelace logged in from New York",
        "User bob logged in from Oslo",
        "User u17 logged in from Paris",
    ],
    "<*> uploaded a file": [f"{name} uploaded a file" for name in ("ann", "bob", "eve")],
    "search for <*> returned <*> results": [
        "search for red shoes returned 5 results",
        "search for kettle returned 0 results",
        "search for blue winter coat returned 12 results",
    ],
    "wrote <*> to <*> in <*>": [
        "wrote 12 bytes to /tmp/a in 3ms",
        "wrote 2048 bytes (2 KB) to C:\\out\\b.txt in 1.5 seconds",
        "wrote 1.5 GiB to s3://bucket/key?a=b in <1 ms",
    ],
    "no table '<*>'": ["no table 'orders'", "no table 'order lines'", "no table ''"],
    "granted [<*>]": ["granted [1, 2, 3]", "granted [dev, ops]", "granted []"],
    "lease of <*> ends <*>": [
        "lease of de:ad:be:ef:00:ff ends Fri Jun 17 07:07:00 UTC 2022",
        "lease of 123e4567-e89b-12d3-a456-426614174000 ends 2022-06-18T07:07:00Z",
    ],
    "user=<*> shell=<*> uid=<*>": ["user=ann shell= uid=1", "user=backup shell=zsh uid=2"],
    "Connection refused: <*>": ["Connection refused: 10.0.0.1:80", "Connection refused: zeus:80"],
    "frame <*> of stream <*> sent": [
        "frame 1f of stream 7 sent",
        "frame fe of stream xQzRtYbK sent",
    ],
    "job <*> crashed": ["job 1 crashed\n\tat a.B.c(B.java:1)", "\r\njob 2 crashed\r\nbecause"],
    "用户<*>登录失败，地址<*>": [
        "用户张三登录失败，地址10.0.0.1",
        "用户王小明登录失败，地址10.0.0.2",
        "用户alice登录失败，地址10.0.0.3",
    ],
}

APART = [
    [f"client 7 {verb}" for verb in ("connected", "disconnected", "started", "failed", "paused")],
    [f"java.lang.{kind}Exception: id 5" for kind in ("IllegalState", "Io", "Security", "Runtime")],
    [f"Failed to {verb} the request" for verb in ("route", "sign", "throttle", "parse", "trace")],
    [f"Payment failed: {what} expired" for what in ("card", "voucher", "mandate", "quote")],
    [f"Out of {what} on node 3" for what in ("memory", "space", "sockets", "descriptors")],
    [f"user {what} failed" for what in ("login", "logout", "registration", "upload")],
    [f"order 5 errorCode={code}" for code in ("RATE_LIMITED", "fraud", "E_CARD", "stolen")],
    [f'"{method} /a HTTP/1.1" 200' for method in ("GET", "POST", "PUT", "DELETE")],
    [f"{step} finished for shard 3" for step in ("Vacuum", "Replay", "Cleanup", "Checkpoint")],
    [f"Trying to {verb} shard 3" for verb in ("drain", "fence", "seal", "split")],
    [f"call {name} took 5 ms" for name in ("getCart", "putCart", "addItem", "payBill")],
    ['msg="cache warmed" took=1ms', 'msg="request served" took=2ms'],
    ["用户张三登录失败", "用户张三登录成功", "用户张三注册失败"],
]


@pytest.mark.parametrize("template", TOGETHER)
def test_messages_that_differ_in_variables_share_a_template(templates, template):
    assert set(templates(TOGETHER[template])) == {template}


@pytest.mark.parametrize("messages", APART, ids=lambda messages: ascii(messages[0]))
def test_messages_with_other_meanings_stay_apart(templates, messages):
    assert len(set(templates(messages))) == len(messages)


@pytest.mark.threaded
def test_order_repeats_and_threads_change_nothing(templates):
    messages = [message for group in [*TOGETHER.values(), *APART] for message in group]
    wanted = dict(zip(messages, templates(messages), strict=True))
    assert len(set(wanted.values())) == len(TOGETHER) + sum(map(len, APART))
    many = random.Random(1).choices(messages, k=60_000)
    assert templates(many, threads=3) == [wanted[message] for message in many]


def test_more_names_than_are_learned_from_still_share_a_template(cli, put):
    rng = random.Random(2)
    names = ("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(60_000))
    rare = ["disk of host zeus is full", "disk of host hera is full"]
    put("in.csv", "\n".join(["message", *(f"bad key of user q{name}" for name in names), *rare]))
    done = cli("convert", "in.csv", "-o", "-", "--templates", "message", "--columns", "template")
    assert set(done.stdout.splitlines()[1:]) == {"bad key of user <*>", "disk of host <*> is full"}
    assert "learned from a sample" in done.stderr


def test_null_has_no_template_and_a_number_is_all_variable(put):
    path = put("in.csv", LOGINS)
    assert cleave.read(path, templates="message")["template"].to_pylist() == [LOGIN, None, LOGIN]
    assert cleave.read(path, templates="id").to_pylist()[0] == {
        "id": 1,
        "message": "login failed for user ann",
        "template": "<*>",
    }


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"provenance": True}, ["id", "message", "template", "_source_file", "_source_line"]),
        ({"columns": "id"}, ["id", "template"]),
        ({"columns": "template,message"}, ["template", "message"]),
    ],
)
def test_the_column_has_its_place(put, options, names):
    table = cleave.read(put("in.csv", LOGINS), templates="message", **options)
    assert table.column_names == names
    assert table["template"].to_pylist() == [LOGIN, None, LOGIN]


@pytest.mark.parametrize("declared", [[], ["--schema", "id:long,message:string"]])
def test_a_pipe_is_read(cli, declared):
    done = cli(
        "convert", "-", "-o", "-", "--to=jsonl", "--templates=message", *declared, stdin=LOGINS
    )
    rows = map(json.loads, done.stdout.splitlines())
    assert [row["template"] for row in rows] == [LOGIN, None, LOGIN]


def test_head_and_sql_have_the_column(cli, put):
    put("in.csv", LOGINS)
    assert LOGIN in cli("head", "in.csv", "--templates", "message").stdout
    query = "SELECT template, count(*) AS n FROM 'in.csv' WHERE id <> 2 GROUP BY 1"
    done = cli("sql", query, "--templates", "message", "-o", "-", "--to", "csv")
    assert done.stdout == f"template,n\n{LOGIN},2\n"


def test_json_lines_whose_keys_come_late(cli, put):
    filler = '{"id": 1}\n' * 300_000
    put("in.jsonl", filler + '{"text": "took 5 ms", "tags": ["a"]}\n')
    call = ("convert", "in.jsonl", "-o", "-", "--to", "jsonl", "--templates")
    assert json.loads(cli(*call, "text").stdout.splitlines()[-1])["template"] == "took <*>"
    assert "needs a column of text" in cli(*call, "tags", status=2).stderr
    put("in.jsonl", filler + '{"template": "mine"}\n' + filler)
    assert "'template' already" in cli(*call, "id", status=2).stderr


def test_a_drafted_contract_keeps_the_option(cli, put):
    put("in.csv", LOGINS)
    put("feed.yaml", cli("sniff", "in.csv", "--contract", "--templates", "message").stdout)
    cli("run", "feed.yaml", "--set", "target.path=table")
    assert LOGIN in cli("sql", "SELECT template FROM 'table'").stdout


def test_bad_records_are_reported_once(cli, put):
    path = put("in.csv", LOGINS + "4,too,many\n")
    call = ("convert", "in.csv", "-o", "out.csv", "--templates", "message")
    assert "line 5" in cli(*call, status=1).stderr
    cli(*call, "--rejects", "bad.jsonl")
    assert json.loads((path.parent / "bad.jsonl").read_text())["line"] == 5


def test_wrong_calls_are_refused(cli, put):
    put("in.csv", "Template,message\nmine,took 5 ms\n")
    call = ("convert", "in.csv", "-o", "-", "--templates")
    assert "has a column 'Template' already" in cli(*call, "message", status=2).stderr
    kept = cli(*call, "message", "--columns", "message")
    assert kept.stdout == "message,template\ntook 5 ms,took <*>\n"
    unknown = cli(*call, "mesage", "--columns", "message", status=2).stderr
    assert "--templates" in unknown and "'message'" in unknown


def test_a_contract_learns_from_cleaned_text_and_can_use_the_column(feed):
    feed.deliver("a.csv", "1,secret of user ann\n2,secret of user bob\n3,other\n")
    hide = {"type": "replace", "pattern": "secret", "replacement": "key"}
    feed.run(
        schema=[{"name": "id", "type": "long"}, {"name": "name", "cleaning_rules": [hide]}],
        format={"templates": "name"},
        filter="template LIKE '%<*>'",
    )
    assert feed.column("template") == ["key of user <*>"] * 2
    feed.deliver("b.csv", "4,took 5 ms\n")
    feed.run()
    assert sorted(feed.column("template")) == ["key of user <*>"] * 2 + ["took <*>"]
