"""A real Hive 4 Metastore on loopback, and real Hive 4 and Spark 4 to query through it.

The session fixtures `metastore`, `hive` and `hive_spark` reach local folders, the test HDFS and the
test S3 (as s3a://). For other settings, such as Kerberos, start your own from `hive4`:

    secure = kerberized(kdc, folder, hadoop=kerberized_hadoop)
    with hive4.metastore(folder, **secure) as server, hive4.hive(folder, server) as sql:
        assert sql("SELECT id, name FROM d.t") == ["1\\ta"]

Both engines give a line for each row, with tabs between its values and NULL for null. They run in
the zone `sql_shells.ZONE`. In Hive, `TRANSACTIONAL d.t default` creates a transactional table.
"""

import contextlib
import functools
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from kerberos import REALM, write_site_file
from remotes import PASSWORD, free_ports, listens, maven, running
from sql_shells import SOURCES, SPARK_SETTINGS, ZONE, hive_settings, talking_to

HIVE4 = Path(__file__).parent / "hive4"
QUICK_JAVA = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Duser.timezone={ZONE}"]


def s3a_settings(endpoint):
    return {
        "fs.s3a.endpoint": endpoint,
        "fs.s3a.endpoint.region": "us-east-1",
        "fs.s3a.path.style.access": "true",
        "fs.s3a.access.key": "tester",
        "fs.s3a.secret.key": PASSWORD,
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.change.detection.mode": "none",
    }


