"""Inputs are checked, and loaded once."""

import gzip
import hashlib
import os

import pytest

from feeds import counts

BODY = b"id,name\n1,a\n2,b\n"
MD5, SHA256 = hashlib.md5(BODY).hexdigest(), hashlib.sha256(BODY).hexdigest()


def extend(path, content):
    with path.open("ab") as file:
        file.write(content)


def test_a_copy_can_be_skipped_whatever_its_name(feed, cli):
    first = feed.deliver("a.csv", "1,a\n")
    feed.deliver("twin.csv", "1,a\n")
    assert "same content as inbox/a.csv" in feed.run(on_overlap="skip")["notes"][0]
    first.touch()
    again = feed.run()
    assert (again["status"], again["version"]) == ("nothing_new", 1)
    first.rename(first.with_name("renamed.csv"))
    feed.deliver(os.fsdecode("乙.csv".encode("gbk")), "2,b\n")
    assert counts(feed.run(), "read", "loaded") == (1, 1)
    for _ in range(2):
        cli("run", "feed.yaml", "-", stdin="id,name\n3,c\n")
    assert feed.ids() == [1, 2, 3]


def test_a_rolled_back_file_is_loaded_again(feed, cli):
    for name, row in [("a.csv", "1,a\n"), ("b.csv", "2,b\n")]:
        feed.deliver(name, row)
        feed.run()
    cli("rollback", "table")
    assert counts(feed.run(), "loaded") == (1,)
    assert feed.ids() == [1, 2]


@pytest.mark.parametrize(
    ("pack", "encoding"), [(bytes, "utf-8"), (gzip.compress, "utf-8"), (bytes, "gbk")]
)
def test_only_the_new_whole_records_of_a_grown_file_are_loaded(feed, pack, encoding):
    path = feed.put("inbox/a.csv", pack('id,name\n1,"甲"\n'.encode(encoding)))
    feed.run("--provenance", format={"encoding": encoding}, ready={"quiet_for": "1h"})
    for more, loaded in [("2,乙\n3,ha", 1), ("l", 0), ('f\n4,"two\n', 1), ('lines"\n', 1)]:
        extend(path, pack(more.encode(encoding)))
        record = feed.run("--provenance")
        assert (record["status"], *counts(record, "read")) == (
            "published" if loaded else "nothing_new",
            loaded,
        )
        assert any("waits" in note for note in record["notes"]) == (more != 'lines"\n')
    table = feed.table().sort_by("id")
    assert table["name"].to_pylist() == ["甲", "乙", "half", "two\nlines"]
    assert table["_source_line"].to_pylist() == [2, 3, 4, 5]


@pytest.mark.parametrize(("more", "first"), [(b"\n2,b\n", "a"), (b"b\n2,b\n", "ab")])
def test_a_last_record_without_its_end_may_go_on(feed, more, first):
    path = feed.deliver("a.csv", "1,a")
    feed.run(ready={"quiet_for": "0s"})
    extend(path, more)
    feed.run()
    assert feed.table().sort_by("id")["name"].to_pylist() == [first, "b"]


def test_a_rotated_log_loses_and_repeats_nothing(feed):
    log = feed.deliver("app.log", "1,a\n")
    feed.run(on_changed="append", on_overlap="skip")
    for day in (1, 2):
        extend(log, f"{10 * day},late\n".encode())
        if day == 2:
            log.with_name("app.log.1").rename(log.with_name("app.log.2"))
        log.rename(log.with_name("app.log.1"))
        feed.deliver("app.log", f"{10 * day + 1},fresh\n")
        assert counts(feed.run(), "loaded") == (2,)
    assert feed.run()["status"] == "nothing_new"
    assert feed.ids() == [1, 10, 11, 20, 21]


