"""Times cleave beside its peers. Every result is checked before it is timed."""

import argparse
import fnmatch
import importlib
import importlib.metadata
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import driver_share
import report
import table_changes
from jobs import JOBS, ON_REQUEST, ORDERS
from measure import Budget, Timing, measure
from routes import ROUTES
from scaling import measure_scaling
from task import Job, Task


def label(job: Job) -> str:
    return f"{job.name}/{job.to or 'read'}/{'command' if job.by_command else 'python'}"


def is_chosen(name: str, patterns: list[str]) -> bool:
    if not patterns:
        return name.partition("/")[0] not in ON_REQUEST
    return any(fnmatch.fnmatch(f"/{name}/", f"*/{part}/*") for part in patterns)


def prepare(job: Job, megabytes: float, data: Path, scratch: Path) -> Task:
    import inputs  # Only in the helper process, since it takes much memory.

    return inputs.prepare(job, megabytes, data, scratch / "out")


def race(task: Task, tools: list[str], runs: int, helper: Executor) -> report.Row:
    timings: dict[str, Timing] = {}
    for tool in importlib.import_module(task.job.routes).ROUTES:
        if tool in tools:
            peers = [t.seconds for name, t in timings.items() if t.runs and name != "cleave"]
            timings[tool] = measure(task, tool, Budget(runs, min(peers, default=None)), helper)
    return {
        "job": label(task.job),
        "tools": {
            tool: asdict(timing) | {"seconds": timing.seconds if timing.runs else None}
            for tool, timing in timings.items()
        },
    }


def version(tool: str) -> str:
    if tool == "cleave":
        return subprocess.check_output(["cleave", "--version"], text=True).split()[-1]
    return importlib.metadata.version(tool)


def run(arguments: argparse.Namespace) -> report.Row:
    tools = arguments.tools.split(",")
    cpu = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    results = {
        "machine": {"cpu": cpu.strip("\t: "), "threads": len(os.sched_getaffinity(0))},
        "versions": {tool: version(tool) for tool in tools},
        "megabytes": arguments.mb,
        "runs": arguments.runs,
        "jobs": [],
        "scaling": [],
    }
    arguments.data.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=arguments.data) as scratch,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as helper,
    ):

        def task_for(job: Job, megabytes: float) -> Task:
            return helper.submit(prepare, job, megabytes, arguments.data, Path(scratch)).result()

        for job in JOBS:
            if is_chosen(label(job), arguments.jobs):
                row = race(task_for(job, arguments.mb), tools, arguments.runs, helper)
                results["jobs"].append(row)
                print(report.progress_line(row), file=sys.stderr)
        if is_chosen("scaling", arguments.jobs):
            task = task_for(Job("scaling", ORDERS, to="parquet"), 2 * arguments.mb)
            results["scaling"] = measure_scaling(task, arguments.runs, helper)
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help="parts of job names, such as orders, read/python or scaling")
    add("--list", action="store_true", help="name the jobs and stop")
    sizes = "the size of each input; scaling takes 2 and 20 times that, driver_share 6 and 60"
    add("--mb", type=float, default=100, help=sizes)
    add("--runs", type=int, default=3, help="how many runs to take the median of")
    add("--tools", default=",".join([*ROUTES, "pyspark"]), help="default: %(default)s")
    add("--data", type=Path, required=True, help="where the inputs are kept; ./dev sets it")
    add("--json", type=Path, default=Path(__file__).parents[1] / "build/bench.json")
    add("--render", action="store_true", help="time nothing; show what --json holds")
    add("--svg", type=Path, help="also draw the chosen jobs as a chart")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # These print tables of their own, and run only when they are named.
    apart = table_changes.JOBS | {
        "driver_share": lambda data, _runs: driver_share.report(data, arguments.mb)
    }
    if arguments.jobs and set(arguments.jobs) <= apart.keys():
        arguments.data.mkdir(parents=True, exist_ok=True)
        for name in arguments.jobs:
            print(apart[name](arguments.data, arguments.runs))
        return
    patterns = arguments.jobs or (["*"] if arguments.list or arguments.render else [])
    names = [name for name in [*map(label, JOBS), "scaling"] if is_chosen(name, patterns)]
    if not names:
        sys.exit("no job has such a name; see --list")
    if arguments.list:
        print(*names, *([] if arguments.jobs else apart), sep="\n")
        return
    if not arguments.render:
        arguments.json.write_text(json.dumps(run(arguments), indent=1))
    results = json.loads(arguments.json.read_text())
    results["jobs"] = [row for row in results["jobs"] if row["job"] in names]
    print(report.markdown(results), end="")
    if arguments.svg:
        arguments.svg.write_text(report.chart(results))
    ours = ((row["job"], row["tools"].get("cleave", {}).get("fault")) for row in results["jobs"])
    if faults := [f"cleave on {job}: {fault}" for job, fault in ours if fault]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
