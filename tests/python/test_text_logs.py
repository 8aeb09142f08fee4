"""Logs written as text: layouts, damage, time, several files, and contracts."""

import gzip
import json
import os
from datetime import UTC, datetime, timedelta

import pytest

import cleave
from feeds import counts
from log_samples import JAVA, SAMPLES, TIME

COLUMNS = ["timestamp", "level", "logger", "thread", "trace_id", "message"]
STACK = """java.io.IOException: 2024-03-15 14:22:08 was an ERROR
\tat com.example.Users.login(Users.java:42)

Caused by: org.postgresql.util.PSQLException: ERROR: no such table
12:30:45 is no record
\t... 3 more"""
# As much like delimited text as like a log, or without timestamps.
NEED_FROM = {"python_default", "zap", "nlog", "bars", "epoch", "iso_basic"}


def line(second, level="INFO", message="ok", zone=""):
    return f"[2024-03-15 14:22:{second:02},123{zone}] {level} com.example.Users - {message}\n"


def rows_of(path, **options):
    rows = cleave.read(path, **options).to_pylist()
    return [row | {"timestamp": row["timestamp"] and str(row["timestamp"])} for row in rows]


def some(row, wanted):
    return {name: row.get(name, "no such column") for name in wanted}


@pytest.fixture
def log(put):
    """Writes a log that was last changed on the evening of 15 March 2024, or at `changed`."""

    def write(text, name="app.log", changed="2024-03-15 22:00"):
        path = put(name, text)
        os.utime(path, (datetime.fromisoformat(changed).replace(tzinfo=UTC).timestamp(),) * 2)
        return path

    return write


@pytest.mark.parametrize("name", SAMPLES)
def test_a_layout_is_found_from_few_lines_or_many(log, name):
    text, wanted = SAMPLES[name]
    few = rows_of(log(text), from_="log")
    assert list(few[0])[:6] == COLUMNS
    assert some(few[0], wanted) == wanted
    assert len(few) == len(text.splitlines()) // (2 if name == "java_util_logging" else 1)
    options = {"from_": "log"} if name in NEED_FROM else {}
    assert rows_of(log((text + "\n") * 40), **options) == few * 40


