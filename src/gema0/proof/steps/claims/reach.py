"""Whether a claim's command runs the changed code. One that does not shows nothing about the change."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from tree_sitter import Node

from gema0.core.claims import ClaimKind
from gema0.core.sections import Item
from gema0.core.text import counted, listed
from gema0.proof.change.changed_lines import changed_lines, is_code, other_files
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.roles import is_manifest
from gema0.proof.languages import language_of, parse
from gema0.proof.runners.launch import ChangedLines
from gema0.proof.source.expressions import FUNCTIONS
from gema0.proof.source.syntax import Source, children, line
from gema0.proof.steps.claims.command import Command, Side, packages_of
from gema0.proof.steps.claims.protocol import Ruling
from gema0.proof.steps.coverage import split_lines
from gema0.workspace.private_git import Change

# The code joins the two halves as it runs, so that printing the source does not print this.
_MARK = ("gema0-reached", "-the-change")
_BLOCKS = {"block", "statement_block", "statement_list"}
_FILES = {"module", "program"}


@dataclass
class Reach:
    ran: dict[str, list[int]] = field(default_factory=dict)  # The changed lines, by file.
    missed: dict[str, list[int]] = field(default_factory=dict)
    changed: int = 0
    is_reached: bool = False
    # Only lines that run as their file loads were reached, although functions changed too.
    is_load_only: bool = False
    runs_tests: bool = False
    unmeasured: list[str] = field(default_factory=list)


async def with_reach(command: Command, ruling: Ruling) -> Ruling:
    """Adds to a claim that holds whether it is evidence about the change."""
    delta = replace(command.trial.delta, edits=command.trees.edits)
    reach, removed = await _measure(command, "head", delta), Reach()
    if not _is_enough(reach, command) and not (command.kind is ClaimKind.SAME and reach.changed):
        removed = await _measure(command, "base", _reversed(delta))
    if why := _why_no_evidence(command, delta, reach, removed):
        return replace(ruling, summary=f"{ruling.summary}, but {why}")
    if count := sum(map(len, reach.ran.values())):
        how = f"; it runs {count} of {counted(reach.changed, 'changed line')}"
    else:
        how = (
            "; it runs the changed code"
            if reach.is_reached
            else "; it ran code that was removed" * removed.is_reached
        )
    details = [*ruling.details, *_never_run(command, reach)]
    return replace(ruling, summary=ruling.summary + how, details=details, proves=True, ran=reach.ran)


def _is_enough(reach: Reach, command: Command) -> bool:
    """Loading a file is not, where its functions changed. It is for a gain in time, which a decorator can bring."""
    return reach.is_reached and (command.is_timed or not reach.is_load_only)


def _why_no_evidence(command: Command, delta: Delta, reach: Reach, removed: Reach) -> str | None:
    if reach.runs_tests and not command.is_timed:
        return "it runs tests, which show no more than the checks do"
    if command.is_timed and (paths := _may_be_workload(command, delta, reach)):
        return f"no check runs the change in {listed(paths)}, which may only give it less to do"
    unmeasured = list(dict.fromkeys([*reach.unmeasured, *removed.unmeasured]))
    if _is_enough(reach, command) or _is_enough(removed, command):
        return None
    if command.is_timed and any(map(is_code, unmeasured)):
        return None  # Nothing else differs between the sides to save that time.
    if unmeasured:
        return f"whether it reaches {listed(unmeasured)} was not measured"
    if not reach.changed and any(is_manifest(edit.path) for edit in delta.edits):
        return "whether it uses the changed packages was not measured"
    return f"it runs none of the changed {'functions' if reach.is_load_only else 'code'}"


def _may_be_workload(command: Command, delta: Delta, reach: Reach) -> list[str]:
    """Returns the older files that may be a benchmark's helper or data: the checks were seen not to run the change."""
    measured = [file for check in command.trial.head.checks for file in check.lines]
    untested = {file.path for file in measured if file.is_complete} - {
        file.path for file in measured if file.run
    }
    doubtful = {*untested.intersection(reach.ran), *other_files(delta)}
    return [edit.path for edit in delta.edits if edit.path in doubtful and edit.change.before]


def _never_run(command: Command, reach: Reach) -> Iterator[Item]:
    """Yields the changed lines that neither the command nor, as far as is known, a check ran."""
    measured = [file for check in command.trial.head.checks for file in check.lines]
    for path, missed in reach.missed.items():
        if not any(file.path == path and file.is_complete for file in measured):  # Or coverage names them.
            tested = {number for file in measured if file.path == path for number in file.run}
            for number in (each for each in missed if each not in tested):
                yield Item(code=f"{path}:{number}", text="it does not run this line", path=path, line=number)


