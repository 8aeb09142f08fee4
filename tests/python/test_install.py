"""The wheel and the git install, used as a stranger would. Run by `./dev test --install`."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from archives import PACKERS
from brokers import Topic, running_broker
from remotes import WebServer
from test_aws import ROLE, aws_server
from test_databases import mysql  # noqa: F401
from test_kerberos import ROWS, node  # noqa: F401

pytestmark = pytest.mark.install

# Each library parses, formats and throws, which is where two C++ runtimes would clash.
BESIDE_OTHERS = """
import cleave, duckdb, polars, pyarrow, pyarrow.csv, pyarrow.compute
table = cleave.read("examples/bank.txt")
cleave.write(polars.from_arrow(table), "copy.parquet")
assert duckdb.sql("SELECT count(*) FROM 'copy.parquet'").fetchall() == [(8,)]
assert cleave.sql("SELECT count(*) AS n FROM 'copy.parquet'").to_pylist() == [{"n": 8}]
assert "1.5" in str(pyarrow.csv.read_csv(pyarrow.py_buffer(b"a\\n1.5\\n")))
for fault, call in [
    (cleave.DataError, lambda: cleave.read("examples/damaged.csv")),
    (cleave.Error, lambda: cleave.sql("SELECT 'x'::INT")),
    (duckdb.Error, lambda: duckdb.sql("SELECT 'x'::INT").fetchall()),
    (pyarrow.ArrowInvalid, lambda: pyarrow.compute.cast(["x"], "int64")),
]:
    try:
        call()
    except fault as error:
        print(type(error).__name__)
