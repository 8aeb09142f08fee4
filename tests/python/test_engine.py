"""A run that is split into tasks, with the tasks in this process. Spark's part is tested apart."""

import json
import random
import sys

import pyarrow.dataset as ds
import pytest

import cleave
from archives import PACKERS
from cleave import _native, _shuffle
from engines import CONTRACT, HEADER, contract_in, deliver, outcome, sales
from remotes import WebServer


class Cluster:
    """Runs the last task first, after an attempt at one of them whose result is lost."""

    def __init__(self):
        self.rounds, self.shuffles, self.statements = [], [], []
        self.entry = (True, False, b"", b"")
        self.random = random.Random(1)

    def goal(self):
        return 3, 14_000, 14_000

    def run(self, tasks, is_cancelled):
        self.rounds.append(tasks)
        _native.run_task(tasks[len(tasks) // 2], 2)
        return [_native.run_task(task, 1) for task in tasks[::-1]][::-1]

    def shuffle(self, stages, is_cancelled):
        """Each task gets its messages in a random order."""
        self.shuffles.append(stages)
        partitions = _shuffle.first_partitions(stages)
        for stage, receivers in enumerate([*stages[1:], [None]]):
            list(_shuffle.run_stage(stage, self.random.choice(partitions), 2))
            sent = [pair for own in partitions for pair in _shuffle.run_stage(stage, own, 1)]
            self.random.shuffle(sent)
            partitions = [[] for _ in receivers]
            for place, message in sent:
                partitions[place].append(message)
        return _shuffle.results_by_stage(stages, partitions[0])

    def reads(self):
        """How many splits were read in each job that read any."""
        counts = (sum(b"read split" in task for task in tasks) for tasks in self.rounds)
        return [count for count in counts if count]

    def look_up(self, name, key):
        return self.entry

    def execute(self, statement):
        self.statements.append(statement)


@pytest.fixture
def cluster(monkeypatch):
    cluster = Cluster()
    monkeypatch.setattr("cleave._contracts.SparkCluster", lambda: cluster)
    return cluster


@pytest.fixture
def both(tmp_path, cluster):
    """Runs the contract on each engine, and returns the outcome that they share."""
    deliver(tmp_path, 600)

    def run(dry_run=False, **keys):
        outcomes = []
        for engine in ("local", "spark"):
            try:
                contract = contract_in(tmp_path / engine, **keys)
                record = cleave.run(contract, engine=engine, dry_run=dry_run)
            except cleave.RefusedError as refusal:
                record = refusal.record
            outcomes.append(outcome(tmp_path / engine, record))
        assert outcomes[1] == outcomes[0]
        assert not list(tmp_path.rglob(".cleave-tasks*"))
        return outcomes[0]

    return run


def test_tasks_give_the_local_templates(both, tmp_path):
    both(format=CONTRACT["format"] | {"templates": "note"})
    table = ds.dataset(tmp_path / "spark" / "table").to_table()
    assert set(table["template"].to_pylist()) == {"line", None}


def test_tasks_give_the_local_result_and_go_on_where_a_file_has_grown(both, cluster, tmp_path):
    record = both()["record"]
    assert record["status"] == "published" and min(record["records"].values()) == 0
    assert all(record["records"][name] for name in ("rejected", "repaired", "duplicates"))
    assert all(len(check["samples"]) == 5 for check in record["checks"][:3])
    assert len(cluster.reads()) == 3 and cluster.reads()[0] > 3

    assert both()["record"]["status"] == "nothing_new"
    with open(tmp_path / "inbox/a.csv", "a") as file:
        file.write(sales(400, 4) + "1,unfinished")
    assert both()["record"]["records"]["read"] == 400


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_file_may_grow_while_tasks_read_it(cluster, tmp_path, is_rewritten):
    def change_and_run(tasks, is_cancelled):
        path = tmp_path / "inbox/a.csv"
        text = path.read_text()
        if b"read split" in tasks[-1] and not cluster.reads():
            with path.open("r+") as file:
                file.write((text.replace("x", "y") if is_rewritten else text) + sales(10, 9))
        return Cluster.run(cluster, tasks, is_cancelled)

    deliver(tmp_path, 600)
    (tmp_path / "inbox/b.csv").touch()  # With two files, both are hashed before the read.
    cluster.run = change_and_run
    contract = contract_in(
        tmp_path / "spark", deduplicate=[], quality_rules=[], gates={"min_loaded": 0}
    )
    if is_rewritten:
        with pytest.raises(cleave.IoError, match="changed while"):
            cleave.run(contract, engine="spark")
        return
    assert cleave.run(contract, engine="spark")["records"]["read"] == 1050
    assert cleave.run(contract)["records"]["read"] == 10


def test_tasks_keep_a_file_without_its_last_record_end_apart(cluster, feed):
    feed.deliver("a.csv", "1,a\n2,ha")
    other = feed.deliver("b.csv", "3,c\n")
    feed.call("--dry-run", ready={"quiet_for": "0s"})
    cleave.run(feed.folder / "feed.yaml", engine="spark")
    other.unlink()
    feed.deliver("a.csv", "1,a\n2,half\n")
    cleave.run(feed.folder / "feed.yaml", engine="spark")
    assert sorted(feed.column("name")) == ["a", "c", "half"]
    assert len(cluster.reads()) == 2


def test_tasks_know_the_feeds_names_and_change_the_columns(cluster, feed):
    def run(**keys):
        feed.call("--dry-run", **keys)
        cleave.run(feed.folder / "feed.yaml", engine="spark")

    schema = [{"name": "id", "type": "long", "from": ["No.", "order_id"]}]
    feed.deliver("1", "1,a\n", "No.,name\n")
    run(schema=schema, extra_columns="keep", gates={"min_loaded": 0.5})
    feed.deliver("2", "5,2\n6,three\n", "size,order_id\n")
    run(schema=[*schema, {"name": "age", "type": "int", "optional": True}])
    feed.put("inbox/3", '{"No.": 4, "age": 40}\n{"order_id": 5, "size": 7.5}\n')
    run()
    (reject,) = cleave.rejects(feed.folder / "table")
    fix = feed.put("fix.jsonl", json.dumps(reject | {"text": "6,3"}))
    cleave.run(feed.folder / "feed.yaml", corrected=fix)
    assert feed.table().sort_by("id").to_pydict() == {
        "id": [1, 2, 3, 4, 5],
        "name": ["a", None, None, None, None],
        "size": [None, 5, 6, None, 7.5],
        "age": [None, None, None, 40, None],
    }


def test_keys_that_no_two_tasks_share_take_one_round(both, cluster):
    rules = [{"unique": ["_source_file", "_source_line"]}]
    assert both(deduplicate=[], quality_rules=rules)["record"]["status"] == "published"
    assert len(cluster.reads()) == 1


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"target": {"path": "table", "storage_format": "orc"}}, "published"),
        ({"filter": "false", "quality_rules": [], "target": {"path": "table"}}, "published"),
        ({"schema": [], "derive": {}, "filter": "", "target": {"path": "table"},
          "quality_rules": [], "gates": {}}, "published"),
        ({"quality_rules": [{"unique": ["name"]}]}, "refused"),
        ({"gates": {}}, "refused"),
        ({"dry_run": True}, "dry_run"),
    ],
)  # fmt: skip
def test_each_kind_of_run_ends_alike(both, tmp_path, keys, status):
    assert both(**keys)["record"]["status"] == status
    assert (tmp_path / "spark/_table.cleave").exists() == (status != "dry_run")


