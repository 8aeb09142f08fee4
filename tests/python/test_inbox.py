"""Which files of an inbox are ready, which overlap, and what is held back."""

import gzip
import json
import shutil
import threading
import time

import pytest

import cleave
from feeds import counts
from sites import age

HEADER = "id,name\n"
AN_HOUR = {"quiet_for": "1h"}


def rows(count, start=0):
    return "".join(f"{number},name {number}\n" for number in range(start, start + count))


@pytest.mark.parametrize(
    ("other", "wording", "skipped", "loaded"),
    [
        ("1,a\n2,b\n", "has the same content as", [1, 2], [1, 1, 2, 2]),
        ("1,a\n2,b\n3,c\n", "starts with all of", [1, 2, 3], [1, 1, 2, 2, 3]),
        ("1,a\n", "is the start of", [1, 2], [1, 1, 2]),
    ],
)
@pytest.mark.parametrize("name", ["b.csv", "reused.csv"])
@pytest.mark.parametrize("answer", ["skip", "load"])
def test_an_overlap_is_a_question(feed, other, wording, skipped, loaded, name, answer):
    feed.deliver("a.csv", "1,a\n2,b\n")
    feed.deliver("reused.csv", "0,z\n")
    feed.run(on_changed="append")
    feed.deliver(name, other)
    assert f"{name} {wording} inbox/a.csv" in feed.run(status=3)["reason"]
    feed.run(f"--set=on_overlap={answer}")
    assert feed.run()["status"] == "nothing_new"
    assert feed.ids() == [0, *(skipped if answer == "skip" else loaded)]


def test_files_that_share_only_their_header_or_their_first_rows_do_not_overlap(feed):
    for name, text in [("a", rows(3)), ("b", ""), ("c", ""), ("d", rows(1) + "9,z\n")]:
        feed.deliver(name, text)
        feed.run()
    assert feed.ids() == [0, 0, 1, 2, 9]


@pytest.mark.parametrize("is_archived", [False, True])
def test_a_large_file_is_skipped_only_if_it_is_surely_a_copy(feed, is_archived):
    original = feed.deliver("a.csv", rows(5000))
    feed.run(on_overlap="skip")
    if is_archived:
        original.unlink()
    age(feed.deliver("cut.csv", rows(5000)[:-20_003]))
    assert feed.run()["status"] == "nothing_new"
    feed.deliver("short.csv", rows(4900))
    feed.deliver("unlike.csv", rows(4900) + "7000,z\n")
    record = feed.run(status=3 if is_archived else 0)
    assert ("seems to be the start of" in record["reason"]) == is_archived
    assert len(feed.ids()) == (5000 if is_archived else 9901)


def test_a_file_that_is_compressed_in_place_stays_the_same_file(feed):
    plain = feed.deliver("a.csv", "1,a\n")
    feed.run(on_overlap="load", on_changed="replace")
    packed = feed.put("inbox/a.csv.gz", gzip.compress(plain.read_bytes()))
    assert feed.run()["status"] == "nothing_new"
    feed.deliver("a.csv", "2,b\n")
    feed.run()
    assert (feed.run()["status"], feed.ids()) == ("nothing_new", [2])
    plain.unlink()
    for text in ["2,b\n", "3,c\n"]:
        packed.write_bytes(gzip.compress((HEADER + text).encode()))
        feed.run()
    assert feed.ids() == [3]


def test_a_backup_does_not_bring_corrected_rows_back(feed):
    feed.deliver("a.csv", "1,a\n")
    feed.run(on_changed="replace")
    feed.deliver("a.bak", "1,a\n")
    feed.deliver("a.csv", "2,b\n")
    assert "take it out of the inbox" in feed.run(status=3)["reason"]


@pytest.mark.parametrize(
    "line",
    [
        "2024-03-15 14:22:0{0},123 [main] INFO com.shop.Orders - order {0} was placed\n",
        '{{"time":"2024-03-15T14:22:0{0}Z","level":"info","msg":"order {0} was placed"}}\n',
    ],
)
def test_a_log_that_is_found_by_its_content_rotates_unasked(feed, line):
    feed.contract = {"source_path": "inbox/*", "target": {"path": "table"}}
    lines = [line.format(number) for number in range(7)]
    feed.put("inbox/app.log", "".join(lines[:3]))
    feed.run()
    feed.put("inbox/app.log.1", "".join(lines[:4]))
    for text in ["", lines[4][:9], "".join(lines[4:])]:
        age(feed.put("inbox/app.log", text))
        feed.run()
    assert sorted(feed.column("message")) == [f"order {n} was placed" for n in range(7)]


