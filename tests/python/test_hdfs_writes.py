"""Permissions and renames on a real HDFS, at its name node and through HttpFS."""

import getpass
import json
import subprocess
import urllib.error
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from remotes import Relay, WebServer
from stores import hadoop_settings
from test_remote_tables import RemoteFeed

pytestmark = pytest.mark.slow

OLD, NEW = b"id\n1\n", b"id\n2\n"
UMASK = "fs.permissions.umask-mode"
SHARED = "default:user::rwx,default:user:ann:rwx,default:group::r-x,default:other::---"
NO = b'{"boolean":false}'


@pytest.fixture(params=["webhdfs", "httpfs"])
def lake(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def gate(lake):
    """Stands before the server. `gate.url` goes through it."""
    with WebServer(Relay) as server:
        server.behind = urllib.parse.urlsplit(lake.url).netloc.removeprefix("tester@")
        server.url = lake.url.replace(server.behind, server.host)
        yield server


@pytest.fixture
def write(cli, put):
    return lambda url, **more: cli("convert", put("new.csv", NEW), "-o", url, **more)


through_httpfs = pytest.mark.parametrize("lake", ["httpfs"], indirect=True)


def access(lake, name):
    status = json.loads(lake.call("GET", name, "GETACLSTATUS"))["AclStatus"]
    return status["permission"], status["group"], status["entries"]


def can_read(lake, name, user):
    try:
        lake.call("GET", name, "CHECKACCESS&fsaction=r--", user=user)
    except urllib.error.HTTPError as refusal:
        assert refusal.code == 403
        return False
    return True


def make_folder(lake, name, acl):
    lake.call("PUT", name, "MKDIRS")
    lake.call("PUT", name, f"MODIFYACLENTRIES&aclspec={acl}")


def renames(request, ending):
    return "op=RENAME" in request.path and request.path.split("?")[0].endswith(ending)


def test_permissions_are_those_of_hadoops_own_client(webhdfs, httpfs, hadoop, write, tmp_path):
    umasks = ["022", "077", "0027", "000", "+002", "u=rwx,g=rx,o=", "a=rwx,o-w", "ug+rwx", "=rwx"]
    umasks += ["u=rwx, g=r, g+x,", "au=rwx", "22", "1022", "089", "u=rwX", "u=rwx;g=", ","]
    make_folder(webhdfs, "shared", SHARED)
    make_folder(webhdfs, "open", "default:user::rwx,default:group::rwx,default:other::r-x")
    make_folder(webhdfs, "named", "user:ann:r-x")
    cases = [("plain", umask) for umask in umasks]
    cases += [(folder, "077") for folder in ("shared", "open", "named")]
    webhdfs.call("PUT", "plain", "MKDIRS")
    client = ["java", "-XX:TieredStopAtLevel=1", "-cp", hadoop[3]]
    client.append(Path(__file__).parent / "hadoop/Client.java")
    for number, (folder, umask) in enumerate(cases):
        client += [umask, f"hdfs://127.0.0.1:{hadoop[1]}/{tmp_path.name}/{folder}/{number}/a/b.csv"]
    refused = subprocess.check_output(client, text=True).splitlines()
    assert len(refused) == 7

    for number, (folder, umask) in enumerate(cases):
        hadoop_settings(tmp_path, {UMASK: umask})
        for way, url in enumerate([webhdfs.url, httpfs.url]):
            theirs, ours = f"{folder}/{number}", f"{folder}/{number}-{way}"
            if umask in refused:
                assert UMASK in write(f"{url}/{ours}/a/b.csv", status=2).stderr
                continue
            for _ in ("made", "replaced"):
                write(f"{url}/{ours}/a/b.csv")
                for below in ("", "/a", "/a/b.csv"):
                    assert access(webhdfs, ours + below) == access(webhdfs, theirs + below), umask


def setting(value, name=UMASK, more=""):
    return f"<property><name>{name}</name><value>{value}</value>{more}</property>"


@pytest.mark.parametrize(
    "files",
    [
        {"core-site.xml": setting("077", "dfs.umaskmode")},
        {"core-site.xml": setting("022"), "hdfs-site.xml": setting("077")},
        {"core-site.xml": setting("077"), "hdfs-site.xml": setting("")},
        {
            "core-site.xml": setting("077", more="<final>true</final>"),
            "hdfs-site.xml": setting(222),
        },
        {"core-site.xml": setting("${env.UNSET:-077}")},
        {"core-site.xml": '<xi:include href="more.xml"/>', "more.xml": setting("077")},
    ],
)
def test_the_umask_is_found_where_hadoop_finds_it(webhdfs, write, put, tmp_path, files):
    for name, text in files.items():
        put(f"home/etc/hadoop/{name}", f"<configuration>{text}</configuration>")
    write(f"{webhdfs.url}/a.csv", env={"HADOOP_CONF_DIR": "", "HADOOP_HOME": f"{tmp_path}/home"})
    assert access(webhdfs, "a.csv")[0] == "600"


def test_all_of_a_table_follows_the_umask(lake, cli, put, tmp_path):
    hadoop_settings(tmp_path, {UMASK: "027"})
    feed = RemoteFeed(tmp_path, cli, put, lake)
    feed.target(partition_by=["name"])
    for key in (1, 2):
        put(f"inbox/{key}.csv", f"id,name\n{key},a\n")
        feed.run()
    files = lake.files()
    assert {access(lake, name)[0] for name in files} == {"640"}
    assert {access(lake, str(Path(name).parent))[0] for name in files} == {"750"}


@pytest.mark.parametrize(
    ("folder_acl", "changes", "wanted"),
    [
        (None, ["SETPERMISSION&permission=600"], ("600", "supergroup", [])),
        (None, ["SETPERMISSION&permission=777"], ("644", "supergroup", [])),
        (None, ["SETPERMISSION&permission=640", "SETOWNER&group=audit"], ("640", "audit", [])),
        (None, ["SETPERMISSION&permission=640", "SETOWNER&group=hr"], ("600", "supergroup", [])),
        (None, ["SETPERMISSION&permission=604", "SETOWNER&group=hr"], ("600", "supergroup", [])),
        (None, ["SETPERMISSION&permission=644", "SETOWNER&group=hr"], ("644", "supergroup", [])),
        (
            None,
            ["SETACL&aclspec=user::rw-,user:bob:r--,user:ann:---,group::---,other::r--"],
            ("644", "supergroup", ["user:ann:---", "user:bob:r--", "group::---"]),
        ),
        (SHARED, ["REMOVEACL", "SETPERMISSION&permission=640"], ("640", "supergroup", [])),
    ],
)
def test_a_replacement_is_never_more_readable(lake, gate, write, folder_acl, changes, wanted):
    if folder_acl:
        make_folder(lake, "", folder_acl)
    lake.put("a.csv", OLD)
    for change in changes:
        lake.call("PUT", "a.csv", change, user=getpass.getuser())
    could_read = can_read(lake, "a.csv", "ann")
    seen = []

    def watch(request):
        seen.extend((access(lake, name), can_read(lake, name, "ann")) for name in lake.names())

    before = access(lake, "a.csv")
    gate.meddle = watch
    write(f"{gate.url}/a.csv")
    assert (lake.names(), lake.get("a.csv"), access(lake, "a.csv")) == (["a.csv"], NEW, wanted)
    assert all(found in (before, wanted) or found[0] == "600" for found, _ in seen)
    assert could_read or not any(is_readable for _, is_readable in seen)


def test_a_folder_is_not_taken_for_a_file(lake, write):
    lake.put("a.csv/inner", OLD)
    assert "it is a folder" in write(f"{lake.url}/a.csv", status=1).stderr
    assert lake.files() == ["a.csv/inner"]


@pytest.mark.parametrize("reply", [NO, b"<html>true</html>"])
@pytest.mark.parametrize("operation", ["RENAME", "MKDIRS"])
def test_a_no_with_status_200_is_an_error(lake, gate, write, operation, reply):
    lake.put("a.csv", OLD)
    gate.meddle = lambda request: f"op={operation}" in request.path and request.answer(200, reply)
    write(f"{gate.url}/a.csv", status=1)
    write(f"{gate.url}/b.csv", status=1)
    assert (lake.names(), lake.get("a.csv")) == (["a.csv"], OLD)


def test_vacuum_does_not_count_a_file_that_stays(lake, gate, cli, put, tmp_path):
    feed = RemoteFeed(tmp_path, cli, put, lake)
    feed.target(mode="overwrite")
    put("inbox/a.csv", "id,name\n1,a\n")
    feed.run()
    cli("rollback", feed.path)
    gate.meddle = lambda request: request.command == "DELETE" and request.answer(200, NO)
    said = cli("vacuum", feed.path.replace(lake.url, gate.url), "--keep=0", status=1).stderr
    assert "will not delete" in said


@through_httpfs
@pytest.mark.parametrize("step", ["a.csv", ".tmp"])
def test_a_rename_whose_reply_is_lost_still_replaces(lake, gate, write, step):
    lake.put("a.csv", OLD)
    lost = []

    def lose_once(request):
        if renames(request, step) and "OVERWRITE" not in request.path and not lost:
            lost.append(request.forward())
            return request.answer(502)

    gate.meddle = lose_once
    write(f"{gate.url}/a.csv")
    assert (len(lost), lake.names(), lake.get("a.csv")) == (1, ["a.csv"], NEW)


@through_httpfs
def test_the_old_file_outlives_a_replacement_that_fails(lake, gate, write):
    lake.put("a.csv", OLD)
    failing = [".tmp"]
    gate.meddle = lambda request: (
        any(renames(request, ending) for ending in failing)
        and "OVERWRITE" not in request.path
        and request.answer(403)
    )
    write(f"{gate.url}/a.csv", status=1)
    assert (lake.names(), lake.get("a.csv")) == (["a.csv"], OLD)

    failing.append(".old")
    said = write(f"{gate.url}/a.csv", status=1).stderr
    [aside] = lake.names()
    assert lake.get(aside) == OLD and f"{aside} back to it" in said


def test_runs_that_race_load_each_file_once(lake, cli, put, tmp_path):
    feed = RemoteFeed(tmp_path, cli, put, lake)
    put("feed.yaml", json.dumps(feed.contract))
    inputs = [put(f"inbox/{key}.csv", f"id,name\n{key},a\n") for key in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: cli("run", "feed.yaml", path), inputs * 2))
    rows = cli("sql", f"SELECT id FROM '{feed.path}' ORDER BY id", "-o", "-").stdout
    assert rows.split() == ["id", "0", "1", "2", "3"]
    assert not [name for name in lake.files() if ".cleave-" in name]
