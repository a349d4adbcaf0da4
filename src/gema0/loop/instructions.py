"""What each role is asked. An instruction is complete in itself: no agent remembers an earlier turn."""

from collections.abc import Iterable
from pathlib import Path

from gema0.core.headline import baseline_headline
from gema0.core.run import RunState
from gema0.core.text import fenced, one_line
from gema0.loop import briefs
from gema0.notes.answers import MOST_STEPS
from gema0.notes.folder import REPORT
from gema0.proof.report.brief import obstacles
from gema0.workspace.repository import NOTES_FOLDER

FINISHED = "# Nothing to do\n\nThe work is verified and the run has ended.\n"

_RULES = """\
- Work only in this folder. You need not commit.
- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, \
skip or weaken tests, change how they are run, or treat their inputs specially.
- If the goal itself needs an existing test to change, change it, report `done`, and say why under \
`## Test changes`. A person decides.
- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good \
outcome. A false `done` is not."""
_REPORT = """\
```markdown
## Status
done, partial or blocked (just one)
## Summary
What changed and why.
## Commit message
For the whole change, in the style of this project's history.
## Test changes
Only if existing tests had to change: which, and why.
## Blockers
Only when blocked: what is in the way.
```"""
_WANTS_TEST = (
    "The checks pass already, so they say nothing of the goal. Add a test that fails without your change."
)
_MAY_EXPLAIN = (
    ' If none can apply, as for a refactor or for docs, write "No test applies: <reason>" in your summary.'
)


def for_executor(run: RunState, proposals: Iterable[tuple[str, str]] = ()) -> str:
    """Composes the executor's instruction. `proposals` holds authors and their texts."""
    suggested = "\n\n".join(f"From {author}:\n\n{fenced(text)}" for author, text in proposals)
    return document(
        f"# Task (iteration {run.iteration + 1} of at most {run.limits.max_iterations})",
        *context(run),
        section("From the person who set the goal", "\n\n".join(run.messages)),
        section("Since your last turn", run.update_note),
        section("Review of the last turn", briefs.brief(run)) if run.history else _opening(run),
        section(
            "Proposals from other agents",
            suggested and f"Weigh these. The goal and the rules come first.\n\n{suggested}",
        ),
        section("Done when", _criteria(run)),
        section("Rules", _RULES),
        section(
            "Report",
            f"As your last act, save this to {_report_file(run)}\n\n{_REPORT}",
        ),
    )


def for_architect(run: RunState) -> str:
    return document(
        "# Plan this work\n\nYou are the architect. Another agent will make the change.",
        *context(run),
        _opening(run),
        section("Done when", _criteria(run)),
        section(
            "Your answer",
            f"Read what you need, then reply with `## Steps` and a numbered list of at most {MOST_STEPS} steps. "
            "Give each its acceptance criteria. Use one step unless the goal is too large for one sitting. "
            "You may add `## Advice`.\n\nYou may also write acceptance tests, which must fail now, into new test "
            "files in this folder. They are kept; any other edit is thrown away.",
        ),
    )


def roadmap(run: RunState) -> str:
    finished = len(run.steps) if run.pending is None and run.cause is None else run.step
    items = [
        f"{number + 1}. [{'x' if number < finished else ' '}] " + text.replace("\n", "\n   ")
        for number, text in enumerate(run.steps)
    ]
    return document("# Roadmap", section("Goal", run.spec.goal), section("Steps", "\n".join(items)))


def step(run: RunState) -> str:
    title = f"# Step {run.step + 1} of {len(run.steps)}"
    return document(title, run.steps[run.step], section("Acceptance criteria", _criteria(run)))


def context(run: RunState) -> list[str]:
    parts = [section("Goal", run.spec.goal)]
    if run.steps not in ((), (run.spec.goal,)):
        before = _bullets(one_line(text, 160) for text in run.steps[: run.step])
        parts += [
            section("Steps already finished", before),
            section(f"This step ({run.step + 1} of {len(run.steps)})", run.steps[run.step]),
        ]
    return [
        *parts,
        section(
            "Earlier messages from the person who set it, which still hold", "\n\n".join(run.earlier_messages)
        ),
        section("Invariants", _bullets(run.spec.invariants)),
        section("Background", run.spec.background),
    ]


def _opening(run: RunState) -> str:
    if run.baseline is None:
        return ""
    state = [f"Before any change, {baseline_headline(run.baseline)}.", *obstacles(run.baseline)]
    return document(
        section("Where things stand", "\n\n".join(state)), section("The architect advises", run.advice)
    )


def _criteria(run: RunState) -> str:
    policy = run.spec.policy
    lines = [f"This passes: `{check}`" for check in policy.checks]
    if policy.workdir:
        lines = [f"{line}, run in {policy.workdir}, where you start" for line in lines]
    lines += [f"This test passes: {test}" for test in policy.must_pass]
    if run.baseline and any(check.network == "closed" for check in run.baseline.checks):
        lines.append("The checks have no network, apart from servers that they start on localhost.")
    if policy.tolerate_failing:
        lines.append("Tests that were red before and have nothing to do with the goal may stay red.")
    if policy.allow_test_changes:
        lines.append(f"Tests may be changed in: {', '.join(policy.allow_test_changes)}")
    if policy.allow_test_edits:
        lines.append(
            f"Tests may be edited, but not deleted or skipped, in: {', '.join(policy.allow_test_edits)}"
        )
    if not run.on_last_step:
        lines.append(
            "Later steps may still be needed for that. For now: finish this step, and break nothing."
        )
    elif run.baseline and run.baseline.status == "verified" and not (run.verdict and run.verdict.tests.fixed):
        lines.append(_WANTS_TEST + ("" if policy.require_new_test else _MAY_EXPLAIN))
    return _bullets(lines)


def section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body.strip() else ""


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def document(*parts: str) -> str:
    return "\n\n".join(part.rstrip("\n") for part in parts if part) + "\n"


def _report_file(run: RunState) -> Path:
    # The instruction of a run with an origin must hold on every machine.
    up = [".."] * len(Path(run.spec.policy.workdir).parts)
    return Path(*up, NOTES_FOLDER, REPORT) if run.spec.origin else Path(run.spec.notes_dir, REPORT)
