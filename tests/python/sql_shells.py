"""Hive 3.1 and old Sparks, from Maven's jars, each with a metastore of its own in its process."""

import base64
import contextlib
import os
import subprocess
from pathlib import Path

from remotes import maven

SOURCES = Path(__file__).parent / "old_readers"
ZONE = "America/Phoenix"  # Not UTC, and without summer time.


class SqlError(Exception):
    pass


def hive_settings(folder):
    return {
        "hive.metastore.warehouse.dir": folder / "warehouse",
        "hive.metastore.schema.verification": "false",
        "datanucleus.schema.autoCreateAll": "true",
        "hive.exec.scratchdir": folder / "scratch",
        "hive.exec.submit.local.task.via.child": "false",
        "hive.exec.counters.pull.interval": "50",
    }


SPARK_SETTINGS = {
    "spark.master": "local[1]",
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": "1",
}


@contextlib.contextmanager
def sql_shell(folder, engine, version=""):
    """Yields `sql(statement)`, which returns a line for each row, with tabs between its values."""
    resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
    flags = [f"-Dspark={version}", f"-Dmdep.outputFile={folder / 'jars'}"]
    maven(SOURCES / engine, "-gs", SOURCES / "settings.xml", resolve, *flags)
    tools = Path(os.environ["CLEAVE_JAVA8"]) / "bin"
    classes = ["-cp", f"{folder}:{(folder / 'jars').read_text()}"]
    sources = [SOURCES / "Shell.java", SOURCES / engine / "Main.java"]
    subprocess.run([tools / "javac", "-proc:none", *classes, "-d", folder, *sources], check=True)
    settings = hive_settings(folder) if engine == "hive" else SPARK_SETTINGS
    settings = settings | {"user.timezone": ZONE, "java.io.tmpdir": folder}
    command = [tools / "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", *classes]
    command += [f"-D{name}={value}" for name, value in settings.items()]
    env = {"PATH": os.environ["PATH"], "SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8"}
    with talking_to([*command, "Main"], folder, env) as sql:
        yield sql


@contextlib.contextmanager
def talking_to(command, folder, env):
    """Starts a program that answers as Shell.java does, and yields its `sql(statement)`."""
    ours, theirs = os.pipe()
    command = [*command, f"/dev/fd/{theirs}"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT, "pass_fds": [theirs]}
    with (
        open(folder / "log", "w") as log,
        open(ours, "rb") as replies,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log, **pipes) as process,
    ):
        os.close(theirs)

        def sql(statement):
            process.stdin.write(base64.b64encode(statement.encode()) + b"\n")
            process.stdin.flush()
            status, _, reply = replies.readline().partition(b" ")
            text = base64.b64decode(reply).decode()
            if status != b"ok":
                raise SqlError(text or (folder / "log").read_text()[-4000:])
            return text.split("\n") if text else []

        try:
            yield sql
        finally:
            process.kill()
