"""Packs a plain table that the `cleave` on PATH writes on S3, for all later releases to open.

    ./dev exec python tools/keep_table_at_url.py s3://bucket/orders

The AWS_ variables must name a server of your own, and the folder must be empty.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pyarrow.fs

# Each replaces one partition. The last is rolled back.
LOADS = ["1,x\n", "2,y\n3,y\n", "4,x\n", "99,y\n98,y\n"]


def write_table(url: str) -> None:
    target = {"path": url, "database": "d", "table": "t", "storage_format": "orc"}
    target |= {"mode": "overwrite_partitions", "partition_by": "region"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "feed.yaml").write_text(json.dumps({"source_id": "t", "target": target}))
        for number, rows in enumerate(LOADS):
            Path(folder, f"{number}.csv").write_text(f"id,region\n{rows}")
            subprocess.run(["cleave", "run", "feed.yaml", f"{number}.csv"], cwd=folder, check=True)
    subprocess.run(["cleave", "rollback", url], check=True)


def main(url: str) -> None:
    write_table(url)
    version = subprocess.check_output(["cleave", "--version"], text=True).split()[1]
    store = pyarrow.fs.S3FileSystem(
        endpoint_override=os.environ["AWS_ENDPOINT_URL"], region=os.environ["AWS_REGION"]
    )
    root = url.removeprefix("s3://")
    archive = Path(__file__).parents[1] / f"tests/tables/{version}-url.tar.xz"
    with tarfile.open(archive, "x:xz") as packed:
        for file in store.get_file_info(pyarrow.fs.FileSelector(root, recursive=True)):
            if file.is_file:
                member = tarfile.TarInfo(file.path.removeprefix(f"{root}/"))
                member.size = file.size
                packed.addfile(member, io.BytesIO(store.open_input_file(file.path).read()))


if __name__ == "__main__":
    main(sys.argv[1])
