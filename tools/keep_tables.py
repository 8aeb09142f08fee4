"""Packs tables that this release writes into tests/tables/, for all later releases to open.

    ./dev exec unshare -rm sh -c 'mount -t tmpfs none /srv && python tools/keep_tables.py'

They are written in a private /srv, since a run's record names its files. Keep the old archives.
"""

import contextlib
import gzip
import json
import tarfile
from pathlib import Path

from deltalake import DeltaTable

import cleave

FOLDER = Path("/srv/example")
HEADER = "id,name,amount,seen\n"
TARGETS = {"parquet": ["dt"], "orc": [], "delta": ["dt"]}
REFUSALS = 11  # With the other runs, enough for a checkpoint of a plain table's history.


def write_contracts() -> None:
    types = {"id": "long", "name": "string", "amount": "decimal(9,2)", "seen": "timestamp"}
    for storage, partition_by in TARGETS.items():
        contract = {
            "source_path": "inbox/*",
            "schema": [{"name": name, "type": kind} for name, kind in types.items()],
            "derive": {"dt": "to_date(seen)"},
            "gates": {"min_loaded": 0.5},
            "target": {"path": storage, "storage_format": storage, "partition_by": partition_by},
        }
        (FOLDER / f"{storage}.yaml").write_text(json.dumps(contract, indent=1) + "\n")


def deliver(name: str, text: str) -> Path:
    """Adds `text` to a file of the inbox, and runs each contract."""
    path = FOLDER / "inbox" / name
    with path.open("ab") as file:
        file.write(gzip.compress(text.encode(), mtime=0) if name.endswith(".gz") else text.encode())
    for storage in TARGETS:
        with contextlib.suppress(cleave.RefusedError):
            cleave.run(FOLDER / f"{storage}.yaml")
    return path


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main() -> None:
    (FOLDER / "inbox").mkdir(parents=True)
    write_contracts()
    deliver("a.csv", HEADER + "1,林晓,12.50,2024-03-01 08:00:00\n2,,-0.01,\nx,bad,1,\n")
    DeltaTable(FOLDER / "delta").alter.set_table_properties({"delta.checkpointInterval": "3"})
    deliver("b.csv.gz", HEADER + '3,"a, b",7,2024-03-02 23:59:59.000001\n')
    deliver("mistake.csv", HEADER + "99,mistake,0,2024-03-09 00:00:00\n").unlink()
    for storage in TARGETS:
        cleave.rollback(FOLDER / storage)
    for _ in range(REFUSALS):
        deliver("broken.csv", HEADER + "y,refused,1,\n").unlink()
    deliver("a.csv", "4,late,0,2024-03-01 09:00:00\n")
    archive = Path(__file__).parents[1] / f"tests/tables/{cleave.__version__}.tar.xz"
    with tarfile.open(archive, "x:xz") as packed:
        packed.add(FOLDER, ".", filter=without_owner)


if __name__ == "__main__":
    main()