def test_the_advice_on_a_file_that_lost_its_end_never_doubles_rows(feed):
    feed.deliver("a.csv", rows(3))
    feed.run()
    feed.deliver("a.csv", rows(2))
    assert "on_changed: append" not in feed.run(status=3)["reason"]
    assert "is the start of" in feed.run(status=3, on_changed="append")["reason"]
    feed.deliver("a.csv", rows(3))
    assert feed.run()["status"] == "nothing_new"


def test_a_run_waits_a_moment_for_the_end_of_a_record(feed):
    path = feed.deliver("a.csv", "1,ha")
    writer = threading.Timer(0.5, path.write_text, [HEADER + "1,half\n"])
    writer.start()
    feed.run(ready={"quiet_for": "2s"})
    writer.join()
    assert feed.column("name") == ["half"]
    feed.deliver("b.csv", "2,no end")
    assert counts(feed.run(ready={"quiet_for": "300ms"}), "loaded") == (1,)


def test_a_last_record_loads_once_its_file_is_quiet(feed):
    feed.deliver("a.csv", "1,a\n")
    feed.run(ready={"quiet_for": "1s"})
    feed.deliver("a.csv", "1,a\n2,b\n3,c")
    feed.run()
    time.sleep(1)
    feed.run()
    assert (feed.run()["status"], feed.ids()) == ("nothing_new", [1, 2, 3])


def test_half_a_compressed_file_waits_while_it_is_fresh(feed):
    path = feed.put("inbox/a.csv.gz", gzip.compress((HEADER + rows(99)).encode())[:-30])
    feed.deliver("b.csv", "100,b\n")
    assert counts(feed.run(ready=AN_HOUR), "loaded") == (1,)
    age(path)
    assert "a.csv.gz" in feed.run(status=1)["reason"]


@pytest.mark.parametrize(
    ("marker", "name"), [(".ok", "a.csv.ok"), (".ok", "a.ok"), ("_SUCCESS", "_SUCCESS")]
)
def test_a_file_waits_for_its_marker(feed, marker, name):
    feed.deliver("one/a.csv", "1,no end")
    feed.deliver("two/a.csv", "2,b\n")
    assert feed.run(ready={"marker": marker} | AN_HOUR)["status"] == "nothing_new"
    feed.put(f"inbox/one/{name}", "")
    assert f"two/a.csv waits for its marker {marker}" in feed.run()["notes"][0]
    assert feed.ids() == [1]


def test_a_temporary_name_that_is_asked_for_is_an_input(feed):
    feed.deliver("a.tmp", "1,a\n")
    assert counts(feed.run(source_path="inbox/*.tmp"), "loaded") == (1,)


def test_an_overwrite_waits_for_all_its_files(feed):
    feed.deliver("a.csv", "1,a\n")
    feed.deliver("b.csv", "2,b\n")
    feed.run(ready=AN_HOUR, on_bad_file="hold", target={"path": "table", "mode": "overwrite"})
    feed.deliver("b.csv", "3,c")
    assert feed.run()["status"] == "nothing_new"
    feed.deliver("b.csv", "x,c\n")
    assert feed.run(status=3)["held"] == []
    assert feed.ids() == [1, 2]


def test_only_the_last_load_of_a_file_is_read_again(feed, cli):
    feed.deliver("a.csv", "1,a\n")
    other = feed.deliver("b.csv", "9,z\n")
    feed.run(gates={"min_loaded": 0.1})
    other.unlink()
    for text in ["1,a\nx,bad\n2,b\n3,c", "1,a\nx,bad\n2,b\n3,cut"]:
        age(feed.deliver("a.csv", text))
        assert counts(feed.run(), "loaded", "rejected") == (2, 1)
    assert sorted(feed.column("name")) == ["a", "b", "cut", "z"]
    assert len(cleave.rejects(feed.folder / "table")) == 1


def test_an_upload_that_stalled_within_quotes_is_corrected(feed):
    text = '1,"a"\n2,"b"\n3,"two\nlines"\n'
    age(feed.deliver("a.csv", text[: text.index("lines")]))
    feed.run(gates={"min_loaded": 0.1})
    feed.deliver("a.csv", text)
    feed.run()
    assert sorted(feed.column("name")) == ["a", "b", "two\nlines"]


def test_every_kind_of_bad_file_is_held_and_stays_due(feed, cli):
    feed.deliver("changed.csv", "1,a\n")
    feed.run(on_bad_file="hold")
    feed.deliver("changed.csv", "2,b\n")
    feed.deliver("drifted.csv", "3,c\n", "id,label\n")
    feed.deliver("drifted-too.csv", "3,c\n", "id,title\n")
    feed.deliver("good.csv", "4,d\n")
    feed.deliver("short.csv", "5,e\n")
    feed.put("inbox/short.csv.rows", "2")
    age(feed.put("inbox/torn.csv.gz", gzip.compress(rows(99).encode())[:-30]))
    feed.deliver("twin.csv", "4,d\n")
    with pytest.raises(cleave.RefusedError, match="held back 6 files") as refusal:
        cleave.run(feed.folder / "feed.yaml")
    assert refusal.value.record["status"] == "published"
    assert feed.ids() == [1, 4]
    assert len(feed.run(status=3)["held"]) == 6
    assert len(json.loads(cli("history", "table", "--json").stdout)) == 3


