"""`--max-file-size` writes a folder of whole files, none of them larger than it says."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import cleave
from columnar_tables import differing, nested, shapes

MOST = 60_000
READERS = {
    "parquet": pq.read_table,
    "orc": orc.read_table,
    "arrow": lambda path: pa.ipc.open_file(path).read_all(),
    "csv": pyarrow.csv.read_csv,
    "jsonl": pyarrow.json.read_json,
}


def table():
    return shapes(9001).select(["counter", "few", "precise", "prose", "flag"])


@pytest.fixture
def source(tmp_path):
    pq.write_table(table(), tmp_path / "in.parquet", row_group_size=1000)
    return tmp_path / "in.parquet"


def joined(folder, format):
    files = sorted(folder.iterdir())
    assert [file.name[:11] for file in files] == [f"part-{at:05}-" for at in range(len(files))]
    return pa.concat_tables(map(READERS[format], files))


@pytest.mark.parametrize(
    ("format", "codec"),
    [*((format, None) for format in READERS), ("csv", "gzip"), ("arrow", "zstd")],
)
def test_files_are_whole_and_nearly_full(source, tmp_path, format, codec):
    cleave.convert(source, tmp_path / "out", to=format, compression=codec, max_file_size=MOST)
    sizes = [file.stat().st_size for file in sorted((tmp_path / "out").iterdir())]
    assert len(sizes) > 3 and max(sizes) <= MOST and min(sizes[:-1]) > 0.8 * MOST
    assert differing(joined(tmp_path / "out", format), table()) == []


@pytest.mark.parametrize("format", READERS)
def test_each_partition_is_split(source, tmp_path, format):
    out = tmp_path / "out"
    cleave.convert(source, out, to=format, partition_by="flag", max_file_size=MOST)
    assert max(file.stat().st_size for file in out.glob("*/*")) <= MOST
    for flag in True, False:
        expected = table().filter(np.array(table()["flag"]) == flag).drop_columns("flag")
        assert differing(joined(out / f"flag={str(flag).lower()}", format), expected) == []


@pytest.mark.parametrize("format", ["parquet", "orc", "arrow"])
def test_files_may_start_within_any_kind_of_column(tmp_path, format):
    for rows, most in (nested(), 6000), (shapes(9001), 900_000):
        cleave.write(rows, tmp_path / "out", to=format, max_file_size=most)
        assert differing(joined(tmp_path / "out", format), rows) == []


def test_rows_that_wait_on_disk_and_differ_much_in_size(tmp_path):
    sizes = np.where(np.arange(60_000) // 5000 % 2, 600, 1)
    rows = pa.table({"n": range(len(sizes)), "text": ["x" * size for size in sizes]})
    cleave.write(rows, tmp_path / "out", to="csv", max_file_size="1MB", memory="16MB")
    assert max(file.stat().st_size for file in (tmp_path / "out").iterdir()) <= 2**20
    assert joined(tmp_path / "out", "csv") == rows


def test_every_part_has_the_header_and_the_encoding(put, cli, tmp_path):
    put("in.csv", "id,name\n" + "1,林\n" * 10)
    text = ["--out-delimiter", "||", "--out-encoding", "gbk"]
    cli("convert", "in.csv", "-o", "out", *text, "--max-file-size", "33")
    parts = [file.read_text("gbk") for file in sorted((tmp_path / "out").iterdir())]
    assert parts == ["id||name\n" + "1||林\n" * count for count in (4, 4, 2)]


def test_a_row_that_cannot_fit_fails_the_job(put, cli, tmp_path):
    put("in.csv", "id,name\n1,a\n2," + "x" * 200 + "\n")
    done = cli("convert", "in.csv", "-o", "out", "--to", "csv", "--max-file-size", "100", status=2)
    assert "takes 211 bytes" in done.stderr
    assert (
        "takes a size"
        in cli("convert", "in.csv", "-o", "out", "--max-file-size", "0", status=2).stderr
    )
    assert (
        "writes a folder"
        in cli("convert", "in.csv", "-o", "-", "--max-file-size", "1MB", status=2).stderr
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_no_rows_give_one_file_with_the_columns(put, cli, tmp_path):
    put("in.csv", "id,name\n")
    cli("convert", "in.csv", "--header-rows", "1", "-o", "out.csv", "--max-file-size", "1MB")
    assert [file.read_text() for file in (tmp_path / "out.csv").iterdir()] == ["id,name\n"]


def test_a_second_run_replaces_only_what_cleave_wrote(source, cli, put, tmp_path):
    for size in "20KB", "10MB":
        cli("convert", source, "-o", "out", "--max-file-size", size)
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["part-00000-cleave.parquet"]
    assert "input" in cli("convert", "out", "-o", "out", "--max-file-size", "1MB", status=2).stderr
    put("out/notes.txt", "mine")
    done = cli("convert", source, "-o", "out", "--max-file-size", "20KB", status=2)
    assert "holds 'notes.txt'" in done.stderr


def test_the_result_of_a_query_is_split(source, cli, tmp_path):
    cli("sql", "FROM 'in.parquet'", "-o", "out", "--max-file-size", MOST)
    assert len(list((tmp_path / "out").iterdir())) > 3
    assert differing(joined(tmp_path / "out", "parquet"), table()) == []


def test_a_folder_on_s3_ends_with_a_mark(source, cli, s3):
    arguments = ["convert", source, "-o", f"{s3.url}/out", "--max-file-size", MOST]
    cli(*arguments)
    mark, *parts = s3.files()
    assert mark == "out/_SUCCESS" and len(parts) > 3
    assert (
        pa.concat_tables(pq.read_table(pa.BufferReader(s3.get(part))) for part in parts) == table()
    )
