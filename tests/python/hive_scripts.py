"""Tests of `hive.sql` for any engine. A module that imports them supplies the fixture `sql`."""

import itertools
import json

import pytest

import cleave
from sql_shells import SqlError

TABLE_NUMBERS = itertools.count()


@pytest.fixture
def catalog(sql, feed):
    class Catalog:
        table = f"t{next(TABLE_NUMBERS)}"
        name = f"d.{table}"

        def load(self, rows, header="id,name\n", folder="it's 林", **target):
            self.folder = feed.folder / folder
            target |= {"path": folder, "database": "d", "table": self.table}
            return feed.run(feed.deliver(f"{next(TABLE_NUMBERS)}", rows, header), target=target)

        def run_script(self):
            script = self.folder.with_name(f"_{self.folder.name}.cleave") / "hive.sql"
            for statement in script.read_text().split(";\n")[:-1]:
                sql(statement)

        def shown(self, columns="id, name"):
            self.run_script()
            return sorted(sql(f"SELECT {columns} FROM {self.name}"))

    sql("CREATE DATABASE IF NOT EXISTS d")
    return Catalog()


@pytest.mark.parametrize("storage", ["parquet", "orc"])
def test_the_script_shows_structs_times_and_capitals(catalog, feed, storage):
    zone, clock = ("Z", "01") if storage == "parquet" else ("", "08")
    user = {"Id": 7, "timestamp": f"2024-03-01T08:00:00{zone}", "long": {"1st": [{"map": "x"}]}}
    inner = "struct<`1st`:array<struct<map:string>>>"
    feed.contract["schema"] = [
        {"name": "Key", "type": "long"},
        {"name": "user", "type": f"struct<Id:int,timestamp:timestamp,long:{inner}>"},
        {"name": "tags", "type": "map<string,struct<date:decimal(5,2)>>"},
    ]
    record = {"Key": 1, "user": user, "tags": {"a": {"date": 1.25}}}
    catalog.load(json.dumps(record) + "\n", "", storage_format=storage)
    parts = "`key`, `user`.id, CAST(`user`.`timestamp` AS string), `user`.`long`.`1st`[0].`map`"
    for _ in range(2):
        assert catalog.shown(f"{parts}, tags['a'].`date`") == [
            f"1\t7\t2024-03-01 {clock}:00:00\tx\t1.25"
        ]
    assert catalog.shown("sum(`key`), sum(`user`.id)") == ["1\t7"]


def test_the_script_follows_partitions(catalog, sql, feed):
    keys = {"mode": "overwrite", "partition_by": ["name"]}
    catalog.load("1,a\n2,it's 8:00/林\n3,\n", **keys)
    *named, null = catalog.shown()
    assert named == ["1\ta", "2\tit's 8:00/林"]
    assert null in ("3\tnull", "3\t__HIVE_DEFAULT_PARTITION__")  # As Spark and Hive show it.
    catalog.load("4,b\n", **keys)  # Nobody runs this one's script.
    catalog.load("5,a\n", **keys)
    assert catalog.shown() == ["5\ta"] and sql(f"SHOW PARTITIONS {catalog.name}") == ["name=a"]
    cleave.rollback(catalog.folder)
    assert catalog.shown() == ["4\tb"]
    cleave.rollback(catalog.folder, to=0)
    assert catalog.shown() == sql(f"SHOW PARTITIONS {catalog.name}") == []


def test_the_script_drops_a_null_partition_of_any_type(catalog, sql):
    catalog.load(",a\n1,b\n", mode="overwrite", partition_by=["id"])
    assert len(catalog.shown()) == 2
    catalog.load("2,c\n", mode="overwrite", partition_by=["id"])
    assert catalog.shown() == ["2\tc"] and sql(f"SHOW PARTITIONS {catalog.name}") == ["id=2"]


@pytest.mark.parametrize("is_reused", [False, True])
def test_the_script_stops_at_a_table_that_it_did_not_make(catalog, sql, is_reused):
    def described():
        questions = ["SHOW TBLPROPERTIES", "SHOW PARTITIONS", "SELECT * FROM"]
        return [sql(f"{question} {catalog.name}") for question in questions]

    if is_reused:
        catalog.load("1,a\n", mode="overwrite")
        catalog.run_script()
        sql(f"DROP TABLE {catalog.name}")
    sql(f"CREATE TABLE {catalog.name} (id bigint) PARTITIONED BY (name string) STORED AS parquet")
    sql(f"INSERT INTO {catalog.name} PARTITION (name = 'theirs') VALUES (9)")
    before = described()
    for rows in ["2,b\n", "3,c\n"]:
        catalog.load(rows, mode="overwrite", partition_by=["name"])
        with pytest.raises(SqlError, match="another table|does not exist in"):
            catalog.run_script()
    assert described() == before and before[-1] == ["9\ttheirs"]


def test_an_outdated_entry_stops_the_script_until_it_is_dropped(catalog, sql, feed):
    catalog.load("1,a\n", mode="overwrite")
    assert catalog.shown() == ["1\ta"]
    assert not catalog.load("2,b\n", mode="overwrite")["notes"]
    assert catalog.shown() == ["2\tb"]
    feed.contract["schema"][0]["type"] = "boolean"
    assert "drop it there" in catalog.load("true,c\n", mode="overwrite")["notes"][-1]
    with pytest.raises(SqlError, match="outdated entry|does not exist in"):
        catalog.run_script()
    sql(f"DROP TABLE {catalog.name}")
    assert catalog.shown("IF(id, 1, 0), name") == ["1\tc"]
    cleave.rollback(catalog.folder, to=0)
    assert catalog.shown() == []


@pytest.mark.parametrize("partition_by", [[], ["name"]], ids=["whole", "partitioned"])
def test_the_script_keeps_an_entry_that_gains_a_column(catalog, sql, feed, partition_by):
    keys = {"storage_format": "orc", "partition_by": partition_by}
    catalog.load("1,a\n", **keys)
    catalog.run_script()
    sql(f"ALTER TABLE {catalog.name} SET TBLPROPERTIES ('team' = 'billing')")
    feed.contract["derive"] = {"n": "7"}
    advice = catalog.load("2,a\n", **keys)["notes"][-1]
    if not getattr(sql, "is_hive", False):
        with pytest.raises(SqlError, match="outdated entry"):
            catalog.run_script()
        if partition_by:
            assert "in Spark, drop" in advice
            return
        sql(advice.partition("run: ")[2])
    for _ in range(2):
        assert catalog.shown("id, coalesce(n, 0)") == ["1\t0", "2\t7"]
    assert "team\tbilling" in sql(f"SHOW TBLPROPERTIES {catalog.name}")

    assert "drop it there" in cleave.rollback(catalog.folder)["notes"][-1]
    with pytest.raises(SqlError, match="outdated entry|does not exist in"):
        catalog.run_script()
