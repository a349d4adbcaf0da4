"""Every option, declared once.

Each is a key of gema0.toml, a GEMA0_ variable and a row in the manual. Its places also make it a flag of those
commands and a field of those requests. `gema0 --help` loads this module, so it imports no pydantic.
"""

import inspect
from collections.abc import Mapping
from enum import Enum, Flag, auto
from typing import Annotated, Any, Literal, NamedTuple, get_args


class Place(Flag):
    RUN = auto()  # `gema0 run`
    VERIFY = auto()  # `gema0 verify`
    HANDOFF = auto()  # `gema0 handoff`
    RUNNER = auto()  # `gema0 runner`
    API = auto()  # The request that starts a run.
    RESUME = auto()  # `gema0 resume` and its request.
    PLAN = auto()  # `gema0 plan run` and its request.
    ITEM = auto()  # A plan item, which stores the option in a column of its own.


RUN, VERIFY, HANDOFF, RUNNER, API, RESUME, PLAN, ITEM = Place
FILE_ONLY = Place(0)
EVERYWHERE = ~FILE_ONLY


class Value(Enum):
    """What an option holds, or each entry of its list. The name stands for the value in `--help`."""

    NAME = auto()
    CMD = auto()
    TEXT = auto()
    TEST = auto()
    CLAIM = auto()
    DIR = auto()  # Relative to the folder of gema0.toml.
    GLOB = auto()  # As in .gitignore.
    FILES = auto()  # A glob, in which a name with no wildcard is one path.
    SWITCH = auto()
    SWITCH_OR_AUTO = auto()
    N = auto()
    USD = auto()
    DURATION = auto()


NAME, CMD, TEXT, TEST, CLAIM, DIR, GLOB, FILES, SWITCH, SWITCH_OR_AUTO, N, USD, DURATION = Value


class Option(NamedTuple):
    value: Value
    help: str
    places: Place = FILE_ONLY
    # The page of the manual that tells more.
    see: str = ""
    # Whether a subfolder's gema0.toml and a plan item replace the option or add to it. An option that is
    # `per_folder` is written for its own folder, so a subfolder does not inherit it.
    scope: Literal["replace", "add", "per_folder"] = "replace"
    # In managed mode a repository's gema0.toml cannot set it.
    is_for_admins: bool = False
    # The bounds of a number; `most` also bounds the length of a list in a request.
    least: int = 1
    most: int | None = None
    flag: str = ""
    # A flag, a request or a plan item adds to the configured list, and cannot replace it.
    accumulates: bool = False
    # These come from the declaration.
    name: str = ""
    default: Any = None
    is_list: bool = False


Texts = tuple[str, ...]


# fmt: off
class WorkOptions:
    """Who does the work, and how it lands."""

    agent: Annotated[str | None, Option(NAME, "Who does the work: a preset such as claude, codex, copilot or cursor; or manual, desktop, provider:model, or your own.", EVERYWHERE & ~(VERIFY | HANDOFF), "agents.md")] = None
    model: Annotated[str | None, Option(NAME, "The model of an agent that is a preset or speaks ACP.", RUN | API | RESUME)] = None
    fallback: Annotated[Texts, Option(NAME, "Takes over when the agent is limited, fails or is stuck.", RUN | API | PLAN, "several-agents.md", most=8)] = ()
    architect: Annotated[str | None, Option(NAME, "An agent or model that plans the steps.", RUN | API)] = None
    auditor: Annotated[str | None, Option(NAME, "An agent or model that reviews; auto, the default; or rules for none.", EVERYWHERE & ~(RESUME | ITEM), "audit.md")] = None
    invariants: Annotated[Texts, Option(TEXT, "Sentences that every agent is given.", scope="add")] = ()
    branch: Annotated[str, Option(TEXT, "A prefix or a pattern for the name of a run's branch.", RUN | API, "runs.md#the-branch-and-its-base")] = "gema0/"
    fetch: Annotated[bool, Option(SWITCH, "Fetch the base's upstream first, and start from there.", RUN | API, "runs.md#the-branch-and-its-base", is_for_admins=True)] = False
    squash: Annotated[bool, Option(SWITCH, "Land one commit for each run.", see="landing.md#accept")] = False
    trusted_reviewers: Annotated[Texts, Option(TEXT, "Bots and people outside the project whose comments a follow-up takes.", see="landing.md#follow-ups", scope="add")] = ()


