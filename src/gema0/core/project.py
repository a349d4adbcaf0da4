"""A project, and what it owns."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal

from gema0.core.accounts import MemberRole, suffices
from gema0.core.causes import Cause
from gema0.core.errors import InputError
from gema0.core.fields import AnyCase, Record
from gema0.core.frozen import WithDerivedFields, derived_field

Priority = Annotated[Literal["high", "medium", "low"], AnyCase]
RANK = {"high": 0, "medium": 1, "low": 2}
# A `proposed` item waits for a person to approve it.
ItemStatus = Annotated[Literal["proposed", "todo", "running", "done", "blocked"], AnyCase]
# Where the work of a done item is: accepted, on the plan's branch, on its own run's, or never proven.
# One that is `answered` has none.
Completion = Literal["merged", "on_plan_branch", "not_merged", "by_hand", "answered"]
LessonKind = Literal["command", "flaky_test"]
RepoType = Literal["ssh", "https", "local"]


class Project(Record, WithDerivedFields):
    name: str
    description: str = ""
    icon: str = ""
    color: str = ""
    invariants: list[str] = []
    workspace: str | None = None
    owner_id: str
    # What the caller may do in it.
    role: MemberRole | None = None

    @derived_field
    def may_edit(self) -> bool:
        return suffices(self.role, "edit")

    @derived_field
    def may_manage(self) -> bool:
        return suffices(self.role, "manage")


class PlanItem(Record):
    project_id: str
    title: str
    description: str = ""
    priority: Priority = "medium"
    depends_on: list[str] = []
    status: ItemStatus = "todo"
    checks: list[str] = []
    claims: list[str] = []
    allow_test_edits: list[str] = []  # Globs, besides the project's.
    agent: str | None = None
    repo_path: str | None = None
    # More of them, for an item that spans several.
    repo_paths: list[str] = []
    issue: str | None = None  # The URL of the issue that it came from, and that its pull request closes.
    run_id: str | None = None
    completion: Completion | None = None  # Only for one that is done.
    cause: Cause | None = None  # Why it waits, if it is to do or blocked.

    @property
    def repositories(self) -> list[str | None]:
        """The paths of the item's repositories. None stands for the project's default repository."""
        return [*dict.fromkeys(filter(None, [self.repo_path, *self.repo_paths]))] or [None]

    @property
    def goal(self) -> str:
        return f"{self.title}\n\n{self.description}".strip()


class LogEntry(Record):
    project_id: str | None  # Only a lesson may have none.
    author: str
    text: str
    run_id: str | None = None
    # A lesson has both: it stays for later runs of that repository. A command is an agent's word.
    kind: LessonKind | None = None
    repo: str | None = None


class Repo(Record):
    project_id: str
    repo_path: str
    purpose: str = ""
    type: RepoType = "local"
    url: str | None = None
    ssh_key_id: str | None = None
    updated_at: float
    # Its folder is gone, or is no repository any more.
    is_missing: bool = False


class SshKey(Record):
    """The public facts of a key. The private half is in the vault."""

    name: str
    public_key: str
    fingerprint: str
    has_passphrase: bool
    agents: list[str] = []
    # The only projects that the key serves, for all of their editors. With none, it is not limited.
    projects: list[str] = []


def refuse_cycles(plan: Iterable[PlanItem]) -> None:
    items = {item.id: item for item in plan}
    try:
        TopologicalSorter({item.id: item.depends_on for item in items.values()}).prepare()
    except CycleError as error:
        circle = " → ".join(f'"{items[item_id].title}"' for item_id in reversed(error.args[1]))
        raise InputError(
            f"That makes a cycle of dependencies: {circle}. Drop one of them.", field="depends_on"
        ) from None
