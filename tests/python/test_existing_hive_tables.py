"""Loads into external tables that real Hive 4 created and filled."""

import itertools
import json
import shutil
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pytest

import cleave

pytestmark = pytest.mark.slow

COLUMNS = "id int, qty smallint, code varchar(3), amount decimal(8,2), seen timestamp"
HEADER = "Day,Amount,ID,Code,Seen,Qty\n"
TABLE_NUMBERS = itertools.count()


class Existing:
    """Hive has put order 1 into the day 1, and order 2 into the day 2."""

    def __init__(self, folder, hive, metastore, location=None, storage="orc"):
        self.folder, self.hive = folder, hive
        self.table = f"existing_{next(TABLE_NUMBERS)}"
        self.name = f"default.{self.table}"
        self.path = location or str(folder / "orders")
        hive(
            f"CREATE EXTERNAL TABLE {self.name} ({COLUMNS}) PARTITIONED BY (day int) "
            f"STORED AS {storage} LOCATION '{location or f'file:{self.path}'}'"
        )
        for key in (1, 2):
            self.insert(key, key)
        self.target = {"database": "default", "table": self.table, "metastore": metastore.url}
        self.files = itertools.count()

    def insert(self, key, day):
        values = f"({key}, 1, 'old', 1.50, '2024-03-01 08:00:00')"
        self.hive(f"INSERT INTO {self.name} PARTITION (day={day}) VALUES {values}")

    def run(self, *lines, header=HEADER, target=None, **keys):
        source = self.folder / f"{next(self.files)}.csv"
        source.write_text(header + "".join(f"{line}\n" for line in lines))
        contract = {"source_path": str(source), "target": self.target | (target or {})} | keys
        (self.folder / "feed.yaml").write_text(json.dumps(contract))
        return cleave.run(self.folder / "feed.yaml")

    def orders(self):
        """Each order's id and day, which Hive and cleave must give alike."""
        rows = self.hive(f"SELECT id, day FROM {self.name}")
        found = sorted(tuple(map(int, row.split("\t"))) for row in rows)
        own = cleave.read(self.path)
        assert sorted(zip(own[0].to_pylist(), own[-1].to_pylist(), strict=True)) == found
        asked = cleave.sql(f"SELECT id, day FROM '{self.path}' ORDER BY id, day")
        assert [tuple(row.values()) for row in asked.to_pylist()] == found
        return found

    def declarations(self):
        return [
            tuple(map(str.strip, row.split("\t")[:2])) for row in self.hive(f"DESC {self.name}")
        ]


def order(key, day, amount="2.25", code="new", qty=7):
    return f"{day},{amount},{key},{code},2024-03-02 09:30:00.123,{qty}"


@pytest.fixture
def existing(tmp_path, hive, metastore):
    return Existing(tmp_path, hive, metastore)


def test_an_append_keeps_the_location_the_types_and_the_files(existing, hive, hive_spark, tmp_path):
    declared = existing.declarations()
    theirs = {path: path.read_bytes() for path in tmp_path.glob("orders/day=*/0*")}
    existing.run(order(3, 2), order(4, 3))
    assert existing.orders() == [(1, 1), (2, 2), (3, 2), (4, 3)]
    for sql in (hive, hive_spark):
        assert sql(f"SELECT * FROM {existing.name} WHERE id = 4") == [
            "4\t7\tnew\t2.25\t2024-03-02 09:30:00.123\t3"
        ]
    assert existing.declarations() == declared
    assert len(list(tmp_path.glob("orders/day=2/[0p]*"))) == 2

    existing.insert(5, 3)
    cleave.rollback(existing.path)
    assert existing.orders() == [(1, 1), (2, 2), (5, 3)]
    cleave.vacuum(existing.path, keep=0)
    assert len(theirs) == 2 and all(path.read_bytes() == was for path, was in theirs.items())

    for misfit, declaration in [
        ({"qty": 40_000}, "smallint"),
        ({"code": "long"}, r"varchar\(3\)"),
        ({"amount": "1.234"}, r"decimal\(8,2\)"),
        ({"amount": "1234567"}, r"decimal\(8,2\)"),
    ]:
        with pytest.raises(cleave.RefusedError, match=f"line 3: .* table's {declaration}"):
            existing.run(order(6, 1, code="日本語"), order(7, 1, **misfit), order(8, 1))
    with pytest.raises(cleave.RefusedError, match="'qty'"):
        existing.run("1,2.25,9,new,2024-03-02 09:30:00", header="Day,Amount,ID,Code,Seen\n")
    with pytest.raises(cleave.UsageError, match=r"partitioned by \[day\]"):
        existing.run(order(6, 1), target={"partition_by": ["id"]})
    with pytest.raises(cleave.UsageError, match="table is orc"):
        existing.run(order(6, 1), target={"storage_format": "parquet"})

    existing.run(order(6, 1) + ",Oslo", header=f"{HEADER.strip()},City\n", extra_columns="keep")
    assert existing.declarations()[:6] == [*declared[:5], ("city", "string")]
    assert sorted(hive(f"SELECT id, city FROM {existing.name} WHERE day = 1")) == [
        "1\tNULL",
        "6\tOslo",
    ]
    existing.run(order(7, 1) + ",Bern", header=f"{HEADER.strip()},City\n")
    cleave.rollback(existing.path, to=0)
    assert existing.orders() == [(1, 1), (2, 2), (5, 3)]
    assert all(path.read_bytes() == was for path, was in theirs.items())


