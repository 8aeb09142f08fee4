"""What cleave raises and warns of."""

from typing import Any


class Error(Exception):
    """A fault, with the file, line and column where they are known."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: str | None = None,
    ) -> None:
        super().__init__(message)
        self.file = file
        self.line = line
        self.column = column


class DataError(Error, ValueError):
    """The input is not what it should be."""


class IoError(Error, OSError):
    """Reading or writing failed, or a limit was reached."""


class NotFoundError(IoError, FileNotFoundError):
    """An input is missing."""


class UsageError(Error, ValueError):
    """The call or the contract is wrong."""


class RefusedError(Error):
    """A check refused the load."""

    record: dict[str, Any] | None = None  # From `run`.


class SkippedLinesWarning(UserWarning):
    """Lines with content were taken for titles or repeated headers, and left out."""
