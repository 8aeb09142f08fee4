"""`target.metastore` with Hive 4's real Metastore. Hive 4 and Spark read what cleave registers."""

import itertools
import os
import re
import select
import socket
import socketserver
import threading

import pytest

from feeds import Feed
from hives import kerberized
from remotes import free_ports
from sql_shells import SqlError

pytestmark = pytest.mark.slow

NUMBERS = itertools.count()
CALL = re.compile(rb"\x80\x01\x00\x01\0\0\0.([a-zA-Z_]+)", re.DOTALL)
PARTITIONED = {"storage_format": "orc", "partition_by": ["name"]}


class Relay(socketserver.BaseRequestHandler):
    """Notes each call on its way to the Metastore, and hangs up at the one in `server.fails_at`."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.behind)) as behind:
            while True:
                source = select.select([self.request, behind], [], [])[0][0]
                data = source.recv(1 << 20)
                if source is self.request and (call := CALL.match(data)):
                    name = call[1].decode().removesuffix("_with_environment_context")
                    self.server.calls.append(name.removesuffix("_req"))
                    if self.server.calls[-1] == self.server.fails_at:
                        return
                if not data:
                    return
                (behind if source is self.request else self.request).sendall(data)


class HiveFeed(Feed):
    def __init__(self, folder, cli, put, relay, engines):
        super().__init__(folder, cli, put)
        self.relay, self.engines = relay, engines
        table = f"t{os.getpid()}_{next(NUMBERS)}"
        self.name = f"lake.{table}"
        url = f"thrift://127.0.0.1:{relay.server_address[1]}"
        self.target = {"path": "table", "database": "lake", "table": table, "metastore": url}

    def load(self, rows, header="id,name\n", status=0, **target):
        self.target |= target
        path = self.deliver(f"{next(NUMBERS)}", rows, header)
        return self.call(path, target=self.target, status=status)

    def changes(self):
        """The calls that changed something, since this was last asked."""
        calls, self.relay.calls = self.relay.calls, []
        return [call for call in calls if not call.startswith(("get_", "set"))]

    def shown(self, columns="id, name", rest=""):
        in_hive, in_spark = (
            sorted(sql(f"SELECT {columns} FROM {self.name} {rest}")) for sql in self.engines
        )
        assert in_hive == in_spark
        return in_hive

    def partitions(self):
        return sorted(self.engines[0](f"SHOW PARTITIONS {self.name}"))

    def facts(self, partition=""):
        lines = self.engines[0](f"DESCRIBE FORMATTED {self.name} {partition}")
        rows = [[cell.strip() for cell in line.split("\t") if cell.strip()] for line in lines]
        return {row[0]: row[1:] if len(row) > 2 else row[1] for row in rows if len(row) > 1}


@pytest.fixture
def lake(metastore, hive, hive_spark, isolated, tmp_path, cli, put):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.behind, relay.calls, relay.fails_at = metastore.port, [], None
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        yield HiveFeed(tmp_path, cli, put, relay, [hive, hive_spark])
        relay.shutdown()


@pytest.fixture
def database(hive):
    hive("CREATE DATABASE IF NOT EXISTS lake")


@pytest.mark.parametrize(
    ("storage", "zone", "clock", "old_readers"),
    [("orc", "", "08", True), ("parquet", "Z", "01", True), ("parquet", "Z", "01", False)],
)
def test_both_engines_read_each_type(lake, storage, zone, clock, old_readers):
    lake.contract["schema"] = [
        {"name": "Key", "type": "int"},
        {"name": "seen", "type": "timestamp"},
        {"name": "amount", "type": "decimal(12,2)"},
        {"name": "who", "type": "struct<Name:string,tags:array<map<string,long>>>"},
        {"name": "day", "type": "date"},
    ]
    record = f'{{"Key": 1, "seen": "2024-03-01T08:00:00.25{zone}", "amount": "-1234567890.12", '
    record += '"who": {"Name": "林", "tags": [{"a": 7}]}, "day": "2024-03-01"}\n'
    keys = {"storage_format": storage, "partition_by": ["day"], "old_readers": old_readers}
    lake.load(record, "", path="it's 林", **keys)
    assert lake.shown("`key`, seen, amount, who.name, who.tags[0]['a'], `day`") == [
        f"1\t2024-03-01 {clock}:00:00.25\t-1234567890.12\t林\t7\t2024-03-01"
    ]
    assert lake.engines[1](f"DESCRIBE {lake.name}")[0].startswith("Key\tint")
    lake.changes()
    lake.call()
    assert lake.changes() == []


def test_zoneless_parquet_is_for_spark_alone(lake, hive, hive_spark):
    lake.contract["schema"] = [{"name": "id", "type": "timestamp"}, {"name": "name"}]
    lake.load("2024-03-01 08:00:00,a\n", partition_by=["name"])
    lake.contract["derive"] = {"n": "7"}
    lake.load("2024-03-02 08:00:00,b\n")
    assert sorted(hive_spark(f"SELECT typeof(id), * FROM {lake.name}")) == [
        "timestamp_ntz\t2024-03-01 08:00:00\tNULL\ta",
        "timestamp_ntz\t2024-03-02 08:00:00\t7\tb",
    ]
    with pytest.raises(SqlError):
        hive(f"SELECT id FROM {lake.name}")


def test_each_kind_of_change_takes_one_call(lake, database, hive):
    lake.load('1,a\n2,it\'s 8:00/林%41\n3,\n4,"NULL"\n5,a\n', **PARTITIONED)
    assert lake.changes() == ["create_table", "add_partitions"]
    named = ["1\ta", "2\tit's 8:00/林%41", "4\tNULL", "5\ta"]
    assert lake.shown(rest="WHERE name IS NOT NULL") == named
    assert lake.engines[1](f"SELECT id FROM {lake.name} WHERE name IS NULL") == ["3"]
    facts = lake.facts("PARTITION (name = 'a')")
    (file,) = (lake.folder / "table/name=a").iterdir()
    assert (facts["numRows"], facts["numFiles"]) == ("2", "1")
    assert facts["totalSize"] == str(file.stat().st_size)
    assert "true" in facts["COLUMN_STATS_ACCURATE"]

    lake.load("6,a\n7,\n8,b\n9,c\n")
    assert lake.changes() == ["add_partitions", "alter_partitions", "alter_table"]
    assert lake.facts("PARTITION (name = 'a')")["numRows"] == "3"
    assert lake.facts()["numRows"] == "9"
    assert "9 rows" in str(lake.engines[1](f"DESCRIBE EXTENDED {lake.name}"))

    lake.cli("compact", "table")
    assert lake.facts("PARTITION (name = 'a')")["numFiles"] == "1"
    lake.changes()
    lake.cli("delete", "table", "--where", "id IN (2, 3, 5, 7)")
    assert lake.changes() == ["alter_partitions", "drop_partitions", "alter_table"]
    assert lake.partitions() == ["name=NULL", "name=a", "name=b", "name=c"]
    lake.cli("rollback", "table", "--run", 2)
    assert lake.shown() == ["1\ta", "4\tNULL"] and lake.partitions() == ["name=NULL", "name=a"]
    lake.cli("rollback", "table", "--to", 0)
    assert lake.shown() == lake.partitions() == []
    lake.cli("rollback", "table", "--to", 1)
    assert lake.shown("id") == list("12345")


def test_columns_change_in_place_and_keep_what_others_added(lake, hive):
    lake.contract["schema"][0]["type"] = "int"
    lake.load("1,a\n", provenance=True, **PARTITIONED)
    hive(f"ALTER TABLE {lake.name} SET TBLPROPERTIES ('team' = 'billing')")
    hive(f"ALTER TABLE {lake.name} CHANGE id id int COMMENT 'the order'")
    hive(f"ALTER TABLE {lake.name} SET OWNER ROLE public")
    lake.contract["schema"][0]["type"] = "long"
    lake.contract["schema"].append({"name": "paid", "type": "decimal(5,2)"})
    lake.load("5000000000,a,1.25\n", "id,name,paid\n")
    assert lake.shown("id, paid") == ["1\tNULL", "5000000000\t1.25"]
    assert lake.facts("PARTITION (name = 'a')")["paid"] == "decimal(5,2)"
    lake.cli("rollback", "table")
    facts = lake.facts()
    assert facts["id"] == ["int", "the order"] and "paid" not in facts
    assert (facts["team"], facts["OwnerType:"]) == ("billing", "ROLE")
    lake.load("2,b,3\n", "id,name,paid\n", mode="overwrite", storage_format="parquet")
    assert lake.shown() == ["2\tb"] and "drop_table" not in lake.changes()

    lake.load("3,c,4\n", "id,name,paid\n", partition_by=[])
    assert lake.shown() == ["3\tc"] and "drop_table" in lake.changes()
    assert lake.facts()["numRows"] == "1" and "true" in lake.facts()["COLUMN_STATS_ACCURATE"]


def test_the_next_run_repairs_a_failed_update(lake):
    lake.load("1,a\n", **PARTITIONED)
    lake.relay.fails_at = "add_partitions"
    error = lake.load("2,b\n", status=1).stderr
    assert "version 2 is published, but the catalog was not updated" in error
    assert lake.shown() == ["1\ta"]
    lake.relay.fails_at = "drop_partitions"
    assert "nothing new" in lake.call().stderr and lake.shown() == ["1\ta", "2\tb"]
    assert "version 1 is published" in lake.cli("rollback", "table", status=1).stderr
    lake.relay.fails_at = None
    lake.call(min((lake.folder / "inbox").iterdir(), key=lambda path: int(path.name)))
    assert lake.partitions() == ["name=a"]


@pytest.mark.parametrize("store", ["s3", "hdfs"])
@pytest.mark.parametrize("partition_by", [[], ["name"]], ids=["whole", "partitioned"])
def test_a_table_at_a_url_switches_folders(lake, request, store, partition_by):
    store = request.getfixturevalue(store)
    path, mode = f"{store.url}/table", "overwrite_partitions" if partition_by else "overwrite"
    lake.load("1,a:b\n", path=path, mode=mode, storage_format="orc", partition_by=partition_by)
    assert lake.shown() == ["1\ta:b"]
    lake.changes()
    lake.load("2,a:b\n3,a:b\n")
    assert lake.changes() == ["alter_partitions"] * len(partition_by) + ["alter_table"]
    assert lake.shown() == ["2\ta:b", "3\ta:b"]
    facts = lake.facts("PARTITION (name = 'a:b')" if partition_by else "")
    assert facts["numRows"] == "2" and "true" in facts["COLUMN_STATS_ACCURATE"]
    lake.cli("rollback", path)
    assert lake.shown() == ["1\ta:b"]
    assert "table/_cleave/shown/00000003/_SUCCESS" in store.files()
    lake.cli("rollback", path)
    assert lake.shown() == []


def test_a_delta_table_is_registered_as_spark_would(lake):
    lake.load("1,a\n", storage_format="delta")
    lake.changes()
    lake.load("2,b\n")
    facts = lake.facts()
    assert facts["spark.sql.sources.provider"] == "delta" and lake.changes() == []
    assert facts["path"] == f"file:{lake.folder}/table"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CREATE VIEW {} AS SELECT 1 AS id", "is a view"),
        ("CREATE EXTERNAL TABLE {} (id int) STORED AS orc", "not at"),
        ("TRANSACTIONAL {} default", "is a transactional table"),
        ("TRANSACTIONAL {} insert_only", "is a transactional table"),
    ],
)
def test_a_name_in_use_stops_the_run_before_it_reads(lake, hive, database, statement, message):
    hive(statement.format(lake.name))
    assert message in lake.load("1,a\n", status=2).stderr
    assert lake.changes() == [] and not (lake.folder / "table").exists()


def test_an_entry_that_others_made_only_gains(lake, hive, database):
    url = lake.target.pop("metastore")
    lake.load("1,a\n", **PARTITIONED)
    hive(
        f"CREATE EXTERNAL TABLE {lake.name} (id decimal(20,0)) PARTITIONED BY (name string) "
        f"STORED AS orc LOCATION 'file:{lake.folder}/table'"
    )
    hive(f"ALTER TABLE {lake.name} SET SERDEPROPERTIES ('team' = 'billing')")
    hive(f"ALTER TABLE {lake.name} ADD PARTITION (name = 'x') LOCATION 'file:{lake.folder}/x'")
    lake.contract["derive"] = {"n": "7"}
    lake.load("2,b\n", metastore=url)
    assert sorted(hive(f"SELECT * FROM {lake.name}")) == ["1\tNULL\ta", "2\t7\tb"]
    assert lake.facts("PARTITION (name = 'b')")["team"] == "billing"
    lake.cli("rollback", "table")
    facts = lake.facts()
    assert facts["id"] == "decimal(20,0)" and not any(key.startswith("cleave") for key in facts)
    assert lake.partitions() == ["name=a", "name=x"]


def test_the_first_server_that_answers_is_used(lake, metastore):
    lake.load("1,a\n", metastore=f"thrift://127.0.0.1:{free_ports(1)[0]}, {metastore.url}")
    assert lake.shown() == ["1\ta"]


@pytest.mark.parametrize("protection", ["authentication", "integrity", "privacy"])
def test_kerberos(hive4, kdc, feed, isolated, tmp_path, protection):
    secure = kerberized(kdc, tmp_path, protection)
    target = {"path": "table", "database": "d", "table": "t", "metastore": "auto", **PARTITIONED}
    no_ticket = kdc.env | {"KRB5CCNAME": f"FILE:{tmp_path}/none"}
    with hive4.metastore(tmp_path, **secure) as server:
        site = {"HIVE_CONF_DIR": str(server.site)}
        # The call that adds these is longer than one frame of SASL.
        feed.deliver("a.csv", "".join(f"{n},{'x' * 200}{n}\n" for n in range(100)))
        error = feed.call(target=target, env=no_ticket | site, status=1).stderr
        assert "there is no Kerberos ticket" in error
        feed.call(env=kdc.kinit("tester", tmp_path / "tickets") | site)

        keytab = no_ticket | {"KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}
        feed.deliver("b.csv", "100,b\n")
        error = feed.call(target=target | {"metastore": server.url}, env=keytab, status=1).stderr
        assert "if it needs Kerberos" in error
        address = f"{server.url}?principal=hive/localhost"
        feed.call(target=target | {"metastore": address}, env=keytab)
        error = feed.call("--set", "target.path=other", env=keytab, status=2).stderr
        assert f"d.t is at 'file:{tmp_path}/table'" in error


def test_both_engines_read_kerberized_hdfs(hive4, kdc, kerberized_hadoop, kerberized_hdfs, feed):
    secure = kerberized(kdc, feed.folder, hadoop=kerberized_hadoop)
    target = {"path": f"{kerberized_hdfs.url}/table", "database": "d", "table": "t"}
    target |= {"metastore": "auto", "mode": "overwrite_partitions", **PARTITIONED}
    with hive4.metastore(feed.folder, **secure) as server:
        feed.deliver("a.csv", "1,a\n2,a\n")
        feed.call(target=target, env={"HIVE_CONF_DIR": str(server.site)})
        for engine in (hive4.hive, hive4.spark):
            with engine(feed.folder, server) as sql:
                assert sorted(sql("SELECT * FROM d.t")) == ["1\ta", "2\ta"]


def test_old_dates_keep_their_day_in_parquet(lake):
    lake.contract["schema"] = [
        {"name": "id", "type": "date"},
        {"name": "name", "type": "timestamp"},
    ]
    lake.load("1500-06-01,1890-06-01T12:00:00Z\n")
    assert lake.shown() == ["1500-06-01\t1890-06-01 05:00:00"]
