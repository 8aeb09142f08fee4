"""Makes an installed package independent of the environment that built it.

Usage: bundle.py ENVIRONMENT PACKAGE NOTICES

auditwheel would leave out libstdc++, which must be newer than most systems', and would keep the
environment's paths inside the libraries.
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elf import Elf
from notices import write_notices

# A process can have only one C library and one unwinder, so these are the system's.
_SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|mvec|pthread|resolv|rt|util))\.so")
_NEWEST_VERSIONS = {"GLIBC": (2, 28), "GCC": (7, 0, 0)}  # What manylinux_2_28 promises.

# These are opened by path, so nothing links them and they keep their file names.
_LOADED_ON_USE = [
    "libarchive.so.13",
    "libduckdb.so",
    "librdkafka.so.1",
    "mariadb/plugin/caching_sha2_password.so",
    "mariadb/plugin/client_ed25519.so",
    "mariadb/plugin/parsec.so",
    "mariadb/plugin/sha256_password.so",
]
# Kerberos for Kafka. Cyrus SASL loads every library in this folder.
_SASL_PLUGIN = "sasl2/libgssapiv2.so"

# What becomes of the environment's paths inside libraries. The first that fits counts. The system's
# openssl.cnf is not among them, since it may hold settings that only the system's OpenSSL knows.
_PATHS = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl/cert.pem": b"/etc/pki/tls/cert.pem",
    b"/ssl/certs": b"/etc/ssl/certs",
    b"/lib/mariadb/plugin": b"$ORIGIN",
    b"": b"/nonexistent",
}


def private_name(name: str) -> str:
    return f"libcleave-{name.removeprefix('lib')}"


def is_bundled(name: str, user: Path) -> bool:
    # Highway takes half-precision arithmetic from a libgcc_s that is newer than some systems'.
    return not _SYSTEM_LIBRARY.match(name) or ("gcc_s" in name and "hwy" in user.name)


class Bundle:
    def __init__(self, environment: Path, package: Path) -> None:
        self.environment = environment
        self.folder = package / "lib"
        self.needs: dict[Path, list[str]] = {}  # The libraries that each file takes from here.
        self.sources: list[Path] = []
        for path in [package / "bin/cleave", *package.rglob("*.so")]:
            self._add(path)
        for name in _LOADED_ON_USE:
            self._copy(environment / "lib" / name, Path(name).name)
        (self.folder / _SASL_PLUGIN).parent.mkdir(exist_ok=True)
        self._copy(environment / "lib" / _SASL_PLUGIN, _SASL_PLUGIN)

    def detach(self, path: Path) -> None:
        self._run("strip", "--strip-unneeded", path)
        renames = [("--replace-needed", name, private_name(name)) for name in self.needs[path]]
        if renames:
            self._run("patchelf", *(word for rename in renames for word in rename), path)
        if path.parent == self.folder and not path.name.startswith(("libcleave.", "libcleave_")):
            self._run("patchelf", "--set-soname", private_name(path.name), path)
        # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
        way = os.path.relpath(self.folder, path.parent)
        self._run("patchelf", "--force-rpath", "--set-rpath", Path("$ORIGIN", way), path)

        data = bytearray(path.read_bytes())
        elf = Elf(data)
        elf.weaken_unique_symbols()
        for version in elf.rename_versions(lambda name: is_bundled(name, path)):
            family, _, number = version.partition("_")
            if tuple(map(int, number.split("."))) > _NEWEST_VERSIONS[family]:
                sys.exit(f"{path.name} needs {version}, which manylinux_2_28 lacks")
        self._replace_paths(data)
        path.write_bytes(data)

    def _run(self, tool: str, *arguments: str | Path) -> str:
        return subprocess.check_output([self.environment / "bin" / tool, *arguments], text=True)

    def _add(self, path: Path) -> None:
        self.needs[path] = [
            name
            for name in self._run("patchelf", "--print-needed", path).split()
            if name != "libcleave.so" and is_bundled(name, path)
        ]
        for name in self.needs[path]:
            folder = "lib/mariadb" if name.startswith("libmariadb.") else "lib"
            self._copy(self.environment / folder / name, private_name(name))

    def _copy(self, source: Path, name: str) -> None:
        if self.folder / name not in self.needs:
            self.sources.append(source)
            self._add(shutil.copyfile(source, self.folder / name))

    def _replace_paths(self, data: bytearray) -> None:
        """conda put each path in the place of a longer one, and filled the rest with zeros."""
        prefix = re.escape(os.fsencode(self.environment))
        known = re.compile(prefix + b"(" + b"|".join(map(re.escape, _PATHS)) + b")")
        for found in list(re.finditer(prefix + rb"[^\0]*\0+", bytes(data))):
            text = known.sub(lambda path: _PATHS[path[1]], found[0].rstrip(b"\0"))
            if len(text) >= len(found[0]):
                sys.exit(f"there is no room for {text!r} in the place of {found[0]!r}")
            data[found.start() : found.end()] = text.ljust(len(found[0]), b"\0")


def main(environment: Path, package: Path, notices: Path) -> None:
    bundle = Bundle(environment, package)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(bundle.detach, bundle.needs))
    write_notices(environment, bundle.sources, notices)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