@pytest.mark.parametrize(
    ("first", "then", "status", "ids"),
    [
        ("refuse", "refuse", 3, [1, 2]),
        ("append", "append", 0, [1, 2, 7]),
        ("replace", "replace", 0, [2, 7]),
        ("refuse", "replace", 0, [2, 7]),
    ],
)
def test_on_changed_says_what_a_changed_file_means(feed, first, then, status, ids):
    before = feed.deliver("a.csv", "1,a\n").stat()
    feed.deliver("b.csv", "2,b\n")
    feed.run(on_changed=first)
    os.utime(feed.deliver("a.csv", "7,a\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ("on_changed: replace" in feed.run(status=status, on_changed=then)["reason"]) == (
        status > 0
    )
    feed.run(status=status)
    assert feed.ids() == ids


def test_the_overwrite_modes_read_all_their_inputs(feed):
    target = {"path": "table", "partition_by": "name", "mode": "overwrite"}
    first = feed.deliver("a.csv", "1,x\n2,y\n")
    for version in (1, 2):
        assert feed.run(target=target)["version"] == version
    first.write_text("id,name\n3,y\n")
    feed.run(target=target | {"mode": "overwrite_partitions"})
    assert feed.ids() == [1, 3]
    first.write_text("")
    assert "would empty the table" in feed.run(status=3, target=target)["reason"]
    assert feed.run(quality_rules=[{"row_count": {"min": 0}}])["status"] == "published"


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("a.csv.md5", f"{MD5}  a.csv\n", ""),
        ("a.md5", f"MD5 (a.csv) = {MD5.upper()}\r\n", ""),
        ("a.csv.md5", f"{'0' * 32}  aa.csv\n{MD5} *out/a.csv\n", ""),
        ("a.csv.md5", "0" * 32, f"the MD5 of inbox/a.csv is {MD5}"),
        ("a.csv.sha256", SHA256, ""),
        ("a.csv.sha256", "f" * 64 + "  a.csv", "the SHA-256 of"),
        ("a.csv.manifest", f'{{"size": 16, "rows": 2, "sha256": "{SHA256}"}}', ""),
        ("a.ctl", "FILE_SIZE=17\nRECORD_COUNT=2\n", "the size of inbox/a.csv is 16, but"),
        ("a.ctl", "FILE_SIZE=16\nRECORD_COUNT=0003\n", "the row count of inbox/a.csv is 2, but"),
        ("a.csv.rows", "2\n", ""),
        ("a.csv.ok", "rows: 1", "the row count"),
        ("a.csv.md5", "", "states no size"),
        ("b.csv.md5", MD5, "has no sidecar"),
    ],
)
def test_a_sidecar_is_checked_and_is_no_input(feed, name, content, fault):
    feed.put("inbox/a.csv", BODY)
    feed.put(f"inbox/{name}", content)
    keys = {"sidecar": {"suffix": ".ok", "required": True}, "deduplicate": "id"}
    record = feed.run(status=3 if fault else 0, **keys)
    assert fault in (record["reason"] or "")
    assert fault or [found["location"] for found in record["inputs"]] == ["inbox/a.csv"]


def test_a_sidecars_row_count_covers_all_of_a_grown_file(feed):
    path = feed.put("inbox/a.csv", BODY)
    feed.run()
    extend(path, b"3,c\n")
    for rows, status in [("1", 3), ("3", 0)]:
        feed.put("inbox/a.csv.rows", rows)
        feed.run(status=status)


@pytest.mark.parametrize(
    ("content", "keys", "difference"),
    [
        ("id,label\n1,a\n", {}, "column 'name' is missing; column 'label' is new"),
        ("id\n1\n", {"extra_columns": "keep"}, "column 'name' is missing"),
        ("id,name,age\n1,a,2\n", {}, "column 'age' is new"),
        (
            "id;name\n1;a\n",
            {"format": {"delimiter": ","}},
            "the delimiter seems to be ';', not ','",
        ),
        ("1,a,2\n2,b,3\n", {"format": {"header": False}}, "it has 3 columns, not 2"),
        ("id,name\n1,'a b'\n2,'c, d'\n", {"format": {"quote": '"'}}, "enclosed in ', not \""),
        ("id,name\n1,林晓\n", {"format": {"encoding": "gbk"}}, "it is UTF-8, not gbk"),
    ],
)
def test_a_feed_that_has_drifted_is_refused_with_the_difference(feed, content, keys, difference):
    feed.put("inbox/a.csv", content)
    assert difference in feed.run(status=3, **keys)["reason"]


def test_columns_are_matched_by_name_and_extra_ones_can_be_dropped(feed):
    feed.put("inbox/a.csv", "name,age,id\na,30,1\n")
    feed.run(extra_columns="drop")
    assert feed.table().to_pydict() == {"id": [1], "name": ["a"]}
    assert feed.table().column_names == ["id", "name"]


def test_a_contracts_folder_is_no_glob(cli, put):
    put("feed [1]/inbox/a.csv", BODY)
    put("feed [1]/feed.yaml", "source_path: inbox/*.csv\n")
    assert "2 loaded" in cli("run", "feed [1]/feed.yaml").stderr


def test_names_that_differ_only_in_the_case_of_any_letter_are_told_apart(feed):
    feed.deliver("a.csv", "1,2,3,4\n", "Ärger,ärger,Straße,Strasse\n")
    feed.run(schema=[])
    assert feed.table().column_names == ["Ärger", "ärger_2", "Straße", "Strasse"]
