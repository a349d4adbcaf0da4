"""A race for the terminal: the rivals, each one's tests on the others' code, and where they disagree."""

from collections import Counter
from collections.abc import Iterator

from gema0.core.race import CrossCheck
from gema0.core.run import Run
from gema0.core.text import aligned, one_line


def lines_of(run: Run) -> Iterator[tuple[str, str]]:
    if (race := run.race) is None:
        return
    standings = {each.run: each for each in race.standings}
    places = list(standings)
    rivals = sorted((run, *run.rivals), key=lambda r: places.index(r.id) if r.id in places else len(places))
    matrix = {(check.tests_of, check.code_of): check for check in race.matrix}
    rows = [["", "RUN", "AGENT", "STATE", *(f"TESTS OF {_short(each)}" for each in places), "AUDIT", "LINES"]]
    rows[0].append("REQUIREMENTS")
    for rival in rivals:
        standing = standings.get(rival.id)
        state = "discarded" if rival.discarded else rival.reason or rival.phase
        rows.append(
            [
                ("picked" if race.is_picked else "winner") if rival.id == race.winner else "",
                *(rival.id, rival.agent, state),
                *(_cell(matrix.get((author, rival.id))) for author in places),
                *((standing.audit, str(standing.lines)) if standing else ("-", "-")),
                _requirements(rival),
            ]
        )
    yield "", ""
    for row, line in zip(rows, aligned(rows), strict=True):
        yield f"  {line}", "bold" if row[0] else ""
    if any(check.failures for check in race.matrix):
        yield "  They disagree here, so the goal was unclear or one of them missed it:", "yellow"
    for check in race.matrix:
        for each in check.failures:
            said = f"{each.test} of {_short(check.tests_of)} fails on {_short(check.code_of)}"
            yield f"    {said}: {one_line(each.message, 300)}", "yellow"


def _cell(check: CrossCheck | None) -> str:
    if check is None:
        return "-"
    counts = ((check.failed, "fail"), (check.passed, "pass"), (check.not_run, "cannot run"))
    return ", ".join(f"{count} {word}" for count, word in counts if count) or "none new"


def _requirements(run: Run) -> str:
    audit = run.verdict.audit if run.verdict else None
    counts = Counter(each.status for each in (audit.requirements if audit else ()))
    return ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "-"


def _short(run_id: str) -> str:
    return run_id.rpartition("-")[2]
