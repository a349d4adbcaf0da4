"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from gema0.core.options import OPTIONS, Option, Place, Value, options_at
from gema0.core.text import format_duration

if TYPE_CHECKING:
    from gema0.service.config import Layer


def _run_ids(incomplete: str) -> list[str]:
    from gema0.cli.shell import call
    from gema0.service.runs import status

    return [run.id for run in call(lambda app: status.list_runs(app, 200)) if run.id.startswith(incomplete)]


_RUN = typer.Argument(
    metavar="RUN", help="A run's id, or an unambiguous start of it.", autocompletion=_run_ids
)
RunName = Annotated[str, _RUN]
OptionalRunName = Annotated[str | None, _RUN]
RunOrNewest = Annotated[
    str | None,
    typer.Argument(metavar="RUN", help="Default: this repository's newest run.", autocompletion=_run_ids),
]
Json = Annotated[
    bool, typer.Option("--json", help="Print one JSON document; progress goes to standard error.")
]
Repo = Annotated[Path | None, typer.Option(metavar="DIR", help="The repository. Default: the current one.")]
MovedRepo = Annotated[
    Path | None, typer.Option("--repo", metavar="DIR", help="The new place of a repository that was moved.")
]
AgentCommand = Annotated[
    str | None, typer.Option(metavar="CMD", help="Any command; it gets the instruction on standard input.")
]
GoalFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="Read the goal from a file, or - for standard input.")
]
Into = Annotated[
    str | None, typer.Option(metavar="BRANCH", help="The target. Default: the branch that is checked out.")
]
UpdateInto = Annotated[
    str | None,
    typer.Option("--into", metavar="BRANCH", help="The target. Default: the branch that the work began on."),
]
Squash = Annotated[
    bool | None,
    typer.Option("--squash/--no-squash", help="One commit for each run. Default: as in gema0.toml."),
]
CommitMessage = Annotated[
    str | None,
    typer.Option("--message", "-m", metavar="TEXT", help="Make one commit of it all, with this message."),
]
NoVerify = Annotated[bool, typer.Option("--no-verify", help="Skip the commit-msg hook, but not the proof.")]
Draft = Annotated[bool, typer.Option("--draft", help="Open it as a draft.")]
Stat = Annotated[bool, typer.Option("--stat", help="Only the files, with their counts of lines.")]
Architect = Annotated[str | None, typer.Option(metavar="NAME", help="The agent or model that plans.")]
Priority = Annotated[str | None, typer.Option(metavar="LEVEL", help="high, medium or low.")]
Remember = Annotated[
    bool, typer.Option("--remember", help="Also keep the message as an invariant of the project.")
]
IncludeDirty = Annotated[bool, typer.Option("--include-dirty", help="Take your uncommitted changes along.")]
# Marks the parameter in whose place `with_flags` puts a command's flags. It receives their values by name.
Given = dict[str, Any]

T = TypeVar("T")
_TYPES = {Value.SWITCH: bool, Value.N: int, Value.USD: float}


def with_flags(place: Place, **helps: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Gives a command a flag for each option of a place. `helps` rewords some for this command.

    A command that reads them through `Admin.request` needs no `Given` parameter.
    """

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        flags = [_flag(option, helps.get(option.name)) for option in options_at(place)]
        signature = inspect.signature(command)
        parameters = list(signature.parameters.values())
        at = next((i for i, each in enumerate(parameters) if each.annotation is Given), len(parameters))
        marked, parameters[at : at + 1] = parameters[at : at + 1], flags

        @functools.wraps(command)
        def collecting(*first: Any, **arguments: Any) -> T:
            given = {flag.name: arguments.pop(flag.name) for flag in flags}
            return command(*first, **arguments, **{each.name: given for each in marked})

        collecting.__annotations__ = {each.name: each.annotation for each in parameters}
        vars(collecting)["__signature__"] = signature.replace(parameters=parameters)
        return collecting

    return decorate


def _flag(option: Option, own_help: str | None) -> inspect.Parameter:
    default = f" Default: {option.default}." if option.value is Value.N else ""
    described = (own_help or option.help + default) + " Repeatable." * option.is_list
    metavar: str | None = {Value.SWITCH: None, Value.FILES: "GLOB"}.get(option.value, option.value.name)
    if option.value is Value.DURATION:
        metavar = format_duration(option.default)
    kind = list[str] if option.is_list else _TYPES.get(option.value, str)
    annotation = Annotated[kind | None, typer.Option(option.flag, metavar=metavar, help=described)]  # type: ignore[valid-type]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def layer(given: Given) -> "Layer":
    """Returns the given flags as a layer of configuration, with folders counted from the current one."""
    from gema0.service.config import flags_layer

    folders = {name for name, value in given.items() if value and OPTIONS[name].value is Value.DIR}
    return flags_layer(given | {name: str(Path(given[name]).resolve()) for name in folders})