def test_a_corrected_file_replaces_only_its_own_rows(both, tmp_path):
    both(on_changed="replace")
    (tmp_path / "inbox/d.csv").write_text(HEADER + sales(300, 5))
    record = both(on_changed="replace")["record"]
    assert len(record["inputs"]) == len(record["replaced"]) == 1


def test_tasks_fill_a_delta_table_whose_script_only_names_it(both, cluster, tmp_path):
    names = {"database": "d", "table": "t", "storage_format": "delta", "old_readers": False}
    assert both(target=CONTRACT["target"] | names)["rows"]
    assert cluster.statements[1:] == [
        f"CREATE TABLE IF NOT EXISTS `d`.`t` USING delta LOCATION 'file:{tmp_path}/spark/table'"
    ]
    assert "USING delta" in (tmp_path / "local/table/_cleave/hive.sql").read_text()


def test_keys_that_change_between_rounds_are_refused(cluster, tmp_path):
    deliver(tmp_path, 600)
    contract = contract_in(tmp_path / "spark", derive={"dt": "1", "id": "floor(random() * 900)"})
    with pytest.raises(cleave.DataError, match="differ each time"):
        cleave.run(contract, engine="spark")


def test_secrets_stay_out_of_results_and_monitoring_out_of_tasks(cluster, tmp_path, monkeypatch):
    deliver(tmp_path, 600)
    monkeypatch.setenv("SALT", "hunter-two")
    monkeypatch.setenv("KEY", "open-sesame")
    derive = CONTRACT["derive"] | {"n": "CAST(name || '${SALT}' AS int)"}
    contract = contract_in(tmp_path / "x", derive=derive, monitoring={"lineage_api_key": "${KEY}"})
    messages = []
    for engine in ("local", "spark"):
        with pytest.raises(cleave.DataError, match=r"\$\{SALT\}") as raised:
            cleave.run(contract, engine=engine)
        messages.append(str(raised.value))
    assert messages[0] == messages[1]
    assert b"open-sesame" not in b"".join(cluster.rounds[0])


