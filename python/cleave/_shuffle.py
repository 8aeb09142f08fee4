"""Carries the blocks of a `Cluster::shuffle` from each stage to the next, without reading them.

Everything travels as messages in the one shuffle: blocks, the tasks of later stages, and the
results of earlier ones. A message that is not for the next stage waits in its first partition.
"""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from . import _native

TASK, BLOCK, RESULT = range(3)
Message = tuple[int, int, int, bytes]  # Its kind, its task's stage and place, and its bytes.

_MOST_BYTES_IN_MEMORY = 64 << 20


class _Spool:
    """Messages in a temporary file. They can be read again and again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._count = 0

    def add(self, message: Message) -> None:
        pickle.dump(message, self._file)
        self._count += 1

    def __iter__(self) -> Iterator[Message]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


def first_partitions(stages: list[list[bytes]]) -> list[list[Message]]:
    """The messages that each task of the first stage starts with."""
    partitions: list[list[Message]] = [[] for _ in stages[0]]
    for stage, tasks in enumerate(stages):
        for place, task in enumerate(tasks):
            partitions[0 if stage else place].append((TASK, stage, place, task))
    return partitions


def run_stage(
    stage: int, messages: Iterable[Message], threads: int
) -> Iterator[tuple[int, Message]]:
    """Runs one partition's task, and gives each message with its partition in the next stage."""
    with (
        tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as received_file,
        tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as sent_file,
    ):
        received, sent = _Spool(received_file), _Spool(sent_file)
        for message in messages:
            if message[:2] == (TASK, stage):
                _, _, place, task = message
            else:
                (received if message[0] == BLOCK else sent).add(message)
        result = _native.run_task(
            task,
            threads,
            lambda: (block for *_, block in received),
            lambda receiver, block: sent.add((BLOCK, stage + 1, receiver, block)),
        )
        sent.add((RESULT, stage, place, result))
        for message in sent:
            yield message[2] if message[1] == stage + 1 else 0, message


def results_by_stage(stages: list[list[bytes]], messages: Iterable[Message]) -> list[list[bytes]]:
    """`messages` are those of the last stage."""
    results = {(stage, place): result for _, stage, place, result in messages}
    return [
        [results[stage, place] for place in range(len(tasks))] for stage, tasks in enumerate(stages)
    ]
