"""Runs `gema0`, and kills it with SIGKILL just before or after a landing moves the branch.

Usage: python -m tests.support.dying_landing before|after ARGUMENTS...
"""

import os
import signal
import sys

from gema0.cli.main import main
from gema0.workspace import checkout

when, apply = sys.argv.pop(1), checkout.apply


async def apply_or_die(home, moves):
    if when == "after":
        await apply(home, moves)
    os.kill(os.getpid(), signal.SIGKILL)


checkout.apply = apply_or_die
main()