@pytest.mark.parametrize("hidden", ["inbox", "spark"])
def test_an_executor_says_which_path_it_cannot_see(cluster, tmp_path, hidden):
    def run_elsewhere(tasks, is_cancelled):
        (tmp_path / hidden).rename(tmp_path / "away")
        try:
            return Cluster().run(tasks, is_cancelled)
        finally:
            (tmp_path / "away").rename(tmp_path / hidden)

    deliver(tmp_path, 600)
    cluster.run = run_elsewhere
    with pytest.raises(cleave.Error, match=f"cannot see '.*/{hidden}/.*shared mount"):
        cleave.run(contract_in(tmp_path / "spark"), engine="spark")
    assert not (tmp_path / "spark/table").exists()


def test_a_failed_job_is_recorded_and_a_late_attempt_leaves_nothing(cluster, tmp_path):
    def lose_the_job(tasks, is_cancelled):
        Cluster.run(cluster, tasks, is_cancelled)
        raise cleave.IoError("the cluster is gone")

    deliver(tmp_path, 600)
    cluster.run = lose_the_job
    with pytest.raises(cleave.IoError, match="is gone"):
        cleave.run(contract_in(tmp_path / "spark"), engine="spark")
    _native.run_task(cluster.rounds[0][0], 1)
    assert [run["status"] for run in cleave.history(tmp_path / "spark/table")] == ["failed"]
    assert not list(tmp_path.rglob("*.parquet")) + list(tmp_path.rglob("staging"))


