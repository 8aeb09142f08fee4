"""URLs as inputs and outputs, against real servers."""

import base64
import contextlib
import gzip
import hashlib
import json
import os
import random
import signal
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet as pq
import pytest

from archives import zipped
from remotes import PASSWORD, SPELLED_PASSWORD, WebServer, free_ports, listens, running
from stores import HDFS, HTTPFS, hadoop_settings

pytestmark = pytest.mark.usefixtures("isolated")

SMALL = b"id,name\n1,a\n2,b\n"
NOISE = random.Random(1).randbytes(9_000_000).hex()
LARGE = b"id,noise\n" + b"".join(
    f"{row},x{NOISE[row * 200 : row * 200 + 200]}\n".encode() for row in range(90_000)
)
TREE = ["a.csv", "b &+%é.csv", "d=1/c.csv", "d=1/deep/d.txt", "d=2/e.csv", "_SUCCESS", ".x/f.csv"]


@pytest.fixture
def web():
    with WebServer() as server:
        server.files = {"/small.csv": SMALL, "/large.csv": LARGE, "/empty.csv": b""}
        yield server


@contextlib.contextmanager
def rclone(protocol, servers, tmp_path, put, *flags):
    (port,) = free_ports(1)
    (tmp_path / "served").mkdir()
    command = [servers / "rclone", "serve", protocol, "served", f"--addr=127.0.0.1:{port}", *flags]
    command += ["--dir-cache-time=0s"]
    with running(command, tmp_path, lambda: listens(port)):
        yield SimpleNamespace(
            url=f"{protocol}://tester:{SPELLED_PASSWORD}@127.0.0.1:{port}",
            port=port,
            put=lambda name, content: put(f"served/{name}", content),
        )


@pytest.fixture
def ftp(servers, tmp_path, put):
    with rclone("ftp", servers, tmp_path, put, "--user=tester", f"--pass={PASSWORD}") as served:
        yield served


def new_key(path):
    """Writes a private key, and returns the public one as SSH spells it."""
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["openssl", "genrsa", "-traditional", "-out", path, "2048"], check=True)
    modulus = subprocess.check_output(["openssl", "rsa", "-in", path, "-noout", "-modulus"])
    fields = [b"ssh-rsa", b"\1\0\1", bytes.fromhex("00" + modulus.decode().split("=")[1])]
    blob = b"".join(len(field).to_bytes(4) + field for field in fields)
    return f"ssh-rsa {base64.b64encode(blob).decode()}\n"


@pytest.fixture
def sftp(servers, tmp_path, put):
    host_key = new_key(tmp_path / "host_key")
    put("authorized", new_key(tmp_path / ".ssh/id_rsa"))
    flags = [
        "--key=host_key",
        "--authorized-keys=authorized",
        "--user=tester",
        f"--pass={PASSWORD}",
    ]
    with rclone("sftp", servers, tmp_path, put, *flags) as served:
        put(".ssh/known_hosts", f"[127.0.0.1]:{served.port} {host_key}")
        yield served


@pytest.fixture(params=["s3", "ftp", "sftp", HDFS, HTTPFS])
def store(request):
    return request.getfixturevalue(request.param)


def fetched(cli, *locations, **how):
    return cli("convert", *locations, "-o", "-", text=False, **how).stdout


def refusal(cli, *arguments, **how):
    done = cli(*arguments, status=None, **how)
    assert done.returncode > 0
    assert "s3cr" not in done.stderr + done.stdout
    return done.stderr


def test_files_folders_and_globs(store, cli):
    for number, name in enumerate(TREE):
        store.put(f"in/{name}", f"id,name\n{number},x\n".encode())
    for pattern, numbers in {
        "in": [0, 1, 2, 3, 4],
        "in/*": [0, 1, 2, 3, 4],
        "in/*.csv": [0, 1],
        "in/d=?/*.csv": [2, 4],
        "in/**/*.csv": [0, 1, 2, 4],
        "i[mn]/d=1/": [2, 3],
        "in/_SUCCESS": [5],
    }.items():
        rows = fetched(cli, f"{store.url}/{pattern}").splitlines()[1:]
        assert rows == [b"%d,x" % number for number in numbers], pattern
    assert fetched(cli, f"{store.url}/in/a.csv", f"{store.url}/in/a*") == b"id,name\n0,x\n"
    assert "no files found" in refusal(cli, "head", f"{store.url}/in/absent.csv")
    named = fetched(cli, f"{store.url}/in/b*", "--provenance").decode()
    assert "/in/b &+%é.csv" in named and "tester" not in named and "s3cr" not in named


