"""Counts the changed lines that the checks ran. A line that did not run never blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gema0.core.text import counted, line_ranges, listed
from gema0.core.verdict import Coverage, Lines
from gema0.proof.change.changed_lines import is_code, other_files
from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import ChangedLines, Statements
from gema0.proof.steps.checks import Checked
from gema0.proof.steps.protocol import Proof, StepResult


@dataclass(frozen=True, kw_only=True)
class Measured(StepResult):
    coverage: Coverage | None


async def run(proof: Proof) -> Measured:
    checked = proof.result(Checked)
    coverage, sentences = _summary(checked.changed, checked.measured, other_files(proof.delta))
    return Measured(coverage=coverage, unproven=sentences)


def _summary(
    changed: ChangedLines, measured: Iterable[FileLines], others: Iterable[str]
) -> tuple[Coverage | None, list[str]]:
    """Returns the coverage, and sentences for `unproven`."""
    by_path: dict[str, list[FileLines]] = {}
    for file in measured:
        by_path.setdefault(file.path, []).append(file)
    results = {path: split_lines(lines, by_path.get(path, [])) for path, lines in changed.items()}
    known = {path: result for path, result in results.items() if result}
    not_run = [Lines(path=path, lines=missed) for path, (_, missed) in known.items() if missed]
    run, missed = sum(len(ran) for ran, _ in known.values()), sum(len(file.lines) for file in not_run)
    sentences = []
    if not_run:
        places = listed([f"{file.path}:{line_ranges(file.lines)}" for file in not_run], "; ")
        sentences.append(f"No check ran {missed} of the {counted(run + missed, 'changed line')}: {places}.")
    if unknown := [path for path in changed if path not in known and is_code(path)]:
        sentences.append(
            f"Which changed lines the checks ran was not measured in {listed(unknown)}. "
            "Set `coverage` to an LCOV or Cobertura file that they write."
        )
    if others := [path for path in others if path not in known]:
        sentences.append(f"Whether the checks use what changed in {listed(others)} was not measured.")
    coverage = Coverage(changed=run + missed, run=run, not_run=not_run, not_measured=[*unknown, *others])
    return coverage if known else None, sentences


def split_lines(lines: Statements, measured: Sequence[FileLines]) -> tuple[list[int], list[int]] | None:
    """Returns the lines that ran and those that did not, or None when that is not known."""
    hit = {number for file in measured for number in file.run}
    reports = [file.executable for file in measured if file.executable is not None]
    executable = hit.union(*reports)
    code = [number for number in sorted(lines) if not reports or lines[number] & executable]
    missed = [number for number in code if not lines[number] & hit]
    if not measured or (missed and not reports and not all(file.is_complete for file in measured)):
        return None
    return [number for number in code if lines[number] & hit], missed
