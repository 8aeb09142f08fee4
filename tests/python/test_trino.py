"""Real Trino reads a table that cleave has registered in Hive 4's Metastore."""

import json
import os
import urllib.request
from pathlib import Path

import pytest

from remotes import free_ports, running

pytestmark = pytest.mark.trino


def write_properties(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


@pytest.fixture
def trino(metastore, tmp_path):
    """`trino(statement)` returns the rows."""
    prefix, folder = Path(os.environ["CLEAVE_TRINO"]), tmp_path / "trino"
    home = prefix / "opt/trino-server"
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    settings = {
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "discovery.uri": url,
    }
    write_properties(folder / "etc/config.properties", settings)
    catalog = {"connector.name": "hive", "hive.metastore.uri": metastore.url}
    write_properties(folder / "etc/catalog/hive.properties", catalog)
    (folder / "plugin").mkdir()
    (folder / "plugin/hive").symlink_to(home / "plugin/hive")
    command = [prefix / "bin/java", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC"]
    command += ["-Duser.timezone=Asia/Shanghai", "-Dconfig=etc/config.properties"]
    command += ["-Dfile.encoding=UTF-8", "-Djdk.attach.allowAttachSelf=true"]
    command += ["-cp", home / "lib/*", "io.trino.server.TrinoServer"]

    def query(statement):
        address, body, rows = f"{url}/v1/statement", statement.encode(), []
        while address:
            request = urllib.request.Request(address, body, {"X-Trino-User": "tester"})
            with urllib.request.urlopen(request) as reply:
                page = json.load(reply)
            assert "error" not in page, page["error"]["message"]
            rows += page.get("data", [])
            address, body = page.get("nextUri"), None
        return rows

    with running(command, folder, lambda: "SERVER STARTED" in (folder / "server.log").read_text()):
        yield query


def test_trino_reads_partitioned_orc(trino, metastore, feed, isolated):
    feed.contract["schema"] += [
        {"name": "amount", "type": "decimal(12,2)"},
        {"name": "seen", "type": "timestamp"},
        {"name": "day", "type": "date"},
    ]
    target = {"path": "table", "database": "lake", "table": "orders", "metastore": metastore.url}
    target |= {"storage_format": "orc", "partition_by": ["day"]}
    header = "id,name,amount,seen,day\n"
    feed.deliver("a.csv", "1,林,-12.50,2024-03-01 08:00:00.250,2024-03-01\n2,b,,,\n", header)
    feed.run(target=target)
    first = [[1, "林", "-12.50", "2024-03-01 08:00:00.250", "2024-03-01"], [2, "b", *[None] * 3]]
    assert trino("SELECT * FROM hive.lake.orders ORDER BY id") == first

    feed.deliver("b.csv", "3,c,1,2024-03-02 09:00:00,2024-03-02\n", header)
    feed.run(derive={"n": "7"})
    assert trino("SELECT id, n FROM hive.lake.orders ORDER BY id") == [[1, None], [2, None], [3, 7]]
    assert trino("SHOW STATS FOR hive.lake.orders")[-1][4] == 3
    feed.cli("rollback", "table")
    assert trino("SELECT * FROM hive.lake.orders ORDER BY id") == first
