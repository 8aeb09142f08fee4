"""A topic of a real Kafka broker as a contract's source."""

import contextlib
import json
import random
import re
import signal
import subprocess
import time

import pytest
from deltalake import DeltaTable

import cleave
from brokers import Topic, running_broker
from feeds import counts
from remotes import free_ports

FORMATS = pytest.mark.parametrize("storage", ["parquet", "delta"])


@pytest.fixture(scope="module")
def broker(servers, kdc, tmp_path_factory):
    with running_broker(servers, kdc, tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def topic(broker, feed, tmp_path):
    """Has two partitions, and is the feed's source."""
    made = Topic(broker, tmp_path.name)
    made.order("create", partitions=2)
    feed.contract |= {"source_path": made.url, "format": {"type": "csv"}}
    feed.contract["target"]["provenance"] = True
    return made


def rows(*ids):
    return [f"{id},name {id}" for id in ids]


def stored(feed, *names):
    """The table's rows as tuples, by an independent reader."""
    is_delta = feed.contract["target"].get("storage_format") == "delta"
    table = (
        DeltaTable(feed.folder / "table").to_pyarrow_dataset().to_table()
        if is_delta
        else feed.table()
    )
    return sorted(zip(*(table[name].to_pylist() for name in names), strict=True))


def ids(feed):
    return [id for (id,) in stored(feed, "id")]


def rejects(feed):
    return [json.loads(line) for line in feed.cli("rejects", "table").stdout.splitlines()]


@contextlib.contextmanager
def started(feed, *arguments):
    feed.put("feed.yaml", json.dumps(feed.contract))
    command = ["cleave", "run", "feed.yaml", "--json", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=feed.folder, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@FORMATS
def test_each_run_takes_what_is_new_and_offsets_go_with_the_version(feed, topic, storage):
    feed.contract["target"]["storage_format"] = storage
    assert feed.run()["status"] == "nothing_new"
    topic.send(*rows(1, 2))
    topic.send(*rows(3), partition=1)
    first = feed.run()
    assert [(it["begin"], it["end"]) for it in first["inputs"]] == [(0, 2), (0, 1)]
    assert feed.run()["status"] == "nothing_new"

    topic.send(*rows(4), "five,", partition=1)
    assert feed.run(status=3)["status"] == "refused"
    feed.contract["gates"] = {"min_loaded": 0.5}
    assert counts(feed.run("--dry-run"), "loaded", "rejected") == (1, 1)
    assert ids(feed) == [1, 2, 3]
    assert counts(feed.run(), "loaded", "rejected") == (1, 1)

    feed.cli("rollback", "table")
    assert (ids(feed), rejects(feed)) == ([1, 2, 3], [])
    assert counts(feed.run(), "loaded", "rejected") == (1, 1)
    feed.cli("vacuum", "table", "--keep=0")
    topic.send(*rows(6), partition=1)
    assert counts(feed.run(), "read") == (1,)
    places = [(1, 0, 0), (2, 0, 1), (3, 1, 0), (4, 1, 1), (6, 1, 3)]
    assert stored(feed, "id", "_source_file", "_source_line") == [
        (id, f"{topic.url}/{partition}", offset) for id, partition, offset in places
    ]
    [reject] = rejects(feed)
    assert (reject["file"], reject["offset"], reject["text"]) == (f"{topic.url}/1", 2, "five,")


@FORMATS
def test_a_consumer_killed_mid_batch_loads_each_message_once(feed, topic, storage):
    feed.contract["target"]["storage_format"] = storage
    feed.contract["kafka"] = {"batch_size": "20kB"}
    topic.send(*rows(*range(0, 20_000)))
    topic.send(*rows(*range(20_000, 40_000)), partition=1)
    own = "table/_cleave" if storage == "delta" else "_table.cleave"
    written = feed.folder / own / "staging/written"
    commits = feed.folder / ("table/_delta_log" if storage == "delta" else "_table.cleave/runs")
    delays = random.Random(7)
    for _ in range(6):
        due = len(list(commits.glob("0*"))) + 2
        with started(feed) as process:
            # Past a commit, until the next batch has been fetched and is being written.
            wait_for(lambda: len(list(commits.glob("0*"))) >= due and written.exists())  # noqa: B023
            time.sleep(delays.uniform(0, 0.01))
            process.kill()
            assert process.wait() == -signal.SIGKILL
    assert 0 < len(ids(feed)) < 40_000
    with started(feed) as one, started(feed) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert ids(feed) == list(range(40_000))


def test_a_backlog_is_several_commits_with_one_record_and_a_small_ledger(feed, topic):
    topic.send(*rows(*range(10, 50)))
    assert counts(feed.run("--dry-run", kafka={"batch_size": 50}), "loaded") == (40,)
    record = feed.run()
    assert (record["version"], counts(record, "loaded")) == (20, (40,))
    assert (record["inputs"][0]["begin"], record["inputs"][0]["end"]) == (0, 40)
    # Each of the two partitions has one part, whose hash is also that of its last load.
    checkpoint = (feed.folder / "_table.cleave/checkpoint.bin").read_bytes()
    assert len(re.findall(rb"kafka:[\w+/-]*:-?\d+:-?\d+", checkpoint)) == 4


def test_a_delimited_message_is_one_record(feed, topic):
    good = {
        "1,two\nlines": "two\nlines",
        '2,"quoted\r\n3,lines"\r\n': "quoted\r\n3,lines",
        "\ufeff4,marked\n": "marked",
        '6,closes"': 'closes"',
        "7,\x1f": "\x1f",
    }
    bad = ['5,"opens', "8,a\n9,b", "10"]
    values = [*list(good)[:3], bad[0], *list(good)[3:], None, "", *bad[1:], b"11,\xff"]
    topic.send(*values * 300)
    record = feed.run(gates={"min_loaded": 0.5})
    assert counts(record, "loaded", "rejected", "skipped") == (1500, 1200, 600)
    assert "skipped 300 tombstones and 300 empty messages" in record["notes"]
    assert stored(feed, "_source_line", "name") == [
        (at, good[value]) for at, value in enumerate(values * 300) if value in good
    ]
    assert [(it["offset"], it["text"]) for it in rejects(feed) if "text" in it] == [
        (at, value) for at, value in enumerate(values * 300) if value in bad
    ]


def test_messages_in_another_encoding_and_dialect(feed, topic):
    topic.send("1||林晓|$|".encode("gbk"), b"2||\xc1", "3||億\\".encode("gbk"), b"4||x")
    format = {"encoding": "gbk", "delimiter": "||", "record_end": "|$|", "escape": "\\"}
    feed.run(format=format, gates={"min_loaded": 0.5})
    assert stored(feed, "id", "name") == [(1, "林晓"), (3, "億\\"), (4, "x")]
    assert [it["base64"] for it in rejects(feed)] == ["Mnx8wQ=="]


def test_a_json_message_is_one_record(feed, topic):
    bad = ['{"id": 2, "name":', '{"id": 4}\n{"id": 5}', '{"id": 6, "name": "a\nb"}', "text"]
    topic.send(json.dumps({"id": 1, "name": "a\nb"}, indent=2), bad[0], ' {"id": 3}\n', *bad[1:])
    topic.send("{", '[{"id": 8}]', partition=1)
    feed.run(format={"type": "jsonl"}, gates={"min_loaded": 0})
    topic.send('{"id": 7}')
    feed.run()
    assert stored(feed, "id", "name") == [(1, "a\nb"), (3, None), (7, None)]
    assert [it["text"] for it in rejects(feed)] == [*bad, "{", '[{"id": 8}]']


def test_json_without_a_schema_keeps_its_columns_from_batch_to_batch(feed, topic):
    del feed.contract["schema"]
    feed.contract |= {"format": {"type": "jsonl"}, "gates": {"min_loaded": 0}}
    for values in [[None], ["{"], ['{"id": 1, "price": 1.5}'], ['{"id": 2}'], ["{"], [None]]:
        topic.send(*values)
        assert feed.run()["status"] == "published"
    assert stored(feed, "id", "price") == [(1, 1.5), (2, None)]
    assert len(rejects(feed)) == 2


def test_a_topic_of_log_events_gathers_what_its_first_batch_lacked(feed, topic):
    del feed.contract["schema"]
    start = "2024-03-15 14:22:08,123 INFO a.Users - "
    for values in [[None], [start + "a"], [None], [start + "b took=5ms"]]:
        topic.send(*values)
        assert feed.run(format={"layout": "%d %p %c - %m%n"})["status"] == "published"
    assert stored(feed, "message", "extra") == [("a", None), ("b took=5ms", '{"duration_ms":5.0}')]


def test_a_rejected_message_is_corrected(feed, topic):
    topic.send("1,a", "two,b")
    feed.run(gates={"min_loaded": 0})
    feed.put("fix.jsonl", json.dumps(rejects(feed)[0] | {"text": "2,b"}))
    feed.run("--corrected", "fix.jsonl")
    topic.send("3,c")
    feed.run()
    assert (ids(feed), rejects(feed)) == ([1, 2, 3], [])


def test_a_json_message_that_is_an_array_does_not_change_how_the_others_are_read(feed, topic):
    topic.send('[{"id": 1}]', '{"id": 2}')
    feed.run(format={"type": "jsonl"}, gates={"min_loaded": 0})
    assert (ids(feed), [it["offset"] for it in rejects(feed)]) == ([2], [0])


def test_a_log_message_is_one_record(feed, topic):
    def line(level, text):
        return f"2024-03-15 14:22:08,123 {level} com.example.Users - {text}"

    texts = [
        "login failed\njava.io.IOException: no\n\tat a.B.c(B.java:1)",
        "said\n" + line("INFO", "x"),
    ]
    topic.send(line("ERROR", texts[0]) + "\n", "stray", line("WARN", texts[1]), line("INFO", "ok"))
    del feed.contract["schema"]
    feed.run(format={"layout": "%d %p %c - %m%n"}, gates={"min_loaded": 0.5})
    assert stored(feed, "_source_line", "level", "message") == [
        (0, "ERROR", texts[0]),
        (2, "WARN", texts[1]),
        (3, "INFO", "ok"),
    ]
    assert [(it["offset"], it["text"]) for it in rejects(feed)] == [(1, "stray")]


def test_only_committed_messages_are_loaded(feed, topic):
    def transact(ending, *ids):
        topic.order("begin", transaction="one")
        topic.send(*rows(*ids), transaction="one")
        if ending:
            topic.order(ending, transaction="one")

    def run_up_to(offset):
        """Markers are written a moment after their transaction ends."""
        wait_for(lambda: offset in [it["end"] for it in feed.run()["inputs"]])

    transact("commit", 1, 2)
    transact("abort", 3)
    transact(None, 4)
    topic.send(*rows(5))
    run_up_to(5)
    assert ids(feed) == [1, 2]
    topic.order("commit", transaction="one")
    run_up_to(8)
    assert stored(feed, "id", "_source_line") == [(1, 0), (2, 1), (4, 5), (5, 6)]

    # Offsets that held nothing are no loss when retention takes them.
    transact("abort", 6)
    feed.contract["quality_rules"] = [{"row_count": {"min": 1}}]
    run_up_to(10)
    topic.order("expire", partition=0, before=10)
    topic.send(*rows(7))
    feed.run()
    assert ids(feed) == [1, 2, 4, 5, 7]


def test_compaction_leaves_no_gap(feed, broker):
    topic = Topic(broker, "compacted")
    eager = {"cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0}
    topic.order("create", partitions=1, settings=eager)
    feed.contract |= {"source_path": topic.url, "format": {"type": "csv"}}
    topic.send(*rows(1), key="a", time=1000)
    feed.run()
    topic.send(*rows(2, 3), key="a", time=2000)
    topic.send(*rows(4), key="b", time=3000)
    wait_for(lambda: counts(feed.run("--dry-run"), "read") == (2,))
    feed.run()
    assert feed.ids() == [1, 3, 4]


def test_a_gap_left_by_retention_is_an_error_until_it_is_accepted(feed, topic):
    topic.send(*rows(0, 1))
    topic.order("expire", partition=0, before=1)
    feed.run()
    topic.send(*rows(2, 3, 4))
    topic.order("expire", partition=0, before=4)
    said = feed.call(status=1).stderr
    assert "offsets 2 to 3 of partition 0 were deleted" in said and "kafka.on_gap=skip" in said
    assert ids(feed) == [1]
    assert "offsets 2 to 3 of partition 0" in feed.run("--set", "kafka.on_gap=skip")["notes"][0]
    assert (feed.run()["status"], ids(feed)) == ("nothing_new", [1, 4])


@FORMATS
@pytest.mark.parametrize("start", ["earliest", "2024-03-01T08:00:00Z"])
def test_loss_is_told_if_the_topic_was_empty_at_the_first_run(feed, topic, storage, start):
    feed.contract["target"]["storage_format"] = storage
    topic.send(*rows(0))
    topic.order("expire", partition=0, before=1)
    assert feed.run(kafka={"start": start})["status"] == "nothing_new"
    topic.order("grow", partitions=3)
    for partition, before in [(0, 3), (2, 1)]:
        topic.send(*rows(1, 2), partition=partition)
        topic.order("expire", partition=partition, before=before)
    for arguments in (["--dry-run"], [], []):
        said = feed.call(*arguments, status=1).stderr
        assert "offsets 1 to 2 of partition 0" in said and "offsets 0 to 0 of partition 2" in said
    assert "offsets 1 to 2 of partition 0" in feed.run("--set", "kafka.on_gap=skip")["notes"][0]
    assert (feed.run()["status"], ids(feed)) == ("nothing_new", [2])


def test_loss_is_told_after_a_first_batch_that_was_refused(feed, topic):
    topic.send(*rows(1), "bad")
    feed.run(status=3)
    feed.deliver("a.csv", "7,from a file\n")
    feed.run("inbox/a.csv")
    topic.order("expire", partition=0, before=2)
    assert "offsets 0 to 1 of partition 0" in feed.call(status=1).stderr
    assert "offsets 0 to 1" in feed.run("--set", "kafka.on_gap=skip")["notes"][0]
    assert feed.run()["status"] == "nothing_new"


def test_an_empty_topic_that_was_made_again_is_an_error(feed, topic):
    feed.run()
    topic.order("delete")
    topic.order("create", partitions=1)
    assert "deleted and made again" in feed.call(status=1).stderr


def test_messages_from_before_the_start_are_no_loss(feed, topic):
    feed.run(kafka={"start": "2024-03-01T08:00:00Z"})
    topic.send(*rows(1, 2), time=1000)
    topic.order("expire", partition=0, before=1)
    assert feed.run()["status"] == "nothing_new"
    feed.run(kafka={"start": "2200-01-01T00:00:00Z"})
    topic.send(*rows(3))
    topic.order("expire", partition=0, before=3)
    assert feed.run()["status"] == "nothing_new"


def test_loss_is_told_in_partitions_that_were_empty_or_are_new(feed, topic):
    topic.send(*rows(1))
    feed.run()
    topic.order("grow", partitions=3)
    feed.run()
    for partition in (1, 2):
        topic.send(*rows(2), partition=partition)
        topic.order("expire", partition=partition, before=1)
    said = feed.call(status=1).stderr
    assert "0 to 0 of partition 1" in said and "0 to 0 of partition 2" in said


@pytest.mark.parametrize(
    ("properties", "size"),
    [
        ({}, 5_000_000),
        ({"message.max.bytes": 10_000_000}, 5_000_000),
        ({"message.max.bytes": 1_000_000_000, "max.partition.fetch.bytes": 50_000_000}, 5_000_000),
        ({"receive.message.max.bytes": 1_500_000}, 1_200_000),
        ({"reconnect.backoff.ms": 2000}, 1),
    ],
)
def test_our_defaults_make_way_for_properties(feed, broker, tmp_path, properties, size):
    topic = Topic(broker, tmp_path.name)
    topic.order("create", partitions=1, settings={"max.message.bytes": 8_000_000})
    topic.send("1," + "x" * size)
    feed.run(source_path=topic.url, format={"type": "csv"}, kafka={"properties": properties})
    assert feed.column("name") == ["x" * size]


def test_a_topic_that_was_made_again_is_an_error(feed, topic):
    topic.send(*rows(1))
    feed.run()
    topic.order("delete")
    topic.order("create", partitions=1)
    topic.send(*rows(2, 3))
    assert "deleted and made again" in feed.call(status=1).stderr
    feed.run("--set", "kafka.on_gap=skip")
    assert (feed.run()["status"], ids(feed)) == ("nothing_new", [1, 2, 3])


@pytest.mark.parametrize(
    ("key", "said"), [("end", "it ends at offset 2"), ("hash", "truncated and written again")]
)
def test_a_truncated_partition_is_an_error(feed, topic, key, said):
    """One broker cannot lose its log's end, so the table is made to remember another log."""
    topic.send(*rows(1))
    feed.run()
    path = feed.folder / "_table.cleave/runs/00000001/change.json"
    change = json.loads(path.read_text())
    change["inputs"][0][key] += 5 if key == "end" else "0"
    path.write_text(json.dumps(change))
    topic.send(*rows(2))
    assert said in feed.call(status=1).stderr
    feed.run("--set", "kafka.on_gap=skip")
    topic.send(*rows(3))
    assert counts(feed.run(), "loaded") == (1,)


@pytest.mark.parametrize("start", ["latest", "2024-03-01T08:00:00+01:00"])
def test_the_start_holds_only_the_first_time_and_not_for_new_partitions(feed, topic, start):
    seven = 1_709_276_400_000
    topic.send(*rows(1), time=seven - 1)
    feed.run(kafka={"start": start})
    topic.send(*rows(2), time=seven)
    feed.run()
    topic.order("grow", partitions=3)
    topic.send(*rows(3), partition=2, time=seven - 1)
    feed.run()
    assert ids(feed) == [2, 3]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_following_commits_batches_until_a_signal(feed, topic, ending):
    feed.contract["kafka"] = {"interval": "20ms"}
    with started(feed, "--follow") as process:
        for id in (1, 2):
            topic.send(*rows(id), partition=id - 1)
            assert json.loads(process.stdout.readline())["version"] == id
        process.send_signal(ending)
        assert (process.wait(), process.stdout.read()) == (0, "")
    assert ids(feed) == [1, 2]


def test_following_from_python_ends_at_a_refusal(feed, topic):
    topic.send(*rows(1, 2), "bad")
    contract = feed.put("feed.yaml", json.dumps(feed.contract))
    seen = []
    with pytest.raises(cleave.RefusedError):
        cleave.run(contract, settings={"kafka.batch_size": 1}, follow=seen.append)
    assert ([record["version"] for record in seen], ids(feed)) == ([1, 2], [1, 2])


def test_a_password_opens_the_topic_and_is_kept_nowhere(feed, topic, broker):
    topic.send(*rows(1))
    login = {"security.protocol": "sasl_plaintext", "sasl.mechanism": "PLAIN", "debug": "all"}
    login |= {"sasl_username": "reader", "sasl.password": "${WORD}"}
    feed.contract["source_path"] = f"kafka://{broker.sasl_address}/{topic.name}"
    feed.contract |= {"kafka": {"properties": login}, "monitoring": {"lineage": "lineage.jsonl"}}
    denied = feed.call("--json", env={"WORD": "shut-sesame"}, status=1)
    assert "Authentication failed" in denied.stderr
    misplaced = feed.call("--set=kafka.properties.acks=${WORD}", env={"WORD": "sesame"}, status=2)
    allowed = feed.call("--json", env={"WORD": "open-sesame"})
    assert ids(feed) == [1]
    assert not any("sesame" in it.stdout + it.stderr for it in (denied, misplaced, allowed))
    assert not any(b"sesame" in it.read_bytes() for it in feed.folder.rglob("*") if it.is_file())
    event = json.loads((feed.folder / "lineage.jsonl").read_text().splitlines()[-1])
    assert [(it["namespace"], it["name"]) for it in event["inputs"]] == [
        (f"kafka://{broker.sasl_address}", topic.name)
    ]


def test_kerberos_opens_the_topic(feed, topic, broker, kdc, tmp_path):
    feed.contract["source_path"] = f"kafka://{broker.sasl_address}/{topic.name}"
    login = {"security.protocol": "sasl_plaintext", "sasl.mechanism": "GSSAPI"}
    feed.contract["kafka"] = {"properties": login}
    empty = kdc.env | {"KRB5CCNAME": f"FILE:{tmp_path}/empty"}
    assert "there is no Kerberos ticket" in feed.call(env=empty, status=1).stderr
    ticket = kdc.kinit("tester", tmp_path / "tickets")
    keytab = empty | {"KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}
    for number, env in enumerate([ticket, keytab], 1):
        topic.send(*rows(number))
        assert "kinit" not in feed.call(env=env).stderr
    assert ids(feed) == [1, 2]
    login["sasl.kerberos.service.name"] = "other"
    assert "service principal other/127.0.0.1" in feed.call(env=ticket, status=1).stderr


def test_a_missing_topic_or_broker_is_an_error(feed, broker):
    feed.contract["format"] = {"type": "csv"}
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    said = feed.call(f"kafka://{closed},{broker.address}/absent", status=1).stderr
    assert "topic 'absent'" in said and "there is no such topic" in said
    assert not {"absent", "__consumer_offsets"} & set(broker.order("list"))
    assert "no broker can be reached" in feed.call(f"kafka://{closed}/a", status=1).stderr


def test_what_cannot_be_done_with_a_topic_is_refused(feed, topic):
    for arguments, said in [
        (["--set=target.mode=overwrite"], "the mode must be append"),
        (["--set=format.header=true"], "each message is one record"),
        (["--set=format.limit=5"], "each message is one record"),
        (["--set=format.rejects=bad.jsonl"], "each batch would replace"),
        (["--set=kafka.start=soon"], "earliest, latest or a time"),
        (["--set=kafka.properties.group_id=a"], "joins no consumer group"),
        (["--set=kafka.properties.isolation_level=read_uncommitted"], "sets this itself"),
        (["--set=kafka.properties.plugin_library_paths=a.so"], "cannot load or run code"),
        (["--set=kafka.properties.colour=red"], "No such configuration property"),
        (["--follow", "--dry-run"], "cannot follow"),
        (["--follow", "feed.yaml"], "only a Kafka topic"),
        (["--engine=spark"], "cannot read a Kafka topic"),
        ([topic.url, "feed.yaml"], "the only input"),
        ([topic.url.replace("//", "//me:sesame@")], "go under kafka.properties"),
    ]:
        assert said in feed.call(*arguments, status=2).stderr
    assert "a drill needs files" in feed.call(command="drill", status=2).stderr
    assert "format.type must say" in feed.call(format={}, status=2).stderr
    assert not (feed.folder / "table").exists()
