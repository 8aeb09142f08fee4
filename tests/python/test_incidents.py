"""`cleave logs`: counts, incidents, causes and their outputs."""

import csv
import datetime as dt
import gzip
import io
import json
import random
import re
import signal
import subprocess
import time
from collections import Counter

import duckdb
import pyarrow.parquet as pq
import pytest

import cleave
from browser import look_at

START = dt.datetime(2024, 3, 15, 14, 0)
GC, OOM = "GC overhead limit exceeded", "java.lang.OutOfMemoryError: Java heap space"
POOL, REFUSED = "db - Connection is not available", "ConnectException: Connection refused"
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>{{ title }}"


def event(seconds, level, message, trace="", thread="main", **more):
    stamp = (START + dt.timedelta(seconds=seconds)).isoformat(timespec="milliseconds")
    known = {"timestamp": stamp, "level": level, "thread": thread, "trace_id": trace}
    return known | {"message": message} | more


def as_json(events):
    return "".join(json.dumps({k: v for k, v in e.items() if v != ""}) + "\n" for e in events)


def as_csv(events):
    out = io.StringIO()
    writer = csv.DictWriter(out, list({name: 0 for one in events for name in one}))
    writer.writeheader()
    writer.writerows(events)
    return out.getvalue()


@pytest.fixture
def analyse(put):
    """Takes the events of one file, or of several by their names."""

    def run(files, **options):
        files = files if isinstance(files, dict) else {"app.log": files}
        paths = []
        for name, events in files.items():
            text = (as_csv if ".csv" in name else as_json)(events).encode()
            paths.append(put(name, gzip.compress(text) if name.endswith(".gz") else text))
        return cleave.logs(paths, **options)

    return run


def messages(events):
    return [one["message"] for one in events]


def causes(found):
    return [incident["cause"] for incident in found["incidents"]]


def test_the_example_has_the_planted_causes_and_no_others(root, cli):
    found = json.loads(cli("logs", root / "examples/outage/logs", "--json").stdout)
    assert found["records"]["invalid"] == 1
    assert Counter(causes(found)) == {"memory": 3, "connection_pool": 7, None: 7}
    unexplained = [one["timestamp"][11:19] for one in found["incidents"] if not one["cause"]]
    assert {"14:25:33", "14:27:03", "14:27:54", "14:29:04"} < set(unexplained)
    memory = found["incidents"][0]
    files = [one["file"].rpartition("/")[2] for one in memory["evidence"]]
    assert (memory["cause"], files) == ("memory", ["orders.log.1.gz", "orders.log"])
    pool = next(one for one in found["incidents"] if one["cause"] == "connection_pool")
    assert {one["source"] for one in pool["events"]} == {"orders.log", "payments", "gateway.jsonl"}
    assert [one["count"] for one in found["top_errors"]] == [8, 5, 3, 1]
    said = cli("logs", root / "examples/outage/logs").stdout
    assert "memory: 3 errors" in said and "connection_pool: 7 errors" in said


@pytest.mark.parametrize("suffix", [".log", ".csv"])
def test_incidents_agree_with_a_search_of_every_pair(analyse, tmp_path, suffix):
    rng = random.Random(5)
    kinds = [("INFO", "fine")] * 12 + [("WARN", GC), ("WARN", POOL)]
    kinds += [("ERROR", OOM), ("FATAL", REFUSED), ("ERROR", "odd")]
    files, rows = {}, []
    for name in ("a", "b", "c"):
        for line in range(1500):
            seconds, (level, text) = rng.randrange(1200) / 2, rng.choice(kinds)
            trace, thread = rng.choice(["", f"t{rng.randrange(9)}"]), rng.choice("xyz")
            files.setdefault(name + suffix, []).append(event(seconds, level, text, trace, thread))
            line += 2 if suffix == ".csv" else 1
            rows.append((seconds, name, line, level, text, trace, thread))
    rows.sort()
    wanted = []
    for error in (row for row in rows if row[3] in ("ERROR", "FATAL")):
        seconds, name, _, _, text, trace, thread = error
        near = [row for row in rows if seconds - 10 <= row[0] <= seconds + 10]
        own = [r for r in near if (r[5] == trace if trace else (r[1], r[6]) == (name, thread))]
        rules = {OOM: ("memory", GC, 3), REFUSED: ("connection_pool", POOL, 5)}
        cause, sign, within = rules.get(text, (None, None, 0))
        is_shown = any(
            r[4] == sign and seconds - within <= r[0] <= seconds and (r < error or r[1] != name)
            for r in own + [r for r in near if r[1] == name and not r[5]]
        )
        places = [(str(tmp_path / (row[1] + suffix)), row[2]) for row in own]
        wanted.append((trace or None, cause if is_shown else None, places))
    found = analyse(files)
    assert len({cause for _, cause, _ in wanted}) == 3
    assert wanted == [
        (one["trace_id"], one["cause"], [(e["file"], e["line"]) for e in one["events"]])
        for one in found["incidents"]
    ]