def write_site(folder, settings, names=("core-site.xml", "hive-site.xml")):
    """Makes `folder`, and writes all of `settings` to each of these files in it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        write_site_file(folder / name, settings)
    return folder


def kerberized(kdc, folder, protection="authentication", hadoop=None):
    """The `settings` and `env` of a Metastore that demands Kerberos, and reaches the given
    `kerberized_hadoop`. Hive and Spark log in to both as `tester`.

    Hive can then neither sort nor group rows, for which Hadoop would need its native library.
    """
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "hadoop.security.authentication": "kerberos",
        "hadoop.rpc.protection": protection,
        "hive.metastore.sasl.enabled": "true",
        "hive.metastore.kerberos.principal": f"hive/_HOST@{REALM}",
        "hive.metastore.kerberos.keytab.file": kdc.keytab("hive/localhost"),
        "yarn.resourcemanager.principal": f"hive/localhost@{REALM}",  # Jobs want a token renewer.
        **(hadoop.settings if hadoop else {}),
    }
    env = kdc.kinit("tester", folder / "java-tickets") | {"JAVA_TOOL_OPTIONS": kdc.java_option}
    return {"settings": settings, "env": env}


class Hive4:
    """Starts the programs. Each takes a subfolder of the `folder` that it is given."""

    def __init__(self, folder):
        self.folder = folder
        self.java = Path(os.environ["CLEAVE_JAVA8"]) / "bin" / "java"
        self.classes = self.jars(HIVE4)

    def jars(self, project):
        resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
        listing = self.folder / f"{project.name}.jars"
        maven(project, "-gs", SOURCES / "settings.xml", resolve, f"-Dmdep.outputFile={listing}")
        return listing.read_text()

    @functools.cached_property
    def s3a_jars_for_spark(self):
        return self.jars(HIVE4 / "spark")

    def java_command(self, folder):
        scratch = f"-Djava.io.tmpdir={folder}"
        memory = ["-Xmx1g", "-Xss64m"]  # Derby recurses for each row of a long INSERT.
        return [
            self.java,
            *QUICK_JAVA,
            *memory,
            scratch,
            "-cp",
            f"{folder}:{HIVE4}:{self.classes}",
        ]

    @contextlib.contextmanager
    def metastore(self, folder, settings=None, env=None):
        """Yields the server, with its `url`, and `site`, a HIVE_CONF_DIR for its clients.

        `settings` are Hadoop's or Hive's, and `env` has variables. Its clients get both too.
        """
        (port,) = free_ports(1)
        url = f"thrift://localhost:{port}"
        home = folder / "metastore"
        shared = {"hive.metastore.warehouse.dir": f"file:{home}/warehouse", **(settings or {})}
        own = {
            "hive.metastore.thrift.bind.host": "127.0.0.1",
            "hive.metastore.port": port,
            "hive.metastore.schema.verification": "false",
            "datanucleus.schema.autoCreateAll": "true",
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "metastore.housekeeping.leader.election": "host",
            "metastore.housekeeping.leader.hostname": "nobody",
        }
        # The server would take its machine's name for _HOST.
        principal = {"hive.metastore.kerberos.principal": f"hive/localhost@{REALM}"}
        write_site(home, own | shared | principal)
        env = {"LC_ALL": "C.UTF-8", "AWS_EC2_METADATA_DISABLED": "true", **(env or {})}
        command = [*self.java_command(home), "org.apache.hadoop.hive.metastore.HiveMetaStore"]
        for_clients = shared | {"hive.metastore.uris": url}
        site = write_site(folder / "site", for_clients, ["hive-site.xml"])
        with running(command, home, lambda: listens(port), env):
            yield SimpleNamespace(url=url, port=port, site=site, settings=for_clients, env=env)

    @contextlib.contextmanager
    def hive(self, folder, server, settings=None, env=None):
        """Yields `sql(statement)`."""
        home = folder / "hive"
        own = hive_settings(home) | {
            "hive.execution.engine": "mr",
            "mapreduce.framework.name": "local",
            "hadoop.tmp.dir": home,
            "hive.exec.scratchdir": f"file:{home}/scratch",
            "hive.scratch.dir.permission": "777",
            "hive.stats.column.autogather": "false",
        }
        write_site(home, own | server.settings | (settings or {}))
        sources = [SOURCES / "Shell.java", HIVE4 / "Main.java"]
        javac = [self.java.with_name("javac"), "-proc:none", "-cp", self.classes, "-d", home]
        subprocess.run([*javac, *sources], check=True)
        env = {"PATH": os.environ["PATH"], **server.env, **(env or {})}
        with talking_to([*self.java_command(home), "Main"], home, env) as sql:
            yield sql

    @contextlib.contextmanager
    def spark(self, folder, server, settings=None, env=None):
        """Yields `sql(statement)`. Settings that start with `spark.` are Spark's own."""
        home = folder / "spark"
        settings = server.settings | (settings or {})
        write_site(home, settings)
        own = SPARK_SETTINGS | {
            "spark.driver.memory": "1g",
            "spark.driver.extraJavaOptions": " ".join(QUICK_JAVA),
            "spark.local.dir": home,
            # Spark's own client is Hive 2.3's, which makes a call that Hive 4.0.1 lacks.
            "spark.sql.hive.metastore.version": "4.0.1",
            "spark.sql.hive.metastore.jars": self.classes,
            # A session would keep the files that it has listed, also after others change a table.
            "spark.sql.filesourceTableRelationCacheSize": 0,
            "spark.sql.hive.filesourcePartitionFileCacheSize": 0,
        }
        if "fs.s3a.endpoint" in settings:
            own["spark.driver.extraClassPath"] = self.s3a_jars_for_spark
        own |= {key: value for key, value in settings.items() if key.startswith("spark.")}
        lines = [f"{key} {value}\n" for key, value in own.items()]
        (home / "spark-defaults.conf").write_text("".join(lines))
        env = {
            **{name: os.environ[name] for name in ("PATH", "JAVA_HOME")},
            "SPARK_CONF_DIR": str(home),
            "SPARK_LOCAL_IP": "127.0.0.1",
            **server.env,
            **(env or {}),
        }
        with talking_to([sys.executable, HIVE4 / "spark" / "shell.py"], home, env) as sql:
            yield sql


@pytest.fixture(scope="session")
def hive4(tmp_path_factory):
    return Hive4(tmp_path_factory.mktemp("hive4"))


@pytest.fixture(scope="session")
def metastore(hive4, seaweed):
    with hive4.metastore(hive4.folder, s3a_settings(seaweed)) as server:
        yield server


@pytest.fixture(scope="session")
def hive(hive4, metastore):
    with hive4.hive(hive4.folder, metastore) as sql:
        yield sql


@pytest.fixture(scope="session")
def hive_spark(hive4, metastore):
    with hive4.spark(hive4.folder, metastore) as sql:
        yield sql