"""

SPARK = """
import pathlib, cleave
from spark_session import start_session
spark = start_session(pathlib.Path.cwd(), "local-cluster[1,1,1024]", ship=True)
print(cleave.__file__, len(spark.read.format("cleave").load("examples/bank.txt").collect()))
"""


def run(*command, status=0, **settings):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, **settings)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


def without_the_build(*names):
    return {key: text for key, text in os.environ.items() if key not in ("PYTHONPATH", *names)}


class User:
    """Runs commands in `folder` with `venv` active, on a machine where the folders that built the
    package are empty. `mounts` lays more folders over others."""

    def __init__(self, venv, folder, root):
        self.venv, self.folder = venv, folder
        shutil.copytree(root / "examples", folder / "examples", ignore=lambda *_: ["warehouse"])
        (folder / "empty").mkdir()
        self.mounts = {sys.prefix: "empty", root / "build": "empty"}

    def __call__(self, *command, status=0, **variables):
        script = 'while [ "$1" != -- ]; do mount --bind "$2" "$1"; shift 2; done; shift; exec "$@"'
        mounts = [path for pair in self.mounts.items() for path in pair]
        hide = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", *mounts, "--"]
        variables |= {"PATH": f"{self.venv}/bin:/usr/bin:/bin", "HOME": str(self.folder)}
        variables["AWS_EC2_METADATA_DISABLED"] = "true"
        return run(*hide, *command, status=status, cwd=self.folder, env=variables)


@pytest.fixture(scope="module")
def venv(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with a space")
    run(os.environ["CLEAVE_OLDEST_PYTHON"], "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"]
    wanted = ["-r", root / "tests/install.txt", os.environ["CLEAVE_WHEEL"]]
    run(*pip, "--no-compile", *wanted, env=without_the_build())
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def user(venv, tmp_path, root):
    return User(venv, tmp_path, root)


def test_the_wheel_converts_by_command_and_by_python(user, tmp_path):
    (tmp_path / "link").symlink_to(user.venv / "bin/cleave")
    for number, command in enumerate([["cleave"], ["./link"], ["python", "-m", "cleave"]]):
        user(*command, "convert", "examples/bank.txt", "-o", f"{number}.parquet")
    user("python", "-c", "import cleave; cleave.convert('examples/bank.txt', '3.parquet')")
    first, *others = [pq.read_table(tmp_path / f"{number}.parquet") for number in range(4)]
    assert first.shape == (8, 7) and others == [first] * 3
    assert "line 4" in user("cleave", "convert", "examples/damaged.csv", "-o", "x.orc", status=1)


def test_the_wheel_runs_a_gbk_contract_and_queries_its_table(user):
    user("cleave", "run", "examples/campus/events.yaml")
    query = (
        "SELECT count(event_time) AS n FROM 'examples/campus/warehouse/cleaned.db/campus_events'"
    )
    assert user("cleave", "sql", query, "--to", "csv") == "n\n9\n"


def test_the_wheel_reads_archives_with_its_own_libarchive(user, put):
    put("a.7z", PACKERS["7z"]({"a.csv": "id,name\n1,ash\n"}))
    debug = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"}
    assert user("cleave", "convert", "a.7z", "-o", "-", **debug) == "id,name\n1,ash\n"
    loaded = "".join(path.read_text() for path in user.folder.glob("loaded.*"))
    assert re.search(r"calling init: .*/cleave/.*libarchive", loaded)


def test_the_wheel_knows_time_zones_where_the_system_does_not(user, put):
    put("times.csv", "id,at\n1,2024-07-01 12:00:00\n")
    if Path("/usr/share/zoneinfo").exists():
        user.mounts["/usr/share/zoneinfo"] = "empty"
    options = ["--timezone", "Europe/Berlin", "--to", "jsonl"]
    assert "2024-07-01T10:00:00Z" in user("cleave", "convert", "times.csv", "-o", "-", *options)


@pytest.mark.parametrize(
    "first",
    [
        "import pyarrow, duckdb, polars",
        "import cleave; cleave.sql('SELECT 1')",
        "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)",  # As a JVM does.
    ],
)
def test_the_wheel_works_beside_other_libraries_in_any_order(user, first):
    assert len(user("python", "-c", first + BESIDE_OTHERS).split()) == 4


def test_the_wheel_binds_nothing_to_the_systems_cpp_runtime(user):
    debug = {"LD_PRELOAD": "libstdc++.so.6", "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": "bound"}
    user("cleave", "sql", "FROM 'examples/bank.txt'", **debug)
    lines = [line for path in user.folder.glob("bound.*") for line in path.read_text().split("\n")]
    wanted = re.compile(r"file .*/cleave/.* to .*\[(GLIBCXX|CXXABI)_", re.IGNORECASE)
    runtime = list(filter(wanted.search, lines))
    assert len(runtime) > 1000
    assert [line for line in runtime if re.search(r" to .*/libstdc\+\+", line)] == []


def test_the_wheel_trusts_the_systems_authorities(user, tmp_path):
    (tmp_path / "certs").mkdir()
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out certs/ca-certificates.crt"
    run(*f"{command} -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(), cwd=tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certs/ca-certificates.crt", tmp_path / "key")
    server = WebServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.files["/a.csv"] = b"id,name\n1,a\n"
    with server:
        fetch = ["cleave", "convert", f"https://{server.host}/a.csv", "-o", "-"]
        assert "not trusted" in user(*fetch, status=1)
        user.mounts["/etc/ssl/certs"] = "certs"
        assert user(*fetch) == "id,name\n1,a\n"


def test_the_wheel_has_the_plugin_that_logs_in_to_mysql(user, mysql):  # noqa: F811
    user("cleave", "sql", "SELECT 7 AS n", "-o", f"{mysql.url}/seven")
    assert mysql.sql("SELECT n FROM seven") == "7"


def test_the_wheel_logs_in_with_kerberos(user, node, kdc, servers, put, tmp_path):  # noqa: F811
    login = kdc.env | {"KRB5CCNAME": "FILE:new", "KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}
    assert user("cleave", "convert", node.url, "-o", "-", **login) == ROWS.decode()

    (tmp_path / "kafka").mkdir()
    with running_broker(servers, kdc, tmp_path / "kafka") as broker:
        topic = Topic(broker, "orders")
        topic.order("create", partitions=1)
        topic.send('{"id": 7}')
        contract = {
            "source_id": "orders",
            "source_path": f"kafka://{broker.sasl_address}/orders",
            "format": {"type": "jsonl"},
            "kafka": {"properties": {"security.protocol": "sasl_plaintext"}},
            "target": {"path": "table"},
        }
        user("cleave", "run", put("orders.yaml", json.dumps(contract)), **login)
    assert user("cleave", "sql", "SELECT id FROM 'table'", "--to", "csv") == "id\n7\n"


def test_the_wheel_assumes_an_aws_role(user, put):
    role = {"AWS_ROLE_ARN": f"{ROLE}pod", "AWS_WEB_IDENTITY_TOKEN_FILE": str(put("token", "ours"))}
    with aws_server() as aws:
        user("cleave", "head", "s3://lake/a.csv", AWS_ENDPOINT_URL=aws.url, **role)
    assert set(aws.signers) == {"temporary1"}


def test_the_wheel_ships_the_connector_to_executors(venv, root, tmp_path):
    """Java and Spark are the environment's, so here it is not hidden."""
    import pyspark

    shutil.copytree(root / "examples", tmp_path / "examples")
    (tmp_path / "home").mkdir()  # Workers write under SPARK_HOME.
    for name in ("bin", "jars", "python"):
        (tmp_path / "home" / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (tmp_path / "spark_session.py").symlink_to(root / "tests/python/spark_session.py")
    for name in ("pyspark", "py4j"):
        (tmp_path / name).symlink_to(Path(pyspark.__file__).parents[1] / name)
    variables = without_the_build() | {"CLEAVE_CACHE": str(tmp_path / "cache")}
    variables |= {"SPARK_HOME": str(tmp_path / "home"), "SPARK_SCALA_VERSION": "2.13"}
    said = run(venv / "bin/python", "-c", SPARK, cwd=tmp_path, env=variables)
    assert said.startswith(str(venv)) and said.endswith(" 8\n")


def test_the_wheel_names_no_folder_of_this_machine_and_has_its_licences(venv, root):
    [package] = venv.glob("lib/*/site-packages/cleave")
    for path in filter(Path.is_file, package.rglob("*")):
        content = path.read_bytes()
        assert os.fsencode(sys.prefix) not in content and bytes(root / "build") not in content, path
    with zipfile.ZipFile(os.environ["CLEAVE_WHEEL"]) as wheel:
        folders = {Path(name).parent.name for name in wheel.namelist() if "/licenses/" in name}
    assert folders >= {"libarchive", "libarrow", "libduckdb", "libiconv", "libstdcxx", "openssl"}
    assert "nanobind" in folders


@pytest.fixture(scope="module")
def repository(root, tmp_path_factory):
    """The files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    unused = shutil.ignore_patterns(".git", "build", "dist", "__pycache__", ".*_cache")
    shutil.copytree(root, folder, ignore=unused, dirs_exist_ok=True)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init", "add .", "commit --no-gpg-sign -m Test"]:
        run(*git, *words.split())
    return f"git+{folder.as_uri()}"


def test_the_git_install_converts_after_pyarrow_is_imported(repository, root, tmp_path):
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    variables = without_the_build("CCACHE_BASEDIR", "CCACHE_NOHASHDIR")
    run(venv / "bin/python", "-m", "pip", "install", repository, cwd=tmp_path, env=variables)
    user = User(venv, tmp_path, root)
    user("cleave", "convert", "examples/bank.txt", "-o", "bank.parquet")
    assert pq.read_table(tmp_path / "bank.parquet").shape == (8, 7)
    del user.mounts[sys.prefix]  # This Python is the environment's.
    assert len(user("python", "-c", "import pyarrow, duckdb" + BESIDE_OTHERS).split()) == 4
    shutil.rmtree(venv)


def test_a_git_install_outside_the_environment_says_what_is_missing(repository, tmp_path):
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", repository]
    said = run(*pip, status=1, cwd=tmp_path, env=without_the_build("CONDA_PREFIX"))
    assert "micromamba create -f environment.yml" in said
