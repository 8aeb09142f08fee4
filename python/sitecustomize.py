"""Loads the environment's C++ runtime before any wheel can load the system's older one.

A process holds only one. The wheels of pyarrow and DuckDB run on either, but conda-forge's Arrow,
which cleave is built on, needs the newer. Python finds this file beside the package in the build
folder. An installed package needs no such help, as it has a private runtime: see wheel/elf.py.
"""

import ctypes
import os
import sys

_runtime = os.path.join(sys.base_prefix, "lib", "libstdc++.so.6")
if os.path.exists(_runtime):
    ctypes.CDLL(_runtime)
