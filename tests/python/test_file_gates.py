"""Gates hold for each file as well as for the run."""

import pytest

from feeds import checks


def rows(first, count=10, name="x"):
    return "".join(f"{number},{name}\n" for number in range(first, first + count))


def failed(record):
    return [check["name"] for check in record["checks"] if not check["passed"]]


def deliver_good_files(feed, count=19):
    for number in range(count):
        feed.deliver(f"good{number:02}.csv", rows(10 * number))


def test_one_rejected_file_of_twenty_is_caught(feed):
    deliver_good_files(feed)
    feed.deliver("bad.csv", "none,x\n" * 10)
    record = feed.run(status=3, gates={"min_loaded": 0.9})
    assert failed(record) == ["min_loaded.file_1"]
    assert checks(record)["min_loaded"]["value"] == 0.95
    check = checks(record)["min_loaded.file_1"]
    assert check["observed"] == "inbox/bad.csv: 0% of 10 records could be read"
    assert [(row["file"], row["line"]) for row in check["samples"]] == [("inbox/bad.csv", 2)]
    assert record["reason"].endswith("The bad file is inbox/bad.csv")

    feed.deliver("bad.csv", rows(190, 9) + "none,x\n")
    assert failed(feed.run()) == []
    assert feed.ids() == list(range(199))


def test_one_file_of_nulls_is_caught(feed):
    deliver_good_files(feed)
    feed.deliver("nulls.csv", rows(190, 8) + rows(198, 2, name=""))
    feed.deliver("rejects.csv", rows(200, 8) + "1,a,b\n" * 2)
    feed.deliver("rejects_elsewhere.csv", rows(210, 8) + "none,x\n" * 2)
    record = feed.run(status=3, gates={"min_loaded": 0.5, "max_null_rate": {"name": 0.1}})
    assert [checks(record)[name]["observed"] for name in failed(record)] == [
        "inbox/nulls.csv: 20% of 10 rows lack a value",
        "inbox/rejects.csv: 20% of 10 rows lack a value",
    ]


def test_nulls_are_those_of_the_rows_that_are_loaded(feed):
    feed.deliver("a.csv", rows(0))
    feed.deliver("b.csv", rows(0, name="") + rows(10, 1))
    feed.deliver("c.csv", "", header="name,id\n")
    feed.run(deduplicate="id", derive={"up": "upper(name)"}, gates={"max_null_rate": {"up": 0}})
    assert feed.ids() == list(range(11))


def test_a_lone_file_fails_a_gate_once(feed):
    feed.deliver("a.csv", "none,x\n")
    assert feed.run(status=3)["reason"] == "1 check failed: min_loaded"


def test_many_bad_files_give_few_checks_and_distinct_metrics(feed):
    for number in range(200):
        feed.deliver(f'"{number}".csv', f"none,{number}\n")
    record = feed.run(status=3, monitoring={"metrics": "feed.prom"})
    assert failed(record) == ["min_loaded", *(f"min_loaded.file_{n}" for n in range(1, 11))]
    assert "200 bad files" in record["reason"] and len(record["reason"]) < 500
    lines = (feed.folder / "feed.prom").read_text().splitlines()
    assert sum(line.startswith("cleave_check_passed{") for line in lines) == 11


def test_a_grown_file_is_judged_over_all_its_records(feed):
    feed.deliver("a.csv", rows(0, 20))
    feed.run(gates={"min_loaded": 0.9, "max_null_rate": {"id": 0.1}})
    feed.deliver("a.csv", rows(0, 20) + "none,x\n")
    feed.deliver("b.csv", rows(20, 20))
    assert feed.run()["records"]["rejected"] == 1
    assert feed.ids() == list(range(40))


@pytest.mark.parametrize(
    ("gates", "bad"),
    [({"min_loaded": 0.9}, "none,x\n"), ({"max_null_rate": {"name": 0.1}}, "10,\n")],
)
def test_a_grown_file_whose_new_records_fail_the_run_is_held(feed, gates, bad):
    feed.deliver("a.csv", rows(0))
    feed.run(gates=gates, on_bad_file="hold", ready={"quiet_for": "0s"})
    feed.deliver("a.csv", rows(0) + bad)
    feed.deliver("b.csv", rows(20, 1))
    assert [file["location"] for file in feed.run(status=None)["held"]] == ["inbox/a.csv"]
    assert feed.ids() == [*range(10), 20]
