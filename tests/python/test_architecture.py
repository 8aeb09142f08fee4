"""The code is laid out as docs/architecture.md says."""

import re


def folders_in_order(root):
    [library] = re.findall(r"foreach\(folder ([^)]*)\)", (root / "CMakeLists.txt").read_text())
    return [*library.split(), "cli"]


def includes(folder):
    for path in folder.rglob("*"):
        if path.suffix in (".cc", ".h"):
            for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
                yield path.name, header


def test_a_folder_includes_only_those_before_it(root):
    order = folders_in_order(root)
    assert sorted(order) == sorted(path.name for path in (root / "src").iterdir() if path.is_dir())
    order.insert(order.index("api"), "cleave")  # The public header.
    for place, name in enumerate(order):
        found = list(includes(root / ("include" if name == "cleave" else "src") / name))
        upward = [each for each in found if each[1].split("/")[0] not in order[: place + 1]]
        assert found and not upward, name


def test_the_map_shows_every_folder_in_order(root):
    page = (root / "docs/architecture.md").read_text()
    rows = dict(re.findall(r"^\| `src/(\w+)`(.*)", page, re.MULTILINE))
    assert list(rows) == folders_in_order(root)
    for folder in (root / "src").glob("*/*/"):
        assert f"`{folder.name}/`" in rows[folder.parent.name]