def test_large_compressed_and_empty_files(store, cli):
    store.put("large.csv", LARGE)
    store.put("packed/a.gz", gzip.compress(LARGE, 1))
    store.put("packed/empty", b"")
    assert fetched(cli, f"{store.url}/large.csv", "--threads", "4") == LARGE
    assert fetched(cli, f"{store.url}/packed") == LARGE


def test_a_file_that_changes_is_an_error(store):
    store.put("feed.csv", LARGE * 2)
    command = ["cleave", "convert", f"{store.url}/feed.csv", "-o", "-", "--all-text", "--threads=1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.read(1)  # It now waits for the pipe.
        store.put("feed.csv", LARGE * 2 + b"1,x\n")
        assert b"changed while it was being read" in job.communicate()[1]
    assert job.returncode > 0


def test_an_output_appears_whole_or_not_at_all(writable, cli, put):
    cli("convert", put("large.csv", LARGE), "-o", f"{writable.url}/out 1.csv")
    assert writable.get("out 1.csv") == LARGE
    for content in (b"id,name\n9,z\n", SMALL):
        cli("convert", put("small.csv", content), "-o", f"{writable.url}/t.parquet")
    broken = put("broken.csv", LARGE + b"1,2,3\n")
    refusal(cli, "convert", broken, "-o", f"{writable.url}/t.parquet")
    table = pq.read_table(pyarrow.BufferReader(writable.get("t.parquet")))
    assert table.to_pydict() == {"id": [1, 2], "name": ["a", "b"]}
    itself = ["convert", f"{writable.url}/*.csv", "-o", f"{writable.url}/out 1.csv"]
    assert "would replace the input" in refusal(cli, *itself)
    assert sorted(writable.names()) == ["out 1.csv", "t.parquet"]


def test_s3_says_what_is_wrong_with_the_keys(s3, cli):
    s3.put("a.csv", SMALL)
    said = refusal(cli, "head", f"{s3.url}/a.csv", env={"AWS_SECRET_ACCESS_KEY": "s3cr-wrong"})
    assert "SignatureDoesNotMatch" in said
    assert "NoSuchBucket" in refusal(cli, "head", "s3://absent/a.csv")


def test_s3_lists_more_than_one_page(s3, cli):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: s3.put(f"{number:04}.x", b""), range(1001)))
    s3.put("last.csv", SMALL)
    assert fetched(cli, f"{s3.url}/*.csv") == SMALL


def test_ftp_logs_in(ftp, cli, put):
    ftp.put("a.csv", SMALL)
    assert "login denied" in refusal(cli, "head", f"ftp://tester:s3cr@127.0.0.1:{ftp.port}/a.csv")
    put(".netrc", f"machine 127.0.0.1 login tester password {PASSWORD}\n")
    assert fetched(cli, f"ftp://127.0.0.1:{ftp.port}/a.csv") == SMALL


def test_sftp_checks_both_keys(sftp, cli, put, tmp_path):
    sftp.put("a.csv", SMALL)
    assert fetched(cli, f"sftp://tester@127.0.0.1:{sftp.port}/a.csv") == SMALL
    (tmp_path / ".ssh/id_rsa").unlink()
    assert fetched(cli, f"{sftp.url}/a.csv") == SMALL
    hosts = put(".ssh/known_hosts", f"[127.0.0.1]:{sftp.port} {new_key(tmp_path / 'other')}")
    assert "known_hosts" in refusal(cli, "head", f"{sftp.url}/a.csv")
    hosts.unlink()
    assert "known_hosts" in refusal(cli, "head", f"{sftp.url}/a.csv")


@pytest.mark.parametrize(("ranges", "longest"), [(True, None), (True, 3 << 20), (False, None)])
def test_http_with_and_without_ranges(web, cli, ranges, longest):
    web.ranges, web.longest_range = ranges, longest
    assert fetched(cli, f"http://{web.host}/large.csv", "--threads", "4") == LARGE
    assert fetched(cli, f"http://{web.host}/empty.csv", f"http://{web.host}/small.csv") == SMALL


def test_https_needs_a_trusted_certificate(cli, tmp_path):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = WebServer()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.files["/a.csv"] = SMALL
    with server:
        url = f"https://{server.host}/a.csv"
        assert "not trusted" in refusal(cli, "head", url)
        assert fetched(cli, url, env={"SSL_CERT_FILE": "cert"}) == SMALL
        server.meddle = as_name_node
        assert (
            fetched(cli, f"swebhdfs://{server.host}/a.csv", env={"SSL_CERT_FILE": "cert"}) == SMALL
        )


@pytest.mark.parametrize("ranges", [True, False])
def test_http_tries_again_but_not_for_ever(web, cli, ranges):
    web.ranges = ranges
    web.meddle = lambda request: len(web.requests) in (1, 3) and request.answer(503, b"busy")
    assert fetched(cli, f"http://{web.host}/small.csv") == SMALL
    web.requests.clear()
    web.meddle = lambda request: len(web.requests) > 1 and request.answer(403, b"a,b\n1,2\n")
    assert "status 403" in refusal(cli, "head", f"http://{web.host}/small.csv")


def test_http_gives_up(web, cli):
    web.meddle = lambda request: request.answer(503)
    assert "status 503" in refusal(cli, "head", f"http://{web.host}/small.csv")
    assert len(web.requests) == 4


def test_a_download_that_breaks_off_is_an_error(web, cli, tmp_path):
    web.meddle = lambda request: request.answer(200, LARGE[:2_000_000], length=len(LARGE))
    assert "partial" in refusal(cli, "convert", f"http://{web.host}/large.csv", "-o", "a.csv")
    assert not (tmp_path / "a.csv").exists()


def test_http_notices_a_change_that_keeps_the_size(web, cli):
    def change(request):
        if len(web.requests) == 3:
            web.files["/large.csv"] = LARGE.replace(b"x", b"y")

    web.meddle = change
    said = refusal(cli, "convert", f"http://{web.host}/large.csv", "-o", "a.csv")
    assert "changed while it was being read" in said


@pytest.mark.parametrize("silent_from", [1, 2])
def test_a_silent_server_times_out_or_is_interrupted(web, cli, silent_from):
    waiting, over = threading.Event(), threading.Event()

    def stall(request):
        if len(web.requests) == silent_from:
            waiting.set()
            return over.wait()

    web.meddle = stall
    url = f"http://{web.host}/small.csv"
    try:
        command = ["cleave", "convert", url, "-o", "-"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as job:
            assert waiting.wait(60)
            job.send_signal(signal.SIGINT)
            job.communicate()
        assert job.returncode in (130, -signal.SIGINT) and len(web.requests) == silent_from
        web.requests.clear()
        assert fetched(cli, url, env={"CLEAVE_REMOTE_TIMEOUT": "1"}) == SMALL
    finally:
        over.set()


def test_credentials_reach_the_server_and_nothing_else(web, cli, tmp_path):
    web.files["/bad.csv"] = SMALL * 9 + b"1,2,3\n"
    url = f"http://tester:{SPELLED_PASSWORD}@{web.host}/bad.csv?token=s3cr"
    said = cli("convert", url, "-o", "a.csv", "--provenance", "--rejects", "r.jsonl").stderr
    said += (tmp_path / "a.csv").read_text() + (tmp_path / "r.jsonl").read_text()
    said += refusal(cli, "convert", url, "-o", "a.csv")
    said += refusal(cli, "head", url.replace("bad", "absent"))
    said += refusal(cli, "head", url.replace("%2F", "/"))
    said += cli("sniff", url, "--json").stdout
    said += cli("sql", f"FROM '{url}'", "--rejects", "r.jsonl").stderr
    assert f"http://{web.host}/bad.csv" in said and "s3cr" not in said and "tester" not in said
    sent = web.requests[0]
    assert sent.path == "/bad.csv?token=s3cr"
    assert base64.b64decode(sent.headers["Authorization"][6:]).decode() == f"tester:{PASSWORD}"


def test_a_redirect_to_another_server_gets_no_password(web, cli):
    with WebServer() as front:
        elsewhere = {"Location": f"http://{web.host}/small.csv"}
        front.meddle = lambda request: request.answer(302, b"moved", elsewhere)
        assert fetched(cli, f"http://tester:s3cr@{front.host}/latest") == SMALL
    assert not any(request.headers["Authorization"] for request in web.requests)


def test_file_urls(cli, put, tmp_path):
    url = put("a b.csv", SMALL).as_uri()
    cli("convert", url, "-o", (tmp_path / "c d.csv").as_uri())
    assert (tmp_path / "c d.csv").read_bytes() == SMALL
    assert "would replace the input" in refusal(cli, "convert", "a b.csv", "-o", url)


def test_what_cannot_be_done_is_refused(web, cli, put, tmp_path):
    put("a.csv", SMALL)
    assert "webhdfs://" in refusal(cli, "head", f"hdfs://{web.host}/a.csv")
    assert "does not read" in refusal(cli, "head", f"gopher://{web.host}/a.csv")
    assert "AWS_ACCESS_KEY_ID" in refusal(cli, "head", "s3://key:s3cr@bucket/a.csv")
    assert "does not write" in refusal(cli, "convert", "a.csv", "-o", f"http://{web.host}/b.csv")
    put("feed.yml", "source_id: a\nsource_path: a.csv\ntarget: {path: 'ftp://127.0.0.1/a'}\n")
    assert "on S3 or on HDFS" in refusal(cli, "run", "feed.yml")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "feed.yml"]
    assert not web.requests


def loaded_ids(cli):
    return cli("sql", "SELECT id FROM 'table' ORDER BY id", "-o", "-").stdout.split()[1:]


def test_a_checksum_is_of_the_compressed_bytes_on_a_server_without_ranges(web, cli, put):
    web.ranges = False
    packed = web.files["/b.gz"] = gzip.compress(SMALL)
    source = f"source_path: 'http://{web.host}/b.gz'\nsidecar: {{required: true}}"
    put("feed.yml", f"source_id: a\n{source}\ntarget: {{path: table}}\n")
    web.files["/b.gz.md5"] = hashlib.md5(SMALL).hexdigest().encode()
    assert "MD5" in refusal(cli, "run", "feed.yml")
    web.files["/b.gz.md5"] = hashlib.md5(packed).hexdigest().encode()
    cli("run", "feed.yml")
    assert loaded_ids(cli) == ["1", "2"]


def test_a_contract_loads_each_remote_file_once(store, cli, put, tmp_path):
    put("feed.yml", f"source_id: a\nsource_path: '{store.url}/in'\ntarget: {{path: table}}\n")
    store.put("in/a.csv", SMALL)
    cli("run", "feed.yml")
    store.put("in/a.csv", SMALL + b"3,c\n")
    packed = gzip.compress(b"id,name\n4,d\n")
    store.put("in/b.gz", packed)
    store.put("in/b.gz.md5", b"0" * 32)
    assert "MD5" in refusal(cli, "run", "feed.yml")
    store.put("in/b.gz.md5", hashlib.md5(packed).hexdigest().encode())
    cli("run", "feed.yml")
    cli("run", "feed.yml")
    assert loaded_ids(cli) == ["1", "2", "3", "4"]
    store.put("in/a.csv", SMALL + b"5,c\n")
    assert "has changed since" in refusal(cli, "run", "feed.yml")
    kept = [path for path in tmp_path.glob("*table*/**/*") if path.is_file()]
    assert kept and not any(b"s3cr" in path.read_bytes() for path in kept)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_drafted_contract_reads_a_web_server(web, cli, put, ranges):
    web.ranges = ranges
    url = f"http://{web.host}/small.csv"
    draft = cli("sniff", f"{url}?token=s3cr", "--contract").stdout
    assert url in draft and "s3cr" not in draft
    put("feed.yml", draft + "  path: table\n")
    for content in (SMALL, SMALL, SMALL + b"3,c\n"):
        web.files["/small.csv"] = content
        cli("run", "feed.yml")
    assert loaded_ids(cli) == ["1", "2", "3"]
    assert "separate runs" in refusal(cli, "run", "feed.yml", f"{url}?a=1", f"{url}?a=2")


def test_an_output_keeps_an_odd_name(writable, cli, put):
    name = "d=é +%20&/b &+%é.csv"
    cli("convert", put("a.csv", SMALL), "-o", f"{writable.url}/{name}")
    assert writable.get(name) == SMALL
    assert fetched(cli, writable.url) == SMALL


def test_s3_keys_come_from_a_profile(s3, cli, put, monkeypatch):
    s3.put("a.csv", SMALL)
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    keys = f"aws_access_key_id = tester\r\naws_secret_access_key={PASSWORD}\r\n"
    put(".aws/credentials", f"[default]\n{keys.replace('@', '')}[feeds] ; ours\r\n{keys}")
    put(
        ".aws/config", f"[profile feeds]\nendpoint_url = {endpoint}\n[profile role]\nrole_arn = a\n"
    )
    url = f"{s3.url}/a.csv"
    assert "SignatureDoesNotMatch" in refusal(cli, "head", url)
    assert fetched(cli, url, env={"AWS_PROFILE": "feeds"}) == SMALL
    assert "no source_profile" in refusal(cli, "head", url, env={"AWS_PROFILE": "role"})


