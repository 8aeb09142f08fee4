"""What a run tells others: its report, metrics, lineage and alerts."""

import html
import http.server
import json
import re
import subprocess
import threading
import time
from datetime import datetime
from pathlib import Path

import jsonschema
import pytest
import referencing

from browser import look_at

MARKUP = "<img src=x onerror=document.title=1></code></td><script>document.title=1</script>"
CHECK = 'few <b> & "odd" \\ <!channel> <@all>'
CONTRACT = f"""
source_id: events
source_path: inbox/*.csv
format: {{delimiter: "|"}}
schema:
  - {{name: id, type: long}}
  - {{name: note, type: string, cleaning_rules: [{{type: trim}}]}}
derive: {{size: length(note)}}
quality_rules:
  - {{name: positive, expression: id > 0, threshold: 0.5}}
  - {{name: '{CHECK}', expression: length(note) < 9, severity: warning}}
gates: {{min_loaded: 0.5}}
target: {{path: warehouse/events}}
"""
CLEAN = ["1|a", "2|b"]
WARNED = ["3|c", f"4|{MARKUP}", f"{MARKUP}|d"]
REFUSED = ["-5|e", "-6|f"]


@pytest.fixture
def run(put, cli):
    """Delivers `lines` as a new file, runs the contract and returns the record."""
    delivered = []

    def go(lines, status=0, flags=(), **monitoring):
        delivered.append(put(f"inbox/{len(delivered)}.csv", "\n".join(["id|note", *lines, ""])))
        put("events.yaml", CONTRACT + f"monitoring: {json.dumps(monitoring)}\n")
        return json.loads(cli("run", "events.yaml", "--json", *flags, status=status).stdout)

    return go