def test_the_window_is_inclusive_and_can_be_set(analyse):
    times = [10.001, -10, 10, -10.001, 2]
    events = [event(0, "ERROR", "0", "t"), *(event(at, "INFO", str(at), "t") for at in times)]
    assert messages(analyse(events)["incidents"][0]["events"]) == ["-10", "0", "2", "10"]
    for window in (2, "2000ms", dt.timedelta(seconds=2)):
        assert messages(analyse(events, window=window)["incidents"][0]["events"]) == ["0", "2"]


@pytest.mark.parametrize(
    ("warning", "cause"),
    [
        (event(-3, "WARN", GC, "t"), "memory"),
        (event(-1, "INFO", GC.upper(), thread="gc"), "memory"),
        (event(-1, "WARN", "slow", "t", stack_trace=f"Caused by: {GC}"), "memory"),
        (event(-3.001, "WARN", GC, "t"), None),
        (event(0.001, "WARN", GC, "t"), None),
        (event(-1, "WARN", GC, "other"), None),
        (event(-1, "WARN", GC, service="other"), None),
        (event(-1, "WARN", GC, host="other"), None),
        (event(-1, "WARN", POOL, "t"), None),
    ],
)
def test_a_cause_needs_its_precursor_in_the_right_place(analyse, warning, cause):
    error = event(0, "ERROR", "export failed", "t", stack_trace=OOM)
    [incident] = analyse([error, warning], window="1s")["incidents"]
    assert incident["cause"] == cause
    assert [one["line"] for one in incident["evidence"]] == ([2, 1] if cause else [])


@pytest.mark.parametrize(
    ("first", "second", "is_one_source"),
    [
        ("app.log.2.gz", "app.log", True),
        ("app-2024-03-15-1.log.gz", "app.log", True),
        ("app.log-20240315", "app.log.1", True),
        ("app.1.log", "app.log", True),
        ("web-1.log", "web-2.log", False),
        ("10.0.0.1.log", "10.0.0.2.log", False),
        ("a/app.log", "b/app.log", False),
    ],
)
def test_rotated_files_are_one_source(analyse, first, second, is_one_source):
    found = analyse({first: [event(0, "WARN", GC)], second: [event(1, "ERROR", OOM)]})
    assert causes(found) == ["memory" if is_one_source else None]
    assert len(found["incidents"][0]["events"]) == (2 if is_one_source else 1)


def test_a_placeholder_is_no_trace_id(analyse):
    for nothing in ("-", "0" * 32, "null"):
        events = [event(0, "INFO", "a", nothing, "other"), event(1, "ERROR", "b", nothing)]
        [incident] = analyse(events)["incidents"]
        assert (incident["trace_id"], messages(incident["events"])) == (None, ["b"])


def test_the_other_shipped_rules(analyse):
    found = analyse(
        [
            event(0, "WARN", "Slow query: 4100 ms", "a"),
            event(5, "ERROR", "SocketTimeoutException: Read timed out", "a"),
            event(6, "ERROR", "SocketTimeoutException: Read timed out", "b"),
            event(7, "ERROR", "Could not write segment 4", "c"),
            event(8, "WARN", "Disk usage of /data is 97%"),
            event(99, "ERROR", "Could not write segment 5", "d"),
            event(999, "ERROR", "IOException: No space left on device", "e"),
        ]
    )
    assert causes(found) == ["timeout", None, None, "disk_full", "disk_full"]


def test_rules_add_override_and_switch_off(analyse, put):
    rules = f"""
rules:
  - {{name: lock, error: ['^dead', 死锁], after: 'wait(ed)? \\d+', within: 1m}}
  - {{name: memory, error: OutOfMemory, after: {GC}, within: 20}}
  - {{name: connection_pool, enabled: false}}
"""
    events = [event(0, "WARN", text) for text in (GC, POOL, "Wait 5")]
    events += [
        event(4, "ERROR", text) for text in (OOM, REFUSED, "a\nDeadlock", "发生死锁", "undead")
    ]
    assert causes(analyse(events)) == [None, "connection_pool", None, None, None]
    found = analyse(events, rules=put("rules.yaml", rules))
    assert causes(found) == ["memory", None, "lock", "lock", None]