@pytest.mark.parametrize("name", [name for name in SAMPLES if "access" not in name])
def test_a_stack_trace_stays_in_its_message(log, name):
    text = SAMPLES[name][0] + "\n"
    stack = STACK.replace("12:30:45 is", "This is") if name == "time_of_day" else STACK
    plain = rows_of(log(text * 2), from_="log")
    plain[len(plain) // 2 - 1]["message"] += "\n" + stack
    assert rows_of(log(text + stack + "\n" + text), from_="log") == plain


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: "\ufeff" + text + "\n\n",
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("] ERROR", "] error").replace("] INFO", "] Info"),
        lambda text: text.replace("] ERROR", "] \x1b[1;31mERROR\x1b[0;39m").replace(
            "\tat", "\x1b[2m\tat\x1b[m"
        ),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(put, saved):
    text = line(1) + line(2, "ERROR", "failed\n" + STACK) + line(3)
    assert rows_of(put("saved", saved(text))) == rows_of(put("plain", text))


@pytest.mark.parametrize(
    ("bad", "column"),
    [
        ("[2024-13-45 14:22:08,123] ERROR com.example.Users - failed", "timestamp"),
        ("[2024-03-15 24:22:08,123] ERROR com.example.Users - failed", "timestamp"),
        ("[not a time] ERROR com.example.Users - failed", "timestamp"),
        ("[] ERROR com.example.Users - failed", "timestamp"),
        ("ERROR com.example.Users - failed", "timestamp"),
        ("[2024-03-15 14:2", "timestamp"),
        ("[2024-03-15 14:22:08,123] com.example.Users - error in ERROR", "level"),
        ("[2024-03-15 14:22:08,123]  - failed", "level"),
        ("[2024-03-15 14:22:08,123] ERROR com.example.Users - ", "message"),
        ("[2024-03-15 14:22:08,123] ERROR com.example.Users", "message"),
        ("[2024-03-15 14:22:08,123] ERROR", "message"),
    ],
)
def test_a_record_without_a_field_is_set_aside(put, tmp_path, bad, column):
    path = put("app.log", line(1) + line(2) + bad + "\n" + line(3) + line(4) + line(5))
    rows = rows_of(path, rejects=tmp_path / "bad")
    assert [row["message"] for row in rows] == ["ok"] * 5
    reject = json.loads((tmp_path / "bad").read_text())
    assert (reject["line"], reject["column"]) == (3, column)


def test_lines_before_the_first_record_stop_the_read(cli, put):
    put("app.log", "\tat a.B.c(B.java:1)\n\t... 3 more\n" + line(1) + line(2))
    assert "--skip" in cli("convert", "app.log", "-o", "out.csv", status=1).stderr
    assert cli("convert", "app.log", "--skip", 2, "-o", "-").stdout.count("\n") == 3


def test_other_logs_set_their_bad_records_aside(put, tmp_path):
    for name, bad, column in [
        ("logfmt", "level=info msg=late", "timestamp"),
        ("logfmt", "ts=soon level=info msg=late", "timestamp"),
        ("logfmt", "ts=2024-03-15T14:22:08Z msg=late", "level"),
        ("logfmt", "ts=2024-03-15T14:22:08Z level=info", "message"),
        ("syslog", "Mar 45 14:22:08 web1 sshd[1]: late", "timestamp"),
        ("common_access", '::1 - - [then] "GET / HTTP/1.1" 200 1', "timestamp"),
        ("common_access", "no request", None),
    ]:
        text = (SAMPLES[name][0] + "\n") * 4
        table = cleave.read(put("app.log", text + bad), rejects=tmp_path / "bad")
        assert table.num_rows == text.count("\n")
        assert (json.loads((tmp_path / "bad").read_text())["column"] or None) == column


def test_a_damaged_zone_costs_only_its_own_record(put, tmp_path):
    good = "ts=2024-03-15T14:22:08Z level=info msg=ok\n"
    path = put("app.log", good * 3 + good.replace("Z ", "Zx ") + good * 3)
    assert len(rows_of(path, rejects=tmp_path / "bad")) == 6


def test_what_the_sample_did_not_show_is_kept(put):
    pairs = "ts=2024-03-15T14:22:08Z level=info msg=ok"
    last = rows_of(put("a.log", f"{pairs}\n" * 4000 + f'{pairs} late="a b" trace_id=7\n'))[-1]
    assert (last["extra"], last["trace_id"]) == ('late="a b"', "7")
    other = "2024-03-15T14:23:00 [main] WARN other layout\n"
    last = rows_of(put("b.log", line(1) * 4000 + other))[-1]
    assert (last["level"], last["message"]) == ("WARN", "[main] WARN other layout")


@pytest.mark.parametrize("before", [1, 30_000])
def test_a_zone_may_turn_up_midway(cli, put, before):
    path = put("app.log", line(1) * before + line(2, zone="+02:00") + line(3, zone=" CET"))
    assert [row["timestamp"][11:] for row in rows_of(path)[-3:]] == [
        "14:22:01.123000+00:00",
        "12:22:02.123000+00:00",
        "13:22:03.123000+00:00",
    ]
    assert "--timezone" in cli("convert", path, "-o", "out.parquet").stderr
    assert rows_of(path, timezone="+02:00")[0]["timestamp"][11:19] == "12:22:01"


@pytest.mark.parametrize("before", [1, 30_000])
@pytest.mark.parametrize("zones", [("", "+02:00"), ("+02:00", "")])
def test_a_zone_may_come_or_go_in_output_that_cannot_be_taken_back(cli, put, before, zones):
    usual = line(1, zone=zones[0]) * before
    put("app.log", usual + line(2, zone=zones[1]) + usual)
    assert cli("convert", "app.log", "-o", "-").stdout.count("Z,INFO") == 2 * before + 1


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("spelling", "step", "count"),
    [
        ("%H:%M:%S", timedelta(minutes=50), 100),
        ("%H:%M:%S", timedelta(seconds=1), 86_000),
        ("%H:%M:%S", timedelta(seconds=7), 40_000),
        ("%b %d %H:%M:%S", timedelta(days=9), 130),
        ("%b %d %H:%M:%S", timedelta(minutes=31), 40_000),
    ],
)
def test_a_log_may_span_many_days_or_years_that_it_does_not_name(
    log, packed, spelling, step, count
):
    times = [datetime(2024, 3, 15, 22) - step * back for back in reversed(range(count))]
    text = "".join(f"{time:{spelling}} [main] INFO a.B - {'so on ' * 10}\n" for time in times)
    path = log(gzip.compress(text.encode(), 1) if packed else text)
    assert cleave.read(path, columns=["timestamp"])["timestamp"].to_pylist() == times


