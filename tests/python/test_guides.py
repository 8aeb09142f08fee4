"""The docs work as typed: commands print what their page shows, and links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
HADOOP_GUIDE = ROOT / "docs/hadoop.md"
END_OF_STEP = "\x1e"


def name_of(page):
    return str(page.relative_to(ROOT))


def is_complete(command):
    """False while a quote is open or the last line ends in a backslash."""
    try:
        shlex.split(command)
    except ValueError:
        return False
    return True


def steps_of(page):
    """Each `$ command` in the page's `console` blocks, with the output shown below it."""
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = step.splitlines()
            while not is_complete(command):
                command += "\n" + shown.pop(0)
            steps.append((command, "\n".join(shown)))
    return steps


def matches(shown, printed):
    """`...` alone on a line stands for any lines, and within a line for any part of that line."""

    def pattern(line):
        if line == "...":
            return r"(?:.*\n)*"
        return ".*".join(map(re.escape, re.split(r"\.{3,}", line))) + r" *\n"

    return re.fullmatch("".join(map(pattern, shown.splitlines())), printed) is not None


def follow(page, folder, **variables):
    """Types the page's commands into one shell, which starts beside a copy of the examples."""
    shutil.copytree(
        ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("warehouse")
    )
    steps = steps_of(page)
    # The status is put back after each step, for a page that goes on with `echo $?`.
    report = f"status=$?; printf '{END_OF_STEP}%s{END_OF_STEP}' $status; (exit $status)"
    said = subprocess.run(
        ["bash", "-c", "".join(f"{command}\n{report}\n" for command, _ in steps)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)} | variables,
        timeout=1200,
    ).stdout.split(END_OF_STEP)
    following = [command for command, _ in steps[1:]] + [""]
    for (command, shown), printed, status, then in zip(
        steps, said[:-1:2], said[1::2], following, strict=True
    ):
        assert status == "0" or then == "echo $?", f"$ {command}\n{printed}"
        assert matches(shown, printed), f"$ {command}\n{printed}\nThe page shows:\n{shown}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if steps_of(page) and page != HADOOP_GUIDE], ids=name_of
)
def test_commands_print_what_the_page_shows(page, isolated, tmp_path):
    follow(page, tmp_path)


@pytest.mark.slow
def test_the_hadoop_guide_works_on_a_cluster(hdfs, hive4, metastore, put, tmp_path):
    settings = put(
        "spark/spark-defaults.conf",
        "spark.master local[2]\nspark.ui.enabled false\nspark.ui.showConsoleProgress false\n"
        "spark.driver.host 127.0.0.1\nspark.sql.shuffle.partitions 2\n"
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n"
        f"spark.sql.hive.metastore.version 4.0.1\nspark.sql.hive.metastore.jars {hive4.classes}\n",
    )
    shutil.copy(metastore.site / "hive-site.xml", settings.parent)
    follow(HADOOP_GUIDE, tmp_path, SPARK_CONF_DIR=str(settings.parent), SPARK_LOCAL_IP="127.0.0.1")


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors_of(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_relative_link_resolves(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    text = re.sub(r"`[^`\n]*`", "", prose_of(page))
    links = re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"]+)', text)
    assert [link for link in links if not resolves(link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in ROOT.glob("docs/*.md") if f"({name_of(page)})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    sources = [
        path
        for folder in ("include", "python", "spark", "src", "tools")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".h", ".java", ".py")
    ]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []
