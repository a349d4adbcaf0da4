"""What the proof asks of a language. Every member has a default, so a language states only what it has.

Every command loads each language's `__init__.py`. The heavy parts are modules beside it, loaded on first use:

    runners.py    RUNNERS     make a check report each test
    coverage.py   COLLECTOR   makes a check report the lines that it runs
    uses.py       RECORDER    makes a check report the files that each test file uses
    grammar.py    GRAMMAR     checks the syntax, finds tests and assertions, and rewrites tests for the probe
    installer.py  INSTALLER   installs what a changed manifest asks for, unless the tools do that themselves
    preview.py    detect      finds the command that starts a web application
    faults.py     FAULTS      finds the faults that the claims `tests` and `refactor` may plant in a line
    names.py      NAMES       lists the names that a file offers to other code, with their signatures
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

if TYPE_CHECKING:
    from gema0.proof.languages.installer import Installer
    from gema0.proof.languages.project import Detected, Project
    from gema0.proof.results import Case
    from gema0.proof.runners.coverage import FileLines
    from gema0.proof.runners.launch import Launch, Reporter
    from gema0.proof.runners.use_graph import Use
    from gema0.proof.source.faults import FaultRules
    from gema0.proof.source.grammar import Grammar
    from gema0.proof.source.public_names import NameReader
    from gema0.workspace.process import ExecEnv


class TaskFile(NamedTuple):
    """A file of named commands, such as a Makefile."""

    name: str
    # Matches a command that may lead to this file.
    used_by: str
    # Matches a command that starts tasks, with their names in the first group.
    call: str
    # Returns the commands of each task by its name.
    tasks: Callable[[bytes], Mapping[str, str]]
    # Returns the parts of the file that may be run.
    commands: Callable[[str], Iterable[str]] = lambda text: [text]
    aliases: tuple[str, ...] = ()


class PackageTests(NamedTuple):
    """How to read the tests of a language that builds them by folder, and reports a failed build as that folder."""

    suffix: str
    # Matches a test function, with the groups `name` and `code`.
    function: re.Pattern[bytes]
    # Matches a compiler's error, with the groups `file` and `message`.
    error: re.Pattern[str]

    def functions(self, content: bytes) -> dict[str, bytes]:
        """Returns the code of each test function by its name."""
        return {found["name"].decode(): found["code"] or b"" for found in self.function.finditer(content)}


class Language:
    name: str
    suffixes: tuple[str, ...]
    # Data files that the grammar reads too.
    data_suffixes: tuple[str, ...] = ()

    @cached_property
    def runners(self) -> Sequence[Reporter[Case]]:
        return self._part("runners", "RUNNERS") or ()

    @cached_property
    def coverage(self) -> Reporter[FileLines] | None:
        return cast("Reporter[FileLines] | None", self._part("coverage", "COLLECTOR"))

    @cached_property
    def uses(self) -> Reporter[Use] | None:
        return cast("Reporter[Use] | None", self._part("uses", "RECORDER"))

    @cached_property
    def grammar(self) -> Grammar:
        from gema0.proof.source.grammar import Grammar

        return self._part("grammar", "GRAMMAR") or Grammar()

    @cached_property
    def installer(self) -> Installer | None:
        return cast("Installer | None", self._part("installer", "INSTALLER"))

    @cached_property
    def faults(self) -> FaultRules | None:
        return cast("FaultRules | None", self._part("faults", "FAULTS"))

    @cached_property
    def names(self) -> NameReader | None:
        return cast("NameReader | None", self._part("names", "NAMES"))

    def _part(self, module: str, name: str) -> Any:
        path = f"{self.__module__}.{module}"
        exists = hasattr(import_module(self.__module__), "__path__") and find_spec(path)
        return getattr(import_module(path), name) if exists else None

    # File roles. Each is a verbose pattern for the last parts of a path; ^ ties it to the root.

    test_files = ""
    support_files = ""  # Helpers and data of the tests.
    config_files = ""  # Settings of test runners and linters.
    shared_config_files = ""  # The product's files that hold such settings too; see `test_settings`.
    non_runtime_files = ""  # Code that the product does not run.
    metadata_files = ""  # Neither code nor anything that the product reads.
    project_files = ""  # They mark a folder as a project.
    manifest_files = ""  # The `installer` reads them.

    def test_settings(self, path: str, content: bytes) -> object:
        """Returns the part of a shared configuration file that steers the checks."""
        return content

    def with_old_test_settings(self, path: str, before: bytes, after: bytes) -> bytes | None:
        """Returns the new configuration file with the old test settings, or None to restore all of it."""
        return None

    # Detection.

    async def detect(self, project: Project, also: Collection[str]) -> Detected | None:
        """Returns how a project is set up and checked. `also` names modules that the set-up must install."""
        return None

    async def detect_loose_tests(self, project: Project, also: Collection[str]) -> Detected | None:
        """Detects tests in a folder in which no language found a project."""
        return None

    async def detect_preview(self, project: Project) -> str | None:
        """Returns the command that starts the project's web application on $GEMA0_PORT."""
        detect = self._part("preview", "detect")
        return cast("str | None", await detect(project)) if detect else None

    # Running the checks.

    task_files: tuple[TaskFile, ...] = ()
    # By the file that shows the tool, a folder that is too slow to rebuild. The tool notices changed sources.
    build_caches: Mapping[str, str] = {}
    # The names of the folders in which tools keep what they have compiled from the sources.
    compiled_folders: tuple[str, ...] = ()
    # A verbose pattern for the line that a tool prints when it answers from its cache.
    cached_result = ""
    # By a pattern for a check and its scripts, why it reported no single tests.
    no_results_causes: Mapping[str, str] = {}
    # Verbose patterns for the errors of a missing module, and of a missing function or attribute.
    import_error = ""
    name_error = ""
    # For any error of a test that uses what another solution of the goal lacks.
    interface_error = ""
    # For the error of a package that is not installed, with its name in a group.
    missing_package = ""

    def scripts_behind(self, recipe: str, folder: Path) -> Iterable[str]:
        """Returns the commands in other folders that a check may start, as in the packages of a workspace."""
        return ()

    def prepare(self, launch: Launch) -> None:
        """Adjusts every check, in any project, for example to turn off a cache of test results."""

    def why_cannot_start(self, output: str, tree: Path) -> str | None:
        """Returns the cause, if a failed check's output shows that no change of the code could help."""
        return None

    def failure_statuses(self, recipe: str, failures: int) -> Collection[int]:
        """Returns the exit statuses, besides 1, that mean only that this many tests failed."""
        return ()

    def drop_stale(self, folder: Path) -> None:
        """Removes from one of the `compiled_folders` what its tool might use although the source has changed."""

    # Tests and their selection.

    # Whether ids have the form `file::function`, and a runner can be told to run one function alone.
    selects_functions = False
    # Whether the hooks for coverage and uses alter what a test can see of its own process.
    is_observed_within = False
    # Whether a hook can fail one test that hangs, and let the others go on.
    ends_hung_tests = False
    # Whether the name of a hidden test may be shown. A title may reveal an expected value.
    shows_hidden_names = False
    # Whether a product file may hold tests; see `Grammar.inline_test_edit`.
    has_inline_tests = False
    package_tests: PackageTests | None = None
    # Git patterns for the files that can import a test file.
    importing_files: tuple[str, ...] = ()

    def test_commands(self, path: str, recipe: str, exec_env: ExecEnv) -> Iterable[str]:
        """Returns commands that may report the tests of a file which a check leaves out, the likeliest first."""
        return ()

    def script_runner(self, path: str, recipe: str, exec_env: ExecEnv) -> str | None:
        """Returns the program that runs this file as a script of plain assertions."""
        return None

    def tests_sharing_helpers(
        self, path: str, own: Collection[str], known: Collection[str]
    ) -> Iterable[str] | None:
        """Returns the tests or files that a changed helper in a test file can affect, or None for all."""
        return [path]

    def may_be_inline(self, test: str) -> bool:
        """True if the file that holds this test may still be product code."""
        return self.has_inline_tests

    def is_doctest(self, test: str) -> bool:
        """True for an example that comes and goes with the code that it documents."""
        return False

    # Packages.

    # By a manifest's name, a command that downloads what it asks for and runs none of the project's code.
    downloads: Mapping[str, str] = {}
    # Globs for the names of the files that can name a dependency by its path.
    path_dependency_files: tuple[str, ...] = ()
    # A pattern for the names of manifests whose tool downloads only as it builds.
    fetched_by_checks = ""

    # By a manifest's name, a pattern for the `name` and `version` of each package that the tool always builds with.
    pinned_packages: Mapping[str, str] = {}

    def package_folder_caches(self, folder: Path) -> Sequence[str] | None:
        """For a folder of installed packages, returns the subfolders that tools write to. Otherwise None."""
        return None

    def install_locations(self, prefixes: Sequence[Path], env: Mapping[str, str]) -> Iterable[Path]:
        """Returns paths whose modification time changes when a package is installed."""
        return ()
