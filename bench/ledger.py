"""Times a run that finds one new file beside 10,000 loaded ones.

Run it as `./dev exec python bench/ledger.py`.
"""

import gzip
import json
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

from report import markdown_table

LOADED_FILES = 10_000
ROWS = 100
RUNS = 17  # One of so many writes a checkpoint.


class Inbox:
    def __init__(self, folder: Path, storage: str) -> None:
        self.folder = folder / "inbox"
        self.folder.mkdir()
        self.files = 0
        self.contract = folder / "feed.yaml"
        target = {"path": "table", "storage_format": storage}
        self.contract.write_text(json.dumps({"source_path": "inbox", "target": target}))

    def deliver(self) -> None:
        rows = "".join(f"{self.files * ROWS + row},name {row}\n" for row in range(ROWS))
        (self.folder / f"{self.files:06}.csv").write_text("id,name\n" + rows)
        self.files += 1

    def load(self, new_files: int) -> float:
        """Returns the run's seconds of CPU."""
        for _ in range(new_files):
            self.deliver()
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = ["cleave", "run", str(self.contract), "--json"]
        record = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if record["records"]["loaded"] != new_files * ROWS:
            raise SystemExit(f"wanted {new_files * ROWS} rows, but: {record['records']}")
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compress(path: Path) -> None:
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def measure(storage: str) -> list[list[str]]:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        inbox = Inbox(Path(scratch), storage)
        inbox.load(LOADED_FILES)
        for state, change in [("as loaded", None), ("touched", Path.touch), ("gzipped", compress)]:
            if change:
                for path in list(inbox.folder.iterdir()):
                    change(path)
            first, *later = (inbox.load(1) for _ in range(1 + RUNS))
            seconds = [first, statistics.median(later), max(later)]
            lines.append([f"{storage}, {state}", *(f"{each:.2f}" for each in seconds)])
    return lines


if __name__ == "__main__":
    heading = ["Table and loaded files", "First run", "Later runs: median", "Slowest"]
    print(markdown_table(heading, measure("parquet") + measure("delta")), end="")
