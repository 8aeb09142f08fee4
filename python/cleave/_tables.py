"""Maintenance of a published table. Each function returns what its command prints as JSON."""

import json
import os
from typing import Any, TypeAlias

from . import _native
from ._errors import UsageError
from ._files import Path

Record: TypeAlias = dict[str, Any]


def _check_count(name: str, value: int | None) -> None:
    if value is not None and (isinstance(value, bool) or not 0 <= value < 2**64):
        raise UsageError(f"{name} takes a whole number from 0, not {value!r}")


def history(table: Path) -> list[Record]:
    """The record of each run, oldest first."""
    return list(json.loads(_native.history(os.fsencode(table))))


def rollback(table: Path, to: int | None = None) -> Record:
    """Makes version `to` current, or else the one before the current version."""
    _check_count("to", to)
    return dict(json.loads(_native.rollback(os.fsencode(table), to)))


def verify(table: Path) -> Record:
    """Compares the files with their checksums. Raises nothing for damage: see `intact`."""
    return dict(json.loads(_native.verify(os.fsencode(table))))


def rejects(table: Path, run: int | None = None, *, repairs: bool = False) -> list[Record]:
    """The records that `run` rejected or repaired, or else those of the inputs in the table."""
    _check_count("run", run)
    return [json.loads(line) for line in _native.rejects(os.fsencode(table), run, repairs)]


def vacuum(table: Path, keep: int = 0, *, dry_run: bool = False) -> Record:
    """Deletes the data of old versions, except for the `keep` before the current one."""
    _check_count("keep", keep)
    return dict(json.loads(_native.vacuum(os.fsencode(table), keep, dry_run)))
