"""Tables while other processes are at work on them."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import cleave

# It forks while a thread's run holds the lock, and the child outlives the run.
FORKING_PROGRAM = """
import os, signal, sys, threading, time, cleave
run = threading.Thread(target=cleave.run, args=("feed.yaml", "pipe"))
run.start()
with open("pipe", "w") as pipe:
    pipe.write("id,name\\n" + "2,y\\n" * 100_000)  # More than a pipe holds, so the run is reading.
    pipe.flush()
    if os.fork() == 0:
        pipe.close()
        sys.stdin.read()
        os._exit(0)
    if sys.argv[1] == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
run.join()
"""


@pytest.mark.parametrize("storage", ["parquet", "delta"])
@pytest.mark.parametrize("end", ["finished", "killed"])
def test_a_forked_child_does_not_keep_the_lock(feed, storage, end):
    feed.deliver("a", "1,x\n")
    feed.run(target={"path": "table", "storage_format": storage})
    os.mkfifo(feed.folder / "pipe")
    command = [sys.executable, "-c", FORKING_PROGRAM, end]
    with subprocess.Popen(command, cwd=feed.folder, stdin=subprocess.PIPE) as parent:
        assert parent.wait(60) == (0 if end == "finished" else -9)
        feed.deliver("b", "3,z\n")
        subprocess.run(["cleave", "run", "feed.yaml"], cwd=feed.folder, check=True, timeout=20)
    ids = cleave.sql(f"SELECT DISTINCT id FROM '{feed.folder}/table' ORDER BY id")["id"]
    assert ids.to_pylist() == ([1, 2, 3] if end == "finished" else [1, 3])


@pytest.mark.parametrize("storage", ["parquet", "orc", "delta"])
def test_a_query_sees_one_whole_version_during_overwrites(feed, storage):
    def rows(number):
        return "".join(f"{number},{number}-{part}\n" for part in range(8))

    feed.deliver("a", rows(0))
    target = {"path": "table", "storage_format": storage, "partition_by": ["name"]}
    feed.run(target=target | {"mode": "overwrite"})

    def overwrite():
        for number in range(1, 40):
            feed.deliver("a", rows(number))
            cleave.run(feed.folder / "feed.yaml")

    query = f"SELECT count(*) AS n, count(DISTINCT id) AS versions FROM '{feed.folder}/table'"
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(overwrite)
        while not writer.done():
            assert cleave.sql(query).to_pylist() == [{"n": 8, "versions": 1}]
        writer.result()


def test_a_query_does_not_bring_back_deleted_files(feed, cli):
    feed.deliver("a", "1,x\n2,y\n")
    feed.run(target={"path": "table", "partition_by": ["name"]})
    shutil.rmtree(feed.folder / "table/name=y")
    assert "rollback --to 1" in cli("sql", "FROM 'table'", status=1).stderr
    cleave.rollback(feed.folder / "table", to=1)
    shutil.rmtree(feed.folder / "_table.cleave/runs/00000001/data")
    assert cleave.sql(f"FROM '{feed.folder}/table'").num_rows == 2
