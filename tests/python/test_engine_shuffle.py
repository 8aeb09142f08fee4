"""What tasks work out among themselves: it must equal a local run's, and spare the driver."""

import gzip
import hashlib
import json
import random
import re
from pathlib import Path

import pytest

import cleave
from changing import FORMATS, MERGE, Table
from engines import HEADER, contract_in, sales
from test_engine import cluster  # noqa: F401

pytestmark = pytest.mark.usefixtures("cluster")

QUIET = {"ready": {"quiet_for": "0s"}, "gates": {"min_loaded": 0.5}}


class Twins:
    """Two tables that get the same files. Only the second is loaded by tasks."""

    def __init__(self, folder, storage="parquet", **keys):
        self.tables = [Table(folder / name, storage) for name in ("local", "spark")]
        self.each(lambda table: table.save(**QUIET | keys))

    def each(self, change):
        for table in self.tables:
            change(table)

    def deliver(self, lines, name=None):
        self.each(lambda table: table.deliver(*lines, name=name))

    def write(self, name, data):
        self.each(lambda table: (table.inbox / name).write_bytes(data))

    def run(self, engine="spark", **keys):
        """Returns the record that both runs have."""
        found = [self.outcome(self.tables[0], "local", keys)]
        found.append(self.outcome(self.tables[1], engine, keys))
        assert found[1] == found[0]
        return found[0]["record"]

    @staticmethod
    def outcome(table, engine, keys):
        try:
            record = cleave.run(table.save(**keys), engine=engine)
        except cleave.RefusedError as refusal:
            record = refusal.record
        own = {"id", "started_at", "seconds", "files_written", "files_removed", "bytes_written"}
        own |= {"contract_hash", "partitions_written"}
        found = {"record": {key: value for key, value in record.items() if key not in own}}
        for entry in record["inputs"]:
            entry.pop("modified_ns", None)
        if record["version"]:
            found["rows"] = table.rows(*cleave.read(table.path).column_names)
        if record["run"]:
            found["rejects"] = cleave.rejects(table.path, record["run"])
        return json.loads(json.dumps(found, default=str).replace(str(table.folder), ""))


def accounts(pick, count, keys, first=0):
    """Records with quoted line breaks, and some that are bad."""
    return [
        f"{first + pick.randrange(keys)},{'x' if pick.random() < 0.01 else pick.randrange(4)},"
        f'{pick.choice("UUUD")},r{pick.randrange(3)},"n\n{pick.randrange(50 * count)}"'
        for _ in range(count)
    ]


def test_tasks_list_a_large_inbox(tmp_path, cluster):  # noqa: F811
    twins = Twins(tmp_path)
    for key in range(600):
        twins.deliver([f"{key},1,U,r,x"])
    assert twins.run()["records"]["loaded"] == 600
    twins.deliver(["600,1,U,r,x"])
    twins.write("001.csv", b"id,seq,op,region,name\n0,1,U,r,x\n601,1,U,r,x\n")
    assert twins.run()["records"]["loaded"] == 2

    cluster.rounds.clear()
    assert twins.run()["status"] == "nothing_new" and len(cluster.rounds[0]) == 3


@pytest.mark.parametrize("seed", range(6))
def test_keys_are_held_against_the_run_and_the_table(tmp_path, seed):
    pick = random.Random(seed)
    rule = {"unique": ["name"], "scope": "table", "severity": "warning"}
    twins = Twins(tmp_path, FORMATS[seed % 3], quality_rules=[rule], deduplicate=["id"])
    mode = "overwrite_partitions" if seed > 3 else "append"
    twins.each(lambda table: table.target(mode=mode, partition_by="region"))
    duplicates = []
    for scope in ("table", "run", None, "table"):
        twins.each(Table.archive)
        twins.deliver(accounts(pick, 2500, 6000))
        twins.deliver(accounts(pick, 300, 6000))
        twins.each(lambda table: table.contract.pop("deduplicate_scope", None))
        record = twins.run(**{"deduplicate_scope": scope} if scope else {})
        assert (record["status"] == "refused") == (scope is None and mode == "append")
        duplicates.append(record["records"]["duplicates"])
    assert duplicates[0] > 0 and record["checks"][0]["samples"]


def test_a_rule_reads_again_only_for_its_samples(tmp_path, cluster):  # noqa: F811
    twins = Twins(tmp_path, quality_rules=[{"unique": ["id"], "scope": "run"}])
    twins.deliver([f"{at % 3000},1,U,eu,a long enough name" for at in range(9000)])
    assert twins.run()["status"] == "refused"
    assert cluster.reads()[0] > 10 and cluster.reads()[1:] == [1]


@pytest.mark.parametrize("correction", [range(0, 3000), range(10, 3000)])
def test_a_correction_must_keep_the_keys_that_later_runs_relied_on(tmp_path, correction):
    keys = {"deduplicate": ["id"], "deduplicate_scope": "table", "on_changed": "replace"}
    twins = Twins(tmp_path, **keys)
    twins.deliver([f"{at},1,U,eu,first" for at in range(3000)], "a.csv")
    twins.run()
    twins.deliver([f"{at},1,U,eu,second" for at in range(0, 6000, 2)])
    twins.run()
    twins.each(lambda table: cleave.compact(table.path))
    twins.deliver([f"{at},1,U,eu,third" for at in correction], "a.csv")
    assert ("takes 10 keys out" in (twins.run()["reason"] or "")) == (correction.start > 0)


