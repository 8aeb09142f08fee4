"""Seeded histories of an inbox. Each ends with the right rows, if need be by a refusal's advice.

A sender uploads in pieces that end at any byte. An operator copies, renames, compresses and
archives files, rolls back and starts runs, and knows what each file really is.
"""

import gzip
import json
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow.dataset as ds
import pytest
from deltalake import DeltaTable

import cleave
from sites import age

HEADER = b"id,amt,note\n"
SCHEMA = [{"name": "id", "type": "long"}, {"name": "amt", "type": "long"}, {"name": "note"}]


@dataclass(eq=False)
class Delivery:
    name: str
    rows: list
    ends_last_record: bool = True
    sent: int = 0
    is_packed: bool = False
    is_archived: bool = False
    is_loaded: bool = False
    may_be_corrected: bool = True
    was_corrected: bool = False

    def content(self):
        lines = [b"%d,%d,%s" % (key, amt, note.encode()) for key, amt, note in self.rows]
        return HEADER + b"\n".join(lines) + (b"\n" if self.ends_last_record else b"")

    def is_sent(self):
        return self.sent == len(self.content())


class History:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.inbox, self.archive, self.table = (folder / name for name in ("in", "old", "table"))
        self.inbox.mkdir(parents=True)
        self.archive.mkdir()
        self.storage = self.random.choice(["parquet", "parquet", "delta"])
        self.path = folder / "feed.yaml"
        self.contract = {
            "source_path": "in",
            "ready": {"quiet_for": "1h"},
            "on_bad_file": self.random.choice(["refuse", "hold"]),
            "target": {"path": "table", "storage_format": self.storage},
        }
        self.numbers = iter(range(1, 10**6))
        self.steps = []
        self.version = 0

    def play(self):
        for _ in range(self.random.randint(4, 18)):
            step = self.random.choice(self.STEPS)
            self.steps.append(step)
            getattr(self, step)()
        self.finish()
        for _ in range(6):
            if self.run()["status"] == "nothing_new":
                break
        assert self.run()["status"] == "nothing_new"
        assert self.rows() == self.truth()

    def run_alone(self):
        try:
            return cleave.run(self.path, threads=1)
        except cleave.RefusedError as refusal:
            return refusal.record

    def run(self, runners=1):
        self.path.write_text(json.dumps(self.contract))
        if not any(self.inbox.iterdir()):
            return {"status": "nothing_new"}
        with ThreadPoolExecutor(runners) as pool:
            records = [pool.submit(self.run_alone) for _ in range(runners)]
        records = [each.result() for each in records]
        self.version = max(record["version"] for record in records)
        for record in records:
            self.steps.append((record["status"], record["reason"], record["notes"]))
            self.heed(record)
        return records[-1]

    def run_twice_at_once(self):
        self.run(runners=2)

    def roll_back(self):
        if self.version > 0:
            self.before_rollback()
            self.version = cleave.rollback(self.table)["version"]

    def read(self, *columns):
        if self.version == 0:
            return []
        if self.storage == "delta":
            paths = DeltaTable(self.table).file_uris()
        else:
            paths = list(self.table.glob("*.parquet"))
        table = ds.dataset(paths).to_table() if paths else None
        return [tuple(row[name] for name in columns) for row in table.to_pylist()] if table else []

    def write(self, name, content, is_fresh=False):
        (self.inbox / name).write_bytes(content)
        if not is_fresh:
            age(self.inbox / name)