def test_no_value_from_the_data_enters_the_delta_log(feed):
    feed.put("inbox/a.csv", "Cards of 4000111\n\nid,name\n1,4000222\nx,4000333\n")
    feed.deliver("b.csv", "y,4000444\n")
    record = feed.run(
        status=3,
        on_bad_file="hold",
        gates={"min_loaded": 0.5},
        derive={"name": "'x' || name"},
        quality_rules=[{"expression": "name = ''", "severity": "warning"}],
        target={"path": "table", "storage_format": "delta"},
    )
    assert all(f"4000{digit * 3}" in json.dumps(record) for digit in "123")
    for commit in feed.folder.glob("table/_delta_log/*.json"):
        described = [line for line in commit.read_text().splitlines() if "commitInfo" in line]
        described = json.loads(described[0])["commitInfo"].get("cleave", {})
        assert not any(f"4000{digit * 3}" in json.dumps(described) for digit in "1234")


def test_a_loaded_file_is_not_opened_again(s3, relay, feed):
    def opened():
        relay.requests.clear()
        feed.run(env=relay.env, source_path=f"{s3.url}/in", on_overlap="skip")
        gets = [path for method, path in relay.requests if method == "GET" and "?" not in path]
        return {path.rsplit("/", 1)[1] for path in gets}

    s3.put("in/a.csv", (HEADER + rows(3)).encode())
    s3.put("in/b.csv", (HEADER + rows(3, 3)).encode())
    assert opened() == {"a.csv", "b.csv"}
    s3.put("in/b.csv.gz", gzip.compress(s3.get("in/b.csv")))
    s3.put("in/copy.csv", (HEADER + rows(2)).encode())
    assert opened() == {"b.csv.gz", "copy.csv"}
    s3.put("in/c.csv", (HEADER + rows(1, 6)).encode())
    assert opened() == {"c.csv"}
    assert feed.ids() == list(range(7))


def test_a_fresh_file_waits_for_its_trailer(feed):
    feed.deliver("a.csv", "1,a\n")
    feed.deliver("b.csv", "2,b\nEND 1")
    record = feed.run(ready=AN_HOUR, trailer={"pattern": r"END (?P<rows>\d+)"})
    assert ("inbox/a.csv waits for its trailer" in record["notes"], feed.ids()) == (True, [2])


@pytest.mark.parametrize("shared", [1, 198])
def test_a_file_that_differs_in_a_last_record_without_its_end_is_no_copy(feed, shared):
    feed.deliver("a.csv", rows(shared + 3))
    feed.run()
    age(feed.deliver("b.csv", rows(shared) + "900,z"))
    assert "seems to be the start of" in feed.run(status=3)["reason"]
    feed.run("inbox/b.csv", "--set=on_overlap=skip")
    assert feed.ids()[-1] == 900


@pytest.mark.parametrize(
    ("text", "format", "names"),
    [
        ("id,name\r\n1,a\r\n2,bc\r\n3,d\r\n", {}, ["a", "bc", "d"]),
        ("id,name\r1,a\r2,bc\r3,d\r", {}, ["a", "bc", "d"]),
        ("id,name~1,a~2,b\nc~3,d~", {"record_end": "~"}, ["a", "b\nc", "d"]),
        ("id,name@@\n1,a@@\n2,b\nc@@\n3,d@@\n", {"record_end": "@@\n"}, ["a", "b\nc", "d"]),
        ("id,name\n1,a\n2,b\\\nc\n3,d\n", {"escape": "\\"}, ["a", "b\nc", "d"]),
        ('id,name\n1,a\n2,"b\n,c"\n3,d\n', {"quote": '"'}, ["a", "b\n,c", "d"]),
        ("id,name\n1,a\n2,林晓\n3,d\n", {"encoding": "gbk"}, ["a", "林晓", "d"]),
        ("id,name\n1,a\n2,林晓\n3,d\n", {"encoding": "utf-16le"}, ["a", "林晓", "d"]),
    ],
)
def test_an_upload_that_stalls_at_any_byte_ends_with_the_right_rows(feed, text, format, names):
    encoding = format.get("encoding", "utf-8")
    content = text.encode(encoding)
    feed.contract |= {"format": format | {"delimiter": ",", "header": True}}
    feed.contract |= {"gates": {"min_loaded": 0}}
    for cut in range(len(text[: text.index("2")].encode(encoding)), len(content)):
        shutil.rmtree(feed.folder / "table", ignore_errors=True)
        for arrived in (content[:cut], content):
            age(feed.put("inbox/a.csv", arrived))
            feed.run()
        assert feed.table().sort_by("id")["name"].to_pylist() == names, content[:cut]


