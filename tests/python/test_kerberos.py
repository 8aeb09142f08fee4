"""Logging in to HDFS with Kerberos, against a real KDC."""

import base64
import copy
import json
import os
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from remotes import Handler, WebServer, free_ports
from stores import HADOOP_JAVA, hadoop_settings

ROWS = b"id,name\n1,Ann\n2,Bo\n"


def text(value):
    return (bytes([len(value)]) if len(value) < 128 else b"\x8f" + bytes([len(value)])) + value


def token(name, service=b"127.0.0.1:8020", kind=b"HDFS_DELEGATION_TOKEN"):
    """A token as Hadoop's `Writable` stores it. The long identifier needs two bytes of length."""
    return b"".join(map(text, [name.ljust(200), b"password", kind, service]))


def url_string(stored):
    return base64.urlsafe_b64encode(stored).decode().rstrip("=")


def token_file(*tokens):
    named = [text(b"alias %d" % at) + stored for at, stored in enumerate(tokens)]
    return b"HDTS\0" + bytes([len(tokens)]) + b"".join(named) + b"\0"


class NameNode(Handler):
    """Serves ROWS for any path to the holder of one of `server.tokens`, and trusts any ticket."""

    def do_GET(self):
        server = self.server
        server.requests.append(copy.copy(self))  # One handler serves a whole connection.
        query = dict(pair.split("=") for pair in self.path.split("?")[1].split("&"))
        if server.meddle(self):
            return
        if query["op"] == "GETDELEGATIONTOKEN" and self.headers["Authorization"]:
            server.log_ins += 1
            issued = url_string(token(b"%d" % server.log_ins))
            server.tokens.add(issued)
            reply = {"Token": {"urlString": issued} if server.issues_tokens else None}
            self.answer(
                200, json.dumps(reply).encode(), {"Set-Cookie": 'hadoop.auth="u=a"; Path=/'}
            )
        elif "delegation" in query and query["delegation"] not in server.tokens:
            self.answer(403, b'{"RemoteException": {"exception": "InvalidToken"}}')
        elif "delegation" not in query and self.headers["Cookie"] != 'hadoop.auth="u=a"':
            self.answer(401, headers={"WWW-Authenticate": "Negotiate"})
        elif query["op"] == "OPEN":
            self.answer(200, ROWS)
        else:
            status = {"type": "FILE", "length": len(ROWS), "modificationTime": 1}
            self.answer(200, json.dumps({"FileStatus": status}).encode())


@pytest.fixture
def node(kdc, isolated, monkeypatch):
    kdc.keytab("HTTP/localhost")
    monkeypatch.setenv("KRB5_CONFIG", kdc.env["KRB5_CONFIG"])
    with WebServer(NameNode) as server:
        server.tokens, server.log_ins, server.issues_tokens = set(), 0, True
        server.url = f"webhdfs://localhost:{server.server_port}/a.csv"
        yield server


def read(cli, *urls, **options):
    done = cli("convert", *urls, "-o", "-", "--to", "csv", **options)
    return done.stdout.encode() if done.returncode == 0 else done.stderr


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize("issues_tokens", [True, False])
def test_one_handshake_serves_all_requests(cli, node, kdc, tmp_path, issues_tokens):
    node.issues_tokens = issues_tokens
    kdc.kinit("tester", tmp_path / "tickets")
    rows = read(cli, node.url, node.url.replace("a.csv", "b.csv"), env={"HADOOP_USER_NAME": "x"})
    assert rows == ROWS + ROWS.partition(b"\n")[2]
    assert [bool(sent.headers["Authorization"]) for sent in node.requests].count(True) == 1
    assert not [sent.path for sent in node.requests[1:] if "user.name" in sent.path]