def test_a_pattern_is_found_at_every_offset(analyse):
    texts = [" " * gap + "ECONNREFUSED" + end for gap in range(9) for end in ("", "!")]
    found = analyse([event(0, "WARN", POOL), *(event(1, "ERROR", "x" + text) for text in texts)])
    assert causes(found) == ["connection_pool"] * len(texts)


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("error: '('", "3: this is not a regular expression"),
        ("eror: x", "3: there is no key 'eror'; the nearest is 'error'"),
        ("error: x\n    after: y", "2: after and within go together"),
        ("error: x\n    after: y\n    within: soon", "5: within takes a time"),
        ("error: x\n    scope: all", "4: scope takes source or incident"),
        ("meaning: x", "2: this rule has no error"),
    ],
)
def test_a_mistake_in_the_rules_is_told_with_its_line(cli, put, rule, fault):
    put("app.log", as_json([event(0, "INFO", "a")]))
    put("rules.yaml", f"rules:\n  - name: mine\n    {rule}\n")
    assert f"rules.yaml:{fault}" in cli("logs", "app.log", "--rules=rules.yaml", status=2).stderr


def test_counts_rankings_and_percentiles(analyse):
    events = [event(n * 6, "INFO", "done", duration_ms=n + 1) for n in range(100)]
    events += [event(n, "error", f"User {n} is locked", f"t{n % 3}", code="E7") for n in range(5)]
    events += [event(590, level, "Mail bounced") for level in ("SEVERE", "Critical", "WARN")]
    found = analyse(events)
    assert found["records"] == {"read": 108, "valid": 108, "invalid": 0}
    assert (found["errors"], found["error_rate"], found["failed_requests"]) == (7, 7 / 108, 3)
    top = [(one["template"], one["count"]) for one in found["top_errors"]]
    assert top == [("User <*> is locked", 5), ("Mail bounced", 2)]
    assert found["top_codes"] == [{"code": "E7", "count": 5}]
    [durations] = found["durations"]
    assert list(durations.values()) == ["duration_ms", "ms", 100, 50, 90, 95, 99, 100]
    buckets = [(one["records"], one["errors"]) for one in found["timeline"]]
    assert (found["bucket_seconds"], len(buckets)) == (5, 119)
    assert (buckets[0], buckets[5], buckets[-1]) == ((6, 5), (0, 0), (4, 2))
    assert len(analyse(events, top=1)["top_errors"]) == 1


@pytest.mark.parametrize(("name", "spell"), [("app.log", as_json), ("app.csv", as_csv)])
def test_invalid_records_are_counted_and_set_aside(cli, put, tmp_path, name, spell):
    events = [event(n, "ERROR", "failed") for n in range(20)]
    events[5]["timestamp"], events[6]["level"] = "never", ""
    put(name, spell(events))
    for flags in ([], ["--rejects", "bad.jsonl"]):
        found = json.loads(cli("logs", name, "--json", *flags).stdout)
        assert found["records"] == {"read": 20, "valid": 18, "invalid": 2}
        assert len(found["incidents"]) == 18
    assert len((tmp_path / "bad.jsonl").read_text().splitlines()) == 2


def test_an_access_log_fails_by_status_and_falls_back_on_the_client():
    line = '10.0.0.{} - - [15/Mar/2024:14:00:0{} +0000] "GET /cart/{} HTTP/1.1" {} 12 "-" "curl"\n'
    rows = [(1, 0, 5, 200), (2, 1, 6, 404), (1, 2, 7, 503)]
    found = cleave.logs("".join(line.format(*row) for row in rows).encode())
    [incident] = found["incidents"]
    assert (incident["code"], [one["line"] for one in incident["events"]]) == ("503", [1, 3])


def test_syslog_without_levels_is_judged_by_its_words(cli):
    texts = ["Failed password for root", "check done, no error found", "read /var/log/error.log"]
    texts += ["segfault at 0 ip 0", "Accepted publickey for deploy"]
    log = "".join(f"Mar 15 14:00:0{n} web sshd[7]: {text}\n" for n, text in enumerate(texts))
    done = cli("logs", "-", "--json", stdin=log)
    assert [one["line"] for one in json.loads(done.stdout)["incidents"]] == [1, 4]
    assert "5 records without a level" in done.stderr


