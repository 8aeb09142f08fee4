"""No delivery is lost, doubled or cut, whatever the table and wherever the inbox."""

import gzip
import re
from decimal import Decimal

import pytest

import cleave

HEAD = "id,amt\n"
THREE = HEAD + "1,100\n2,200\n3,300\n"
PRICES = [{"name": "id", "type": "long"}, {"name": "v", "type": "decimal(12,3)"}]


@pytest.mark.parametrize("in_one_run", [True, False])
def test_dated_snapshots_all_load(site, in_one_run):
    site.contract |= {
        "schema": [{"name": "sku"}],
        "derive": {"day": r"regexp_extract(_source_file, r'stock-(\d)', 1)"},
        "format": {"header": True},
    }
    for day, stock in enumerate(["AB", "AB", "ABC", "A"], 1):
        site.put(f"stock-{day}.csv", "sku\n" + "".join(f"{sku}\n" for sku in stock))
        if not in_one_run:
            site.run()
    site.run()
    assert " ".join(map("".join, site.rows("day", "sku"))) == "1A 1B 2A 2B 3A 3B 3C 4A"


def test_a_stalled_upload_that_goes_on_is_corrected(site):
    site.put("a.csv", HEAD + "1,100\n2,25")
    site.put("b.csv", HEAD + "7,700\n")
    site.run()
    site.archive("b.csv")
    site.put("a.csv", HEAD + "1,100\n2,2500\n")
    site.run()
    assert site.rows() == [(1, 100), (2, 2500), (7, 700)]
    assert site.run()["status"] == "nothing_new"
    cleave.rollback(site.path)
    site.run()
    assert site.rows() == [(1, 100), (2, 2500), (7, 700)]


def test_a_fresh_file_without_its_last_record_end_waits_alone(site):
    site.put("a.csv", HEAD + "1,100\n2,25")
    site.put("b.csv", HEAD + "7,700\n")
    assert "a.csv waits" in site.run(ready={"quiet_for": "1h"})["notes"][0]
    assert site.rows("id") == [7]
    site.put("a.csv", HEAD + "1,100\n2,2500\n")
    site.run()
    assert site.rows("amt") == [100, 700, 2500]


@pytest.mark.parametrize("ending", [".filepart", "._COPYING_", ".part"])
def test_a_file_that_is_being_uploaded_is_no_input(site, ending):
    site.put("x.csv" + ending, THREE[:-2])
    assert site.run()["status"] == "nothing_new"
    site.put("x.csv", THREE)
    site.run()
    assert site.rows("amt") == [100, 200, 300]


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("cut", [1, 2, 6, 7])
def test_a_cut_copy_adds_nothing_when_its_original_is_archived(site, cut, is_late):
    site.put("a.csv", THREE)
    if is_late:
        site.run()
        site.archive("a.csv")
    site.put("copy.csv", THREE[:-cut])
    reason = site.run(status=3)["reason"]
    assert re.search(r"copy.csv (is|seems to be) the start of .*on_overlap: skip", reason)
    site.run("--set=on_overlap=skip")
    if not is_late:
        site.archive("a.csv")
    assert site.run()["status"] == "nothing_new"
    assert site.rows("id") == [1, 2, 3]


@pytest.mark.parametrize("left", ["", HEAD])
def test_a_re_upload_that_has_emptied_the_file_withdraws_nothing(site, left):
    site.put("a.csv", THREE)
    site.run(on_changed="replace")
    site.put("a.csv", left)
    assert "row_count: {min: 0}" in site.run(status=3)["reason"]
    assert site.rows("id") == [1, 2, 3]
    site.put("b.csv", HEAD + "7,700\n")
    site.run(quality_rules=[{"row_count": {"min": 0}}])
    assert site.rows("id") == [7]


def test_a_file_that_was_cut_before_its_footer_is_refused(site):
    site.put("a.csv", THREE)
    assert site.run(status=3, format={"skip_footer": 1})["status"] == "refused"
    site.put("a.csv", THREE + "END OF FILE\n")
    site.run()
    assert site.rows("id") == [1, 2, 3]


def test_a_later_load_keeps_the_decimal_mark(site):
    site.put("a.csv", "id|v\n1|1.234,50\n2|2.500\n")
    site.run(schema=PRICES)
    site.put("b.csv", "id|v\n3|2.500\n")
    site.run()
    assert site.rows("v") == [Decimal("1234.5"), 2500, 2500]


def test_files_of_two_dialects_settle_their_own_decimal_mark(site):
    site.put("a.csv", "id;v\n1;1.234,5\n")
    site.put("b.csv", "id,v\n2,2.125\n")
    site.run(schema=PRICES)
    assert site.rows("v") == [Decimal("2.125"), Decimal("1234.5")]


def test_a_waiting_record_loads_when_its_file_is_compressed(site):
    site.put("a.csv", HEAD + "1,100\n")
    site.run(ready={"quiet_for": "1h"})
    site.put("a.csv", THREE[:-1])
    site.run()
    assert site.rows("id") == [1, 2]
    site.put("a.csv.gz", gzip.compress(THREE[:-1].encode()))
    site.archive("a.csv")
    site.run()
    assert site.run()["status"] == "nothing_new"
    assert site.rows("amt") == [100, 200, 300]


def test_one_wholly_rejected_file_among_twenty_is_caught_and_can_be_held(site):
    for number in range(19):
        site.put(f"{number:02}.csv", f"{HEAD}{number},1\n")
    site.put("bad.csv", HEAD + "19,x\n")
    assert "bad.csv" in site.run(status=3, gates={"min_loaded": 0.9})["reason"]
    record = site.run(status=3, on_bad_file="hold")
    assert (record["status"], record["records"]["loaded"]) == ("published", 19)
    assert [file["location"][-7:] for file in record["held"]] == ["bad.csv"]
    assert site.run(status=3)["status"] == "refused"
    site.put("bad.csv", HEAD + "19,1\n")
    site.run()
    assert site.rows("id") == list(range(20))


def test_a_late_row_does_not_replace_an_archived_day(site):
    site.put("day.csv", HEAD + "1,7\n2,7\n3,7\n")
    site.run(target={"mode": "overwrite_partitions", "partition_by": "amt"})
    site.archive("day.csv")
    site.put("late.csv", HEAD + "4,7\n")
    assert "amt=7 would shrink from 3 rows to 1" in site.run(status=3)["reason"]
    assert site.rows("id") == [1, 2, 3]
    site.run("--set=target.mode=append")
    assert site.rows("id") == [1, 2, 3, 4]
    site.run(quality_rules=[{"change": {"max_drop": 1}}])
    assert site.rows("id") == [4]