def test_rotated_files_joined_newest_first_keep_their_year(log):
    days = ["Jan  8", "Jan 14", "Jan  1", "Jan  7", "Dec 25", "Dec 31"]
    path = log("".join(f"{day} 10:00:00 web1 cron[1]: ran\n" for day in days), changed="2024-01-14")
    assert [row["timestamp"][:4] for row in rows_of(path)] == ["2024"] * 4 + ["2023"] * 2


def test_a_date_that_the_files_age_does_not_bear_out_is_called_a_guess(cli, log):
    def is_guess(stamp, name="app.log"):
        path = log(f"{stamp} [main] INFO a.B - ok\n", name)
        return "is a guess" in cli("convert", path, "-o", "out.csv").stderr

    assert is_guess("09:17:00") and is_guess("Feb 10 22:00:00")
    assert not is_guess("22:00:00") and not is_guess("17:00:00")
    assert not is_guess("Mar 15 20:11:00") and not is_guess("09:17:00", "app-2024-03-01.log")
    assert rows_of(log("23:17:00 [main] INFO a.B - ok\n"))[0]["timestamp"][:10] == "2024-03-14"


@pytest.mark.parametrize("lines", [1, 5])
@pytest.mark.parametrize(
    ("text", "level", "message"),
    [
        ("2024-03-15 14:22:08 INFO Server started", "INFO", "Server started"),
        ("2024-03-15 14:22:08,123 ERROR login failed", "ERROR", "login failed"),
        ("2024-03-15T14:22:08.123Z info: started", "INFO", "started"),
        ("2024-03-15 14:22:08 [INFO] config.yaml loaded", "INFO", "config.yaml loaded"),
        ("2024-03-15 14:22:08.123 | ERROR    | app.db:connect:99 - failed", "ERROR", "failed"),
        ("Mar 15 14:22:08 web1 app[1]: level=error msg=late", "ERROR", "level=error msg=late"),
        ("time=2024-03-15T14:22:08Z level=ERROR+2 msg=late", "ERROR", "late"),
        ('2024-03-15T14:22:08Z stdout F {"level":"warn","n":1}', "WARN", '{"level":"warn","n":1}'),
        ("web-1  | 2024-03-15 14:22:08,123 INFO app - started", "INFO", "started"),
    ],
)
def test_a_short_log_needs_no_option(put, lines, text, level, message):
    rows = rows_of(put("app.log", f"{text}\n" * lines))
    assert [(row["level"], row["message"]) for row in rows] == [(level, message)] * lines


def test_a_word_that_only_most_messages_start_with_is_no_logger(put):
    messages = ["Failed: no space", "Timeout: too slow", "Started worker 3", "Failed: no disk left"]
    path = put("app.log", "".join(f"{TIME} ERROR {message}\n" for message in messages))
    assert cleave.read(path)["message"].to_pylist() == messages


def test_a_container_runtimes_marks_are_no_levels(put):
    lines = ["stdout P long", "stdout F line ends", "stdout F more of it", "stderr F error: no"]
    rows = rows_of(put("0.log", "".join(f"2024-03-15T14:22:08Z {text}\n" for text in lines)))
    assert [row["level"] for row in rows] == [None, None, None, "ERROR"]
    assert (rows[1]["stream"], rows[1]["message"]) == ("stdout", "line ends")


def test_a_json_record_does_not_vanish_into_the_message_above(put, tmp_path):
    record = '{"time":"2024-03-15T14:22:09Z","level":"ERROR","msg":"failed"}\n'
    data = '{"level":3,"message":"hi"}'
    path = put("app.log", line(1) + record + line(2) + data + "\n" + line(3))
    rows = rows_of(path, rejects=tmp_path / "bad")
    assert [row["message"] for row in rows] == ["ok", "ok\n" + data, "ok"]
    assert json.loads((tmp_path / "bad").read_text())["line"] == 2