def test_in_syslog_each_program_is_a_source():
    lines = [("shop[7]", GC), ("mail[8]", OOM), ("shop[9]", OOM), ("shop[7]", OOM)]
    log = "".join(f"Mar 15 14:00:01 web {tag}: {text}\n" for tag, text in lines)
    assert causes(cleave.logs(log.encode())) == [None, None, "memory"]


def test_a_line_that_names_no_service_speaks_for_its_file(analyse):
    found = analyse([event(0, "WARN", GC), event(1, "ERROR", OOM, "t", service="shop")])
    assert causes(found) == ["memory"]


def test_logs_without_errors_or_records(cli, put):
    put("calm.log", as_json([event(0, "INFO", "fine")]))
    put("empty.log", "")
    for name, count in (("calm.log", 1), ("empty.log", 0)):
        found = json.loads(cli("logs", name, "--json", "--report=r.html", "-o", "i.parquet").stdout)
        assert (found["records"]["read"], found["incidents"], found["top_errors"]) == (
            count,
            [],
            [],
        )
        assert "0 errors" in cli("logs", name).stdout


def test_a_storm_lists_few_events_and_keeps_its_causes(cli, put, tmp_path):
    count = 20_000
    events = [
        event(0, "WARN", POOL),
        *(event(n // 2 / 1000, "ERROR", REFUSED) for n in range(count)),
    ]
    put("app.log", as_json(events))
    cli("logs", "app.log", "-o", "all.parquet", "--report", "page.html")
    table = pq.read_table(tmp_path / "all.parquet").to_pydict()
    assert table["cause"] == ["connection_pool"] * 10_002 + [None] * (count - 10_002)
    assert table["events"] == [1000] * 100 + [5] * (count - 100)
    assert {a + b for a, b in zip(table["events"], table["events_omitted"], strict=True)} == {
        20_001
    }
    assert (tmp_path / "page.html").stat().st_size < 1e6


def test_the_events_nearest_the_error_are_listed(analyse):
    events = [event(n / 10, "ERROR" if n == 20 else "INFO", str(n)) for n in range(50)]
    [incident] = analyse(events, max_events=4)["incidents"]
    assert messages(incident["events"]) == ["18", "19", "20", "21"]
    assert incident["events_omitted"] == 46


@pytest.mark.threaded
def test_threads_memory_and_a_late_column_change_nothing(put):
    rng = random.Random(1)
    levels = ["ERROR"] + ["INFO"] * 30
    events = [
        event(rng.randrange(3000), rng.choice(levels), f"job {n} " + "x" * 60, f"t{n % 999}")
        for n in range(25_000)
    ]
    events[-900] |= {"level": "ERROR", "error_code": "LATE"}
    path = put("app.log", as_json(events))
    found = cleave.logs(path, threads=1)
    assert found["errors"] == sum(one["level"] == "ERROR" for one in events)
    assert found["top_codes"] == [{"code": "LATE", "count": 1}]
    # With so little memory, most of the events go to disk.
    assert found == cleave.logs(path, threads=4) == cleave.logs(path, memory="8MB")


@pytest.mark.parametrize("order", ["in_time", "two_services", "newest_first", "one_late_error"])
@pytest.mark.threaded
def test_no_event_is_lost_where_records_are_dropped_early(analyse, order):
    rng = random.Random(2)
    levels = ["ERROR"] + ["INFO"] * 200
    events = [
        event(
            n / 10, rng.choice(levels), f"{n} " + "x" * 200, f"t{n % 50}" if n % 3 else "", n % 20
        )
        for n in range(16_000)
    ]
    if order == "one_late_error":
        events.append(event(0, "ERROR", "late", "t1"))
    files = {
        "two_services": {"a.log": events[::7], "b.log": [e for n, e in enumerate(events) if n % 7]},
        "newest_first": {"app.log": events[8000:], "app.log.1": events[:8000]},
    }.get(order, events)
    # With rejects the logs can be read only once, so every record is kept.
    wanted = analyse(files, rejects="/dev/null")
    assert sum(len(one["events"]) for one in wanted["incidents"]) > 3 * wanted["errors"]
    assert analyse(files, memory="16MB") == analyse(files, memory="8MB", threads=1) == wanted


def test_the_tables_join_and_agree_with_the_json(root, tmp_path):
    paths = {"output": tmp_path / "incidents.parquet", "events": tmp_path / "events.parquet"}
    found = cleave.logs(root / "examples/outage/logs", **paths)
    rows = duckdb.connect(config={"autoinstall_known_extensions": False}).execute(
        f"SELECT i.cause, list(e.line ORDER BY e.timestamp) FILTER (role <> 'context')"
        f" FROM '{paths['output']}' i JOIN '{paths['events']}' e USING (incident)"
        " GROUP BY incident, cause ORDER BY incident"
    )
    assert rows.fetchall() == [
        (one["cause"], [e["line"] for e in one["evidence"] or [one]]) for one in found["incidents"]
    ]


def test_a_landed_table_gives_the_same_incidents(root, tmp_path):
    logs, table = root / "examples/outage/logs", tmp_path / "logs.parquet"
    cleave.convert(logs, table, from_="log", provenance=True, rejects="/dev/null")
    assert cleave.logs(table)["incidents"] == cleave.logs(logs)["incidents"]
    cleave.convert(logs / "orders.log", table, from_="log")
    assert causes(cleave.logs(table)) == causes(cleave.logs(logs / "orders.log"))


@pytest.mark.parametrize(
    ("flags", "fault"),
    [
        (["--report", "app.log"], "replace"),
        (["-o", "a.parquet", "--events", "./a.parquet"], "would both write"),
        (["--json", "-o", "-"], "would both write"),
        (["--window", "-1"], "--window takes"),
        (["--max-events", "0"], "--max-events takes"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, put, tmp_path, flags, fault):
    put("app.log", as_json([event(0, "ERROR", "a")]))
    assert fault in cli("logs", "app.log", *flags, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["app.log"]


@pytest.mark.parametrize("flag", ["--output", "--events", "--report", "--rejects"])
def test_nothing_is_written_into_a_table(cli, put, tmp_path, flag):
    put("app.log", as_json([event(0, "ERROR", "a")]))
    put("feed.yaml", "source_id: app\nsource_path: app.log\ntarget: {path: table}\n")
    cli("run", "feed.yaml")
    assert "behind its history" in cli("logs", "app.log", flag, "table/x.csv", status=2).stderr
    assert not (tmp_path / "table/x.csv").exists()


def test_ctrl_c_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = ["cleave", "logs", "-", "-o", "a.parquet", "--report", "a.html"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as child:
        while not list(tmp_path.glob("cleave-*")) and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert child.wait(timeout=60) == -signal.SIGINT
    assert not list(tmp_path.iterdir())


def test_control_characters_are_made_visible(cli, put):
    put("app.log", as_json([event(0, "WARN", GC + "\x1b[2J"), event(1, "ERROR", OOM + "\x07")]))
    said = cli("logs", "app.log").stdout
    assert r"\x1b[2J" in said and r"\x07" in said and not re.search("[\x1b\x07]", said)


SEEN = """
    closed: all('details:not([open]) table').filter((t) => t.checkVisibility()).length,
    bars: all('#timeline .bar').filter((bar) => bar.getBoundingClientRect().height > 1).length,
    opened: all('details').map((one) => (one.open || one.children[0].click(), one.innerText)),
"""


@pytest.mark.browser
def test_the_report_of_the_example_has_incidents_that_open(root, cli, tmp_path):
    cli("logs", root / "examples/outage/logs", "--report", "page.html")
    seen = look_at((tmp_path / "page.html").read_text(), tmp_path, SEEN)
    assert seen["title"] == "17 errors, 10 with a likely cause"
    assert (seen["active"], seen["overflows"], seen["closed"]) == (0, False, 0)
    assert seen["bars"] >= 10 and len(seen["opened"]) == 17
    for cause, evidence, count in (("memory", GC, 3), ("connection_pool", "not available", 7)):
        stories = [text for text in seen["opened"] if cause in text.split("\n")[:3]]
        assert [evidence in text and "evidence" in text for text in stories] == [True] * count


@pytest.mark.browser
def test_the_report_keeps_markup_as_text(analyse, tmp_path):
    events = [event(0, "ERROR", MARKUP, MARKUP, MARKUP, service=MARKUP, error_code=MARKUP)]
    analyse({'"><img src=x>.log': events}, report=tmp_path / "page.html")
    page = re.sub("<meta http-equiv.*>", "", (tmp_path / "page.html").read_text())
    seen = look_at(page, tmp_path, SEEN)
    assert (seen["active"], seen["overflows"]) == (0, False)
    assert MARKUP in seen["codes"] and seen["opened"][0].count(MARKUP) >= 5