def test_a_keytab_needs_no_kinit(cli, node, kdc):
    assert read(cli, node.url, env={"KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}) == ROWS


def test_a_token_that_expires_in_a_run_is_replaced(cli, node, kdc, tmp_path):
    kdc.kinit("tester", tmp_path / "tickets")
    node.meddle = lambda sent: "OPEN" in sent.path and node.log_ins == 1 and node.tokens.clear()
    assert read(cli, node.url) == ROWS
    assert node.log_ins == 2


def test_a_long_run_renews_its_ticket(cli, node, kdc, tmp_path):
    kdc.keytab("patient")
    kdc.kinit("patient", tmp_path / "tickets", "-l", "6s", "-r", "1h")
    renewal = "patient@CLEAVE.TEST for krbtgt/"

    def outlast_the_first_ticket(sent):
        if "OPEN" in sent.path and node.log_ins == 1:
            wait_until(lambda: kdc.log().count(renewal) >= 4)
            node.tokens.clear()

    node.meddle = outlast_the_first_ticket
    assert read(cli, node.url) == ROWS
    assert node.log_ins == 2


def test_an_expired_ticket_is_named_and_a_keytab_replaces_it(cli, node, kdc, tmp_path):
    kdc.kinit("tester", tmp_path / "tickets", "-l", "1s")
    time.sleep(2.1)
    message = read(cli, node.url, status=1)
    assert f"ticket of tester@CLEAVE.TEST in FILE:{tmp_path}/tickets expired at 20" in message
    assert read(cli, node.url, env={"KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}) == ROWS


def test_a_failed_log_in_names_its_cause(cli, node, kdc, put, tmp_path):
    assert "there is no Kerberos ticket in FILE:" in read(cli, node.url, status=1)
    missing = {"KRB5_CLIENT_KTNAME": "missing.keytab"}
    assert "names missing.keytab, which is not" in read(cli, node.url, status=1, env=missing)
    stranger = put("other.keytab", kdc.keytab("tester").read_bytes().replace(b"tester", b"nobody"))
    message = read(cli, node.url, status=1, env={"KRB5_CLIENT_KTNAME": str(stranger)})
    assert "the keytab gives no Kerberos ticket for nobody@CLEAVE.TEST" in message

    kdc.kinit("tester", tmp_path / "tickets")
    message = read(cli, node.url.replace("localhost", "127.0.0.1"), status=1)
    assert "the KDC does not know the service principal HTTP/127.0.0.1" in message
    settings = Path(kdc.env["KRB5_CONFIG"]).read_text()
    moved = put("krb5.conf", settings.replace(str(kdc.port), str(free_ports(1)[0])))
    assert "no KDC answers" in read(cli, node.url, status=1, env={"KRB5_CONFIG": str(moved)})
    node.meddle = lambda sent: sent.answer(401, headers={"WWW-Authenticate": "Negotiate"})
    assert "refuses the Kerberos ticket of tester@CLEAVE.TEST" in read(cli, node.url, status=1)


def test_a_token_file_needs_no_ticket_and_gives_away_no_other_token(cli, node, put):
    right = token(b"right")
    others = [token(b"a", service=b"127.0.0.2:8020"), token(b"b", kind=b"YARN_AM_RM_TOKEN")]
    others += [token(b"c", service=b"ha-hdfs:elsewhere")]
    env = {"HADOOP_TOKEN_FILE_LOCATION": str(put("tokens", token_file(*others, right)))}
    node.tokens.add(url_string(right))
    assert read(cli, node.url, env=env) == ROWS
    assert all(url_string(right) in sent.path for sent in node.requests[1:])

    node.tokens.clear()
    message = read(cli, node.url, status=1, env=env)
    assert "token is no longer valid, and there is no Kerberos ticket" in message
    assert url_string(right)[:20] not in message
    put("tokens", token_file(right)[:-30])
    assert "is not a file of Hadoop's tokens" in read(cli, node.url, status=2, env=env)


def test_a_token_in_the_url_is_the_only_one_tried(cli, node, kdc, tmp_path):
    kdc.kinit("tester", tmp_path / "tickets")
    message = read(cli, f"{node.url}?delegation=stale", status=1)
    assert "refuses the delegation token in the URL" in message and "stale" not in message
    assert node.log_ins == 0


def test_a_kerberized_cluster_that_asks_for_no_ticket_gets_its_name(cli, node, kdc, tmp_path):
    kdc.kinit("etl/localhost", tmp_path / "tickets")
    settings = {"fs.defaultFS": "hdfs://localhost", "hadoop.security.authentication": "kerberos"}
    hadoop_settings(tmp_path, settings | {"dfs.namenode.http-address": node.host})
    node.meddle = lambda sent: sent.answer(404)
    cli("sniff", "hdfs:///a.csv", status=None)
    assert node.requests[0].path.endswith("&user.name=etl")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["name nodes", "httpfs"])
@pytest.mark.parametrize("proof", ["ticket", "keytab"])
def test_real_hdfs_is_read_and_written(
    cli, kerberized_hdfs, kerberized_hadoop, kdc, put, tmp_path, way, proof
):
    store, env = kerberized_hdfs, {"HADOOP_USER_NAME": "ignored"}
    gateway = f"webhdfs://localhost:{kerberized_hadoop.httpfs_port}/{tmp_path.name}"
    url = gateway if way == "httpfs" else store.url
    if proof == "keytab":
        env |= {"KRB5CCNAME": "FILE:new", "KRB5_CLIENT_KTNAME": str(kdc.keytab("tester"))}
    store.put("in/a.csv", ROWS)
    cli("convert", f"{url}/in/*.csv", "-o", f"{url}/out/a.parquet", env=env)
    assert pq.read_table(put("a.parquet", store.get("out/a.parquet")))["id"].to_pylist() == [1, 2]
    status = json.loads(store.call("GET", "out/a.parquet", "GETFILESTATUS"))["FileStatus"]
    assert status["owner"] == "tester"

    stranger = kdc.kinit("stranger", tmp_path / "stranger")
    done = cli("convert", f"{url}/in/a.csv", "-o", f"{url}/out/b.csv", env=stranger, status=1)
    assert "AccessControlException" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("form", ["java", "protobuf"])
def test_real_hdfs_takes_the_tokens_that_hadoop_stores(
    cli, kerberized_hdfs, kerberized_hadoop, kdc, tmp_path, form
):
    store = kerberized_hdfs
    classes = f"{kerberized_hadoop.conf}:{kerberized_hadoop.classes}"
    dtutil = [*HADOOP_JAVA, kdc.java_option, "-cp", classes]
    dtutil += ["org.apache.hadoop.security.token.DtUtilShell"]
    tokens = tmp_path / "tokens"
    subprocess.run([*dtutil, "get", store.url, "-format", form, tokens], check=True)
    store.put("a.csv", ROWS)
    env = {"KRB5CCNAME": f"FILE:{os.devnull}", "HADOOP_TOKEN_FILE_LOCATION": str(tokens)}
    cli("convert", f"{store.url}/a.csv", "-o", f"{store.url}/b.csv", env=env)
    assert store.get("b.csv") == ROWS

    stored = base64.urlsafe_b64decode(kerberized_hadoop.token + "==")
    unknown = url_string(stored.replace(b"tester", b"nobody"))
    for url in store.url, f"webhdfs://localhost:{kerberized_hadoop.httpfs_port}":
        message = read(cli, f"{url}/a.csv?delegation={unknown}", status=1)
        assert "refuses the delegation token" in message
