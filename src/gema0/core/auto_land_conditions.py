"""Every condition for landing with no review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gema0.core.auto_land import AutoLandRule, Condition, Hold
from gema0.core.causes import Cause
from gema0.core.findings import Kind
from gema0.core.globs import matches
from gema0.core.run import RunState
from gema0.core.text import listed, one_line
from gema0.core.verdict import Verdict

_Unmet = Iterator[tuple[Condition, str]]


@dataclass(frozen=True)
class Extent:
    """All that would land, as git has it. A verdict's list of files may be cut short, and has no old paths."""

    paths: Sequence[str] = ()  # Both paths of a renamed file.
    lines: int = 0
    # Changes whose size no count of lines tells: binary files, links, submodules and modes.
    unmeasured: Sequence[str] = ()


@dataclass(frozen=True)
class Target:
    """A branch that the work would land on, as it is now."""

    name: str
    rule: AutoLandRule | None
    sensitive_paths: Sequence[str]
    # The folders that the work changes, other than the run's, which have a gema0.toml of their own.
    other_folders: Sequence[str] = ()
    waived: Sequence[str] = ()  # The keys of its gema0.toml that the run's proof went without.


@dataclass(frozen=True)
class Circumstances:
    """What is known only at the moment of landing."""

    targets: Sequence[Target] = ()
    pause: Cause | None = None
    beaten_by: str | None = None
    unlanded_dependencies: Sequence[str] = ()
    is_dropped_by_plan: bool = False
    earlier_pull_request: str | None = None
    follows_reverted: bool = False


_UNKNOWN = Circumstances()


def held_back(run: RunState, extent: Extent, now: Circumstances = _UNKNOWN) -> tuple[Hold, ...]:
    """Returns each condition of its rule that a finished run does not meet. With none, it may land."""
    rule, verdict = run.spec.auto_land, run.verdict
    assert rule
    if verdict is None:
        return (Hold(condition="assurance", text="It only answered, so there is nothing to land."),)
    unmet = (
        *_of_proof(run, verdict),
        *_of_audit(run, verdict),
        *_of_size(rule, extent),
        *_of_sensitive_paths(verdict, extent, now),
        *_of_origin(run, extent),
        *_of_circumstances(rule, now),
        *(each for target in now.targets for each in _of_target(rule, extent, target)),
    )
    return tuple(Hold(condition=name, text=one_line(text, 600)) for name, text in dict.fromkeys(unmet))


def _of_proof(run: RunState, verdict: Verdict) -> _Unmet:
    if verdict.open_claims:
        yield (
            "assurance",
            f"It is not proven: the claim `{verdict.open_claims[0].line}` could not be decided.",
        )
    elif verdict.assurance != "proven":
        yield "assurance", "It is not proven: nothing broke, but no test or claim shows the change."
    if false := [claim.line for claim in verdict.claims if claim.holds is False]:
        yield "claim", f"A claim is false: {listed(false)}."
    if run.withdrawn:
        yield "claim", f"The agent withdrew a claim: {listed(list(run.withdrawn))}."
    if approved := [finding.subject for finding in verdict.findings if finding.approved]:
        yield "approval", f"It needed an approval for {listed(list(dict.fromkeys(approved)))}."
    for decision in run.decisions:
        if not (decision.keys and approved):
            yield "approval", f"It rests on a person's decision: {decision.text}"
    for finding in (each for each in verdict.findings if each.kind is Kind.COMMIT_UNDONE):
        yield "revert", f"It takes back recent work in {finding.path}. {finding.message}"
    if run.whole_report and run.whole_report.questions:
        yield "question", f"The agent has a question: {run.whole_report.questions}"


