"""Fixtures for every test. Run the tests by `./dev test`, which puts the command on PATH."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from feeds import Feed
from hives import hive, hive4, hive_spark, metastore  # noqa: F401
from kerberos import kdc, kerberized_hadoop, kerberized_hdfs  # noqa: F401
from sites import site  # noqa: F401
from stores import (  # noqa: F401
    hadoop,
    hadoop_classes,
    hdfs,
    httpfs,
    isolated,
    relay,
    s3,
    seaweed,
    webhdfs,
    writable,
)

pytest.register_assert_rewrite("hive_scripts")

# No test, and no program that one starts, may ask a cloud's metadata address for credentials.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for variable in ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"):
    os.environ.pop(variable, None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each file's tests in one process when they run in several.

    All tests on Spark share one too, in their usual order, since the first sets up the JVM.
    """
    for item in items:
        uses_spark = "spark" in item.fixturenames or item.path.name == "test_engine.py"
        item.add_marker(pytest.mark.xdist_group("spark" if uses_spark else item.path.stem))


def pytest_make_parametrize_id(val, argname):
    """Keeps bytes out of a test's name, on which all processes must agree: gzip holds the time."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def root():
    """The top folder of the project."""
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def servers(root):
    """The folder with postgres, mysqld and consul."""
    prefix = os.environ.get("CLEAVE_SERVERS") or subprocess.check_output(
        [root / "dev", "servers"], text=True
    )
    return Path(prefix.strip()) / "bin"


@pytest.fixture(autouse=True)
def usual_ctrl_c():
    """Polars and PySpark take over SIGINT, and a shell ignores it for a job in the background."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def put(tmp_path):
    """`put(name, content)` writes text or bytes, exactly, under `tmp_path` and returns the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    """`cli("convert", ...)` runs the command in `tmp_path` and checks its exit status.

    `stdout` and `stderr` come back as text with their line ends untouched, or as bytes with
    `text=False`. `status=None` takes any status, and `env` adds variables.
    """

    def run(*arguments, status=0, stdin=b"", text=True, env=None):
        done = subprocess.run(
            ["cleave", *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | (env or {}),
            timeout=120,
        )
        assert status in (None, done.returncode), done.stderr.decode(errors="replace")
        if text:
            done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    return run


@pytest.fixture
def feed(tmp_path, cli, put):
    return Feed(tmp_path, cli, put)
