"""`--partition-by`."""

import datetime as dt
import resource

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import cleave

HOSTILE = ["a/b", "../../x", "..", "k=v", "50%", "%2F", "林 晓", "a\nb", "x:y*?", "NULL", "", None]


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def by_pyarrow(folder):
    return pyarrow.dataset.dataset(folder, partitioning="hive").to_table()


def by_duckdb(folder):
    return pa.table(duckdb.sql(f"FROM read_parquet('{folder}/**/*.parquet')"))


def by_polars(folder):
    return pl.read_parquet(folder, hive_partitioning=True).to_arrow()


@pytest.mark.parametrize("read", [by_pyarrow, by_duckdb, by_polars])
def test_hostile_values_stay_inside_and_apart(tmp_path, read):
    table = pa.table({"n": range(len(HOSTILE)), "k": HOSTILE})
    cleave.write(table, tmp_path / "out", partition_by="k")
    assert [path.parent.parent for path in files_in(tmp_path)] == [tmp_path / "out"] * len(HOSTILE)
    assert read(tmp_path / "out").sort_by("n").to_pydict() == table.to_pydict()


def test_several_columns_and_another_format(tmp_path):
    table = pa.table({"day": [dt.date(2024, 3, 1)] * 3, "v": [1, 2, 3], "_ok": [True, None, True]})
    cleave.write(table, tmp_path / "out", partition_by=["day", "_ok"], to="csv")
    texts = {str(p.parent.relative_to(tmp_path)): p.read_text() for p in files_in(tmp_path)}
    assert texts == {
        "out/day=2024-03-01/%5Fok=true": "v\n1\n3\n",
        "out/day=2024-03-01/%5Fok=__HIVE_DEFAULT_PARTITION__": "v\n2\n",
    }


@pytest.mark.parametrize("values", [1, 300])
@pytest.mark.threaded
def test_spilled_rows_keep_their_order_in_one_file_each(tmp_path, values):
    numbers = range(60_000)
    table = pa.table({"k": [n % values for n in numbers], "n": numbers})
    table = table.append_column("text", table["n"].cast(pa.string()).dictionary_encode())
    for name, type in {"flag": pa.bool_(), "large": pa.large_string(), "small": pa.int32()}.items():
        table = table.append_column(name, pa.array([n % 7 or None for n in numbers]).cast(type))
    table = table.append_column("nested", [[[n] if n % 3 else None for n in numbers]])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        cleave.write(table, tmp_path / "out", partition_by="k", memory="2MB", threads=3)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(files_in(tmp_path)) == values
    for path in files_in(tmp_path):
        own = table.take(list(numbers[int(path.parent.name[2:]) :: values])).drop_columns("k")
        assert pq.ParquetFile(path).read().to_pydict() == own.to_pydict()


@pytest.mark.parametrize(
    ("keys", "by", "message"),
    [
        (["x" * 300], "key", "limit is 255"),
        (["__HIVE_DEFAULT_PARTITION__"], "key", "would be read as null"),
        (range(10_001), "key", "more than 10,000 partitions"),
        ([[1]], "key", "several values"),
        ([1], "kye", "nearest is 'key'"),
        ([1], "key,v", "every column"),
        ([1], "key,key", "twice"),
    ],
)
def test_refusals_leave_nothing(tmp_path, keys, by, message):
    with pytest.raises(cleave.Error, match=message):
        cleave.write(
            pa.table({"key": keys, "v": keys}), tmp_path / "out", partition_by=by.split(",")
        )
    assert list(tmp_path.iterdir()) == []


def test_its_own_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def write(keys, values):
        table = pa.table({"k": keys, "v": values})
        cleave.write(table, tmp_path / "out", partition_by="k", out_dialect="hive")

    (tmp_path / "out").mkdir(mode=0o750)
    write([1, 2], ["a", "b"])
    write([3], ["c"])
    with pytest.raises(cleave.Error, match="record end"):
        write([4, 5], ["d", "\n"])
    assert [(p.parent.name, p.read_text()) for p in files_in(tmp_path)] == [("k=3", "c\n")]
    assert [(p.name, p.stat().st_mode & 0o777) for p in tmp_path.iterdir()] == [("out", 0o750)]


@pytest.mark.parametrize("name", ["out", "out/notes.txt", "out/k=1/part-0.parquet"])
def test_what_others_wrote_is_never_replaced(tmp_path, put, name):
    theirs = put(name, "theirs")
    with pytest.raises(cleave.Error, match="will not replace"):
        cleave.write(pa.table({"k": [1], "v": [1]}), tmp_path / "out", partition_by="k")
    assert files_in(tmp_path) == [theirs]
    assert theirs.read_text() == "theirs"
