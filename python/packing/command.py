#!python
"""Runs the program that is installed inside the module ncvtool."""

import os
import signal
import sys
from importlib.util import find_spec

module = find_spec("ncvtool")
if module is None or module.origin is None:
    sys.exit("ncvtool: its Python module is missing; install it again with pip")
# Python ignores these signals, and the program would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(module.origin), "ncvtool"), ["ncvtool", *sys.argv[1:]])
