"""What can happen to a plan. What happens to one of its runs is no event here: the plan's state follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass

from gema0.core.causes import Cause
from gema0.core.plan.records import Attempt, IntegrationBranch, PlanRun
from gema0.core.plan.state import RunFacts
from gema0.core.project import ItemStatus
from gema0.core.run import PullRequest

# What a person does.


@dataclass(frozen=True)
class Started:
    """A start with a new budget. `run` is the `last` plan run with its new options, or the one that follows it."""

    run: PlanRun
    last: PlanRun | None


@dataclass(frozen=True)
class Stopped:
    pass


@dataclass(frozen=True)
class Approved:
    item_ids: list[str]


@dataclass(frozen=True)
class Marked:
    item_id: str
    status: ItemStatus


@dataclass(frozen=True)
class Deleted:
    item_id: str


@dataclass(frozen=True)
class StartedAlone:
    item_id: str
    run: RunFacts


@dataclass(frozen=True)
class Accepted:
    """`landed` is the result as the person took it, and `into` the branch that has it in each repository."""

    landed: list[Attempt]
    into: Mapping[str, str]


@dataclass(frozen=True)
class Updating:
    """A run merges the user's newer commits into the integration branch, as that was at `tip`."""

    repo: str
    tip: str
    run_id: str


@dataclass(frozen=True)
class Published:
    requests: dict[str, PullRequest]


# What the plan's holder does.


@dataclass(frozen=True)
class WentOn:
    """An ended plan goes on by itself, with what is left of its budget. The fields are as in `Started`."""

    run: PlanRun
    last: PlanRun


@dataclass(frozen=True)
class Observed:
    seconds: float  # Since this holder last looked.
    pause: Cause | None


@dataclass(frozen=True)
class BranchAdded:
    branch: IntegrationBranch


@dataclass(frozen=True)
class Began:
    """An item's first run, one that did it alone, or one that mends its merge. Ignored if the item has changed."""

    attempt: Attempt
    run: RunFacts


@dataclass(frozen=True)
class Failed:
    """An attempt could not start or merge."""

    attempt: Attempt
    cause: Cause


@dataclass(frozen=True)
class LeftOut:
    """Work that a rewind took off the branch no longer merges. It is sent back once the plan runs."""

    attempt_id: str


@dataclass(frozen=True)
class RewindFailed:
    cause: Cause | None  # None has it tried again.


@dataclass(frozen=True)
class Merging:
    """The branches are about to move. It is ignored if the attempt has left the merge queue, or its run has gone on."""

    attempt_id: str
    head: str
    before: dict[str, str]
    after: dict[str, str]


@dataclass(frozen=True)
class Merged:
    attempt_id: str
    head: str


@dataclass(frozen=True)
class Rewinding:
    """The branches are about to lose the landings with these numbers."""

    numbers: frozenset[int]


@dataclass(frozen=True)
class Rewound:
    numbers: frozenset[int]


@dataclass(frozen=True)
class Ended:
    pass


Event = (
    Started
    | Stopped
    | Approved
    | Marked
    | Deleted
    | StartedAlone
    | Accepted
    | Updating
    | Published
    | WentOn
    | Observed
    | BranchAdded
    | Began
    | Failed
    | LeftOut
    | RewindFailed
    | Merging
    | Merged
    | Rewinding
    | Rewound
    | Ended
)
