"""`python -m cleave` is the command."""

import os
import signal
import sys
from pathlib import Path

# Python ignores SIGPIPE, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
if "PYSPARK_PYTHON" not in os.environ:
    os.environ.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
os.execv(Path(__file__).parent / "bin/cleave", ["cleave", *sys.argv[1:]])
