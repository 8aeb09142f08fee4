"""Adds the format "cleave" to a Spark session. See docs/spark.md."""

import hashlib
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

__all__ = ["configure", "jar", "native_archive"]

_FOLDER = Path(_native.__file__).parent / "lib"


def jar() -> Path:
    """The connector, for `--jars`. Its native library lies beside it."""
    return _FOLDER / "cleave-spark.jar"


def native_archive() -> Path:
    """An archive of the native library and all that it needs, for `--archives`.

    It is made on first use, and kept in cleave's cache.
    """
    library = _FOLDER / "libcleave_spark.so"
    needed = re.findall(
        r"(\S+) => (/.*) \(0x", subprocess.check_output(["ldd", library], text=True)
    )
    found = {name: Path(path).resolve() for name, path in needed}
    # What lies beside the C library belongs to the host, and may work only with its loader.
    files = {name: path for name, path in found.items() if path.parent != found["libc.so.6"].parent}
    files[library.name] = library
    versions = [(str(path), path.stat().st_mtime_ns) for path in files.values()]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cleave"
    folder = Path(os.environ.get("CLEAVE_CACHE") or cache) / "spark"
    archive = folder / f"native-{hashlib.sha256(repr(versions).encode()).hexdigest()[:16]}.tar"
    if not archive.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch) / archive.name
            with tarfile.open(draft, "w", dereference=True) as tar:
                for name, path in files.items():
                    tar.add(path, f"lib/{Path(name).name}")
            draft.replace(archive)
    return archive


def configure(builder: "SparkSession.Builder", *, ship: bool = False) -> "SparkSession.Builder":
    """Returns `builder` with the connector added.

    Executors load the native library from the path that it has here. With `ship`, Spark sends it
    to them instead, so that they need no installation.
    """
    from pyspark import SparkContext

    jvm: Any = SparkContext._jvm
    if jvm is not None:  # Under spark-submit, the driver's class path is already fixed.
        loader = jvm.Thread.currentThread().getContextClassLoader()
        loader.addURL(jvm.java.io.File(str(jar())).toURI().toURL())

    def extend(setting: str, item: str) -> None:
        given = builder._options.get(setting) or (jvm and jvm.System.getProperty(setting)) or ""
        builder.config(setting, ",".join(dict.fromkeys(filter(None, [*given.split(","), item]))))

    extend("spark.jars", jar().as_uri())
    if ship:
        extend("spark.archives", f"{native_archive().as_uri()}#cleave-native")
    elif "spark.cleave.libraryFolder" not in builder._options:
        builder.config("spark.cleave.libraryFolder", str(_FOLDER))
    return builder