@pytest.fixture
def receiver():
    """A server that keeps its `calls`, and answers with its `replies` and then with success."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.time = time.monotonic()
            server.calls.append(self)
            status, reply = server.replies.pop(0) if server.replies else (200, b'{"errcode": 0}')
            self.send_response(status)
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            self.wfile.write(reply)

        do_PUT = do_POST

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.replies, server.retry_after = [], [], "0"
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.promtool
@pytest.mark.parametrize(("lines", "status"), [(WARNED, 0), (REFUSED, 3)])
def test_promtool_accepts_the_metrics(run, tmp_path, lines, status):
    loaded = run(lines, status, metrics="out/events.prom")["records"]["loaded"]
    text = (tmp_path / "out/events.prom").read_text()
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)
    assert re.search(rf"^cleave_run_success{{.*}} {int(status == 0)}$", text, re.M)
    assert re.search(rf'^cleave_run_records{{.*outcome="loaded"}} {loaded}$', text, re.M)
    assert f"check={json.dumps(CHECK)}" in text


def test_metrics_are_pushed_under_their_source(run, receiver):
    run(CLEAN, metrics=receiver.url + "/?k=v")
    (call,) = receiver.calls
    assert (call.command, call.path) == ("PUT", "/metrics/job/cleave/source@base64/ZXZlbnRz?k=v")
    assert "cleave_run_success" in call.body


def validate_lineage(event):
    """Checks the event, and each facet against the schema that it names. Returns those checked."""
    paths = (Path(__file__).parent / "openlineage").glob("*.json")
    schemas = {schema["$id"]: schema for schema in (json.loads(path.read_text()) for path in paths)}
    registry = referencing.Registry().with_contents(schemas.items())
    datetime.fromisoformat(event["eventTime"])
    parts = {"event": (event["schemaURL"], event)}
    for owner in (event["run"], *event["inputs"], *event["outputs"]):
        for name, facet in (owner.get("facets", {}) | owner.get("outputFacets", {})).items():
            if name != "version":
                parts[name] = (facet["_schemaURL"], facet)
    for url, part in parts.values():
        jsonschema.Draft202012Validator(
            {"$ref": url}, registry=registry, format_checker=jsonschema.FormatChecker()
        ).validate(part)
    return set(parts)


def test_lineage_follows_the_specification(run, tmp_path):
    run(WARNED, lineage="lineage.jsonl")
    run(REFUSED, 3, lineage="lineage.jsonl")
    events = [json.loads(line) for line in (tmp_path / "lineage.jsonl").read_text().splitlines()]
    assert [event["eventType"] for event in events] == ["START", "COMPLETE", "START", "FAIL"]
    assert [validate_lineage(event) - {"event"} for event in events] == [
        set(),
        {"schema", "columnLineage", "outputStatistics"},
        set(),
        {"errorMessage"},
    ]
    assert events[0]["run"] == events[1]["run"] != events[2]["run"]
    fields = events[1]["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert {
        name: [
            (used["field"], used["transformations"][0]["subtype"]) for used in made["inputFields"]
        ]
        for name, made in fields.items()
    } == {
        "id": [("id", "IDENTITY")],
        "note": [("note", "TRANSFORMATION")],
        "size": [("note", "TRANSFORMATION")],
    }
    assert fields["id"]["inputFields"][0]["name"] == str(tmp_path / "inbox/0.csv")
    with pytest.raises(jsonschema.ValidationError):
        validate_lineage(events[0] | {"run": {"runId": "7"}})


def test_lineage_is_posted_with_its_key(run, receiver):
    run(CLEAN, lineage=receiver.url + "/api/v1/lineage", lineage_api_key="hunter22")
    assert [json.loads(call.body)["eventType"] for call in receiver.calls] == ["START", "COMPLETE"]
    assert receiver.calls[0].headers["Authorization"] == "Bearer hunter22"


def test_each_webhook_hears_of_what_it_asked_for(run, receiver):
    hooks = [{"url": f"{receiver.url}/{on}", "when": on} for on in ("failure", "warning", "always")]
    heard = []
    for lines, status, flags in [
        (CLEAN, 0, []),
        (WARNED, 0, []),
        (REFUSED, 3, []),
        (["7|g"], None, ["--dry-run"]),
    ]:
        run(lines, status, flags, webhooks=hooks)
        heard.append([call.path[1] for call in receiver.calls])
        receiver.calls.clear()
    assert heard == [["a"], ["w", "a"], ["f", "w", "a"], []]


def test_alerts_hold_no_rows_and_mention_nobody(run, receiver):
    hooks = [{"url": receiver.url, "format": kind} for kind in ("json", "slack", "wecom")]
    record = run(WARNED, webhooks=hooks)
    assert not any("onerror" in call.body for call in receiver.calls)
    plain, slack, wecom = (json.loads(call.body) for call in receiver.calls)
    assert (plain["status"], plain["records"]) == ("published", record["records"])
    assert "<" not in slack["text"] and CHECK in html.unescape(slack["text"])
    assert wecom["msgtype"] == "text"
    assert "<" not in wecom["text"]["content"] and "published version 1" in wecom["text"]["content"]


@pytest.mark.parametrize(
    ("replies", "calls", "warning"),
    [
        ([(503, b"")], 2, None),
        ([(200, b'{"errcode": -1}'), (200, b'{"errcode": 45009}')], 3, None),
        ([(500, b"")] * 3, 3, "status 500"),
        ([(404, b"no hook hunter22")], 1, "status 404"),
        ([(200, b'{"errcode": 93000, "errmsg": "bad key hunter22"}')], 1, "errcode 93000"),
        ([(200, b"<html>")], 1, "no errcode"),
    ],
)
def test_a_failed_alert_warns_without_its_url(run, receiver, tmp_path, replies, calls, warning):
    receiver.replies = list(replies)
    record = run(WARNED, webhooks=[{"url": receiver.url + "/send?key=hunter22", "format": "wecom"}])
    assert (record["status"], len(receiver.calls)) == ("published", calls)
    notes = [note for note in record["notes"] if "could not deliver" in note]
    assert [warning in note for note in notes] == ([True] if warning else [])
    assert "hunter22" not in json.dumps(record)
    stored = (path for path in (tmp_path / "warehouse").rglob("*") if path.is_file())
    assert not any(b"hunter22" in path.read_bytes() for path in stored)


def test_a_rate_limit_is_waited_out(run, receiver):
    receiver.replies, receiver.retry_after = [(429, b"rate_limited")], "1"
    run(WARNED, webhooks=[{"url": receiver.url, "format": "slack"}])
    refused, accepted = receiver.calls
    assert accepted.time - refused.time >= 1


BARS = """
    bars: all('#trend figure:first-child rect').map((bar) => bar.getBoundingClientRect().height),
"""


@pytest.mark.browser
def test_the_report_shows_the_run_and_keeps_markup_as_text(run, tmp_path):
    run(CLEAN)
    page = Path(run(WARNED)["report"]).read_text()
    seen = look_at(re.sub("<meta http-equiv.*>", "", page), tmp_path, BARS)  # Escaping does alone.
    assert seen["title"] == "events: published version 2"
    assert (seen["active"], seen["overflows"]) == (0, False)
    assert "with warnings" in seen["verdict"]
    assert seen["counts"].split()[:2] == ["Read", "3"]
    assert CHECK in seen["checks"] and "1.csv:3" in seen["checks"]
    assert MARKUP in seen["checks"] and MARKUP in seen["rejects"]
    assert MARKUP[:40] in seen["columns"]
    assert seen["bars"][0] / seen["bars"][1] == pytest.approx(2 / 3, abs=0.01)
