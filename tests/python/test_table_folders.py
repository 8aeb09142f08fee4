"""A table's folder stays readable, and other outputs stay out of it."""

import duckdb
import polars as pl
import pytest

import cleave


@pytest.mark.parametrize("mode", ["append", "overwrite", "overwrite_partitions"])
def test_a_partitioned_table_without_rows_shows_its_columns(feed, mode):
    feed.deliver("a", "")
    record = feed.run(target={"path": "table", "partition_by": ["id"], "mode": mode})
    assert record["partitions_written"] == 0
    feed.run()
    table = feed.folder / "table"
    assert feed.table().to_pydict() == {"id": [], "name": []}
    assert pl.read_parquet(table).schema == {"id": pl.Int64, "name": pl.String}
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        assert database.read_parquet(f"{table}/**/*.parquet").columns == ["id", "name"]
    assert cleave.sql(f"FROM '{table}'").column_names == ["id", "name"]

    feed.run(feed.deliver("b", "1,x\n"))
    if mode != "overwrite":
        feed.run(feed.deliver("c", "\n"))
    assert [path.name for path in table.iterdir()] == ["id=1"] and feed.ids() == [1]


@pytest.mark.parametrize("storage", ["parquet", "delta"])
def test_no_output_goes_into_a_table(feed, cli, storage):
    feed.deliver("a", "1,x\n")
    feed.run(target={"path": "table", "partition_by": ["name"], "storage_format": storage})
    (feed.folder / "link").symlink_to("table/name=x")
    before = sorted(feed.folder.rglob("*"))
    for command in [
        ("convert", "inbox/a", "-o", "table/more.parquet"),
        ("convert", "inbox/a", "-o", "link/more.parquet"),
        ("convert", "inbox/a", "-o", "table/", "--partition-by", "id"),
        ("convert", "inbox/a", "-o", "a.csv", "--rejects", "table/rejects.jsonl"),
        ("run", "feed.yaml", "--report", "table/report.html"),
        ("sql", "FROM 'table'", "-o", "table/name=x/all.parquet"),
    ]:
        assert "behind its history" in cli(*command, status=2).stderr
    assert sorted(feed.folder.rglob("*")) == before
    cli("sql", "FROM 'table'", "-o", "table/../table.csv")


def test_a_partition_whose_name_starts_with_an_underscore_is_read(cli, put):
    put("in/_k=1/a.csv", "id,name\n1,x\n")
    put("in/_temporary/b.csv", "id,name\n2,x\n")
    assert cli("convert", "in", "-o", "-").stdout == "id,name\n1,x\n"