class FilesHistory(History):
    """Files that repeat are all copies, or else all snapshots, which must each load."""

    STEPS = (
        *["start_upload", "send_more", "run"] * 4,
        *["repeat", "rename", "compress", "touch", "put_away", "grow", "correct"],
        *["roll_back", "run_twice_at_once"],
    )

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.contract |= {"schema": SCHEMA, "format": {"delimiter": ",", "header": True}}
        self.has_snapshots = self.random.random() < 0.25
        self.deliveries = []

    def new_rows(self):
        count = self.random.choice([1, 2, 3, 5, 40])
        return [(next(self.numbers), self.random.randint(10, 9999), "ok") for _ in range(count)]

    def pick(self, test):
        found = [each for each in self.deliveries if not each.is_archived and test(each)]
        return self.random.choice(found) if found else None

    def pick_sent(self):
        return self.pick(lambda each: each.is_sent() and not each.is_packed)

    def start_upload(self):
        name = f"{self.random.choice('abc')}{next(self.numbers)}.csv"
        delivery = Delivery(name, self.new_rows(), self.random.random() < 0.7)
        self.deliveries.append(delivery)
        self.send(delivery)

    def send_more(self):
        if delivery := self.pick(lambda each: not each.is_sent()):
            self.send(delivery)

    def send(self, delivery, is_all=False):
        content = delivery.content()
        size = self.random.randint(delivery.sent, len(content))
        size = len(content) if is_all or self.random.random() < 0.4 else size
        delivery.is_loaded = False
        temporary = self.inbox / f"{delivery.name}.filepart"
        temporary.unlink(missing_ok=True)
        if size < len(content) and delivery.sent == 0 and self.random.random() < 0.3:
            self.write(temporary.name, content[:size])
            return
        delivery.sent = size
        self.write(delivery.name, content[:size], is_fresh=self.random.random() < 0.3)

    def repeat(self):
        if not (original := self.pick_sent()):
            return
        name = f"{self.random.choice('ad')}{next(self.numbers)}.csv"
        original.may_be_corrected = False
        if self.has_snapshots:
            rows = original.rows[: self.random.randint(1, len(original.rows))]
            rows += self.new_rows() if self.random.random() < 0.3 else []
            self.deliveries.append(Delivery(name, rows, may_be_corrected=False))
            self.send(self.deliveries[-1], is_all=True)
        else:
            # A copy that lacks part of its first record shares nothing that could tell it.
            content = original.content()
            first_end = (content + b"\n").index(b"\n", len(HEADER))
            self.write(name, content[: self.random.randint(first_end, len(content))])

    def rename(self):
        """A correction under a new name shares nothing with what it corrects."""
        delivery = self.pick_sent()
        if delivery and not self.has_snapshots and not delivery.was_corrected:
            earlier, delivery.name = delivery.name, f"r{next(self.numbers)}.csv"
            (self.inbox / earlier).rename(self.inbox / delivery.name)
            delivery.may_be_corrected = delivery.is_loaded = False

    def compress(self):
        if delivery := self.pick_sent():
            (self.inbox / delivery.name).unlink()
            delivery.name += ".gz"
            delivery.is_packed = True
            self.write(delivery.name, gzip.compress(delivery.content()), is_fresh=True)

    def touch(self):
        if delivery := self.pick(Delivery.is_sent):
            (self.inbox / delivery.name).touch()

    def put_away(self):
        if delivery := self.pick(lambda each: each.is_loaded):
            (self.inbox / delivery.name).rename(self.archive / delivery.name)
            delivery.is_archived = True

    def grow(self):
        if delivery := self.pick_sent():
            delivery.rows = delivery.rows + self.new_rows()
            self.send(delivery)

    def correct(self):
        delivery = self.pick_sent()
        if delivery and delivery.may_be_corrected:
            delivery.rows, delivery.sent, delivery.was_corrected = self.new_rows(), 0, True
            self.send(delivery, is_all=True)

    def bring_back(self):
        for delivery in self.deliveries:
            if delivery.is_archived:
                (self.archive / delivery.name).rename(self.inbox / delivery.name)
                delivery.is_archived = False

    def before_rollback(self):
        self.bring_back()
        for delivery in self.deliveries:
            delivery.is_loaded = False

    def heed(self, record):
        if record["status"] != "refused" and not record["held"]:
            waiting = " ".join(note for note in record["notes"] if "waits" in note)
            for delivery in self.deliveries:
                delivery.is_loaded |= delivery.is_sent() and delivery.name not in waiting
            return
        for reason in [file["reason"] for file in record["held"]] or [record["reason"]]:
            self.follow_advice(reason)

    def follow_advice(self, reason):
        if "If it is a copy, take it out of the inbox" in reason and not self.has_snapshots:
            name = reason.split()[0].rsplit("/", 1)[1]
            assert name not in [each.name for each in self.deliveries]
            (self.inbox / name).unlink(missing_ok=True)
        elif "If the other is a copy, take that out" in reason and not self.has_snapshots:
            (self.inbox / re.search(r"([^/]*), and would repeat", reason)[1]).unlink()
        elif "would repeat its records" in reason:
            answer = "load" if self.has_snapshots else "skip"
            assert f"set `on_overlap: {answer}`" in reason
            self.contract["on_overlap"] = answer
        elif "corrected or sent again, set `on_changed: replace`" in reason:
            self.contract["on_changed"] = "replace"
        elif "put that back as it was loaded" in reason and any(self.archive.iterdir()):
            self.bring_back()
        elif "bring back every input from that load on, roll back" in reason:
            self.roll_back()
        else:
            # What is left is a check that half a record failed, and the rest is on its way.
            assert any(cause in reason for cause in ("min_loaded", "drifted")), reason

    def finish(self):
        for delivery in self.deliveries:
            if not delivery.is_sent():
                self.send(delivery, is_all=True)
        for path in self.inbox.iterdir():
            if path.stat().st_mtime > path.stat().st_ctime - 60:
                age(path)

    def rows(self):
        return sorted(self.read("id", "amt", "note"), key=str)

    def truth(self):
        return sorted((row for each in self.deliveries for row in each.rows), key=str)


