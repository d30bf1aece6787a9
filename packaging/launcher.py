#!python
"""The wheel's `dipper` command. It becomes the program that lies in the package, and imports nothing from that."""

import importlib.util
import os
import sys

package = importlib.util.find_spec("dipper")
if package is None or package.origin is None:
    sys.exit(f"error: {sys.executable} has no package dipper\nhint: install the wheel again")
os.environ.setdefault("DIPPER_PYTHON", sys.executable)
os.execv(os.path.join(os.path.dirname(package.origin), "bin/dipper"), ["dipper", *sys.argv[1:]])