def test_the_catalog_is_guarded_before_a_run_and_mended_by_the_next(cluster, tmp_path):
    def refuse(statement):
        raise cleave.IoError("no metastore")

    deliver(tmp_path, 40)
    contract = contract_in(
        tmp_path / "spark", target={"database": "d", "table": "t", "storage_format": "orc"}
    )
    cluster.entry = (True, True, b"hdfs://cluster/t", b"")
    with pytest.raises(cleave.UsageError, match="already has `d`.`t` at 'hdfs://cluster/t'"):
        cleave.run(contract, engine="spark")
    cluster.entry, cluster.execute = Cluster().entry, refuse
    with pytest.raises(cleave.IoError, match="version 1 is published, but .* no metastore"):
        cleave.run(contract, engine="spark")
    del cluster.execute
    assert cleave.run(contract, engine="spark")["status"] == "nothing_new"
    script = tmp_path / "spark/warehouse/d.db/_t.cleave/hive.sql"
    assert len(cluster.statements) == 4
    assert set(cluster.statements) < set(script.read_text().split(";\n"))  # It adds its guards.


def test_a_run_makes_only_its_own_entry_anew(cluster, feed):
    feed.deliver("a.csv", "1,a\n")
    feed.call("--dry-run", target={"path": "table", "database": "d", "table": "t"})
    for definition in (b"", b"0badf00d"):
        cluster.entry = (True, True, f"file:{feed.folder}/table".encode(), definition)
        cleave.run(feed.folder / "feed.yaml", engine="spark")
        assert ("DROP TABLE IF EXISTS `d`.`t`" in cluster.statements) == bool(definition)


def test_a_run_adds_a_column_to_its_entry_in_place(cluster, feed):
    feed.run(feed.deliver("a.csv", "1,a\n"), target={"path": "t", "database": "d", "table": "t"})
    definition = json.loads((feed.folder / "_t.cleave/hive.json").read_text())["definition"]
    cluster.entry = (True, True, f"file:{feed.folder}/t".encode(), definition.encode())
    feed.deliver("b.csv", "2,b\n")
    cleave.run(feed.folder / "feed.yaml", settings={"derive.n": "7"}, engine="spark")
    assert "ALTER TABLE `d`.`t` ADD COLUMNS (`n` int)" in cluster.statements
    assert "DROP" not in str(cluster.statements)


def test_the_script_follows_versions_and_quotes_what_users_wrote(feed):
    target = {"path": "it's ${X:-$}{a};b", "database": "d", "table": "t`t", "mode": "overwrite"}
    target["old_readers"] = False
    table = feed.folder / "it's ${a};b"
    script = feed.folder / f"_{table.name}.cleave/hive.sql"
    feed.deliver("a.csv", "1,a\n")
    feed.run(target=target)
    first = script.read_text()
    assert "`d`.`t``t` (\n  `id` bigint,\n  `name` string\n)\nSTORED AS parquet" in first
    assert r"/it\047s \044{a}\073b'" in first and "DROP" not in first

    feed.run(feed.deliver("b.csv", "2,b\n"), target=target | {"partition_by": ["name"]})
    assert all(part in script.read_text() for part in ("BY (`name` string)", "MSCK"))
    for _ in range(2):
        cleave.rollback(table)
        assert "DROP" not in script.read_text() and "PARTITION" not in script.read_text()

    record = feed.run(feed.deliver("c.csv", "3,c\n"), derive={"$${env:HOME}": "1", "a;b": "2"})
    assert "cannot safely be given the name" in record["notes"][-1] and not script.exists()


def test_the_command_says_what_it_lacks(feed):
    feed.deliver("a.csv", "1,a\n")
    assert "local or spark" in feed.call("--engine", "flink", status=2).stderr
    hide = "import sys; sys.modules['pyspark'] = None"
    cases = {
        "cannot start '/no/python'": {"PYSPARK_DRIVER_PYTHON": "/no/python"},
        "needs cleave's Python package": {"PYTHONPATH": ""},
        "needs pyspark": {"PYSPARK_PYTHON": str(feed.folder / "python"), "SPARK_HOME": ""},
    }
    launcher = f"#!{sys.executable}\n{hide}; del sys.argv[:2]; exec(sys.argv[0])\n"
    feed.put("python", launcher).chmod(0o755)
    for message, env in cases.items():
        assert message in feed.call("--engine", "spark", status=2, env=env).stderr


