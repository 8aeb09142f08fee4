"""The code is laid out as docs/architecture.md says."""

import re
from collections import defaultdict
from pathlib import Path

import pytest


def folders_in_order(root):
    [library] = re.findall(r"foreach\(folder ([^)]*)\)", (root / "CMakeLists.txt").read_text())
    return [*library.split(), "cli"]


def includes(folder):
    for path in folder.rglob("*"):
        if path.suffix in (".cc", ".h"):
            for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
                yield path, header


def uses_within(src, folder):
    """What each part of `folder` uses of the others. A part is a subfolder, or x.h with x.cc."""

    def part(path):
        first, *rest = path.relative_to(folder).parts
        return f"{first}/" if rest else Path(first).stem

    uses = defaultdict(set)
    for path, header in includes(folder):
        if (src / header).is_relative_to(folder) and part(src / header) != part(path):
            uses[part(path)].add(part(src / header))
    return uses


def cycles(src):
    """Each way by which a subfolder, through what it uses, comes to use itself."""
    for folder in src.glob("*/**/"):
        uses = uses_within(src, folder)
        for start in [part for part in uses if part.endswith("/")]:
            ways, seen = [[start]], set()
            for way in ways:
                ways += [[*way, part] for part in sorted(uses[way[-1]] - seen)]
                seen |= uses[way[-1]]
            for way in ways[1:]:
                if way[-1] == start:
                    yield f"in {folder.relative_to(src)}, {' uses '.join(way)}"


def test_a_folder_includes_only_those_before_it(root):
    order = folders_in_order(root)
    assert sorted(order) == sorted(path.name for path in (root / "src").iterdir() if path.is_dir())
    order.insert(order.index("api"), "cleave")  # The public header.
    for place, name in enumerate(order):
        found = list(includes(root / ("include" if name == "cleave" else "src") / name))
        upward = [each for each in found if each[1].split("/")[0] not in order[: place + 1]]
        assert found and not upward, name


def test_no_subfolder_is_in_a_cycle(root):
    assert list(cycles(root / "src")) == []


@pytest.mark.parametrize("folder", ["top", "top/inner"])
def test_a_cycle_through_a_subfolder_is_seen(tmp_path, folder):
    (tmp_path / folder / "sub").mkdir(parents=True)
    (tmp_path / folder / "model.cc").write_text(f'#include "{folder}/sub/one.h"\n')
    (tmp_path / folder / "sub/other.cc").write_text(f'#include "{folder}/model.h"\n')
    assert list(cycles(tmp_path)) == [f"in {folder}, sub/ uses model uses sub/"]


def test_the_map_shows_every_folder_in_order(root):
    page = (root / "docs/architecture.md").read_text()
    rows = dict(re.findall(r"^\| `src/(\w+)`(.*)", page, re.MULTILINE))
    assert list(rows) == folders_in_order(root)
    for folder in (root / "src").glob("*/*/"):
        assert f"`{folder.name}/`" in rows[folder.parent.name]
