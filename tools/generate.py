"""Writes the files that follow from the declarations of options and of a contract's keys.

Run it as `./dev exec python tools/generate.py`.
"""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from cleave import _native
from cleave._options import SPECS, Spec

ROOT = Path(__file__).parent.parent

TYPES_BY_KIND = {
    "flag": "bool",
    "text": "str",
    "bytes": "str | bytes",
    "character": "str | bytes | Literal[False]",
    "count": "int",
    "size": "int | str",
    "names": "str | Sequence[str]",
    "repeated": "Markers",
}
TYPES_BY_NAME = {
    "schema": "Schema",
    "widths": "str | Sequence[int]",
    "null": "Markers | Mapping[str, Markers]",
}

TYPES_HEAD = '''\
"""The types of keyword options. Written by tools/generate.py."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, Union

if TYPE_CHECKING:
    import pyarrow as pa

Markers: TypeAlias = str | bytes | Sequence[str | bytes]
Schema: TypeAlias = Union[str, Mapping[str, object], "pa.Schema"]
'''

PAGE_HEAD = """\
<!-- Written by tools/generate.py from src/core/options.cc. -->

# Options

An option has one name everywhere: `--record-end` on the command line is `record_end=` in Python and
`record_end:` in a contract. An option that is given always wins over what cleave would guess.
In values shown as S or C, you can write `\\t`, `\\r`, `\\n` and `\\xNN`. Any other backslash is an
ordinary character.
"""


def python_type(spec: Spec) -> str:
    if spec.kind == "choice":
        return "Literal[{}]".format(", ".join(f'"{word}"' for word in spec.value_name.split("|")))
    if spec.value_name == "FILE":
        return "str | os.PathLike[str]"
    return TYPES_BY_NAME.get(spec.name, TYPES_BY_KIND[spec.kind])


def typed_dict(name: str, base: str, specs: Iterable[Spec]) -> str:
    fields = "".join(f"    {spec.keyword}: {python_type(spec)} | None\n" for spec in specs)
    return f"\n\nclass {name}({base}, total=False):\n{fields}"


def option_types() -> str:
    reading = [spec for spec in SPECS.values() if spec.is_for_reading]
    writing = [spec for spec in SPECS.values() if spec.is_for_writing]
    return (
        TYPES_HEAD
        + typed_dict("ReadOptions", "TypedDict", reading)
        + typed_dict("WriteOptions", "TypedDict", writing)
        + typed_dict("ConvertOptions", "ReadOptions", (s for s in writing if s not in reading))
    )


def options_page() -> str:
    page = PAGE_HEAD
    for group, specs in groupby(SPECS.values(), lambda spec: spec.group):
        page += f"\n## {group}\n\n| Option | Meaning |\n|---|---|\n"
        for spec in specs:
            usage = f"--{spec.name} {spec.value_name}".rstrip().replace("|", "\\|")
            page += f"| `{usage}` | {spec.help.replace('\\', '\\\\')} |\n"
    return page


def generated() -> dict[Path, str]:
    return {
        ROOT / "python/cleave/_option_types.py": option_types(),
        ROOT / "docs/options.md": options_page(),
        ROOT / "docs/contract.schema.json": _native.contract_schema(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
