from typing import Literal

from gema0.core.frozen import Frozen
from gema0.core.limits import Seconds

SandboxMode = Literal["auto", "on", "off"]


class Policy(Frozen):
    """The rules by which a commit is judged. They are fixed before any agent runs."""

    checks: tuple[str, ...]
    check_timeout: Seconds = 15 * 60
    setup: str | None = None
    carry: tuple[str, ...] = ()
    # Where a runner that Gema0 does not know writes JUnit XML; a glob, relative to the tree.
    junit: str | None = None
    # A folder of tests that the agent never sees.
    hidden: str | None = None
    allow_test_changes: tuple[str, ...] = ()
    tolerate_failing: bool = False
    must_pass: tuple[str, ...] = ()
    require_new_test: bool = False
    check_network: bool = True
    # Variables that checks need besides the ordinary ones.
    pass_env: tuple[str, ...] = ()
    # Paths that checks and agents may write to in the sandbox, besides their tree.
    writable: tuple[str, ...] = ()