def test_empty_strings_in_a_json_log_are_no_message_and_no_trace_id(put, tmp_path):
    record = '{"time":"2024-03-15T14:22:09Z","level":"ERROR","msg":"%s","traceId":""}\n'
    path = put("app.log", record % "failed" * 3 + record % "")
    assert [row["trace_id"] for row in rows_of(path, rejects=tmp_path / "bad")] == [None] * 3
    assert json.loads((tmp_path / "bad").read_text())["column"] == "message"
    assert [row["message"] for row in rows_of(put("b.log", record % "" * 3))] == [""] * 3


def test_a_missing_year_follows_from_the_age_or_name_of_the_file(cli, log):
    text = "".join(f"{day} 23:00:00 web1 cron[1]: ran\n" for day in ("Dec 31", "Jan  1", "Jan  9"))

    def days(path):
        return [row["timestamp"][:10] for row in rows_of(path)]

    assert days(log(text)) == ["2023-12-31", "2024-01-01", "2024-01-09"]
    assert "start on 2023-12-31" in cli("convert", "app.log", "-o", "out.csv").stderr
    assert days(log(text, changed="2024-01-05")) == ["2022-12-31", "2023-01-01", "2023-01-09"]
    assert days(log(text, "messages-20190110"))[0] == "2018-12-31"
    assert days(log("Feb 29 01:00:00 web1 cron[1]: ran\n", changed="2026-06-01")) == ["2024-02-29"]
    clock = "23:59:59.000 [main] INFO a.B - late\n00:00:01.000 [main] INFO a.B - early\n"
    assert days(log(clock, changed="2024-03-15 00:01")) == ["2024-03-14", "2024-03-15"]


def test_day_and_month_are_not_guessed(put):
    text = "03/04/2024 10:00:00 [INFO] ok\n"
    assert cleave.read(put("a.log", text))["timestamp"].type == "string"
    assert rows_of(put("a.log", text), date_order="dmy")[0]["timestamp"][:10] == "2024-04-03"
    settled = put("b.log", text + text.replace("/04/", "/14/"))
    assert rows_of(settled)[0]["timestamp"][:10] == "2024-03-04"


@pytest.mark.parametrize(
    ("layout", "text", "wanted"),
    [
        ("[%d] %-5p %c - %m%n", line(8, "ERROR", "login failed"), JAVA),
        ("[%d] %p %c - %m%n", line(8, "INFO ", "a - b"), {"level": "INFO", "message": "a - b"}),
        (
            "%d{ISO8601} %t %-5level %X{traceId} %logger{36}.%M:%L %msg%n%ex",
            "2024-03-15T14:22:08,000 Signal Dispatcher WARN   a.B.run:7 two words",
            {"thread": "Signal Dispatcher", "trace_id": None, "message": "two words"},
        ),
        (
            "%clr(%d{yyyy-MM-dd HH:mm:ss.SSS}){faint} %clr(${LOG_LEVEL_PATTERN:-%5p}) "
            "%clr(${PID:- }){magenta} %clr(---){faint} %clr([%15.15t]){faint} "
            "%clr(%-40.40logger{39}){cyan} %clr(:){faint} %m%n"
            "${LOG_EXCEPTION_CONVERSION_WORD:-%wEx}",
            f"{TIME}.000  WARN 7 --- [{'main':>15}] {'a.B':40} : ok",
            {"timestamp": TIME, "pid": 7, "thread": "main", "logger": "a.B", "message": "ok"},
        ),
        (
            "%d{dd/MM/yy HH:mm:ss} %highlight{%.-1p}{FATAL=red} [%X{user}|%X{trace_id}] "
            "%m (%F:%L)%n",
            "03/04/24 14:22:08 E [ann|t1] failed (twice) (Users.java:42)\n\tat a.B.c",
            {"timestamp": "2024-04-03 14:22:08", "level": "ERROR", "user": "ann", "trace_id": "t1",
             "message": "failed (twice)\n\tat a.B.c", "file": "Users.java", "line": 42},
        ),
        (
            "%d{UNIX_MILLIS}\\t%p\\t%notEmpty{[%marker] }%X %m",
            "1710512528000\tAUDIT\t{traceId=t1} ok",
            {"timestamp": f"{TIME}+00:00", "level": "AUDIT", "marker": None, "trace_id": "t1"},
        ),
        ("%d{ddMMyyyy-HHmmss} %p %m", "15032024-142208 INFO ok", {"timestamp": TIME}),
        ("%d{ABSOLUTE} %p: %m", "14:22:08,000 INFO: ok", {"timestamp": TIME}),
        ("%d{DATE} %5p%n%m%n", "15 Mar 2024 14:22:08,000  INFO\nok", {"message": "ok"}),
        ("%r [%t] %p %c %x - %m%n", "12 [main] INFO a.B  - ok", {"uptime_ms": 12, "message": "ok"}),
    ],
)  # fmt: skip
def test_the_applications_pattern(log, layout, text, wanted):
    (row,) = rows_of(log(text), layout=layout)
    assert some(row, wanted) == wanted


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--layout", "%d %levle %m"], "%levle"),
        (["--layout", "%d{ISO8601 %m"], "not closed"),
        (["--layout", "plain"], "no conversion word"),
        (["--layout", "%t%c %m"], "nothing between"),
        (["--layout", "%d %m", "--from", "csv"], "cannot be used"),
        (["--from", "log", "--delimiter", ","], "cannot be used"),
    ],
)
def test_a_wrong_call(cli, put, arguments, said):
    assert said in cli("head", put("app.log", line(1)), *arguments, status=2).stderr


