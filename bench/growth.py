"""Times the command at a usual size and at ten times that, in each way that an input can grow.

Run it as `./dev exec python bench/growth.py`. It needs GNU time.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from report import markdown_table

BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class Way:
    unit: str
    usual: int
    fill: Callable[[Path, int], int]  # Makes the input in a folder, and returns its rows.
    flags: tuple[str, ...] = ()


def write(path: Path, pieces: Iterator[str] | list[str]) -> None:
    with path.open("w") as out:
        out.writelines(pieces)


def repeated(header: str, row: Callable[[int], str]) -> Callable[[Path, int], int]:
    def fill(folder: Path, megabytes: int) -> int:
        block = "".join(map(row, range(BLOCK_ROWS)))
        copies = megabytes * 10**6 // len(block)
        write(folder / "in", [header, *[block] * copies])
        return copies * BLOCK_ROWS

    return fill


def columns(folder: Path, count: int) -> int:
    rows = (",".join(str(row * at % 997) for at in range(count)) + "\n" for row in range(100))
    write(folder / "in", [",".join(f"c{at}" for at in range(count)) + "\n", *[*rows] * 10])
    return 1000


def files(folder: Path, count: int) -> int:
    for number in range(count):
        write(folder / f"{number}.csv", ["id,name\n", *(f"{n},n{number}\n" for n in range(20))])
    return 20 * count


def partitions(folder: Path, count: int) -> int:
    write(folder / "in", ["key,n\n", *(f"{n % count},{n}\n" for n in range(100 * count))])
    return 100 * count


def long_field(folder: Path, megabytes: int) -> int:
    write(folder / "in", ['id,text\n1,a\n2,"', "one, line\n" * (megabytes * 10**5), '"\n3,c\n'])
    return 3


def json_row(n: int) -> str:
    return json.dumps({"id": n, "user": {"name": f"u{n % 977}"}, "tags": [n % 7, n % 11]}) + "\n"


def log_row(n: int) -> str:
    clock = f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}"
    return f"2024-03-15 {clock},123 [pool-{n % 8}] INFO shop.Orders - order {n} sent to u{n % 97}\n"


WAYS = [
    Way("MB of JSON Lines", 100, repeated("", json_row)),
    Way("MB of text log", 100, repeated("", log_row)),
    Way("MB of log, `--templates`", 100, repeated("", log_row), ("--templates=message",)),
    Way(
        "MB, `--absorb auto`",
        100,
        repeated("id|name|age\n", lambda n: f"{n}|a{'|b' * (n % 3)}|{n % 90}\n"),
        ("--absorb=auto",),
    ),
    Way("columns", 2000, columns),
    Way("files", 5000, files),
    Way("partitions", 1000, partitions, ("--partition-by=key",)),
    Way("MB in one field", 10, long_field),
]


def measure(way: Way, size: int) -> list[str]:
    """Seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "input")).mkdir()
        rows = way.fill(folder, size)
        os.sync()
        # A child of this process would inherit its peak, so GNU time stands between.
        command = ["time", "--format=%M", "cleave", "convert", str(folder)]
        start = time.perf_counter()
        said = subprocess.run(
            [*command, "--to=parquet", "-o", f"{scratch}/out", *way.flags],
            stderr=subprocess.PIPE,
            text=True,
            check=True,
        ).stderr
        seconds = time.perf_counter() - start
    if f"loaded {rows:,} rows" not in said:
        raise SystemExit(f"wanted {rows} rows, but: {said}")
    return [f"{seconds:.2f}", f"{int(said.split()[-1]) * 1024 / 1e6:.0f}"]


if __name__ == "__main__":
    heading = ["`convert` to Parquet", "Seconds", "Peak MB", "Ten times: seconds", "Peak MB"]
    lines = [
        [f"{way.usual:,} {way.unit}", *measure(way, way.usual), *measure(way, 10 * way.usual)]
        for way in WAYS
    ]
    print(markdown_table(heading, lines), end="")
