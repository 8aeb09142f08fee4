"""Gathers the licences of the conda-forge packages whose code a wheel holds."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# These are compiled in, so no file tells of them.
_COMPILED_IN = {"fast_float", "inja", "nanobind", "nlohmann_json"}
_INTRODUCTION = """\
cleave is distributed with these packages, as conda-forge built them. The folder of each one's name
holds its licence. Its recipe at conda-forge names the source that it was built from.

The libraries are separate files in cleave/lib. Their code is unchanged, but they are stripped, and
their names, symbol versions and default paths differ. To use another build of one, put it in the
environment and run `./dev wheel`.

"""


def _cached_texts(package: dict[str, Any]) -> Path:
    return Path(package.get("extracted_package_dir", ""), "info/licenses")


def write_notices(environment: Path, files: Iterable[Path], folder: Path) -> None:
    wanted = {str(file.resolve().relative_to(environment.resolve())) for file in files}
    records = [json.loads(path.read_bytes()) for path in environment.glob("conda-meta/*.json")]
    packages = {record["name"]: record for record in records}
    notice = _INTRODUCTION
    for name, package in sorted(packages.items()):
        if name not in _COMPILED_IN and wanted.isdisjoint(package["files"]):
            continue
        notice += f"{name} {package['version']} ({package['build']}): {package['license']}\n"
        # GCC's libraries come with their exception to the GPL, but not with the GPL itself.
        is_gcc = "GCC-exception" in package["license"]
        texts = _cached_texts(packages["patchelf"] if is_gcc else package)
        (folder / name).mkdir(parents=True)
        if texts.is_dir():
            shutil.copytree(texts, folder / name, dirs_exist_ok=True)
        else:
            notice += "  Its text was no longer in conda's package cache.\n"
        for file in package["files"]:
            if file.startswith("share/licenses/"):
                shutil.copy(environment / file, folder / name)
    (folder / "README.txt").write_text(notice)
