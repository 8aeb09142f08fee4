"""What a job counted, as a result, a log entry and a warning."""

import logging
import os
import warnings
from typing import Any

from ._errors import SkippedLinesWarning

_logger = logging.getLogger("cleave")


class Counts(dict[str, int]):
    """What became of the records, by key or by attribute: `read` is `loaded` plus `rejected`."""

    read: int
    loaded: int
    rejected: int
    repaired: int
    skipped: int

    def __getattr__(self, name: str) -> int:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def report(summary: dict[str, Any]) -> Counts:
    """Logs the summary, and warns if lines with content were skipped unasked."""
    text = summary["text"].rstrip()
    _logger.info("%s", text, extra={"summary": summary})
    if summary["title_lines"] or summary["repeated_headers"]:
        message = "cleave " + text.replace("\n", "; ")
        warnings.warn(message, SkippedLinesWarning, skip_file_prefixes=(os.path.dirname(__file__),))
    return Counts({name: summary[name] for name in Counts.__annotations__})
