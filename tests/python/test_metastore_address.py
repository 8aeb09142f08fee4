"""`target.metastore` when there is no Metastore to reach. test_metastore.py has a real one."""

import json
import signal
import socket
import subprocess
import threading

import pytest

from hives import write_site
from remotes import free_ports

TARGET = {"path": "table", "database": "d", "table": "t"}


@pytest.fixture(autouse=True)
def no_site(isolated, monkeypatch, feed):
    for name in ("HIVE_CONF_DIR", "HIVE_HOME", "SPARK_CONF_DIR", "SPARK_HOME"):
        monkeypatch.delenv(name, raising=False)
    feed.deliver("a.csv", "1,a\n")


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def url_of(listener):
    return f"thrift://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metastore": "127.0.0.1:9083"}, "is thrift://host:9083"),
        ({"metastore": "thrift://me:hunter2@127.0.0.1"}, "is thrift://host:9083"),
        ({"metastore": "thrift://127.0.0.1:70000"}, "is thrift://host:9083"),
        ({"metastore": "auto", "database": None}, "needs target.database and target.table"),
        ({"metastore": "auto", "table": "a-b"}, "only letters, digits and _"),
        ({"metastore": "auto"}, "there is no hive-site.xml"),
    ],
)
def test_a_wrong_target_is_refused(feed, keys, message):
    error = feed.call(target=TARGET | keys, status=2).stderr
    assert message in error and "hunter2" not in error


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("HIVE_CONF_DIR", ""),
        ("HIVE_HOME", "conf"),
        ("SPARK_CONF_DIR", ""),
        ("SPARK_HOME", "conf"),
        ("HADOOP_CONF_DIR", ""),
    ],
)
def test_each_server_of_the_site_is_tried_before_anything_is_loaded(feed, variable, below):
    urls = [f"thrift://127.0.0.1:{port}" for port in free_ports(2)]
    write_site(feed.folder / "site" / below, {"hive.metastore.uris": ",\n".join(urls)})
    env = {variable: str(feed.folder / "site")}
    error = feed.call(target=TARGET | {"metastore": "auto"}, env=env, status=1).stderr
    assert all(url in error for url in urls) and "Connection refused" in error
    assert "Thrift:" not in error and not (feed.folder / "table").exists()


@pytest.mark.parametrize(
    ("key", "value", "status", "message"),
    [
        ("client.socket.timeout", "200ms", 1, "did not answer in time"),
        ("client.socket.timeout", "soon", 2, "write it like 600s"),
        ("use.SSL", "true", 2, "over TLS"),
        ("sasl.enabled", "true", 2, "lacks hive.metastore.kerberos.principal"),
    ],
)
def test_the_site_also_applies_to_a_given_address(feed, listener, key, value, status, message):
    site = write_site(feed.folder / "site", {f"hive.metastore.{key}": value})
    target = TARGET | {"metastore": url_of(listener)}
    done = feed.call(target=target, env={"HIVE_CONF_DIR": str(site)}, status=status)
    assert message in done.stderr


REPLY = b"\x80\x01\x00\x02\0\0\0\x01x\0\0\0\0"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "it closed the connection"),
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "not in Thrift's binary protocol"),
        (REPLY + b"\x0c\0\0" * 1000, "not in Thrift's binary protocol"),
        (REPLY + b"\x0b\0\0\x7f\xff\xff\xff", "not in Thrift's binary protocol"),
        (REPLY + b"\x0f\0\0\x0c\x0f\xff\xff\xff", "it closed the connection"),
    ],
)
def test_another_kind_of_server_gives_an_error(feed, listener, reply, message):
    def answer():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(reply)

    threading.Thread(target=answer).start()
    assert message in feed.call(target=TARGET | {"metastore": url_of(listener)}, status=1).stderr


def test_ctrl_c_ends_the_wait_for_a_silent_server(feed, listener):
    contract = feed.contract | {"target": TARGET | {"metastore": url_of(listener)}}
    path = feed.put("feed.yaml", json.dumps(contract))
    with (
        subprocess.Popen(["cleave", "run", path], stderr=subprocess.DEVNULL) as run,
        listener.accept()[0] as connection,
    ):
        assert b"set_ugi" in connection.recv(1000)
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=30) == -signal.SIGINT


def test_a_drill_registers_nothing(feed):
    feed.deliver("b.csv", "".join(f"{n},name{n}\n" for n in range(2, 200)))
    closed = f"thrift://127.0.0.1:{free_ports(1)[0]}"
    done = feed.call(command="drill", target=TARGET | {"metastore": closed}, status=None)
    assert "rejected" in done.stdout and "Metastore" not in done.stdout + done.stderr
