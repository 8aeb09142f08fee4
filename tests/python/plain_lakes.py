"""Plain tables that have a log, read as Hive reads them: by listing each partition's folder."""

import json
import posixpath
import urllib.parse

import pyarrow.dataset as ds
import pyarrow.fs

import cleave
from changing import Table, in_order


class LoggedTable(Table):
    """At `root` of a pyarrow file system. With `has_catalog`, it has version folders."""

    def __init__(self, folder, storage, files, root, url, has_catalog):
        self.files_system, self.root = files, root
        self.fixed = {"path": url} | ({"database": "d", "table": "t"} if has_catalog else {})
        self.has_catalog = has_catalog
        super().__init__(folder, storage)
        self.path = url

    def target(self, **keys):
        super().target(**self.fixed | keys)

    def listing(self, folder="", recursive=True):
        selector = pyarrow.fs.FileSelector(
            posixpath.join(self.root, folder).rstrip("/"), allow_not_found=True, recursive=recursive
        )
        found = self.files_system.get_file_info(selector)
        return sorted(file.path.removeprefix(f"{self.root}/") for file in found if file.is_file)

    def current_folders(self):
        """What a catalog is told, from the log."""
        live = set()
        for name in self.listing("_cleave/log"):
            if not name.endswith(".json"):
                continue
            text = self.files_system.open_input_file(f"{self.root}/{name}").read()
            for action in map(json.loads, text.splitlines()):
                live -= {action.get("remove", {}).get("path")}
                live |= {action["add"]["path"]} if "add" in action else set()
        folders = {posixpath.dirname(urllib.parse.unquote(path)) for path in live}
        assert len({posixpath.dirname(folder) for folder in folders}) == len(folders)
        return folders

    def data_files(self, folders=None):
        names = [name for name in self.listing() if "/_" not in f"/{name}"]
        if not self.has_catalog:
            return set(names)
        folders = self.current_folders() if folders is None else folders
        return {name for name in names if posixpath.dirname(name) in folders}

    def shown(self, *names, folders=None):
        """What other programs see. A file may lack a newer column."""
        rows = []
        for name in self.data_files(folders):
            data = ds.dataset(f"{self.root}/{name}", None, self.storage, self.files_system)
            partition = dict(part.split("=") for part in name.split("/") if "=" in part)
            rows += [row | partition for row in data.to_table().to_pylist()]
        return in_order(tuple(row.get(name) for name in names or self.types) for row in rows)

    def own(self, *names):
        rows = cleave.read(self.path).to_pylist()
        return in_order(tuple(row[name] for name in names or self.types) for row in rows)

    def rows(self, *names):
        rows = self.own(*names)
        assert self.shown(*names) == rows
        assert cleave.verify(self.path)["intact"]
        return rows


def on_s3(folder, storage, s3, has_catalog, name="table"):
    url = f"{s3.url}/{name}"
    return LoggedTable(folder, storage, s3.client, url.removeprefix("s3://"), url, has_catalog)


def on_disk(folder, storage):
    """A table keeps the format that it began with, so this one is as it would be on NFS."""
    path = folder / "warehouse/table"
    (path / "_cleave/log").mkdir(parents=True)
    return LoggedTable(folder, storage, pyarrow.fs.LocalFileSystem(), str(path), str(path), False)
