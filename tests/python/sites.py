"""A feed with its inbox and its table on a disk or on S3, for tests that must hold on each."""

import json
import os
import time

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.fs
import pytest
from deltalake import DeltaTable, QueryBuilder

from stores import s3_options

AMOUNTS = [{"name": "id", "type": "long"}, {"name": "amt", "type": "long"}]


def age(path):
    """Makes a file look as if it was last written two hours ago."""
    os.utime(path, (time.time() - 7200,) * 2)
    return path


class Site:
    """`store` is None for the disk."""

    def __init__(self, folder, cli, storage, store):
        self.cli, self.storage, self.store = cli, storage, store
        self.contract_path = folder / "feed.yaml"
        self.files = store.client if store else pyarrow.fs.LocalFileSystem()
        top = store.url if store else str(folder)
        self.inbox = top.removeprefix("s3://") + "/inbox"
        self.files.create_dir(self.inbox)
        self.path = f"{top}/table"
        self.contract = {
            "source_path": f"{top}/inbox",
            "schema": AMOUNTS,
            "ready": {"quiet_for": "0s"},
            "target": {"path": self.path, "storage_format": storage},
        }

    def put(self, name, content):
        with self.files.open_output_stream(f"{self.inbox}/{name}", compression=None) as out:
            out.write(content.encode() if isinstance(content, str) else content)

    def archive(self, name):
        self.files.delete_file(f"{self.inbox}/{name}")

    def run(self, *arguments, status=0, env=None, target=None, **keys):
        """`keys` replace the contract's from now on, and `target` adds to its own."""
        self.contract |= keys
        self.contract["target"] |= target or {}
        self.contract_path.write_text(json.dumps(self.contract))
        done = self.cli("run", self.contract_path, "--json", *arguments, status=status, env=env)
        return json.loads(done.stdout)

    def rows(self, *columns):
        """As delta-rs or pyarrow reads them."""
        if self.storage == "delta":
            delta = DeltaTable(self.path, storage_options=s3_options() if self.store else None)
            table = pa.table(
                QueryBuilder().register("t", delta).execute("SELECT * FROM t").read_all()
            )
        else:
            table = ds.dataset(
                self.path.removeprefix("s3://"), filesystem=self.files, partitioning="hive"
            ).to_table()
        values = [table[name].to_pylist() for name in columns or ("id", "amt")]
        return sorted(values[0] if len(values) == 1 else zip(*values, strict=True))


@pytest.fixture(params=["parquet-disk", "delta-disk", "parquet-s3", "delta-s3"])
def site(request, tmp_path, cli):
    storage, place = request.param.split("-")
    return Site(tmp_path, cli, storage, request.getfixturevalue("s3") if place == "s3" else None)
