"""The rest of `cleave run --engine spark`, which hands its arguments over as NAME=VALUE."""

import os
import signal
import sys
from collections import defaultdict
from json import loads

from . import _native
from ._engine import SparkCluster
from ._errors import Error, RefusedError, UsageError


def main(words: list[str]) -> int:
    given: dict[str, list[bytes]] = defaultdict(list)
    for word in words:
        name, _, value = word.partition("=")
        given[name].append(os.fsencode(value))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open(os.dup(1), "w", encoding="utf-8") as out:
        os.dup2(2, 1)  # Whatever Spark prints must not get into the record.
        try:
            record, description = _native.run(
                given["contract"][0],
                given["input"],
                given["overrides"],
                given["set"],
                given["header"],
                [(name, text) for name, text in (it.split(b"=", 1) for it in given["option"])],
                "dry-run" in given,
                given["report"][0],
                SparkCluster(),
                out.write if "json" in given else None,
            )
        except Error as error:
            print(f"cleave: {error}", file=sys.stderr)
            return {UsageError: 2, RefusedError: 3}.get(type(error), 1)
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        if "json" in given:
            out.write(record)
    sys.stderr.write(description)
    ended = loads(record)
    return 3 if ended["status"] == "refused" or ended["held"] else 0
