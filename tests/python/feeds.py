"""Helpers for the tests of contracts."""

import json

import pyarrow.dataset as ds


class Feed:
    """A contract with the columns id and name, its inbox and its table."""

    def __init__(self, folder, cli, put):
        self.folder, self.cli, self.put = folder, cli, put
        self.contract = {
            "source_path": "inbox/*",
            "schema": [{"name": "id", "type": "long"}, {"name": "name"}],
            "target": {"path": "table"},
        }

    def deliver(self, name, rows, header="id,name\n"):
        return self.put(f"inbox/{name}", header + rows)

    def call(self, *arguments, command="run", status=0, env=None, **keys):
        """`keys` replace the contract's, from now on."""
        self.contract |= keys
        self.put("feed.yaml", json.dumps(self.contract, indent=1, ensure_ascii=False))
        return self.cli(command, "feed.yaml", *arguments, status=status, env=env)

    def run(self, *arguments, **keys):
        return json.loads(self.call("--json", *arguments, **keys).stdout)

    def table(self, format="parquet"):
        return ds.dataset(self.folder / "table", format=format, partitioning="hive").to_table()

    def column(self, name):
        return self.table()[name].to_pylist()

    def ids(self):
        return sorted(self.column("id"))


def checks(record):
    return {check["name"]: check for check in record["checks"]}


def counts(record, *names):
    return tuple(record["records"][name] for name in names)