@pytest.mark.parametrize("seed", range(6))
def test_merges_end_alike_on_either_engine(tmp_path, seed):
    pick = random.Random(seed)
    twins = Twins(tmp_path, FORMATS[seed % 3])
    target = MERGE | ({"partition_by": "region"} if seed % 2 else {"latest_by": []})
    twins.each(lambda table: table.target(**target))
    changes = []
    for first, engine in [(0, "spark"), (900, "local"), (500, "spark"), (0, "spark")]:
        twins.deliver(accounts(pick, 2000, 1500, first))
        changes.append(twins.run(engine)["rows"])
    assert min(changes[-1].values()) > 0
    twins.each(lambda table: table.columns(**table.types, size="long"))
    twins.deliver(["1,9,U,r1,wider,5"])
    assert twins.run()["status"] == "published"
    twins.each(lambda table: cleave.rollback(table.path, run=5))


def test_the_ledger_is_the_same_on_either_engine(tmp_path):
    def text(first, end, total=False):
        lines = "".join(f"{at},{at},U,eu,n{at}\n" for at in range(first, end))
        tail = f"Total,{sum(range(first, end))},,,\n" if total else ""
        return f"id,seq,op,region,name\n{lines}{tail}".encode()

    twins = Twins(tmp_path, on_overlap="skip")
    steps = [
        ("spark", {"a.csv": text(0, 2000), "b.csv.gz": gzip.compress(text(5000, 7000))}, 4000),
        ("local", {"copy.csv": text(0, 2000)}, 0),
        ("spark", {"a.csv": text(0, 3000), "cut.csv": text(5000, 6000)}, 1000),
        ("spark", {"c.csv": text(8000, 9000), "d.csv": text(9000, 9500)}, 1500),
        ("spark", {"e.csv": text(8000, 9000), "f.csv": text(5000, 7100)}, 100),
        ("spark", {"g.csv": text(10_000, 12_000, total=True)}, 2000),
        ("spark", {"h.csv": text(10_000, 12_500, total=True)}, 500),
        ("local", {"i.csv": text(9000, 9500)}, 0),
    ]
    for engine, files, loaded in steps:
        for name, data in files.items():
            twins.write(name, data)
        assert twins.run(engine)["records"]["loaded"] == loaded, files.keys()


def test_tasks_verify_checksums_and_report_each_unreadable_file(tmp_path):
    twins = Twins(tmp_path, on_bad_file="hold")
    for name in "abc":
        data = f"id,seq,op,region,name\n1,1,U,eu,{name}\n".encode()
        twins.write(f"{name}.csv", data)
        digest = hashlib.sha256(b"" if name == "b" else data).hexdigest()
        twins.write(f"{name}.csv.sha256", digest.encode())
    twins.write("d.csv.gz", gzip.compress(data * 500)[:-20])
    record = twins.run()
    assert len(record["held"]) == 2 and record["records"]["loaded"] == 2


def test_tasks_look_into_the_files_of_a_large_inbox(tmp_path, cluster):  # noqa: F811
    twins = Twins(tmp_path)
    cluster.goal = lambda: (3, 1 << 20, 1)
    for at in range(300):
        twins.deliver([f"{at},1,U,eu,n"])
    assert twins.run()["records"]["loaded"] == 300
    assert b"is archive" in cluster.rounds[0][0]


def bytes_read():
    return int(re.search(r"rchar: (\d+)", Path("/proc/self/io").read_text())[1])


class Meter:
    """Counts the bytes that this process reads in tasks, and those that it reads otherwise."""

    def __init__(self, tasks):
        self.in_tasks = 0
        tasks.goal = lambda: (2, 4 << 20, 1)
        tasks.run = self.metered(lambda all_tasks, _: [self.once(task) for task in all_tasks])
        tasks.shuffle = self.metered(tasks.shuffle)

    @staticmethod
    def once(task):
        return cleave._native.run_task(task, 1)

    def metered(self, method):
        def call(*arguments):
            before = bytes_read()
            results = method(*arguments)
            self.in_tasks += bytes_read() - before
            return results

        return call

    def run(self, contract):
        self.in_tasks, before = 0, bytes_read()
        record = cleave.run(contract, engine="spark")
        return record, bytes_read() - before - self.in_tasks


MERGED_SALES = {"path": "table", "mode": "merge", "key": "id", "delete_when": "amount < 100"}


@pytest.mark.parametrize(
    "keys",
    [
        {"deduplicate_scope": "table"},
        {"deduplicate": [], "filter": "id > 0", "target": MERGED_SALES | {"latest_by": "seen"}},
        {"schema": [], "derive": {}, "filter": "", "gates": {"min_loaded": 0.9},
         "target": {"path": "table", "storage_format": "delta"}},
    ],
)  # fmt: skip
def test_what_the_driver_reads_does_not_grow_with_the_input(tmp_path, cluster, keys):  # noqa: F811
    meter, spent = Meter(cluster), []
    (tmp_path / "inbox").mkdir()
    contract = contract_in(tmp_path / "spark", **{"quality_rules": [], "format": {}} | keys)
    for day, copies in enumerate([1, 10, 30]):
        data = (HEADER + sales(20_000, day) * copies).encode()
        (tmp_path / f"inbox/{day}.csv").write_bytes(data)
        (tmp_path / f"inbox/{day}.csv.md5").write_text(hashlib.md5(data).hexdigest())
        record, by_driver = meter.run(contract)
        assert record["records"]["rejected"] > 100 * copies
        spent.append(by_driver)
    assert spent[2] - spent[1] < len(data) / 1000


def test_with_a_full_schema_tasks_parse_the_input_once(tmp_path, cluster):  # noqa: F811
    meter = Meter(cluster)
    table = Table(tmp_path, "parquet")
    for _ in range(2):
        lines = (f'{at},1,U,eu,"{"ab" * 200}\n{table.files}"' for at in range(60_000))
        size = table.deliver(*lines).stat().st_size
        meter.run(table.save())
    assert 2 < meter.in_tasks / size < 2.5  # The other read is for the hash.
