"""A daily feed of GBK files from an FTP server into a partitioned ORC table of real Hive 4."""

import contextlib
import ftplib
import io
import itertools
import json
import os
import signal
import subprocess
from types import SimpleNamespace

import pytest

from hives import kerberized
from remotes import PASSWORD
from test_remote import ftp  # noqa: F401

pytestmark = pytest.mark.slow

# Each day has a late order for the day before. The third has a new column.
HEADER = ["订单", "日期", "门店", "金额", "时间"]
DAYS = [
    [
        ["1", "2024-03-01", "北京|朝阳", "24.90", "2024-03-01 08:00:00"],
        ["2", "2024-02-29", "上海", "-0.01", "2024-02-29 23:59:59.999999"],
    ],
    [
        ["3", "2024-03-02", "广州", "1234567890123456.78", "2024-03-10 02:30:00"],
        ["4", "2024-03-01", "億達", "0.10", "1969-07-20 20:17:40.5"],
    ],
    [
        ["5", "2024-03-03", "深圳", "7.00", "2024-03-03 00:00:00", "微信"],
        ["6", "2024-03-02", "成都", "99.99", "2024-03-02 12:00:01.25", "现金"],
    ],
]
SCHEMA = [
    {"name": name, "type": kind, "from": theirs}
    for name, kind, theirs in zip(
        ["id", "dt", "store", "amount", "paid_at", "paid_by"],
        ["long", "date", "string", "decimal(18,2)", "timestamp", "string"],
        [*HEADER, "支付"],
        strict=True,
    )
]

# Kills its process before the given one of the requests that can change a file or the Metastore.
KILLER = r"""
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define HAS(text) memmem(bytes, size, text, sizeof text - 1)

static _Atomic int steps;

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  int writes = size > 7 && (!memcmp(bytes, "PUT ", 4) || !memcmp(bytes, "DELETE ", 7));
  int is_step = (writes && !HAS("op=MKDIRS") && !HAS("op=CREATE")) || HAS("alter_table") ||
                HAS("add_partitions") || HAS("alter_partitions");
  if (is_step && steps++ >= atoi(getenv("STEPS"))) raise(SIGKILL);
  return sendto(socket, bytes, size, flags, NULL, 0);
}
"""


@pytest.fixture(params=["kerberized_hdfs", "s3"])
def warehouse(request, hive4, tmp_path):
    """The store's `url`, a Metastore, and the `readers` that go through it."""
    store = request.getfixturevalue(request.param)
    if request.param == "s3":
        server, *readers = map(request.getfixturevalue, ["metastore", "hive", "hive_spark"])
        yield SimpleNamespace(url=store.url.replace("s3:", "s3a:"), server=server, readers=readers)
        return
    kdc, hadoop = map(request.getfixturevalue, ["kdc", "kerberized_hadoop"])
    folder = tmp_path / "hive4"
    with contextlib.ExitStack() as stack:
        secure = kerberized(kdc, folder, hadoop=hadoop)
        server = stack.enter_context(hive4.metastore(folder, **secure))
        readers = [
            stack.enter_context(start(folder, server)) for start in (hive4.hive, hive4.spark)
        ]
        yield SimpleNamespace(url=store.url, server=server, readers=readers)


def rows_of(days):
    """As SQL prints them, in the order of the feed's columns."""
    width = len(DAYS[days - 1][0])
    return ["\t".join([*row, "NULL"][:width]) for day in DAYS[:days] for row in day]


def test_three_days_with_a_new_column_kills_and_rollbacks(warehouse, ftp, cli, put, tmp_path):  # noqa: F811
    def deliver(day):
        lines = [[*HEADER, "支付"][: len(DAYS[day - 1][0])], *DAYS[day - 1]]
        text = "".join("||".join(line) + "\r\n" for line in lines)
        with ftplib.FTP() as upload:
            upload.connect("127.0.0.1", ftp.port)
            upload.login("tester", PASSWORD)
            upload.storbinary(f"STOR orders-{day}.txt", io.BytesIO(text.encode("gbk")))
        contract["schema"] = SCHEMA[: len(lines[0])]
        return put("orders.yaml", json.dumps(contract))

    def seen(width):
        names = [column["name"] for column in SCHEMA[:width]]
        items = ", ".join(names).replace("paid_at", "cast(paid_at AS string)")
        by_hive, by_spark = (
            sorted(sql(f"SELECT {items} FROM daily.orders")) for sql in warehouse.readers
        )
        assert by_hive == by_spark
        return by_hive

    table = f"{warehouse.url}/orders"
    contract = {
        "source_path": f"{ftp.url}/orders-*.txt",
        "format": {"encoding": "gbk"},
        "ready": {"quiet_for": "0s"},
        "target": {
            "path": table,
            "database": "daily",
            "table": "orders",
            "metastore": "auto",
            "storage_format": "orc",
            "partition_by": ["dt"],
        },
    }
    env = {"HIVE_CONF_DIR": str(warehouse.server.site)}
    for day in (1, 2):
        cli("run", deliver(day), env=env)
        assert seen(5) == rows_of(day)

    library = tmp_path / "killer.so"
    subprocess.run(["clang", "-shared", "-fPIC", "-o", library, put("a.c", KILLER)], check=True)
    third = deliver(3)
    old_columns = {row.rsplit("\t", 1)[0] for row in rows_of(3)}
    outcomes = set()
    for steps in itertools.count():
        variables = os.environ | env | {"LD_PRELOAD": str(library), "STEPS": str(steps)}
        done = subprocess.run(["cleave", "run", third], env=variables, capture_output=True)
        if done.returncode != -signal.SIGKILL:
            break
        meanwhile = seen(5)
        assert len(meanwhile) == len(set(meanwhile))
        assert set(rows_of(2)) <= set(meanwhile) <= old_columns
        outcomes.add(len(meanwhile))
        cli("run", third, env=env)
        assert seen(6) == rows_of(3)
        cli("rollback", table, env=env)
    assert done.returncode == 0, done.stderr
    assert outcomes >= {4, 5}  # Before the commit, and between the late file and the new partition.
    assert seen(6) == rows_of(3)

    for days in (2, 1):
        cli("rollback", table, env=env)
        assert seen(5) == rows_of(days)
    assert warehouse.readers[0]("SHOW PARTITIONS daily.orders") == [
        "dt=2024-02-29",
        "dt=2024-03-01",
    ]
    cli("run", third, "--set", "schema=" + json.dumps(optional(SCHEMA)), env=env)
    assert seen(6) == rows_of(3)


def optional(schema):
    return [*schema[:-1], schema[-1] | {"optional": True}]
