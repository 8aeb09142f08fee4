"""Fixtures for a real KDC, and for an HDFS cluster that demands its tickets."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.sax.saxutils import escape

import pytest

from remotes import free_ports, listens, running
from stores import HADOOP_JAVA, HADOOP_SOURCES, web_client

REALM = "CLEAVE.TEST"
NAME_SERVICE = "secure"

# Nothing is looked up in DNS, so a service's principal has the host name that the URL has.
KRB5_CONF = """\
[libdefaults]
  default_realm = {realm}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
  qualify_shortname = ""
  udp_preference_limit = 1
[realms]
  {realm} = {{
    kdc = 127.0.0.1:{port}
  }}
"""
KDC_CONF = """\
[kdcdefaults]
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
[realms]
  {realm} = {{
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
    max_renewable_life = 7d
  }}
[logging]
  kdc = FILE:{folder}/kdc.log
"""


class Kdc:
    """The realm CLEAVE.TEST. A program finds it through `env`, and a JVM through `java_option`."""

    def __init__(self, folder):
        self.folder = folder
        (self.port,) = free_ports(1)
        for name, text in [("krb5.conf", KRB5_CONF), ("kdc.conf", KDC_CONF)]:
            (folder / name).write_text(text.format(realm=REALM, port=self.port, folder=folder))
        self.env = {"KRB5_CONFIG": str(folder / "krb5.conf")}
        self.server_env = self.env | {"KRB5_KDC_PROFILE": str(folder / "kdc.conf")}
        self.java_option = f"-Djava.security.krb5.conf={folder}/krb5.conf"
        self._run("sbin/kdb5_util", "create", "-s", "-P", "for tests")

    def _run(self, program, *arguments):
        command = [Path(sys.prefix, program), *arguments]
        subprocess.run(command, env=self.server_env, check=True, stdout=subprocess.DEVNULL)

    def keytab(self, *principals):
        """A keytab for principals such as `hive/localhost`, which are added if they are new."""
        path = self.folder / f"{'+'.join(principals).replace('/', '_')}.keytab"
        for principal in [] if path.exists() else principals:
            self._run("sbin/kadmin.local", "-q", f"addprinc -randkey {principal}")
            self._run("sbin/kadmin.local", "ktadd", "-norandkey", "-k", path, principal)
        return path

    def kinit(self, principal, cache, *options):
        """Puts a ticket in the file `cache`, and returns the variables that name it."""
        self._run("bin/kinit", *options, "-c", cache, "-kt", self.keytab(principal), principal)
        return self.env | {"KRB5CCNAME": f"FILE:{cache}"}

    def log(self):
        return (self.folder / "kdc.log").read_text()


@pytest.fixture(scope="session")
def kdc(tmp_path_factory):
    realm = Kdc(tmp_path_factory.mktemp("kdc"))
    command = [Path(sys.prefix, "sbin/krb5kdc"), "-n"]
    with running(command, realm.folder, lambda: listens(realm.port), realm.server_env):
        yield realm


def write_site_file(path, settings):
    rows = [
        f"<property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
        for key, value in settings.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"<configuration>\n{''.join(rows)}</configuration>\n")


@pytest.fixture(scope="session")
def kerberized_hadoop(kdc, hadoop_classes, tmp_path_factory):
    """HDFS at `hdfs://secure`, with a standby name node, an active one, a data node and HttpFS.

    `conf` is a HADOOP_CONF_DIR for any client, and `settings` holds the same as a dict. A JVM also
    needs `kdc.java_option`. Anyone may write in the top folder, and `hive` may act for others.
    """
    folder = tmp_path_factory.mktemp("kerberized-hadoop")
    *ports, httpfs_port = free_ports(5)
    core = {
        "fs.defaultFS": f"hdfs://{NAME_SERVICE}",
        "hadoop.security.authentication": "kerberos",
    }
    hdfs = {
        "dfs.nameservices": NAME_SERVICE,
        f"dfs.ha.namenodes.{NAME_SERVICE}": "nn0,nn1",
        f"dfs.client.failover.proxy.provider.{NAME_SERVICE}": (
            "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        ),
        "dfs.namenode.kerberos.principal": f"hdfs/localhost@{REALM}",
        "dfs.datanode.kerberos.principal": f"hdfs/localhost@{REALM}",
        "dfs.data.transfer.protection": "authentication",
        "dfs.replication": "1",
    }
    for node in (0, 1):
        for kind, port in zip(("rpc", "http"), ports[2 * node :], strict=False):
            hdfs[f"dfs.namenode.{kind}-address.{NAME_SERVICE}.nn{node}"] = f"localhost:{port}"
    write_site_file(folder / "conf/core-site.xml", core)
    write_site_file(folder / "conf/hdfs-site.xml", hdfs)

    keytab = kdc.keytab("hdfs/localhost", "HTTP/localhost")
    command = [*HADOOP_JAVA, kdc.java_option, "-cp", hadoop_classes]
    command += [HADOOP_SOURCES / "KerberizedCluster.java", keytab, *map(str, [*ports, httpfs_port])]
    with running(command, folder, (folder / "ready").exists):
        yield SimpleNamespace(
            url=core["fs.defaultFS"],
            conf=folder / "conf",
            settings=core | hdfs,
            web_port=ports[3],
            httpfs_port=httpfs_port,
            classes=hadoop_classes,
            token=(folder / "token").read_text(),
        )


@pytest.fixture
def kerberized_hdfs(kerberized_hadoop, kdc, isolated, monkeypatch, tmp_path):
    """Like the fixture `hdfs`. The environment has a ticket of `tester`, and Hadoop's settings."""
    ticket = kdc.kinit("tester", tmp_path / "tickets")
    for name, value in (ticket | {"HADOOP_CONF_DIR": str(kerberized_hadoop.conf)}).items():
        monkeypatch.setenv(name, value)

    store = web_client(kerberized_hadoop.web_port, tmp_path.name, kerberized_hadoop.token)
    return SimpleNamespace(**vars(store), url=f"{kerberized_hadoop.url}/{tmp_path.name}")
