"""Paths, bytes and file objects, in the form that the engine takes."""

import codecs
import contextlib
import io
import os
import stat
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias

from ._errors import UsageError


class Readable(Protocol):
    def read(self, size: int, /) -> bytes | str: ...


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
OneSource: TypeAlias = Path | bytes | bytearray | memoryview | Readable
Source: TypeAlias = OneSource | Iterable[OneSource]
Target: TypeAlias = Path | Writable
# A name, and then the content, a function that reads it, or None if the name is a location.
NativeSource: TypeAlias = tuple[bytes, bytes | Callable[[int], bytes] | None]


class FileSource:
    """Reads no more bytes than were asked for, even from a file that counts characters."""

    def __init__(self, file: Readable, encoding: object) -> None:
        self._file = file
        self._encoding = encoding
        self._pending = b""

    def __call__(self, size: int) -> bytes:
        data = self._pending or self._file.read(size)
        if isinstance(data, str):
            if self._encoding and str(self._encoding).lower() not in ("utf-8", "utf8"):
                raise UsageError("a text file is decoded already; drop encoding or open it as 'rb'")
            data = data.encode(errors="surrogateescape")
        self._pending = data[size:]
        return bytes(data[:size])


class FileSink:
    """Writes all the bytes, also to a text file or one that takes only some at a time."""

    def __init__(self, file: Writable) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._is_text = isinstance(file, io.TextIOBase) or hasattr(file, "encoding")
        # gzip.open and its like compress by themselves, so their suffix asks nothing of cleave.
        is_plain = isinstance(getattr(file, "raw", file), io.FileIO)
        name = _name_of(file)
        self.name = name if is_plain else name.removesuffix(b".gz")
        if self._is_text and not os.path.splitext(self.name)[1]:
            self.name = b"-"

    def write(self, data: bytes) -> None:
        if self._is_text:
            self._file.write(self._decoded(data))
        elif isinstance(self._file, io.RawIOBase):
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        else:
            self._file.write(data)

    def _decoded(self, data: bytes) -> str:
        try:
            return self._decoder.decode(data)
        except UnicodeDecodeError:
            raise UsageError("this output is not UTF-8 text; open the file as 'wb'") from None


def _name_of(file: object) -> bytes:
    name = getattr(file, "name", None)
    return os.fsencode(name if name and isinstance(name, str | os.PathLike) else "<stream>")


def _refuse_to_replace(file: Any, outputs: Iterable[object]) -> None:
    """The engine guards the inputs that have paths; this guards one that came already open."""
    for path in outputs:
        if isinstance(path, str | os.PathLike):
            with contextlib.suppress(OSError, AttributeError):
                opened = os.fstat(file.fileno())
                if stat.S_ISREG(opened.st_mode) and os.path.samestat(opened, os.stat(path)):
                    raise UsageError(f"writing {os.fspath(path)!r} would replace the input")


def sources(source: Any, options: Any, out: Target | None = None) -> list[NativeSource]:
    if isinstance(source, str | os.PathLike):
        return [(os.fsencode(source), None)]
    if isinstance(source, bytes | bytearray | memoryview):
        return [(b"<bytes>", bytes(source))]
    if isinstance(source, io.BytesIO):
        return [(_name_of(source), source.read())]
    if hasattr(source, "read"):
        _refuse_to_replace(source, (out, options.get("rejects"), options.get("repairs")))
        return [(_name_of(source), FileSource(source, options.get("encoding")))]
    if isinstance(source, Iterable):
        return [one for item in source for one in sources(item, options, out)]
    raise TypeError(f"expected paths, bytes or file objects, not {type(source).__name__}")


def target(out: Target) -> bytes | FileSink:
    if isinstance(out, str | os.PathLike):
        return os.fsencode(out)
    if hasattr(out, "write"):
        return FileSink(out)
    raise TypeError(f"expected a path or a file object to write, not {type(out).__name__}")
