# mypy: ignore-errors
"""Installed as `sitecustomize` in the project's Python. Imports our hooks, then the module that it shadows."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))

others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
# Under a check of Gema0's own tests, the next one on the path is another copy of this file.
is_outermost = not hasattr(sys, "_proof_started")
sys._proof_started = True

for name in sorted(os.listdir(HERE), reverse=True) if is_outermost else ():
    if name.startswith("_proof_"):
        importlib.import_module(name[:-3])
if is_outermost and spec and spec.loader:
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
