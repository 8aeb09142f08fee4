"""Runs one tool on one task, in a process of its own, so that no tool disturbs another."""

import importlib
import os
import pickle
import sys

from task import Task

UNABLE_STATUS = 3


def run_once(task: Task, tool: str, source: str) -> object:
    from routes import Unable

    try:
        return importlib.import_module(task.job.routes).ROUTES[tool](task, source)
    except Unable as reason:
        print(reason, file=sys.stderr)
        sys.exit(UNABLE_STATUS)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as file:
        function, arguments = pickle.load(file)
    answer = function(*arguments)
    if len(sys.argv) > 2:
        with open(sys.argv[2], "wb") as out:
            pickle.dump(answer, out)
    os._exit(0)  # Spares a peer the time that the interpreter takes to wind down.
