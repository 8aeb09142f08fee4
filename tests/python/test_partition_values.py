"""A partition's value comes back as it went in, or is refused."""

import json

import pyarrow as pa
import pyarrow.dataset
import pytest

import cleave
from test_delta import DeltaFeed

AWKWARD = [f"a{chr(code)}b" for code in [*range(48), 58, 63, 91, 92, 127, 0x85, 0xFFFF]]
AWKWARD += ["\0", " a ", ".", "..", "%00", "\\x41", "NULL", "a._COPYING_", "a.crc", "_a", "😀"]


def load_awkward(feed, storage):
    lines = (json.dumps({"id": number, "name": name}) for number, name in enumerate(AWKWARD))
    feed.put("inbox/a.jsonl", "\n".join(lines) + "\n")
    feed.run(target={"path": "table", "storage_format": storage, "partition_by": ["name"]})


def by_sql(path, column="name"):
    return cleave.sql(f"FROM '{path}' ORDER BY id")[column].to_pylist()


@pytest.mark.parametrize("storage", ["parquet", "orc"])
def test_in_a_plain_table(feed, storage):
    load_awkward(feed, storage)
    assert feed.table(storage).sort_by("id")["name"].to_pylist() == AWKWARD
    assert by_sql(feed.folder / "table") == AWKWARD


def test_in_a_delta_table(tmp_path, cli, put):
    lake = DeltaFeed(tmp_path, cli, put)
    load_awkward(lake, "delta")
    assert lake.column("name") == by_sql(lake.path) == AWKWARD


def test_in_a_converted_folder(tmp_path):
    rows = pa.table({"id": range(len(AWKWARD)), "name": AWKWARD})
    cleave.write(rows, tmp_path / "out", partition_by="name")
    assert pyarrow.dataset.dataset(tmp_path / "out", partitioning="hive").count_rows() == len(rows)
    assert by_sql(tmp_path / "out") == AWKWARD


def test_bytes_in_a_table(feed):
    feed.contract["schema"][1]["type"] = "binary"
    feed.deliver("a", "0,a\\x41\n1,é\n2,\n")
    feed.run(target={"path": "table", "partition_by": ["name"]})
    assert by_sql(feed.folder / "table") == [b"a\\x41", "é".encode(), None]


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [(b"\xff", {}, "not UTF-8"), ("", {"old_readers": True}, "is empty")],
)
def test_what_would_not_come_back_is_refused(tmp_path, value, options, message):
    with pytest.raises(cleave.Error, match=message):
        cleave.write(
            pa.table({"k": [value], "v": [1]}), tmp_path / "o", partition_by="k", **options
        )
    assert list(tmp_path.iterdir()) == []