def test_rotated_files_and_other_layouts_read_together(put, tmp_path):
    put("logs/app.log", "")
    put("logs/app.log.1", line(2, "WARNING", zone="Z"))
    put("logs/app.log.2.gz", gzip.compress(line(1).encode()))
    put("logs/proxy.log", SAMPLES["nginx_error"][0])
    put("logs/shop.json", '{"time": 1710512528000, "level": 50, "msg": "failed"}\n')
    for options in ({}, {"from_": "log"}):
        table = cleave.read(tmp_path / "logs", **options)
        assert table["level"].to_pylist() == ["WARN", "INFO", "ERROR", "NOTICE", "ERROR"]
        assert table["timestamp"].type.tz == "UTC"
    assert cleave.read(tmp_path / "logs/app.log", from_="log").column_names == COLUMNS


@pytest.mark.parametrize("gap", [",", ", ", ";", "|", " | ", "\t", "::", "~", " "])
@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_times_and_levels_is_no_log(put, gap, header):
    rows = [["at", "kind", "n"]] * header + [
        [f"2024-03-15T14:22:0{n}", "INFO", str(n)] for n in range(9)
    ]
    table = cleave.read(put("events", "\n".join(map(gap.join, rows))))
    assert table.column_names[0] == ("at" if header else "column_1")
    assert (table.num_columns, table.num_rows) == (3, 9)


@pytest.mark.parametrize("gap", [",", "|", "\t"])
def test_a_table_whose_text_looks_like_a_logger_is_no_log(put, gap):
    row = gap.join(["2024-03-15T14:22:08", "ERROR", "db: gone away", "42"])
    assert cleave.read(put("events", f"{row}\n" * 5)).num_columns == 4


@pytest.fixture
def logs(feed):
    feed.contract = {
        "source_path": "inbox/*",
        "format": {"type": "log"},
        "target": {"path": "table"},
    }
    return feed


def test_a_contract_refuses_on_the_share_of_invalid_records(logs, put):
    put("inbox/app.log", line(1) * 8 + line(2, "") + line(3, message=""))
    assert logs.run(gates={"min_loaded": 0.9}, status=3)["status"] == "refused"
    assert counts(logs.run(gates={"min_loaded": 0.8}), "loaded", "rejected") == (8, 2)