async def _measure(command: Command, side: Side, delta: Delta) -> Reach:
    trial = command.trial
    changed = await changed_lines(delta, any_file=bool(trial.checker.policy.coverage))
    reach = Reach(unmeasured=other_files(delta))
    if not changed:
        return reach
    # Recording lines slows a command down.
    timeout = max(trial.time_left, 10 + 3 * command.runs[side][0].seconds)
    with packages_of(trial, side):
        run = await trial.suite.run(
            getattr(command.trees, side), commands=[trial.subject], measure=changed, timeout=timeout
        )
    reach.runs_tests = bool(run.results)
    sources = {edit.path: parse(edit.path, edit.after) for edit in delta.edits if edit.path in changed}
    unknown, in_functions = list[str](), list[bool]()
    for path, lines in changed.items():
        measured = [file for file in run.checks[0].lines if file.path == path]
        split, hit = split_lines(lines, measured), {number for file in measured for number in file.run}
        ran, missed = split or ([number for number in sorted(lines) if lines[number] & hit], [])
        unknown += [path] * (split is None)
        bodies = _function_lines(sources[path])
        in_functions += [number in ran for number in (*ran, *missed) if number in bodies]
        reach.changed += len(ran) + len(missed) if split else len(lines)
        reach.missed[path] = missed
        reach.ran |= {path: ran} if ran else {}
    reach.is_reached, reach.is_load_only = bool(reach.ran), bool(in_functions) and not any(in_functions)
    if not reach.is_reached:
        stopping = _stopping([edit for edit in delta.edits if edit.path in unknown], changed)
        reach.unmeasured += [
            path for path in unknown if path not in stopping and path not in reach.unmeasured
        ]
        if stopping:
            with packages_of(trial, side):
                tree = getattr(command.trees, side)
                run = await trial.suite.run(tree, stopping, commands=[trial.subject], timeout=timeout)
            reach.is_reached = "".join(_MARK) in run.checks[0].result.output
    return reach


def _function_lines(source: Source | None) -> set[int]:
    functions = source.all(FUNCTIONS) if source else []
    bodies = [(function, body) for function in functions if (body := function.child_by_field_name("body"))]
    return {
        number
        for function, body in bodies
        for number in range(max(line(function) + 1, line(body)), body.end_point[0] + 2)
    }


def _stopping(edits: list[Edit], changed: ChangedLines) -> dict[str, bytes]:
    """Returns the files with a crash before each changed statement, for a program that records no lines."""
    sources = [
        Source(edit.path, grammar, edit.after, grammar.tree(edit.path, edit.after))
        for edit in edits
        if (grammar := language_of(edit.path).grammar).reads(edit.path) and grammar.crash
    ]
    for blocks in (_BLOCKS, _FILES):
        statements = {source: _statements(source, blocks, changed[source.path]) for source in sources}
        if found := {source.path: _crashing(source, nodes) for source, nodes in statements.items() if nodes}:
            return found
    return {}


def _statements(source: Source, blocks: set[str], lines: Collection[int]) -> set[Node]:
    """Returns the innermost statement of each of these lines."""
    innermost: dict[int, Node] = {}
    for block in source.all(blocks):
        for node in (
            each for each in children(block) if each.type not in blocks and "comment" not in each.type
        ):
            innermost |= dict.fromkeys(range(line(node), node.end_point[0] + 2), node)
    return {innermost[number] for number in lines if number in innermost}


def _crashing(source: Source, statements: set[Node]) -> bytes:
    content, crash = source.content, source.grammar.crash.format(*_MARK).encode()
    starts = sorted(node.start_byte for node in statements)
    pieces = [content[: starts[0]]]
    for start, end in pairwise([*starts, len(content)]):
        before = content[content.rfind(b"\n", 0, start) + 1 : start]
        pieces += [crash, b"; " if before.strip() else b";\n" + before, content[start:end]]
    return b"".join(pieces)


def _reversed(delta: Delta) -> Delta:
    """Returns the change that undoes this one. Its added lines are those that this one removes."""
    edits = [
        Edit(Change(edit.path, edit.change.after, edit.change.before), edit.role, edit.after, edit.before)
        for edit in delta.edits
    ]
    renames = {new: old for old, new in delta.renames.items()}
    return replace(delta, base=delta.head, head=delta.base, edits=edits, renames=renames)