DAY_FROM_NAME = {"day": r"regexp_extract(_source_file, r'(\d+)', 1)"}


def test_a_resend_under_the_same_name_is_a_question_even_with_a_day_in_the_name(feed):
    for text in ["1,a\n2,b\n", ""]:
        feed.deliver("1.csv", text)
        feed.run(on_changed="append", derive=DAY_FROM_NAME)
    feed.deliver("1.csv", "1,a\n2,b\n")
    assert "on_overlap: skip" in feed.run(status=3)["reason"]


def test_a_renamed_inbox_is_a_question_even_with_a_day_in_the_name(feed):
    feed.deliver("1.csv", "1,a\n")
    feed.run(derive=DAY_FROM_NAME)
    (feed.folder / "inbox").rename(feed.folder / "drop")
    assert "on_overlap: skip" in feed.run(status=3, source_path="drop")["reason"]


def test_equal_files_in_dated_folders_all_load(feed):
    for day in "12":
        feed.deliver(f"{day}/stock.csv", "1,a\n")
        feed.run(derive=DAY_FROM_NAME)
    assert sorted(feed.column("day")) == ["1", "2"]


def test_corrected_rows_stay_away_when_old_copies_are_touched(feed):
    plain = feed.deliver("a.csv", "1,a\n")
    packed = feed.put("inbox/a.csv.gz", gzip.compress(plain.read_bytes()))
    twin = feed.deliver("twin.csv", "1,a\n")
    feed.run(on_changed="replace", on_overlap="skip")
    feed.deliver("a.csv", "1,fixed\n")
    feed.run()
    plain.unlink()
    packed.touch()
    assert feed.run()["status"] == "nothing_new"
    twin.touch()
    assert "before it was corrected" in feed.run(status=3)["reason"]
    assert feed.column("name") == ["fixed"]


def test_a_resend_that_was_loaded_while_cut_short_is_withdrawn(feed):
    for text in ["1,abc\n2,b\n", "1,a", "1,abc\n2,b\n"]:
        age(feed.deliver("a.csv", text))
        feed.run(on_changed="append", on_overlap="skip")
    assert (feed.run()["status"], sorted(feed.column("name"))) == ("nothing_new", ["abc", "b"])


def test_a_file_that_does_not_fit_an_inferred_table_is_held(feed):
    feed.deliver("a.csv", "1,a\n")
    feed.run(schema=None, on_bad_file="hold")
    feed.deliver("b.csv", "x,b\n")
    feed.deliver("c.csv", "3,c\n")
    feed.deliver("d.csv", "4,d,9\n", "id,name,age\n")
    held = feed.run(status=3)["held"]
    assert ([file["location"][-5:] for file in held], feed.ids()) == (["b.csv", "d.csv"], [1, 3])


def test_a_first_load_without_a_schema_does_not_guess_which_file_is_bad(feed):
    feed.put("inbox/a.csv", "<html>\n<body>Not found</body>\n</html>\n")
    feed.deliver("b.csv", "1,a\n")
    assert feed.run(status=1, schema=None, on_bad_file="hold")["version"] == 0


def test_a_cut_row_that_shares_a_data_file_is_corrected_from_another_name(feed):
    """Of so many files without a last record end, the oldest is not kept apart."""
    for number in range(17):
        age(feed.deliver(f"{number:02}.csv", f"{number},ha"))
    feed.run(on_overlap="skip")
    (feed.folder / "inbox/00.csv").unlink()
    feed.deliver("renamed.csv", "0,half\n")
    assert len(feed.run()["replaced"]) == 1
    assert sorted(feed.column("name")) == ["ha"] * 16 + ["half"]


def test_marks_stay_as_ledgers_have_stored_them(feed):
    """Each is the start of the hash of what precedes a line break, as a file's own hash is."""
    feed.deliver("a.csv", rows(500))
    age(feed.put("other/a.csv", HEADER + "0,name 0"))
    feed.run()
    start = feed.run("other/a.csv", target={"path": "other-table"})["inputs"][0]["hash"]
    [change] = feed.folder.glob("_table.cleave/runs/*/change.json")
    marks = json.loads(change.read_text())["inputs"][0]["marks"]
    assert (marks[10:20], len(marks), marks[-10:]) == (start.split(":")[1][:10], 490, "fcb6913110")