def test_a_growing_log_keeps_its_stack_trace_whole(logs, put):
    text = line(1) + line(2, "ERROR", "failed\n" + STACK) + line(3) + line(4)
    for end, loaded in [(text.index("Users.java"), 1), (len(text) - 40, 2), (len(text), 1)]:
        put("inbox/app.log", text[:end])
        assert counts(logs.run(), "loaded") == (loaded,)
    assert sorted(logs.column("message")) == ["failed\n" + STACK, "ok", "ok", "ok"]


def test_lines_added_to_a_loaded_record_do_not_count_as_another_error(logs, put):
    text = line(1) + line(2, "ERROR", "failed")
    put("inbox/app.log", text)
    logs.run()
    put("inbox/app.log", text + STACK + "\n" + line(3))
    assert counts(logs.run(), "loaded", "rejected") == (2, 0)
    (late,) = (row for row in logs.table().to_pylist() if row["message"] == STACK)
    assert (late["level"], late["timestamp"].second) == (None, 2)


def test_a_zoneless_table_says_what_becomes_of_zoned_times(cli, put):
    put("inbox/a.log", line(1))
    put("feed.yaml", "{source_path: inbox/*, format: {type: log}, target: {path: table}}")
    assert "UTC" not in cli("run", "feed.yaml").stderr
    put("inbox/b.log", line(2, zone="+02:00"))
    assert "their time in UTC" in cli("run", "feed.yaml").stderr


def test_a_rotated_log_is_loaded_once(logs, put, tmp_path):
    def numbered(*numbers, zone=""):
        return "".join(line(n, message=n, zone=zone) for n in numbers)

    put("inbox/app.log", numbered(1, 2))
    logs.run()
    put("inbox/app.log", numbered(1, 2, 3)).rename(tmp_path / "inbox/app.log.1")
    put("inbox/app.log", "")
    logs.run()
    put("inbox/app.log", numbered(4))
    logs.run()
    put("inbox/app.log.2.gz", gzip.compress(numbered(1, 2, 3).encode()))
    put("inbox/app.log.1", numbered(4, 5))
    put("inbox/app.log", numbered(6, zone="Z"))
    logs.run()
    assert sorted(logs.column("message")) == list("123456")
    assert logs.run()["status"] == "nothing_new"


def test_a_drafted_contract_loads_later_logs(cli, put):
    put("inbox/a.log", line(1, message="failed errorCode=E1") + line(2))
    assert "message" in cli("sniff", "inbox/a.log").stdout
    put("feed.yaml", cli("sniff", "inbox", "--contract").stdout)
    put("inbox/b.log", line(3, message="took=5ms"))
    assert counts(json.loads(cli("run", "feed.yaml", "--json").stdout), "loaded") == (3,)


def test_a_region_after_the_time_is_its_zone(put):
    lines = [
        "2024-03-31 01:59:58 INFO a.B - none\n",
        "2024-03-31 01:59:59 Europe/Berlin INFO a.B - winter\n",
        "2024-03-31 03:00:00 Europe/Berlin INFO a.B - summer\n",
        "2024-03-31 03:00:01 US/Eastern INFO a.B - west\n",
    ]
    rows = rows_of(put("a.log", "".join(lines)))
    times = ["01:59:58", "00:59:59", "01:00:00", "07:00:01"]
    assert [(row["timestamp"], row["thread"], row["logger"]) for row in rows] == [
        (f"2024-03-31 {time}+00:00", None, "a.B") for time in times
    ]


@pytest.mark.parametrize("layout", ["【{}】【{}】{}", "{}，{}，{}", "【{}】 {}：{}", "{}｜{}｜{}"])
def test_full_width_marks_separate_fields(put, layout):
    records = [("2024-03-15 14:22:08", "INFO", "好的"), ("2024-03-15 14:22:09", "ERROR", "失败")]
    path = put("a.log", "".join(layout.format(*record) + "\n" for record in records))
    rows = rows_of(path, from_="log")
    assert [tuple(filter(None, row.values())) for row in rows] == records


def test_no_field_starts_inside_a_character(put):
    starts = ["14:22:07é0", "14:22:08", "14:22:09"]
    path = put("a.log", "".join(f"2024-03-15 {start} [main] INFO a.B - ok\n" for start in starts))
    table = cleave.read(path, from_="log")
    table.validate(full=True)
    assert table["message"].to_pylist() == ["ok"] * 3
