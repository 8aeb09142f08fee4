"""Makes a bundled library's symbols private, which patchelf cannot do. For 64-bit x86 only.

A process may already hold the system's libstdc++ or OpenSSL, older than ours. A new file name gets
ours loaded beside it, but the loader would still mix the two: it matches a symbol by its name and
version, whichever file that is in, and keeps one copy of a "unique" symbol for the whole process.
"""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

_SYMBOLS, _DEFINED_VERSIONS, _NEEDED_VERSIONS = 11, 0x6FFFFFFD, 0x6FFFFFFE
_WEAK, _UNIQUE = 2, 10
_SYMBOL_SIZE = 24


class _Section(NamedTuple):
    kind: int
    start: int
    size: int
    link: int  # The section that holds its strings.


def _hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value


class Elf:
    """Edits `data` in place."""

    def __init__(self, data: bytearray) -> None:
        self._data = data
        start, size, count = struct.unpack_from("<40xQ10xHH", data)
        self._sections = [
            _Section(*struct.unpack_from("<4xI16xQQI", data, start + index * size))
            for index in range(count)
        ]

    def weaken_unique_symbols(self) -> None:
        for section in self._of_kind(_SYMBOLS):
            for info in range(section.start + 4, section.start + section.size, _SYMBOL_SIZE):
                if self._data[info] >> 4 == _UNIQUE:
                    self._data[info] = _WEAK << 4 | self._data[info] & 0xF

    def rename_versions(self, is_bundled: Callable[[str], bool]) -> set[str]:
        """Respells the versions that it defines or takes from bundled files: GLIBCXX as gLIBCXX.

        Returns the versions that it needs of other files.
        """
        ours: list[tuple[int, int]] = []  # Where each has its hash and its name.
        others = set()
        for section in self._of_kind(_DEFINED_VERSIONS):
            _file_itself, *versions = self._chain(section.start, link=16)
            for version in versions:
                name = self._name_at(section, version + self._word(version + 12))
                ours.append((version + 8, name))
        for section in self._of_kind(_NEEDED_VERSIONS):
            for file in self._chain(section.start, link=12):
                for version in self._chain(file + self._word(file + 8), link=12):
                    name = self._name_at(section, version + 8)
                    if is_bundled(self._string(self._name_at(section, file + 4)).decode()):
                        ours.append((version, name))
                    else:
                        others.add(self._string(name).decode())
        for name in {name for _, name in ours}:
            self._data[name : name + 1] = self._data[name : name + 1].swapcase()
        for place, name in ours:
            struct.pack_into("<I", self._data, place, _hash(self._string(name)))
        return others

    def _of_kind(self, kind: int) -> list[_Section]:
        return [section for section in self._sections if section.kind == kind]

    def _word(self, place: int) -> int:
        return int.from_bytes(self._data[place : place + 4], "little")

    def _name_at(self, section: _Section, place: int) -> int:
        return self._sections[section.link].start + self._word(place)

    def _string(self, place: int) -> bytes:
        return bytes(self._data[place : self._data.index(0, place)])

    def _chain(self, entry: int, link: int) -> Iterator[int]:
        """Each entry has, `link` bytes into it, the distance to the next."""
        yield entry
        while step := self._word(entry + link):
            entry += step
            yield entry
