from typing import Literal

from gema0.core.findings import Finding
from gema0.core.frozen import Frozen
from gema0.core.globs import matches
from gema0.core.limits import Seconds

SandboxMode = Literal["auto", "on", "off"]


class Policy(Frozen):
    """The rules by which a commit is judged. They are fixed before any agent runs."""

    checks: tuple[str, ...]
    check_timeout: Seconds = 15 * 60
    setup: str | None = None
    # Undoes what `setup` started outside the tree, such as a container.
    teardown: str | None = None
    carry: tuple[str, ...] = ()
    # The folder in which agents, checks and `setup` start. Other paths here are relative to the root.
    workdir: str = ""
    # Whether this repository's checks may run in several trees at once.
    parallel_checks: bool = False
    select_tests: bool = True  # Whether a step of the proof may run only the tests that it needs.
    # Where a runner that Gema0 does not know writes JUnit XML; a glob, relative to the tree.
    junit: str | None = None
    # A folder of tests that the agent never sees.
    hidden: str | None = None
    allow_test_changes: tuple[str, ...] = ()
    # As `allow_test_changes`, but a test that now fails may not be deleted or skipped.
    allow_test_edits: tuple[str, ...] = ()
    # LCOV or Cobertura files that the checks write; a glob, relative to the tree.
    coverage: str | None = None
    # Globs of paths whose change is noted. None stands for the built-in list.
    sensitive_paths: tuple[str, ...] | None = None
    tolerate_failing: bool = False
    must_pass: tuple[str, ...] = ()
    require_new_test: bool = False
    # With "auto" it is closed, unless the checks need it on the base.
    check_network: bool | Literal["auto"] = "auto"
    # Variables that checks need besides the ordinary ones.
    pass_env: tuple[str, ...] = ()
    # Paths that checks and agents may read in the sandbox, besides the system and the toolchains.
    readable: tuple[str, ...] = ()
    # Paths that checks and agents may write to in the sandbox, besides their tree.
    writable: tuple[str, ...] = ()

    def allowance_for(self, finding: Finding) -> str | None:
        """The option that allows this change of a test beforehand; the narrower one, if both do."""
        allowances = {
            "--allow-test-edits": self.allow_test_edits if finding.is_test_edit else (),
            "--allow-test-changes": self.allow_test_changes if finding.approvable else (),
        }
        path, test = finding.path or "", finding.test
        return next((name for name, globs in allowances.items() if matches(path, globs, test)), None)
