"""The format "cleave" on a cluster and on Spark 3.5. Each needs a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cleave
from spark_session import start_session

pytestmark = pytest.mark.slow

ROWS = 200_000


def run_python(*arguments, spark3):
    env = dict(os.environ, PYSPARK_PYTHON=sys.executable)
    env.pop("SPARK_HOME", None)
    if spark3:
        env["PYTHONPATH"] = f"{env['CLEAVE_SPARK3']}:{env['PYTHONPATH']}"
        env["JAVA_HOME"] = env["CLEAVE_SPARK3_JAVA"]
    done = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
    return done.stdout


def test_all_holds_on_spark_3():
    assert run_python("-c", "import pyspark; print(pyspark.__version__)", spark3=True) < "4"
    run_python(
        "-m", "pytest", "-q", "--tb=short", Path(__file__).with_name("test_spark.py"), spark3=True
    )


@pytest.mark.parametrize("spark3", [False, True])
def test_a_cluster_loses_an_executor_and_no_row(tmp_path, put, spark3):
    put("in.txt", "id||note\n" + "".join(f'{n}||"line\n{n}||x"\n' for n in range(ROWS)) + "bad\n")
    run_python(__file__, tmp_path, spark3=spark3)
    assert cleave.read(tmp_path / "out").to_pydict() == {
        "id": [*range(ROWS)],
        "note": [f"line\n{n}||x" for n in range(ROWS)],
    }
    assert [log.read_text().count("\n") for log in (tmp_path / "bad").glob("*.jsonl")] == [1]
    assert "cleave-native/lib/libarrow.so" in (tmp_path / "killed").read_text()


def copy_on_a_cluster(folder):
    import pyspark
    from pyspark.sql.functions import udf

    home = Path(pyspark.__file__).parent
    (library,) = (home / "jars").glob("scala-library-*")
    # Workers keep their files under SPARK_HOME.
    (folder / "home").mkdir()
    for name in ("bin", "jars", "python"):
        (folder / "home" / name).symlink_to(home / name)
    os.environ.update(SPARK_HOME=str(folder / "home"), SPARK_SCALA_VERSION=library.name[14:18])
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
    copy_on_a_cluster(Path(sys.argv[1]))
