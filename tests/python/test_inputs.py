"""Compressed and foreign files as other programs write them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

TEXT = "id|name\n1|珅\n2|林晓\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("location", ["-", "/dev/stdin"])
def test_a_pipe_is_decompressed_and_decoded(cli, pack, location):
    done = cli("convert", location, "-o", "-", "--encoding", "gbk", stdin=pack(TEXT.encode("gbk")))
    assert done.stdout == TEXT.replace("|", ",")


def write_zip(table, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", TEXT)


def write_tar(table, path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"), io.BytesIO())


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (pyarrow.orc.write_table, "an ORC file"),
        (write_zip, "a zip archive"),
        (write_tar, "a tar archive"),
        (lambda table, path: path.write_bytes(lzma.compress(b"id\n")), "compressed with xz"),
    ],
)
def test_a_file_that_is_not_text_is_named(cli, tmp_path, write, name):
    write(pa.table({"id": range(500)}), tmp_path / "in.csv")
    assert f"in.csv is {name}" in cli("convert", "in.csv", "-o", "out.csv", status=1).stderr