class LogHistory(History):
    STEPS = (
        *["append", "run"] * 4,
        "rotate",
        "rotate",
        "back_up",
        "roll_back",
        "run_twice_at_once",
    )

    def __init__(self, folder, seed):
        super().__init__(folder, seed)
        self.contract["format"] = {"layout": "%d %p %c - %m%n"}
        self.messages, self.text, self.written, self.rotations = [], b"", 0, 0

    def append(self, is_all=False):
        for _ in range(self.random.choice([1, 2, 30])):
            self.messages.append(f"order {next(self.numbers)} was placed")
            self.text += f"2024-03-15 14:22:08,123 INFO shop - {self.messages[-1]}\n".encode()
        cut = self.random.randint(self.written, len(self.text))
        self.written = len(self.text) if is_all or self.random.random() < 0.5 else cut
        self.write("app.log", self.text[: self.written], not is_all and self.random.random() < 0.6)

    def rotate(self):
        self.append(is_all=True)
        for number in range(self.rotations, 1, -1):
            (self.inbox / f"app.log.{number}.gz").rename(self.inbox / f"app.log.{number + 1}.gz")
        if self.rotations > 0:
            self.write("app.log.2.gz", gzip.compress((self.inbox / "app.log.1").read_bytes()))
        (self.inbox / "app.log").rename(self.inbox / "app.log.1")
        self.text, self.written, self.rotations = b"", 0, self.rotations + 1
        if self.random.random() < 0.5:
            self.write("app.log", b"")

    def back_up(self):
        if b"\n" in self.text[: self.written]:
            self.write(f"backup-{next(self.numbers)}", self.text[: self.written])

    def before_rollback(self):
        """Nothing is archived."""

    def heed(self, record):
        for reason in [file["reason"] for file in record["held"]] or [record["reason"]]:
            assert not reason or "min_loaded" in reason, reason

    def finish(self):
        self.append(is_all=True)

    def rows(self):
        return sorted(message for (message,) in self.read("message"))

    def truth(self):
        return sorted(self.messages)


def play(folder, seeds):
    for seed in seeds:
        history = (LogHistory if seed % 4 == 0 else FilesHistory)(folder / str(seed), seed)
        try:
            history.play()
        except Exception as fault:
            fault.add_note("\n".join(map(str, [f"seed {seed}", *history.steps])))
            raise
        shutil.rmtree(folder / str(seed))


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_histories_end_with_the_right_rows(tmp_path, first):
    play(tmp_path, range(first, first + 50))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(200, 4000, 200))
def test_thousands_of_histories_end_with_the_right_rows(tmp_path, first):
    play(tmp_path, range(first, first + 200))
