"""Shows how the time and memory of `convert` grow with its input."""

import shutil
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

import routes
from measure import Failed, fresh_run, run_process
from task import Task

COPIES = 10


def repeat_rows(source: str, target: Path) -> None:
    with open(source, "rb") as text, target.open("wb") as out:
        out.write(header := text.readline())
        for _ in range(COPIES):
            text.seek(len(header))
            shutil.copyfileobj(text, out)


def holds_copies(task: Task, copies: int) -> bool:
    import pyarrow as pa
    import pyarrow.parquet

    truth = pa.ipc.open_file(pa.memory_map(task.truth)).read_all()
    return all(
        pyarrow.parquet.read_table(task.out, columns=[name])[name].equals(
            pa.chunked_array(truth[name].chunks * copies)
        )
        for name in truth.column_names
    )


def convert(task: Task, copies: int, flags: str, runs: int, checker: Executor) -> dict[str, Any]:
    command = [*routes.command(task, task.source), *flags.split()]
    results = []
    for _ in range(runs):
        with fresh_run(task):
            results.append(run_process(command, task, timeout=600))
    if not checker.submit(holds_copies, task, copies).result():
        raise Failed(f"cleave wrote the wrong table for {' '.join(command)}")
    return {
        "input_bytes": Path(task.source).stat().st_size,
        "flags": flags,
        "seconds": sorted(seconds for seconds, _ in results)[runs // 2],
        "peak_bytes": max(peak for _, peak in results),
    }


def measure_scaling(task: Task, runs: int, checker: Executor) -> list[dict[str, Any]]:
    large = Path(task.out).parent.with_name("large.csv")
    repeat_rows(task.source, large)
    large_task = replace(task, source=str(large))
    return [
        convert(task, 1, "--threads 2", runs, checker),
        convert(large_task, COPIES, "--threads 2", runs, checker),
        convert(large_task, COPIES, "--threads 2 --memory 128MB", 1, checker),
    ]
