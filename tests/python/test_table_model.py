"""Plays seeded histories of a table, and compares it with a dictionary after each step."""

import random
import subprocess
import time
from dataclasses import dataclass, replace

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import cleave
from changing import FORMATS, MERGE, Table, in_order
from plain_lakes import on_disk, on_s3

FIRST_COLUMNS = {"id": "int", "seq": "int", "op": "string", "region": "string"}


@dataclass(frozen=True)
class Version:
    """The columns, and the steps from which the rows follow."""

    types: dict
    steps: tuple = ()

    def rows(self):
        rows, deleted_at = {}, {}
        for kind, _, argument in self.steps:
            if kind == "delete":
                rows = {key: row for key, row in rows.items() if key % 11 != argument}
                continue
            for row in argument:
                key, seq = row["id"], row["seq"]
                if seq < max(rows.get(key, row)["seq"], deleted_at.get(key, seq)):
                    continue
                rows[key] = row
                if row["op"] == "D":
                    deleted_at[key] = rows.pop(key)["seq"]
        return in_order(self.typed(row) for row in rows.values())

    def typed(self, row):
        return tuple(
            float(row[name]) if kind == "double" and name in row else row.get(name)
            for name, kind in self.types.items()
        )

    def after(self, *step):
        return replace(self, steps=(*self.steps, step))


class History:
    def __init__(self, table, seed):
        self.table, self.pick = table, random.Random(seed)
        self.versions = [Version(FIRST_COLUMNS)]
        self.partition_by = self.pick.choice([[], ["region"]])
        self.next_key = 1000
        self.clock = 0

    @property
    def now(self):
        return self.versions[-1]

    def record(self, key, op, types):
        self.clock += 1
        is_late = self.pick.random() < 0.03
        row = {name: self.pick.randrange(100) for name in types}
        seq = self.clock - (40 if is_late else 0)
        return row | {"id": key, "seq": seq, "op": op, "region": self.pick.choice("abc")}

    def new_records(self, types):
        self.next_key += 5
        return [self.record(self.next_key + at, "I", types) for at in range(5)]

    def call(self, expected, *arguments):
        """Often kills a first attempt, after which the table must be the old or the new one."""
        command = ["cleave", *map(str, arguments)]
        if len(self.versions) > 1 and self.pick.random() < 0.4:
            runs = len(cleave.history(self.table.path))
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as victim:
                time.sleep(self.pick.random() ** 2 * 0.25)
                victim.kill()
            if len(cleave.history(self.table.path)) == runs:
                self.compare()
            else:
                command = ["cleave", "vacuum", self.table.path]  # Any change finishes the last.
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        last = cleave.history(self.table.path)[-1]
        if "nothing new" not in done.stderr:
            self.versions.append(expected(last["run"]))

    def write(self, records, types, **target):
        self.table.archive()
        self.table.columns(**types)
        self.table.target(**target, partition_by=self.partition_by)
        self.table.deliver(*(",".join(str(row[name]) for name in types) for row in records))
        grown = replace(self.now, types=types)
        self.call(lambda run: grown.after("load", run, records), "run", self.table.save())

    def append(self):
        self.write(self.new_records(self.now.types), self.now.types)

    def merge(self, types=None):
        types = types or self.now.types
        known = [row[0] for row in self.now.rows()]
        keys = self.pick.choices([*range(25), *known], k=self.pick.randrange(1, 15))
        self.write([self.record(k, self.pick.choice("UUUD"), types) for k in keys], types, **MERGE)

    def change_columns(self):
        types = dict(self.now.types)
        name = self.pick.choice([*types, f"c{len(types)}", f"c{len(types)}"])
        wider = {None: "int", "int": "long", "string": "string"}
        types[name] = wider.get(types.get(name), "long" if name in ("id", "seq") else "double")
        self.merge(types)

    def delete(self):
        rest = self.pick.randrange(11)
        arguments = ("delete", self.table.path, "--where", f"id % 11 = {rest}")
        self.call(lambda run: self.now.after("delete", run, rest), *arguments)

    def compact(self):
        self.call(lambda run: self.now, "compact", self.table.path)

    def roll_back(self):
        if len(self.versions) > 2:
            cleave.rollback(self.table.path)
            self.versions.pop()

    def take_back_a_load(self):
        """A later `delete` is not applied to rows that come back, so none may follow the load."""
        steps = self.now.steps
        at = self.pick.randrange(len(steps))
        if at == 0 or any(kind == "delete" for kind, _, _ in steps[at:]):
            return
        try:
            record = cleave.rollback(self.table.path, run=steps[at][1])
        except cleave.RefusedError as refusal:
            assert "left out records" in str(refusal) or "taken back since" in str(refusal)
            return
        if record["undone_run"]:
            self.versions.append(replace(self.now, steps=steps[:at] + steps[at + 1 :]))
        else:
            self.versions.pop()

    def vacuum(self):
        cleave.vacuum(self.table.path)

    def compare(self):
        assert self.table.rows(*self.now.types) == self.now.rows()
        assert cleave.read(self.table.path).column_names == list(self.now.types)

    def play(self, steps):
        self.append()
        actions = [self.merge] * 4 + [self.take_back_a_load] * 2
        actions += [self.append, self.change_columns, self.delete, self.compact]
        actions += [self.roll_back, self.vacuum]
        for _ in range(steps):
            self.pick.choice(actions)()
            self.compare()


def play(folder, storage, seed, steps):
    history = History(Table(folder, storage), seed)
    history.play(steps)
    return history


@pytest.mark.parametrize("storage", FORMATS)
@pytest.mark.parametrize("seed", range(2))
def test_the_table_follows_the_model(tmp_path, storage, seed):
    play(tmp_path, storage, seed, 30)


@pytest.mark.slow
@pytest.mark.parametrize("storage", FORMATS)
@pytest.mark.parametrize("seed", range(2, 12))
def test_the_table_follows_the_model_for_long(tmp_path, storage, seed):
    play(tmp_path, storage, seed, 60)


@pytest.mark.parametrize(
    ("place", "storage", "seed"),
    [
        ("nfs", "parquet", 30),
        ("catalog", "orc", 31),
        ("catalog", "parquet", 35),
        ("bucket", "orc", 32),
        *[
            pytest.param(place, "orc", seed, marks=pytest.mark.slow)
            for place in ("nfs", "catalog", "bucket")
            for seed in range(40, 43)
        ],
    ],
)
def test_a_plain_table_with_a_log_follows_the_model(tmp_path, s3, place, storage, seed):
    has_catalog = place == "catalog"
    table = (
        on_disk(tmp_path, storage) if place == "nfs" else on_s3(tmp_path, storage, s3, has_catalog)
    )
    History(table, seed).play(25)


def test_delta_rs_goes_on_writing(tmp_path):
    history = play(tmp_path, "delta", 20, 25)
    path = history.table.path
    cleave.delete(path, "id = -1", purge=True)
    row = history.record(5000, "I", history.now.types)
    write_deltalake(path, pa.Table.from_pylist([row], cleave.read(path).schema), mode="append")
    DeltaTable(path).delete("id % 11 = 3")
    DeltaTable(path).optimize.compact()
    history.versions.append(history.now.after("load", 0, [row]).after("delete", 0, 3))
    for step in (history.merge, history.change_columns, history.compact):
        history.compare()
        step()
    history.compare()
