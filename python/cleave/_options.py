"""Keyword options, in the form that the engine reads."""

import datetime
import keyword
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._errors import UsageError

Settings: TypeAlias = list[tuple[bytes, bytes]]

_PYTHON_TYPES: dict[object, str] = {
    str: "string",
    int: "long",
    float: "double",
    bool: "boolean",
    bytes: "binary",
    datetime.date: "date",
    datetime.datetime: "timestamp",
}


class Spec(NamedTuple):
    group: str
    name: str
    kind: str
    value_name: str
    help: str
    is_for_reading: bool
    is_for_writing: bool

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_") + "_" * keyword.iskeyword(self.name)


SPECS = {spec.name: spec for spec in map(Spec._make, _native.option_specs())}


def _text(value: object) -> bytes:
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")


def _escaped(value: object) -> bytes:
    """Escapes backslashes and commas, which the engine would otherwise interpret."""
    return _text(value).replace(b"\\", rb"\x5c").replace(b",", rb"\x2c")


def _encoded(value: object) -> bytes:
    return _escaped(value) if isinstance(value, bytes) else _text(value)


def _items(value: object) -> list[Any]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_many else [value]  # type: ignore[call-overload]


def _type_name(declared: object) -> str:
    if hasattr(declared, "__arrow_c_schema__"):
        return _native.type_name(declared)
    return _PYTHON_TYPES.get(declared, str(declared))


def _schema(schema: Any) -> bytes:
    pairs = schema.items() if isinstance(schema, Mapping) else ((f.name, f.type) for f in schema)
    return _text(",".join(f"`{name.replace('`', '``')}`:{_type_name(t)}" for name, t in pairs))


def _values(spec: Spec, value: Any) -> list[bytes]:
    if spec.kind == "character" and (value is None or value is False):
        return [b"none"]
    if value is None:
        return []
    if spec.kind == "repeated" and isinstance(value, Mapping):
        return [_escaped(key) + b"=" + _encoded(one) for key in value for one in _items(value[key])]
    if spec.kind == "repeated":
        return [_encoded(item) for item in _items(value)]
    if spec.kind in ("bytes", "character"):
        return [_encoded(value)]
    if isinstance(value, str):
        return [_text(value)]
    if spec.kind == "names":
        return [_escaped(name) for name in _items(value)]
    if spec.name == "schema":
        return [_schema(value)]
    return [b",".join(map(_text, _items(value)))]


def encode(options: Mapping[str, Any], *, reading: bool, writing: bool) -> Settings:
    """Turns keywords into the engine's options. Raises for one that would have no effect."""
    settings: Settings = []
    for word, value in options.items():
        spec = SPECS.get(word.removesuffix("_").replace("_", "-"))
        if spec is None:  # The engine names the nearest one.
            settings.append((_text(word), b""))
            continue
        values = _values(spec, value)
        if values and not (reading and spec.is_for_reading or writing and spec.is_for_writing):
            advice = f"; try out_{word}" if f"out-{spec.name}" in SPECS else ""
            raise UsageError(f"{word} is an option for {'writ' if reading else 'read'}ing{advice}")
        if not values and value is not None:
            raise UsageError(f"{word} is empty; leave it out for the default")
        settings += [(_text(spec.name), one) for one in values]
    return settings
