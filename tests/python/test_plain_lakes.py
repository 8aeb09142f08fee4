"""Plain tables where folders cannot be swapped: every mode, and what a run that dies leaves."""

import itertools
import os
import subprocess

import duckdb
import pytest

import cleave
from changing import MERGE
from plain_lakes import on_disk, on_s3

BY_REGION = {"partition_by": ["region"]}


def lines(*ids, seq=1, name="old"):
    return [f"{key},{seq},U,{'abc'[key % 3]},{name}" for key in ids]


@pytest.fixture(params=["catalog", "bucket", "nfs"])
def lake(request, tmp_path, s3):
    if request.param == "nfs":
        return on_disk(tmp_path, "orc")
    return on_s3(tmp_path, "orc", s3, has_catalog=request.param == "catalog")


@pytest.fixture
def hive_lake(tmp_path, s3):
    lake = on_s3(tmp_path, "orc", s3, has_catalog=True)
    lake.target(**BY_REGION)
    return lake


def load(lake, *records, **target):
    lake.archive()
    lake.target(**BY_REGION | target)
    return lake.load(*records)


def test_every_mode_takes_any_number_of_partitions(lake):
    load(lake, *lines(0, 1))
    load(lake, *lines(3, 4, 5))
    assert lake.ids() == [0, 1, 3, 4, 5]
    load(lake, *lines(6, 9, 7, 10), mode="overwrite_partitions")
    assert lake.ids() == [5, 6, 7, 9, 10]
    load(lake, *lines(6, 8, seq=2, name="new"), "5,2,D,c,", **MERGE)
    assert lake.rows("id", "name") == [(10, "old"), (6, "new"), (7, "old"), (8, "new"), (9, "old")]
    load(lake, *lines(12, 13), mode="overwrite")
    assert lake.ids() == [12, 13]
    for ids in ([6, 7, 8, 9, 10], [5, 6, 7, 9, 10], [0, 1, 3, 4, 5], [0, 1]):
        cleave.rollback(lake.path)
        assert lake.ids() == ids


def test_a_rollback_to_an_old_folder_hides_what_that_gained_later(lake):
    load(lake, *lines(0))
    load(lake, *lines(3))
    load(lake, *lines(6, 9), mode="overwrite_partitions")
    cleave.rollback(lake.path, to=1)
    assert lake.ids() == [0]


def test_an_append_adds_files_and_a_merge_switches_only_its_partitions(hive_lake):
    load(hive_lake, *lines(0, 1))
    folders = hive_lake.current_folders()
    load(hive_lake, *lines(3, 4))
    assert hive_lake.current_folders() == folders
    load(hive_lake, *lines(0, seq=2, name="new"), **MERGE)
    assert [name[:8] for name in hive_lake.current_folders() - folders] == ["region=a"]
    assert hive_lake.shown("id", "name", folders=folders) == [(key, "old") for key in (0, 1, 3, 4)]
    assert hive_lake.rows("id", "name") == [(0, "new"), (1, "old"), (3, "old"), (4, "old")]


def test_a_new_last_column_leaves_a_catalogs_files_alone(hive_lake):
    load(hive_lake, *lines(0, 1))
    files = hive_lake.data_files()
    hive_lake.columns(**hive_lake.types, city="string")
    load(hive_lake, "3,1,U,a,old,Oslo")
    assert files < hive_lake.data_files()
    assert hive_lake.rows("id", "city") == [(0, None), (1, None), (3, "Oslo")]
    asked = cleave.sql(f"SELECT id, city FROM '{hive_lake.path}' ORDER BY id")
    assert asked["city"].to_pylist() == [None, None, "Oslo"]


def test_a_file_that_hive_inserted_is_not_dropped(hive_lake, s3):
    load(hive_lake, *lines(0, 3))
    (name,) = hive_lake.data_files()
    s3.put(f"table/{os.path.dirname(name)}/000000_0", s3.get(f"table/{name}"))
    s3.put("table/region=b/000001_0", s3.get(f"table/{name}"))
    with pytest.raises(cleave.RefusedError, match="000000_0"):
        load(hive_lake, *lines(0, seq=2), **MERGE)
    with pytest.raises(cleave.RefusedError, match="000001_0"):
        load(hive_lake, *lines(1))


def test_a_table_that_lost_all_its_rows_keeps_its_ledger(lake):
    lake.load(*lines(0, 1))
    cleave.delete(lake.path, "true")
    assert lake.ids() == [] and len(lake.data_files()) == 1
    lake.load(*lines(2))
    assert lake.ids() == [2] and len(lake.data_files()) == 1