def as_name_node(request):
    if "GETFILESTATUS" in request.path:
        status = {"type": "FILE", "length": len(SMALL), "modificationTime": 1}
        return request.answer(200, json.dumps({"FileStatus": status}).encode())
    return request.answer(200, SMALL)


STANDBY = b'{"RemoteException":{"exception":"StandbyException"}}'


@pytest.mark.parametrize("url", ["hdfs://lake/a.csv", "hdfs:///a.csv"])
def test_hdfs_finds_the_active_name_node(web, cli, tmp_path, url):
    web.meddle = as_name_node
    with WebServer() as standby:
        standby.meddle = lambda request: request.answer(403, STANDBY)
        settings = {
            "fs.defaultFS": "hdfs://lake",
            "dfs.ha.namenodes.lake": "one,\n two",
            "dfs.namenode.http-address.lake.one": standby.host,
            "dfs.namenode.rpc-address.lake.two": "127.0.0.1:8020",
            "dfs.namenode.http-address.lake.two": "0.0.0.0:${web.port}",
            "web.port": web.server_port,
        }
        env = hadoop_settings(tmp_path, settings) | {"HADOOP_USER_NAME": "tester"}
        assert b"hdfs://lake/a.csv" in fetched(cli, url, "--provenance", env=env)
    assert len(standby.requests) == 1
    assert web.requests[0].path == "/webhdfs/v1/a.csv?op=GETFILESTATUS&user.name=tester"


def test_hdfs_knows_a_name_node_by_its_address(web, cli, tmp_path):
    web.meddle = as_name_node
    settings = {"fs.defaultFS": "hdfs://127.0.0.1:8020", "dfs.namenode.http-address": web.host}
    env = hadoop_settings(tmp_path, settings)
    assert fetched(cli, "hdfs://127.0.0.1/a.csv", env=env) == SMALL
    itself = ["convert", "hdfs:///a.csv", "-o", f"webhdfs://{web.host}/a.csv"]
    assert "would replace the input" in refusal(cli, *itself, env=env)
    assert "HADOOP_CONF_DIR" in refusal(cli, "head", "hdfs://127.0.0.1:9000/a.csv", env=env)


NAME_NODE = """<?xml version="1.0" encoding="GBK"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<!DOCTYPE configuration SYSTEM "http://{host}/dtd" [
  <!ENTITY web "{host}"> <!ENTITY far SYSTEM "http://{host}/entity">
]>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <!-- 名称节点 --> &far;
  <property name="fs.defaultFS" value="hdfs://lake"/>
  <property><name><![CDATA[dfs.namenode.http-address]]></name><value>&web;</value></property>
  <xi:include href="present.xml"><xi:fallback>
    <property name="fs.defaultFS" value="file:///"/>
  </xi:fallback></xi:include>
  <xi:include href="http://{host}/include"/>
  <xi:include href="core-site.xml"/>
</configuration>"""


def test_hadoop_settings_are_read_as_xml_and_fetch_nothing(web, cli, put, tmp_path):
    put("conf/core-site.xml", NAME_NODE.format(host=web.host).encode("gbk"))
    put("conf/present.xml", "<configuration/>")
    put("conf/hdfs-site.xml", "")
    env = {"HADOOP_CONF_DIR": str(tmp_path / "conf")}
    assert "no files found" in cli("head", "hdfs:///a.csv", env=env, status=1).stderr
    paths = [request.path for request in web.requests]
    assert paths and all(path.startswith("/webhdfs/") for path in paths)

    put("conf/present.xml", "<configuration>\n<property></configuration>")
    fault = "present.xml is not valid XML, at line 2: mismatched tag"
    assert fault in cli("head", "hdfs:///a.csv", env=env, status=2).stderr


def test_a_path_or_glob_leads_into_an_archive(cli, store):
    store.put("a.zip", zipped({"x y.csv": SMALL, "z.txt": "other\n"}))
    store.put("folder.zip/x y.csv", SMALL)
    for path in ("a.zip/x y.csv", "a*.zip/*.csv", "folder.zip/*.csv"):
        assert fetched(cli, f"{store.url}/{path}") == SMALL
    assert "a.zip holds x y.csv, z.txt" in refusal(cli, "head", f"{store.url}/a.zip/none.csv")
