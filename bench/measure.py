"""Checks and times one tool on one task."""

import contextlib
import importlib
import logging
import os
import pickle
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import worker
from task import Task

WARM_UP_SECONDS = 1.5  # More than any tool takes to set itself up in its first call.


@dataclass(frozen=True)
class Budget:
    runs: int
    best_peer: float | None = None  # Seconds, among those timed so far.

    @property
    def timeout(self) -> float:
        return 300 if self.best_peer is None else 5 + 8 * self.best_peer * self.runs

    def is_hopeless(self, seconds: float) -> bool:
        """A peer so far behind cannot become the rival, so one run will do."""
        return self.best_peer is not None and seconds > 0.2 + 1.5 * self.best_peer

    def wants_more(self, times: list[float]) -> bool:
        if times and self.is_hopeless(min(times)):
            return False
        return len(times) < self.runs or sum(times) < 0.03 * self.runs


@dataclass
class Timing:
    """The runs of one tool, or the reason that there are none."""

    fault: str = ""
    runs: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output_bytes: int = 0
    serial_share: float | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


class Failed(Exception):
    """A tool gave no answer, or a wrong one."""


def run_process(
    command: list[str], task: Task, timeout: float, stdin: Any = subprocess.DEVNULL
) -> tuple[float, int]:
    """Returns the seconds and the peak memory. That counts this process too, so it stays small."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdin=stdin, stdout=log, stderr=log, env=os.environ | task.job.environment
        )
        alarm = threading.Timer(timeout, child.kill)
        alarm.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        alarm.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        said = log.read().decode(errors="replace")
    if seconds >= timeout:
        raise Failed(f"slow: stopped after {timeout:.0f} s")
    if child.returncode != 0:
        causes = re.findall(r"^(?:cleave|[\w.]*(?:Error|Exception)): .*", said, re.MULTILINE)
        kind = "unable" if child.returncode == worker.UNABLE_STATUS else "failed"
        cause = causes[-1] if causes else said.strip() or f"status {child.returncode}"
        raise Failed(f"{kind}: {cause[:200]}")
    return seconds, usage.ru_maxrss * 1024


@contextlib.contextmanager
def worker_command(function: Callable[..., object], *arguments: object) -> Iterator[list[str]]:
    with tempfile.NamedTemporaryFile() as call:
        pickle.dump((function, arguments), call)
        call.flush()
        yield [sys.executable, worker.__file__, call.name]


@contextlib.contextmanager
def fresh_run(task: Task) -> Iterator[int | None]:
    """Removes earlier output, and yields the pipe to read if the job has one."""
    folder = Path(task.out).parent
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    if not task.job.piped:
        yield None
        return
    with subprocess.Popen(["cat", task.source], stdout=subprocess.PIPE) as feeder:
        assert feeder.stdout is not None
        yield feeder.stdout.fileno()


def output_bytes(task: Task) -> int:
    out = Path(task.out)
    return sum(path.stat().st_size for path in [out, *out.rglob("*")] if path.is_file())


def find_fault(task: Task, result: object) -> str:
    fault = importlib.import_module(task.job.routes).fault(task, result)
    return f"wrong: {fault}" if fault else ""


class SerialShare(logging.Handler):
    """Picks the share out of the summary that cleave logs."""

    def __init__(self, timing: Timing) -> None:
        super().__init__()
        self.timing = timing

    def emit(self, record: logging.LogRecord) -> None:
        summary = getattr(record, "summary", {})
        if summary.get("busy_seconds"):
            self.timing.serial_share = summary["serial_seconds"] / summary["busy_seconds"]


def peak_bytes() -> int:
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def time_calls(task: Task, tool: str, budget: Budget) -> Timing:
    """Runs in the worker. The first call is checked, and counts only if it is the only one."""

    def call() -> tuple[float, object]:
        with fresh_run(task) as pipe:
            start = time.perf_counter()
            result = worker.run_once(task, tool, task.source if pipe is None else f"/dev/fd/{pipe}")
            return time.perf_counter() - start, result

    for module in ("pyarrow.csv", "pyarrow.parquet", tool):
        importlib.import_module(module)
    first, result = call()
    timing = Timing(peak_bytes=peak_bytes(), output_bytes=output_bytes(task))
    timing.fault = find_fault(task, result)
    del result
    if timing.fault:
        return timing
    if budget.is_hopeless(first - WARM_UP_SECONDS):
        timing.runs.append(first)
    while budget.wants_more(timing.runs):
        timing.runs.append(call()[0])
    if tool == "cleave":
        logging.getLogger("cleave").addHandler(SerialShare(timing))
        logging.getLogger("cleave").setLevel(logging.INFO)
        call()
    return timing


def in_one_process(task: Task, tool: str, budget: Budget) -> Timing:
    with (
        worker_command(time_calls, task, tool, budget) as command,
        tempfile.NamedTemporaryFile() as answer,
    ):
        run_process([*command, answer.name], task, budget.timeout)
        timing: Timing = pickle.load(answer)
    return timing


def in_fresh_processes(task: Task, tool: str, budget: Budget, checker: Executor) -> Timing:
    source = "/dev/stdin" if task.job.piped else task.source
    timing = Timing()
    with worker_command(worker.run_once, task, tool, source) as command:
        if tool == "cleave":
            command = importlib.import_module(task.job.routes).command(task, source)
        while budget.wants_more(timing.runs):
            with fresh_run(task) as pipe:
                seconds, timing.peak_bytes = run_process(command, task, budget.timeout, pipe)
            if not timing.runs and (fault := checker.submit(find_fault, task, None).result()):
                raise Failed(fault)
            timing.runs.append(seconds)
    timing.output_bytes = output_bytes(task)
    return timing


def measure(task: Task, tool: str, budget: Budget, checker: Executor) -> Timing:
    try:
        if task.job.by_command:
            return in_fresh_processes(task, tool, budget, checker)
        return in_one_process(task, tool, budget)
    except Failed as failure:
        return Timing(fault=str(failure))
