"""What surrounds the code: generated files, the installed C++ package, ./dev and the benchmark."""

import json
import runpy
import subprocess
import sys
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_generated_files_are_current(root):
    for path, text in runpy.run_path(root / "tools/generate.py")["generated"]().items():
        assert path.read_text() == text, "run ./dev exec python tools/generate.py"


def test_a_project_builds_against_the_installed_package(root, tmp_path):
    prefix, build, out = tmp_path / "prefix", tmp_path / "build", tmp_path / "out.parquet"
    run("cmake", "--install", root / "build/release", "--prefix", prefix)
    settings = [f"-DCMAKE_PREFIX_PATH={prefix};{sys.prefix}", "-DCMAKE_CXX_COMPILER=clang++"]
    run("cmake", "-S", root / "tests/consumer", "-B", build, "-G", "Ninja", *settings)
    run("cmake", "--build", build)
    said = run(build / "consumer", root / "examples/bank.txt", root / "examples/damaged.csv", out)
    assert said == "read 3 rows of 7 columns\nwrote 8 rows\nfailed at line 4\n"
    assert pq.read_table(out).num_rows == 8
    assert "林晓" in run(prefix / "bin/cleave", "head", root / "examples/bank.txt")


def test_dev_says_what_to_install_when_there_is_no_conda(root, tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in [
        "bash",
        "cksum",
        "cut",
        "dirname",
        "flock",
        "grep",
        "head",
        "mkdir",
        "rm",
        "uname",
    ]:
        (tools / name).symlink_to(run("which", name).strip())
    environment = {"PATH": str(tools), "HOME": str(tmp_path)}
    done = subprocess.run([root / "dev", "test"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs micromamba, mamba or conda" in done.stderr


def test_the_benchmark_times_reports_and_draws(root, tmp_path):
    results, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    paths = ["--data", tmp_path, "--json", results, "--svg", chart]
    choice = ["bank/read", "--tools=cleave,polars,pyarrow", "--mb=0.1", "--runs=1"]
    table = run(sys.executable, root / "bench/main.py", *paths, *choice)
    [job] = json.loads(results.read_text())["jobs"]
    assert job["tools"]["cleave"]["seconds"] > 0 and job["tools"]["polars"]["seconds"] > 0
    assert "| bank/read/python |" in table and "| unable |" in table
    assert "bank/read/python" in ElementTree.parse(chart).getroot().itertext()


def test_the_benchmark_tells_a_wrong_answer(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "bench")
    from checks import difference

    truth = pa.table({"n": [1, 2]})
    assert difference(pa.table({"n": pa.array([1, 2], pa.int32())}), truth) is None
    for wrong in [{"n": [2, 1]}, {"n": [1]}, {"n": ["1", "2"]}, {"n": [1, None]}, {"m": [1, 2]}]:
        assert difference(pa.table(wrong), truth)