def test_a_vacuum_and_a_purge_reach_the_files_that_lie_aside(lake):
    def stored():
        return [name for name in lake.listing() if ".orc" in name]

    load(lake, *lines(0))
    load(lake, *lines(3))
    cleave.rollback(lake.path)
    load(lake, *lines(6, 9))
    assert len(stored()) == 3
    assert cleave.vacuum(lake.path, keep=0)["files"] == (0 if lake.has_catalog else 1)
    cleave.delete(lake.path, "id = 6", purge=True)
    assert set(stored()) == {name for name in stored() if not name.startswith("_cleave")}
    assert lake.own("id") == lake.shown("id", folders={*map(os.path.dirname, stored())})
    load(lake, *lines(1))
    assert lake.own("id") == [(0,), (1,), (9,)]


CHANGES = {
    "append": ({}, [0, 1, 3, 4, 5, 6]),
    "partitions": ({"mode": "overwrite_partitions"}, [4, 5, 6]),
    "merge": (MERGE, [0, 1, 3, 4, 5, 6]),
}


@pytest.mark.parametrize(
    ("has_catalog", "change"),
    [
        (True, "append"),
        pytest.param(False, "merge", marks=pytest.mark.slow),
        pytest.param(True, "merge", marks=pytest.mark.slow),
        pytest.param(True, "partitions", marks=pytest.mark.slow),
        pytest.param(False, "partitions", marks=pytest.mark.slow),
    ],
)
def test_a_run_that_dies_at_any_request_doubles_nothing(tmp_path, s3, relay, has_catalog, change):
    target, wanted = CHANGES[change]
    for last in range(40):
        lake = on_s3(tmp_path / str(last), "orc", s3, has_catalog, name=f"table{last}")
        load(lake, *lines(0, 1, 3))
        lake.archive()
        lake.deliver(*lines(4, 5, 6, *[0] * (change == "merge"), seq=2))
        lake.target(**BY_REGION | target)
        contract = lake.save()
        changes = itertools.count()

        def die(request, changes=changes, last=last):
            if request.command in ("GET", "HEAD") or next(changes) < last:
                return False
            victim.kill()
            return True

        relay.meddle = die
        folders = lake.current_folders() if has_catalog else None
        command = ["cleave", "run", contract]
        with subprocess.Popen(
            command, env=os.environ | relay.env, stderr=subprocess.PIPE
        ) as victim:
            said = victim.stderr.read()
        seen = [key for (key,) in lake.shown("id", folders=folders)]
        assert len(seen) == len(set(seen)) and set(seen) <= {0, 1, 3, *wanted}
        assert not has_catalog or {0, 1, 3} <= set(seen)
        assert [key for (key,) in lake.own("id")] in ([0, 1, 3], wanted)
        assert cleave.verify(lake.path)["intact"]
        cleave.run(contract)
        assert lake.ids() == wanted
        if victim.returncode >= 0:
            break
    assert victim.returncode == 0 and last > 8, said


def test_files_that_cannot_be_moved_fail_the_run_and_the_next_moves_them(hive_lake, relay, cli):
    def refuse_copies(request):
        if "x-amz-copy-source" in request.headers:
            request.answer(403)
            return True
        return False

    load(hive_lake, *lines(0))
    hive_lake.deliver(*lines(3))
    relay.meddle = refuse_copies
    assert "is published, but" in cli("run", hive_lake.save(), env=relay.env, status=1).stderr
    assert hive_lake.shown("id") == [(0,)]
    assert cleave.sql(f"SELECT sum(id)::INT AS s FROM '{hive_lake.path}'")["s"].to_pylist() == [3]
    assert hive_lake.run()["status"] == "nothing_new"
    assert hive_lake.ids() == [0, 3]


NO_SWAP = """
#include <errno.h>
int renameat2(int a, const char* b, int c, const char* d, unsigned flags) {
  errno = EINVAL;
  return -1;
}
"""


def test_a_disk_that_cannot_swap_folders_gets_a_table_with_a_log(tmp_path, put):
    """NFS answers any flag of renameat2 with EINVAL."""
    library = tmp_path / "no_swap.so"
    subprocess.run(["clang", "-shared", "-fPIC", "-o", library, put("a.c", NO_SWAP)], check=True)
    preloaded = {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}
    table = tmp_path / "on_nfs"
    contract = put("nfs.yaml", f"{{source_path: in, target: {{path: {table}, mode: overwrite}}}}")
    for key in (1, 2):
        put("in/a.csv", f"id,name\n{key},x\n")
        subprocess.run(["cleave", "run", contract], env=os.environ | preloaded, check=True)
    assert (table / "_cleave/log").is_dir() and not list(tmp_path.glob("*.cleave*"))
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config=settings) as database:
        assert database.sql(f"SELECT id FROM '{table}/**/*.parquet'").fetchall() == [(2,)]
