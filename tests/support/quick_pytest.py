"""The `pytest` that checks find on their PATH: the real one, without what only costs time in a tiny project.

The plugins that are installed for Gema0's own tests take most of a second to load, and collecting garbage a third of
the rest. A check that needs a plugin names it with `-p`.
"""

import sys
from functools import cache
from pathlib import Path

from gema0.workspace.files import write_atomic

_SCRIPT = f"""#!{sys.executable}
import atexit, gc, os, sys
gc.disable()
import pytest
status = pytest.main(["--disable-plugin-autoload", "-p", "no:unraisableexception", *sys.argv[1:]])
atexit._run_exitfuncs()
sys.stdout.flush()
os._exit(status)
"""


@cache
def folder():
    """It is inside the virtual environment, since the sandbox shows what is around a folder on the PATH."""
    program = Path(sys.prefix, "quick", "bin", "pytest")
    # To write it again would look like a new tool to the tests that are under way.
    if not (program.exists() and program.read_text() == _SCRIPT):
        write_atomic(program, _SCRIPT, mode=0o755)
    return program.parent
