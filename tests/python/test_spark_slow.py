"""The format "cleave" on a cluster and on Spark 3.5. Each needs a process of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cleave
from spark_session import move_spark_home, spark3_variables, start_session

pytestmark = pytest.mark.slow

ROWS = 200_000


def run_python(*arguments, spark3):
    env = dict(os.environ, PYSPARK_PYTHON=sys.executable)
    env.pop("SPARK_HOME", None)
    if spark3:
        env |= spark3_variables()
    done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
    return done.stdout


def test_all_holds_on_spark_3():
    assert run_python("-c", "import pyspark; print(pyspark.__version__)", spark3=True) < "4"
    here = Path(__file__).parent
    tests = [here / "test_spark.py", f"{here}/test_engine.py::test_the_command_runs_on_spark"]
    run_python("-m", "pytest", "-q", "--tb=short", *tests, spark3=True)


@pytest.mark.parametrize("spark3", [False, True])
def test_a_cluster_loses_an_executor_and_no_row(tmp_path, put, spark3):
    put("in.txt", "id||note\n" + "".join(f'{n}||"line\n{n}||x"\n' for n in range(ROWS)) + "bad\n")
    run_python(__file__, "copy_on_a_cluster", tmp_path, spark3=spark3)
    assert cleave.read(tmp_path / "out").to_pydict() == {
        "id": [*range(ROWS)],
        "note": [f"line\n{n}||x" for n in range(ROWS)],
    }
    assert [log.read_text().count("\n") for log in (tmp_path / "bad").glob("*.jsonl")] == [1]
    assert "cleave-native/lib/libarrow.so" in (tmp_path / "killed").read_text()


def test_the_driver_reads_only_samples(tmp_path, put):
    block = "".join(f'{n},"first line\nsecond, line {n}",{n}.5\n' for n in range(ROWS))
    put("small.csv", "id,note,price\n" + block)
    put("large.csv", "id,note,price\n" + block * 12)
    run_python(__file__, "measure_the_driver", tmp_path, spark3=False)
    assert int((tmp_path / "read").read_text()) < 0.03 * (tmp_path / "large.csv").stat().st_size


def test_a_stream_keeps_few_files_for_many_batches(tmp_path, put):
    for number in range(103):
        put(f"inbox/{number}.csv", f"id,s\n{number},x\n")
    run_python(__file__, "stream_twice", tmp_path, spark3=False)
    assert sorted(cleave.read(tmp_path / "out/*.parquet")["id"].to_pylist()) == [*range(104)]
    kept = {path.name for path in (tmp_path / "checkpoint/sources/0").glob("batch*")}
    assert kept == {"batches-0", "batch-100", "batch-101", "batch-102", "batch-103"}


def test_tasks_read_from_s3(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    rows = "".join(f'{n},"line\n{n}"\n' for n in range(ROWS))
    s3.put("in/dt=2024-03-01/a b.csv", f"id,note\n{rows}".encode())
    s3.put("in/dt=2024-03-02/b.csv", b"id,note\n1,x\nbad\n2,y\n")
    for number in range(40):
        s3.put(f"many/k={number}/a.csv", f"id,note\n{number},x\n".encode())
    s3.put("many/top.csv", b"id,note\n1000,x\n")
    run_python(__file__, "read_from_s3", tmp_path, s3.url, spark3=False)
    assert cleave.read(f"{s3.url}/bad")["text"].to_pylist() == ["bad"]


def measure_the_driver(folder):
    move_spark_home(folder / "home")
    spark = start_session(folder, "local-cluster[2,1,1024]")
    io = Path(f"/proc/{spark._jvm.ProcessHandle.current().pid()}/io")

    def scan(name):
        before = int(io.read_text().split()[1])
        frame = spark.read.load(str(folder / name), "cleave")
        total = frame.selectExpr("sum(id)").first()[0]
        return total, int(io.read_text().split()[1]) - before

    scan("small.csv")  # The first query reads Spark's own classes.
    total, read = scan("large.csv")
    assert total == 12 * sum(range(ROWS))
    (folder / "read").write_text(str(read))
    spark.stop()


def stream_twice(folder):
    spark = start_session(folder)
    options = {"quietFor": "0s", "maxFilesPerTrigger": 1}
    for _ in range(2):
        frame = spark.readStream.load(
            str(folder / "inbox"), "cleave", "id int, s string", **options
        )
        writer = frame.writeStream.trigger(availableNow=True)
        checkpoint = str(folder / "checkpoint")
        writer.start(
            str(folder / "out"), "parquet", checkpointLocation=checkpoint
        ).awaitTermination()
        (folder / "inbox/103.csv").write_text("id,s\n103,x\n")
    spark.stop()


def read_from_s3(folder, url):
    spark = start_session(folder, **{"spark.sql.files.maxPartitionBytes": "1m"})
    frame = spark.read.load(f"s3a{url[2:]}/in", "cleave", badRecordsPath=f"{url}/bad")
    assert frame.rdd.getNumPartitions() > 2
    found = frame.selectExpr("string(dt) dt", "input_file_name() file", "id").groupBy("dt", "file")
    assert sorted(map(tuple, found.sum().collect())) == [
        ("2024-03-01", f"{url}/in/dt=2024-03-01/a b.csv", sum(range(ROWS))),
        ("2024-03-02", f"{url}/in/dt=2024-03-02/b.csv", 3),
    ]
    for path, total in (("many", 1780), ("many/k=*/*.csv", 780)):  # Tasks list these.
        assert spark.read.load(f"{url}/{path}", "cleave").selectExpr("sum(id)").first()[0] == total
    schema = [{"name": "id", "type": "long"}, {"name": "note"}]
    contract = {"schema": schema, "gates": {"min_loaded": 0.6}, "target": {"path": "table"}}
    (folder / "feed.yaml").write_text(json.dumps(contract))
    counts = cleave.run(folder / "feed.yaml", f"{url}/in", engine="spark")["records"]
    assert (counts["loaded"], counts["rejected"]) == (ROWS + 2, 1)
    spark.stop()


def copy_on_a_cluster(folder):
    from pyspark.sql.functions import udf

    move_spark_home(folder / "home")
    sizes = {"spark.sql.files.maxPartitionBytes": "1m"}
    spark = start_session(folder, "local-cluster[2,1,1024]", ship=True, **sizes)

    @udf("long")
    def kill_executor_once(number):
        if number == ROWS - 1000 and not (folder / "killed").exists():
            daemon = Path(f"/proc/{os.getppid()}/status").read_text()
            executor = int(daemon.split("PPid:")[1].split()[0])
            assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
            (folder / "killed").write_text(Path(f"/proc/{executor}/maps").read_text())
            os.kill(executor, signal.SIGKILL)
        return number

    frame = spark.read.load(str(folder / "in.txt"), "cleave", badRecordsPath=str(folder / "bad"))
    assert frame.rdd.getNumPartitions() > 2
    frame.withColumn("id", kill_executor_once("id")).write.save(str(folder / "out"), "cleave")
    spark.stop()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
