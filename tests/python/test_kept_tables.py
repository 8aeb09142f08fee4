"""Tables that releases have written, packed by tools/keep_tables.py. Each must open for ever."""

import json
import shutil
import tarfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from deltalake import DeltaTable, QueryBuilder

import cleave
from plain_lakes import on_s3

ARCHIVES = Path(__file__).parents[1] / "tables"
RELEASES = ["0.1.0"]
COLUMNS = ["id", "name", "amount", "seen", "dt"]
ROWS = [
    (1, "林晓", Decimal("12.50"), datetime(2024, 3, 1, 8), date(2024, 3, 1)),
    (2, None, Decimal("-0.01"), None, None),
    (3, "a, b", Decimal(7), datetime(2024, 3, 2, 23, 59, 59, 1), date(2024, 3, 2)),
    (4, "late", Decimal(0), datetime(2024, 3, 1, 9), date(2024, 3, 1)),
]


@pytest.fixture(params=["parquet", "orc", "delta"])
def storage(request):
    return request.param


@pytest.fixture(params=RELEASES)
def table(request, storage, tmp_path):
    with tarfile.open(ARCHIVES / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / storage


def rows_of(table):
    """As cleave reads them, which an independent reader must agree with."""
    if table.name == "delta":
        query = QueryBuilder().register("t", DeltaTable(table))
        theirs = pa.table(query.execute("SELECT * FROM t").read_all())
    else:
        folders = ds.partitioning(pa.schema({"dt": pa.date32()}), flavor="hive")
        theirs = ds.dataset(table, format=table.name, partitioning=folders).to_table()
    ours = cleave.sql(f"FROM '{table}'")
    rows = [
        sorted(tuple(row[name] for name in COLUMNS) for row in read.to_pylist())
        for read in (ours, theirs)
    ]
    assert rows[0] == rows[1]
    return rows[0]


def test_its_rows_history_and_rejects_are_read(table):
    assert rows_of(table) == ROWS
    history = cleave.history(table)
    statuses = [*["published"] * 3, "rolled_back", *["refused"] * 11, "published"]
    assert [run["status"] for run in history] == statuses
    assert history[0]["records"]["loaded"] == 2
    assert "<html" in Path(history[0]["report"]).read_text()
    assert cleave.verify(table)["intact"]
    assert [one["text"] for one in cleave.rejects(table)] == ["x,bad,1,"]
    assert [one["text"] for one in cleave.rejects(table, run=5)] == ["y,refused,1,"]


def test_it_is_rolled_back_and_forth(table):
    mistake = cleave.history(table)[2]["version"]
    cleave.rollback(table)
    assert rows_of(table) == ROWS[:3]
    cleave.rollback(table, to=mistake)
    assert [row[0] for row in rows_of(table)] == [1, 2, 3, 99]
    assert cleave.vacuum(table, keep=0)["files"] == 1
    assert cleave.verify(table)["intact"]


def test_a_further_run_loads_nothing_twice(table):
    contract, inbox = table.with_suffix(".yaml"), table.parent / "inbox"
    assert cleave.run(contract)["status"] == "nothing_new"
    shutil.copy(inbox / "b.csv.gz", inbox / "again.csv.gz")
    with (inbox / "a.csv").open("a") as grown:
        grown.write("5,,,\n")
    (inbox / "c.csv").write_text("id,name,amount,seen\n6,,,\n")
    with pytest.raises(cleave.RefusedError, match="on_overlap: skip"):
        cleave.run(contract)
    assert cleave.run(contract, settings={"on_overlap": "skip"})["records"]["read"] == 2
    assert rows_of(table) == [*ROWS, (5, None, None, None, None), (6, None, None, None, None)]
    assert cleave.verify(table)["intact"]


@pytest.mark.parametrize("is_archived", [False, True])
def test_a_cut_copy_of_an_old_input_is_told(table, is_archived):
    contract, original = table.with_suffix(".yaml"), table.parent / "inbox/a.csv"
    text = original.read_bytes()
    if is_archived:
        cleave.run(contract)
        original.unlink()
    original.with_name("copy.csv").write_bytes(text[: text.index(b"x,bad")])
    with pytest.raises(cleave.RefusedError, match="is the start of"):
        cleave.run(contract)


def test_a_copy_of_an_old_input_is_not_loaded_unasked(table):
    shutil.copy(table.parent / "inbox/a.csv", table.parent / "inbox/twin.csv")
    by_name = {"derive.name": "coalesce(name, left(_source_file, 0))"}
    with pytest.raises(cleave.RefusedError, match="on_overlap: load"):
        cleave.run(table.with_suffix(".yaml"), settings=by_name)


@pytest.mark.parametrize("storage", ["parquet", "orc", "delta"])
def test_the_rows_of_old_files_are_counted_before_an_overwrite(tmp_path, storage):
    """Release 0.1.0 did not note how many rows a data file has."""
    target = {"path": "t", "storage_format": storage, "partition_by": "day"}
    contract = tmp_path / "feed.yaml"
    contract.write_text(json.dumps({"target": target | {"mode": "overwrite_partitions"}}))
    (tmp_path / "a.csv").write_text("id,day\n1,x\n2,x\n3,x\n")
    cleave.run(contract, tmp_path / "a.csv")
    [change] = tmp_path.rglob("change.json")
    change.write_text(change.read_text().replace(',"rows":3', ""))
    (tmp_path / "a.csv").write_text("id,day\n4,x\n")
    with pytest.raises(cleave.RefusedError, match="from 3 rows to 1"):
        cleave.run(contract, tmp_path / "a.csv")


def test_its_text_keeps_formulas_as_earlier_loads_did(table):
    (table.parent / "inbox/c.csv").write_text('id,name,amount,seen\n="5",="007",($1.50),\n')
    cleave.run(table.with_suffix(".yaml"))
    assert rows_of(table)[-1] == (5, '="007"', Decimal("-1.50"), None, None)


def test_it_takes_new_columns_merges_and_upkeep(table):
    contract, inbox = table.with_suffix(".yaml"), table.parent / "inbox"
    cleave.compact(table)
    assert rows_of(table) == ROWS
    cleave.rollback(table, run=cleave.history(table)[1]["run"])
    assert rows_of(table) == [*ROWS[:2], ROWS[3]]
    assert cleave.run(contract)["records"]["loaded"] == 1
    (inbox / "c.csv").write_text("id,name,amount,seen\n2,new,1,\n")
    settings = {"target.mode": "merge", "target.key": "id", "derive.twice": "amount * 2"}
    assert cleave.run(contract, settings=settings)["rows"]["updated"] == 1
    cleave.delete(table, "id = 1", purge=True)
    assert rows_of(table) == [(2, "new", Decimal(1), None, None), *ROWS[2:]]
    assert cleave.sql(f"SELECT sum(twice) AS n FROM '{table}'")["n"].to_pylist() == [2]
    assert cleave.run(contract, settings=settings)["status"] == "nothing_new"
    assert cleave.verify(table)["intact"]


def test_its_format_is_raised_only_by_a_change(table):
    def format_version():
        plain = table.with_name(f"_{table.name}.cleave") / "format.json"
        path = max(table.rglob("change.json"), default=plain)
        return json.loads(path.read_text())["format_version"]

    assert cleave.run(table.with_suffix(".yaml"))["status"] == "nothing_new"
    assert format_version() == 1
    cleave.compact(table)
    assert format_version() == 2


@pytest.mark.parametrize("release", RELEASES)
def test_a_plain_table_at_a_url_takes_what_it_refused(release, s3, tmp_path):
    with tarfile.open(ARCHIVES / f"{release}-url.tar.xz") as archive:
        for member in archive:
            s3.put(f"table/{member.name}", archive.extractfile(member).read())
    lake = on_s3(tmp_path, "orc", s3, has_catalog=True)
    lake.columns(id="long", region="string")
    first = [(2, "y"), (3, "y"), (4, "x")]
    assert lake.rows() == first and len(cleave.history(lake.path)) == 5

    lake.target(partition_by=["region"])
    lake.load("5,x", "6,z")
    assert lake.ids() == [2, 3, 4, 5, 6]
    lake.target(partition_by=["region"], mode="merge", key="id")
    lake.load("2,x")
    assert lake.rows() == [(2, "x"), (3, "y"), (4, "x"), (5, "x"), (6, "z")]
    cleave.rollback(lake.path, to=4)
    assert lake.ids() == [4, 98, 99]
    cleave.rollback(lake.path)
    assert lake.rows() == first