def test_the_command_prints_the_record_of_a_failed_run(feed):
    done = feed.call("--engine", "spark", "--json", "missing.csv", status=1)
    assert json.loads(done.stdout)["status"] == "failed" and "missing.csv" in done.stderr


def test_tasks_reach_a_url_that_needs_its_query(cluster, tmp_path):
    with WebServer() as web:
        web.files = {"/a.csv": (HEADER + sales(600, 1)).encode()}
        web.meddle = lambda request: not request.path.endswith("?key=k") and request.answer(403)
        url = f"http://{web.host}/a.csv?key=k"
        record = cleave.run(contract_in(tmp_path / "spark"), url, engine="spark")
    assert record["records"]["read"] == 600 and cluster.reads()[0] > 1


def test_the_command_runs_on_spark(tmp_path, cli):
    deliver(tmp_path, 600)
    spark = [
        "--master local[2] --driver-java-options -XX:TieredStopAtLevel=1",
        "--conf spark.ui.enabled=false --conf spark.sql.files.maxPartitionBytes=20k",
        f"--conf spark.eventLog.enabled=true --conf spark.eventLog.dir={tmp_path / 'events'}",
        "--conf spark.eventLog.compress=false pyspark-shell",
    ]
    env = {"PYSPARK_SUBMIT_ARGS": " ".join(spark), "SPARK_LOCAL_IP": "127.0.0.1"}
    (tmp_path / "events").mkdir()
    outcomes = []
    for engine in ("local", "spark"):
        contract = contract_in(tmp_path / engine)
        flags = ["--json", "--threads=2", "--set", "filter=name <> '${SALT}'", "--engine", engine]
        done = cli("run", contract, *flags, env=env | {"SALT": "hunter-two"})
        outcomes.append(outcome(tmp_path / engine, json.loads(done.stdout)))
    assert outcomes[1] == outcomes[0]
    events = "".join(
        path.read_text() for path in (tmp_path / "events").rglob("*local-*[0-9]") if path.is_file()
    )
    assert events.count("SparkListenerTaskEnd") > 3 and "hunter-two" not in events + done.stderr


def test_tasks_hold_each_file_to_its_trailer_and_gates(both, tmp_path):
    def deliver_one(name, count, total, amount="0.25"):
        rows = "".join(f"{at},n{at},{amount},2024-03-01 08:00:00,x\n" for at in range(count))
        (tmp_path / "inbox" / name).write_text(f"{HEADER}{rows}T|{count}|{total}\n")

    for path in (tmp_path / "inbox").iterdir():
        path.unlink()
    keys = {
        "trailer": {"pattern": r"T\|(?P<rows>\d+)\|(?P<amount>.*)"},
        "gates": {"max_null_rate": {"amount": 0.1}},
        "filter": "id <> 1",
        "deduplicate": ["id", "amount"],
    }
    deliver_one("a.csv", 2000, "500.01")
    deliver_one("b.csv", 5, "0", amount="")
    failed = {check["name"] for check in both(**keys)["record"]["checks"] if not check["passed"]}
    assert {"trailer.file_1", "max_null_rate.amount.file_2"} <= failed
    deliver_one("a.csv", 2000, "500.00")
    deliver_one("b.csv", 4, "2", amount="0.50")
    assert both(**keys)["record"]["status"] == "published"


@pytest.mark.parametrize(("kind", "is_split"), [("zip", True), ("tar", True), ("tar.gz", False)])
def test_tasks_read_the_members_of_an_archive(both, cluster, tmp_path, kind, is_split):
    files = {path.name: path.read_bytes() for path in sorted((tmp_path / "inbox").iterdir())}
    for name in files:
        (tmp_path / "inbox" / name).unlink()
    (tmp_path / "inbox/a.csv").write_bytes(PACKERS[kind](files))
    assert both()["record"]["status"] == "published"
    assert (cluster.reads()[0] > 1) == is_split