@pytest.mark.parametrize("place", ["disk", "s3"])
def test_replaced_files_of_others_can_come_back(tmp_path, hive, metastore, s3, place):
    location = s3.url.replace("s3:", "s3a:") + "/orders" if place == "s3" else None
    existing = Existing(tmp_path, hive, metastore, location)
    existing.run(order(3, 1), target={"mode": "overwrite_partitions", "partition_by": ["day"]})
    assert existing.orders() == [(2, 2), (3, 1)]
    existing.insert(4, 1)  # Hive gives this file the name that the replaced one had.
    existing.run(order(4, 2), order(5, 2), target={"mode": "merge", "key": "ID"})
    assert existing.orders() == [(2, 2), (3, 1), (4, 2), (5, 2)]
    cleave.compact(existing.path)
    cleave.delete(existing.path, "id = 2")
    assert existing.orders() == [(3, 1), (4, 2), (5, 2)]
    for _ in range(4):
        cleave.rollback(existing.path)
    assert existing.orders() == [(1, 1), (2, 2), (4, 1)]
    assert cleave.verify(existing.path)["intact"]


def test_a_partition_keeps_a_folder_that_is_spelled_otherwise(existing, hive, hive_spark, tmp_path):
    shutil.copytree(tmp_path / "orders/day=1", tmp_path / "orders/Day=03")
    location = f"file:{tmp_path}/orders/Day=03"
    hive_spark(f"ALTER TABLE {existing.name} ADD PARTITION (day='03') LOCATION '{location}'")
    existing.run(order(4, 3))
    assert existing.orders() == [(1, 1), (1, 3), (2, 2), (4, 3)]
    existing.run(order(5, 3), target={"mode": "overwrite_partitions", "partition_by": ["day"]})
    assert existing.orders() == [(1, 1), (2, 2), (5, 3)]
    assert not (tmp_path / "orders/day=3").exists()
    with pytest.raises(cleave.UsageError, match="did not create"):
        existing.run(order(6, 1), target={"metastore": None, "path": existing.path})


def test_a_dropped_partition_stays_dropped(existing, hive):
    existing.run(order(3, 1))
    hive(f"ALTER TABLE {existing.name} DROP PARTITION (day=1)")
    cleave.compact(existing.path)
    existing.run(order(1, 2), target={"mode": "merge", "key": "ID"})
    assert existing.orders() == [(1, 2), (2, 2)]
    with pytest.raises(cleave.RefusedError, match="is no partition"):
        existing.run(order(4, 1))
    assert hive(f"SHOW PARTITIONS {existing.name}") == ["day=2"]


def test_parquet_takes_times_with_a_zone(tmp_path, hive, hive_spark, metastore):
    existing = Existing(tmp_path, hive, metastore, storage="parquet")
    with pytest.raises(cleave.RefusedError, match="format.timezone"):
        existing.run(order(3, 1))
    existing.run(order(2, 1), format={"timezone": "UTC"}, target={"mode": "merge", "key": "ID"})
    cleave.compact(existing.path)
    assert existing.orders() == [(1, 1), (2, 1)]
    for sql in (hive, hive_spark):
        assert sorted(sql(f"SELECT id, amount, cast(seen AS string) FROM {existing.name}")) == [
            "1\t1.50\t2024-03-01 08:00:00",
            "2\t2.25\t2024-03-02 02:30:00.123",
        ]


def test_the_orc_files_of_hive_1_are_read_by_position(existing, hive, tmp_path):
    def write(names):
        values = [
            pa.array([9], pa.int32()),
            pa.array([1], pa.int16()),
            ["abc"],
            pa.array([Decimal("3.75")], pa.decimal128(8, 2)),
        ]
        pyarrow.orc.write_table(pa.table(values, names), tmp_path / "orders/day=1/000009_0")

    existing.run(order(3, 1))
    write(["id", "quantity", "code", "amount"])
    with pytest.raises(cleave.DataError, match="'quantity' where the table has 'qty'"):
        cleave.compact(existing.path)
    write([f"_col{at}" for at in range(4)])
    cleave.compact(existing.path)
    assert hive(f"SELECT qty, code, amount FROM {existing.name} WHERE id = 9") == ["1\tabc\t3.75"]


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ("(id int) STORED AS textfile", "not stored as plain ORC"),
        ("(id int) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS orc", "bucketed"),
        ("(id int, tags array<char(2)>) STORED AS orc", r"'tags' has the type array<char\(2\)>"),
        ("(id int) PARTITIONED BY (day int) STORED AS orc", "day=1 is at '.*/elsewhere'"),
    ],
)
def test_other_tables_are_refused_by_name(tmp_path, hive, metastore, put, definition, reason):
    table = f"existing_{next(TABLE_NUMBERS)}"
    hive(f"CREATE EXTERNAL TABLE {table} {definition} LOCATION 'file:{tmp_path}/t'")
    if "PARTITIONED" in definition:
        hive(f"ALTER TABLE {table} ADD PARTITION (day=1) LOCATION 'file:{tmp_path}/elsewhere'")
    target = {"database": "default", "table": table, "metastore": metastore.url}
    source = put("a.csv", "id,day\n1,1\n")
    with pytest.raises(cleave.UsageError, match=reason):
        cleave.run(put("feed.yaml", json.dumps({"source_path": str(source), "target": target})))
    assert list(tmp_path.glob("t/*")) == []