def _of_audit(run: RunState, verdict: Verdict) -> _Unmet:
    audit = verdict.audit
    if audit and not audit.approved:
        yield "veto", "The auditor vetoed it."
    elif run.spec.auditor and not audit:
        yield "veto", f"Its audit was not completed. {run.audit.problem if run.audit else ''}"
    if run.report and run.report.disputes:
        yield "veto", f"The agent disputes a finding: {run.report.disputes}"
    for status, words in (
        ("missing", "A requirement is not met"),
        ("untested", "No test shows a requirement"),
    ):
        if texts := [each.text for each in (audit.requirements if audit else ()) if each.status == status]:
            yield "requirement", f"{words}: {listed(texts, '; ')}"


def _of_size(rule: AutoLandRule, extent: Extent) -> _Unmet:
    if outside := [path for path in extent.paths if not matches(path, rule.paths)]:
        yield "paths", f"It changes {listed(outside)}, outside `paths`."
    if extent.lines > rule.max_lines:
        yield "max_lines", f"It changes {extent.lines} lines, and `max_lines` is {rule.max_lines}."
    if extent.unmeasured:
        what = "a binary file, a link, a submodule or a file's mode"
        yield (
            "unmeasured",
            f"It changes {what}, which no count of lines measures: {listed(extent.unmeasured)}.",
        )


def _of_sensitive_paths(verdict: Verdict, extent: Extent, now: Circumstances) -> _Unmet:
    noted = {finding.path for finding in verdict.findings if finding.kind is Kind.SENSITIVE_PATH}
    sensitive = [
        path
        for path in extent.paths
        if path in noted
        or path.rpartition("/")[2].casefold() == "gema0.toml"
        or any(matches(path, target.sensitive_paths) for target in now.targets)
    ]
    if sensitive:
        yield "sensitive_path", f"It changes a sensitive path: {listed(sensitive)}."


def _of_origin(run: RunState, extent: Extent) -> _Unmet:
    folder = run.spec.policy.workdir
    if outside := [path for path in extent.paths if folder and not path.startswith(f"{folder}/")]:
        yield "folder", f"It was checked in {folder}, and changes {listed(outside)} outside that."
    if run.spec.in_place:
        yield "checkout", "Its agent worked in your checkout, where its edits cannot be told from yours."
    elif run.spec.dirty_on:
        yield "checkout", "It began with your uncommitted changes, which would land with it."
    if run.spec.member_repos:
        yield "repositories", "It spans several repositories, and a rule speaks for one."


def _of_circumstances(rule: AutoLandRule, now: Circumstances) -> _Unmet:
    if now.beaten_by:
        yield "race", f"Its rival {now.beaten_by} won the race."
    if now.unlanded_dependencies:
        yield "dependency", f"It depends on work that has not landed: {listed(now.unlanded_dependencies)}."
    if now.follows_reverted:
        yield "revert", "It follows up on work that a person has reverted."
    if now.is_dropped_by_plan:
        yield "plan", "Its plan has not taken the work as it is."
    if now.earlier_pull_request and rule.to == "branch":
        yield "pull_request", f"It is under review in {now.earlier_pull_request}."
    if now.pause and rule.to != "nowhere":
        yield "autonomy", now.pause.message


def _of_target(rule: AutoLandRule, extent: Extent, target: Target) -> _Unmet:
    """Both rules must allow the work, so that a later one can narrow the run's and never widen it."""
    if target.other_folders:
        folders = listed(target.other_folders)
        yield (
            "folder",
            f"It changes files in {folders}, where another gema0.toml holds. Start such work there.",
        )
    if target.waived:
        keys = listed([f"`{key}`" for key in target.waived])
        yield "waived", f"It was not judged by {keys} as committed on {target.name}."
    if target.rule is None:
        yield "target", f"{target.name} has no valid [auto_land] now."
    elif rule.to not in ("nowhere", target.rule.to):
        yield "target", f'[auto_land] on {target.name} now says to = "{target.rule.to}".'
    elif target.rule != rule:
        for _, text in _of_size(target.rule, extent):
            yield "target", f"[auto_land] on {target.name} has changed. {text}"
