"""What each role is asked. An instruction is complete in itself: no agent remembers an earlier turn."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gema0.core.claims import Claim, ClaimKind
from gema0.core.headline import baseline_headline
from gema0.core.invariants import as_list
from gema0.core.run import RunState
from gema0.core.text import fenced, one_line
from gema0.core.verdict_sections import file_item
from gema0.loop import briefs
from gema0.notes.answers import MOST_STEPS
from gema0.notes.folder import REPORT
from gema0.proof.report.brief import obstacles
from gema0.workspace.repository import NOTES_FOLDER

FINISHED = "# Nothing to do\n\nThe run has ended.\n"
_MOST_FILES = 40

_RULES = """\
- Work only in this folder. You need not commit.
- Follow the conventions that the project states, as in CONTRIBUTING.md or AGENTS.md. Change nothing that the goal \
does not need, and leave no scratch file or report behind.
- Gema0 runs the checks itself in a fresh checkout, and replays the original tests on your code. Do not delete, \
skip or weaken tests, change how they are run, or treat their inputs specially.
- If the goal itself needs an existing test to change, change it, report `done`, and say why under \
`## Test changes`. A person decides.
- If you cannot go on (say, two tests contradict each other), report `blocked` and say why. That is a good \
outcome. A false `done` is not."""
_REPORT = """\
```markdown
## Status
done, partial, blocked or answered (just one)
## Summary
What the whole change does, and why. With `answered`, the answer itself.
## Claims
One on each line, or "None".
## Assumptions
What you decided where the goal was open.
## Questions
What the person should decide. If you cannot go on without it, report `blocked`.
## Notes
What the person must do or know, such as a migration to run on deploy.
## Useful commands
Only those that you had to discover and that the next agent here will need, one on each line: `COMMAND`: what for.
## Commit message
For the whole change, in the style of this project's history.
## Test changes
Only if existing tests had to change: which, and why.
## Disputes
Only if a finding, a claim or an auditor's test is wrong about the goal: which, and why.
## Blockers
Only when blocked: what is in the way.
```

Leave out any other section that has nothing in it. The person reads the summary, assumptions, questions and \
notes first, so keep them short. Report `answered` if the goal asks only for an answer, and leave every file \
as it was. A picture or a log that they should see goes into the folder `attachments` beside the report."""
_EVIDENCE = """\
Passing checks show only that nothing broke. For a fix or new behaviour, the best evidence is a test that fails \
without your change. For other work, do not invent one: say under `## Claims` which of these fit.

{claims}

Gema0 checks each by itself on the old code and on the new, and sends a false one back. A command has to run the \
changed code, and should print what it computes. Write it inline, or commit its script: both sides run \
the same bytes. A test that only adds a case to well-tested lines needs no claim."""


def for_executor(
    run: RunState, invariants: Sequence[str], lessons: str, proposals: Iterable[tuple[str, str]] = ()
) -> str:
    """Composes the executor's instruction. `proposals` holds authors and their texts."""
    suggested = "\n\n".join(f"From {author}:\n\n{fenced(text)}" for author, text in proposals)
    return document(
        f"# Task (iteration {run.iteration + 1} of at most {run.limits.max_iterations})",
        *context(run, as_list(invariants)),
        section("Learnt in earlier runs", lessons),
        section("From the person who set the goal", _overriding(run.messages)),
        section("Since your last turn", run.update_note),
        *(_last_turn(run) if run.history else [_opening(run)]),
        section(
            "Proposals from other agents",
            suggested and f"Weigh these. The goal and the rules come first.\n\n{suggested}",
        ),
        section("Done when", _criteria(run)),
        section("Evidence", _evidence(run) if run.on_last_step else ""),
        section("Rules", _RULES),
        section(
            "Report",
            f"As your last act, save this to {_report_file(run)}\n\n{_REPORT}",
        ),
    )


def for_architect(run: RunState, invariants: Sequence[str], lessons: str) -> str:
    return document(
        "# Plan this work\n\nYou are the architect. Another agent will make the change.",
        *context(run, as_list(invariants)),
        section("Learnt in earlier runs", lessons),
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


def context(run: RunState, invariants: str) -> list[str]:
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
            "Earlier messages from the person who set it, which still hold", _overriding(run.earlier_messages)
        ),
        section("Invariants", invariants),
        section("Background", run.spec.background),
    ]


def _overriding(messages: Sequence[str]) -> str:
    rank = "Where a message differs from the goal or from an earlier message, it comes first."
    return "\n\n".join([*messages, rank]) if messages else ""


def _opening(run: RunState) -> str:
    if run.baseline is None:
        return ""
    # A run that mends a merge starts from that merge, and not from its base.
    where = (
        "Before any change"
        if run.head == run.proof_base
        else "Without the work that this folder already holds"
    )
    state = [f"{where}, {baseline_headline(run.baseline)}.", *obstacles(run.baseline)]
    return document(
        section("Where things stand", "\n\n".join(state)), section("The architect advises", run.advice)
    )


def _last_turn(run: RunState) -> list[str]:
    files = run.verdict.files if run.verdict else []
    more = [f"and {len(files) - _MOST_FILES} more"] if files[_MOST_FILES:] else []
    changed = _bullets([*(one_line(file_item(file).sentence, 300) for file in files[:_MOST_FILES]), *more])
    # After a merge that conflicts, the last result is that of other code.
    review = "" if run.update_note and run.conflicts else briefs.brief(run)
    return [
        section("The last report", briefs.last_report(run)),
        section("Changed so far", changed),
        section("Review of the last turn", review),
    ]


def _evidence(run: RunState) -> str:
    kinds = [kind for kind in ClaimKind if kind is not ClaimKind.PAGE or run.spec.policy.preview]
    return _EVIDENCE.format(
        claims=_bullets(f"`{kind}: {kind.subject}`, for {kind.suits}: {kind.meaning}" for kind in kinds)
    )


def _criteria(run: RunState) -> str:
    policy = run.spec.policy
    lines = [f"This passes: `{check}`" for check in policy.checks]
    if not policy.checks:
        lines.append(
            "The project has no check yet. Give it tests and the usual way to run them, such as a `test` script "
            "in package.json, pytest in pyproject.toml, or a `test` target in a Makefile. They pass in a fresh checkout"
        )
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
    else:
        lines += ["A new test fails without your change, and passes with it."] * policy.require_new_test
        claims = (Claim.parse(line, "person") for line in policy.claims)
        lines += [f"The person's claim holds: `{claim.line}` ({claim.kind.meaning})" for claim in claims]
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
