"""Gathers the licences of the conda-forge packages whose code a wheel holds."""

import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

# These are compiled in, so no file tells of them.
_COMPILED_IN = {"fast_float", "inja", "nanobind", "nlohmann_json"}
_INTRODUCTION = """\
cleave is distributed with these packages, as conda-forge built them. The folder of each one's name
holds its licence. Its recipe at conda-forge names the source that it was built from.

The libraries are separate files in cleave/lib. Their code is unchanged, but they are stripped, and
their names, symbol versions and default paths differ. To use another build of one, put it in the
environment and run `./dev wheel`.

"""


def write_notices(environment: Path, files: Iterable[Path], folder: Path) -> None:
    wanted = {str(file.resolve().relative_to(environment.resolve())) for file in files}
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for path in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(path.read_bytes())
        name = package["name"]
        if name not in _COMPILED_IN and wanted.isdisjoint(package["files"]):
            continue
        lines.append(f"{name} {package['version']} ({package['build']}): {package['license']}\n")
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if texts.is_dir():
            shutil.copytree(texts, folder / name, dirs_exist_ok=True)
        else:
            print(f"warning: conda's package cache has no licence text of {name}", file=sys.stderr)
    (folder / "README.txt").write_text(_INTRODUCTION + "".join(lines))