class ProofOptions:
    """The rules by which a commit is judged."""

    checks: Annotated[Texts, Option(CMD, "A shell command that must exit 0.", EVERYWHERE, "environment.md#a-subfolder-of-a-monorepo", "per_folder", flag="--check")] = ()
    setup: Annotated[str | None, Option(CMD, "Run once in each fresh tree. What it creates is not counted as work.", EVERYWHERE & ~ITEM, scope="per_folder")] = None
    teardown: Annotated[str | None, Option(CMD, "Undoes the set-up when the run ends or blocks.", see="environment.md#runs-side-by-side", scope="per_folder")] = None
    carry: Annotated[Texts, Option(FILES, "Ignored paths to copy from your checkout into each tree.", scope="add")] = ()
    parallel_checks: Annotated[bool, Option(SWITCH, "Let this repository's checks run in several trees at once.", see="environment.md#runs-side-by-side")] = False
    select_tests: Annotated[bool, Option(SWITCH, "Let a step of the proof run only the tests that it needs.", see="speed.md")] = True
    commit_gates: Annotated[bool, Option(SWITCH, "Have the project's pre-commit and commit-msg hooks judge the change.", see="proof.md#commit-gates")] = True
    hidden: Annotated[str | None, Option(DIR, "Tests that the agent never sees.", RUN | VERIFY, "proof.md", "per_folder", is_for_admins=True)] = None
    junit: Annotated[str | None, Option(FILES, "Where an unknown test runner writes JUnit XML.", RUN | VERIFY, "reference/runners.md", "per_folder")] = None
    coverage: Annotated[str | None, Option(FILES, "LCOV or Cobertura files that the checks write.", see="proof.md", scope="per_folder")] = None
    allow_test_changes: Annotated[Texts, Option(GLOB, "Tests that may change without approval.", RUN | VERIFY | API, "proof.md", "add")] = ()
    allow_test_edits: Annotated[Texts, Option(GLOB, "Tests that may be edited, but not deleted or skipped.", RUN | VERIFY | API | ITEM, "proof.md", "add")] = ()
    sensitive_paths: Annotated[Texts | None, Option(GLOB, "Paths whose change is noted, in place of the built-in list.", see="proof.md", scope="add")] = None
    tolerate_failing: Annotated[bool, Option(SWITCH, "Let tests that were red before stay red.", RUN | VERIFY | API, "proof.md")] = False
    must_pass: Annotated[Texts, Option(TEST, "A test that has to pass.", RUN | VERIFY | API, "proof.md", "per_folder")] = ()
    require_new_test: Annotated[bool, Option(SWITCH, "Insist on a test that fails without the change.", RUN | VERIFY | API, "proof.md")] = False
    claims: Annotated[Texts, Option(CLAIM, "What Gema0 must confirm on the base and on the head, such as \"faster: python bench.py\".", RUN | VERIFY | API | RESUME | ITEM, "claims.md", "per_folder", most=20, flag="--claim", accumulates=True)] = ()
    claim_timeout: Annotated[float, Option(DURATION, "The longest that the check of one claim may take.", RUN | VERIFY | RESUME, "claims.md#time")] = 5 * 60
    preview: Annotated[str | None, Option(CMD, "Starts the application on the port in $GEMA0_PORT.", RUN | VERIFY | RESUME, "pages.md", "per_folder")] = None
    check_network: Annotated[bool | Literal["auto"], Option(SWITCH_OR_AUTO, "Whether checks have the network. With auto, only if the base needs it.", see="security.md#the-network")] = "auto"
    pass_env: Annotated[Texts, Option(TEXT, "Variables, or globs, that checks and agents get besides the ordinary ones.", scope="add", is_for_admins=True)] = ()
    readable: Annotated[Texts, Option(TEXT, "Paths that checks and agents may read in the sandbox.", see="security.md#the-sandbox", scope="add", is_for_admins=True)] = ()
    writable: Annotated[Texts, Option(TEXT, "Paths that checks and agents may write to in the sandbox.", see="security.md#the-sandbox", scope="add", is_for_admins=True)] = ()


class LimitOptions:
    """The keys under [limits]."""

    max_iterations: Annotated[int, Option(N, "The most turns, in total.", RUN | API | RESUME | PLAN | RUNNER, most=100_000)] = 30
    max_same_hash: Annotated[int, Option(N, "The most turns in a row with no new tree, or with the same report and failures.")] = 3
    max_same_brief: Annotated[int, Option(N, "The most turns in a row with the same failures and advice, whatever else changed.")] = 6
    max_consecutive_llm_calls: Annotated[int, Option(N, "The most calls of the architect or auditor with no new code between them.")] = 6
    turn_timeout: Annotated[float, Option(DURATION, "The longest that one turn of any role may take.", RUN | API)] = 30 * 60
    check_timeout: Annotated[float, Option(DURATION, "The longest that one check, or the set-up, may take.", RUN | VERIFY)] = 15 * 60
    max_time: Annotated[float, Option(DURATION, "The most working time, in total.", RUN | API | RESUME)] = 4 * 3600
    max_cost: Annotated[float | None, Option(USD, "The most US dollars, where prices are reported.", RUN | API | RESUME | RUNNER)] = None
    cooldown_ms: Annotated[int, Option(N, "A pause between iterations.", least=0, most=86_400_000)] = 0
# fmt: on


def declared_in(*groups: type) -> dict[str, Option]:
    found = {}
    for group in groups:
        for name, annotation in inspect.get_annotations(group).items():
            kind, option = get_args(annotation)
            found[name] = option._replace(
                name=name,
                default=getattr(group, name),
                is_list=Texts in (kind, *get_args(kind)),
                flag=option.flag or f"--{name.replace('_', '-')}",
            )
    return found


OPTIONS: Mapping[str, Option] = declared_in(WorkOptions, ProofOptions, LimitOptions)


def options_at(place: Place) -> list[Option]:
    return [option for option in OPTIONS.values() if option.places & place]


def given_in(holder: object, place: Place) -> dict[str, Any]:
    """Returns the options that a request or a plan item sets."""
    values = {option.name: getattr(holder, option.name) for option in options_at(place)}
    return {name: value for name, value in values.items() if value not in (None, [], ())}
