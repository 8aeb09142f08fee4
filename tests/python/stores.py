"""Fixtures for S3, which SeaweedFS serves, and for HDFS."""

import json
import os
import string
import urllib.parse
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pyarrow.fs
import pytest

from remotes import PASSWORD, Relay, WebServer, free_ports, listens, maven, running

HDFS = pytest.param("webhdfs", marks=pytest.mark.slow)
HTTPFS = pytest.param("httpfs", marks=pytest.mark.slow)
HADOOP_SOURCES = Path(__file__).parent / "hadoop"
HADOOP_JAVA = ["java", "-XX:TieredStopAtLevel=1", "-Xmx768m"]
HADOOP_JAVA += ["--add-opens=java.base/java.lang=ALL-UNNAMED"]


@pytest.fixture
def isolated(monkeypatch, tmp_path):
    """Keeps the user's own keys, proxies and endpoints out."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "SSH_", "HADOOP_", "KRB5")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "hadoop"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KRB5_CONFIG", os.devnull)
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")


@pytest.fixture(scope="session")
def seaweed(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seaweed")
    keys = [{"accessKey": "tester", "secretKey": PASSWORD}]
    identity = {
        "name": "tester",
        "credentials": keys,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [servers / "weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-s3.config=s3.json", "-master.telemetry=false", "-s3.port.iceberg=0"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=20", "-master.peers=none"]
    parts = ["s3", "master", "volume", "filer"]
    flags = [f"-{part}.{kind}" for part in parts for kind in ("port", "port.grpc")]
    ports = free_ports(len(flags))
    command += [f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    with running(command, folder, lambda: listens(ports[0])):
        yield f"http://127.0.0.1:{ports[0]}"


@pytest.fixture
def s3(seaweed, isolated, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_ENDPOINT_URL", seaweed)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tester")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
    client = pyarrow.fs.S3FileSystem(
        access_key="tester",
        secret_key=PASSWORD,
        region="us-east-1",
        endpoint_override=seaweed,
        allow_bucket_creation=True,
        request_timeout=60,
    )
    top = f"bucket/{tmp_path.name}"
    client.create_dir(top)

    def put(name, content):
        with client.open_output_stream(f"{top}/{name}", compression=None) as out:
            out.write(content)

    def files():
        found = client.get_file_info(pyarrow.fs.FileSelector(top, recursive=True))
        return sorted(file.path.removeprefix(f"{top}/") for file in found if file.is_file)

    return SimpleNamespace(
        url=f"s3://{top}",
        client=client,
        put=put,
        files=files,
        get=lambda name: client.open_input_file(f"{top}/{name}").read(),
        names=lambda: [
            file.base_name for file in client.get_file_info(pyarrow.fs.FileSelector(top))
        ],
    )


def s3_options():
    return {
        "AWS_ENDPOINT_URL": os.environ["AWS_ENDPOINT_URL"],
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_ALLOW_HTTP": "true",
    }


@pytest.fixture
def relay(s3):
    """Stands between S3 and the runs that are given its `env`."""
    with WebServer(Relay) as server:
        server.behind = os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")
        server.env = {"AWS_ENDPOINT_URL": f"http://{server.host}"}
        yield server


@pytest.fixture(scope="session")
def hadoop_classes(tmp_path_factory):
    """The class path of Hadoop's servers and clients."""
    classes = tmp_path_factory.mktemp("hadoop-classes") / "classpath"
    resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
    maven(HADOOP_SOURCES, resolve, f"-Dmdep.outputFile={classes}")
    return classes.read_text()


@pytest.fixture(scope="session")
def hadoop(hadoop_classes, tmp_path_factory):
    """Hadoop's own mini-cluster: the ports of WebHDFS, of RPC and of HttpFS, and the class path."""
    folder = tmp_path_factory.mktemp("hadoop")
    ports = free_ports(3)
    command = [*HADOOP_JAVA, "-cp", hadoop_classes, HADOOP_SOURCES / "Cluster.java"]
    with running([*command, *map(str, ports)], folder, (folder / "ready").exists):
        yield [*ports, hadoop_classes]


def web_client(web_port, top, token=None):
    """Reaches the folder `top` in HDFS without cleave."""

    def call(method, name, operation, content=None, user="tester"):
        path = urllib.parse.quote(f"{top}/{name}", safe="/=")
        who = f"delegation={token}" if token else f"user.name={user}"
        url = f"http://127.0.0.1:{web_port}/webhdfs/v1/{path}?{who}&op={operation}"
        if content is not None:
            url = json.loads(call(method, name, f"{operation}&noredirect=true"))["Location"]
            url = urllib.parse.quote(url, safe=string.punctuation)
        with urllib.request.urlopen(urllib.request.Request(url, content, method=method)) as reply:
            return reply.read()

    def listing(folder):
        return json.loads(call("GET", folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]

    def files(folder=""):
        for entry in listing(folder):
            path = folder + entry["pathSuffix"]
            yield from [path] if entry["type"] == "FILE" else files(f"{path}/")

    return SimpleNamespace(
        call=call,
        put=lambda name, content: call("PUT", name, "CREATE&overwrite=true", content),
        get=lambda name: call("GET", name, "OPEN"),
        names=lambda: [entry["pathSuffix"] for entry in listing("")],
        files=lambda: sorted(files()),
    )


@pytest.fixture
def webhdfs(hadoop, isolated, tmp_path):
    url = f"webhdfs://tester@127.0.0.1:{hadoop[0]}/{tmp_path.name}"
    return SimpleNamespace(**vars(web_client(hadoop[0], tmp_path.name)), url=url)


def hadoop_settings(folder, settings):
    """Writes Hadoop's two files, and returns the variable that names their folder."""
    (folder / "hadoop").mkdir(exist_ok=True)
    for name, is_core in [("core-site.xml", True), ("hdfs-site.xml", False)]:
        lines = [
            f"<property>\n  <name>{key}</name>\n  <value> {value} </value>\n</property>\n"
            f"<!-- <property><name>{key}</name><value>old</value></property> -->\n"
            for key, value in settings.items()
            if key.startswith(("fs.", "hadoop.")) == is_core
        ]
        (folder / "hadoop" / name).write_text(f"<configuration>\n{''.join(lines)}</configuration>")
    return {"HADOOP_CONF_DIR": str(folder / "hadoop")}


@pytest.fixture
def hdfs(webhdfs, hadoop, monkeypatch, tmp_path):
    """The same cluster, named as Hadoop names it."""
    system = f"hdfs://127.0.0.1:{hadoop[1]}"
    web = f"0.0.0.0:{hadoop[0]}"
    hadoop_settings(tmp_path, {"fs.defaultFS": system, "dfs.namenode.http-address": web})
    monkeypatch.setenv("HADOOP_USER_NAME", "tester")
    return SimpleNamespace(**vars(webhdfs) | {"url": f"{system}/{tmp_path.name}"})


@pytest.fixture
def httpfs(webhdfs, hadoop, monkeypatch, tmp_path):
    """The same cluster, through a gateway."""
    monkeypatch.setenv("HADOOP_USER_NAME", "tester")
    url = f"webhdfs://127.0.0.1:{hadoop[2]}/{tmp_path.name}"
    return SimpleNamespace(**vars(webhdfs) | {"url": url})


@pytest.fixture(params=["s3", pytest.param("hdfs", marks=pytest.mark.slow), HTTPFS])
def writable(request):
    return request.getfixturevalue(request.param)
