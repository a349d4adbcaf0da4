"""Decides whether an agent may stop, and words it for the agent or the person. No I/O."""

from gema0.core.findings import WORTH_A_LOOK, Finding
from gema0.core.headline import with_status
from gema0.core.text import clip, counted, one_line
from gema0.proof.report.brief import obstacles
from gema0.proof.steps.checks import STOPPED_EARLY
from gema0.service.hooks.judging import Judgement
from gema0.service.hooks.protocols import Answer
from gema0.service.hooks.state import SessionState

MOST_REFUSALS = 3
# Claude Code moves a longer answer to a file, which the model may not read.
_LONGEST_REFUSAL = 9000
_LISTED = 5
_OPENING = (
    "Gema0 ran the checks on your changes in a fresh checkout, and replayed the earlier tests on your code."
)
_CLOSING = (
    "Mend this before you stop. Do not delete, skip or weaken tests, or treat their inputs specially. "
    "If the user asked for what an existing test contradicts, update that test and say why. "
    "If you cannot mend it, say so plainly."
)


def decide(state: SessionState, tree: str, judgement: Judgement) -> tuple[SessionState, Answer]:
    verdict = judgement.verdict
    if verdict.status == "verified":
        return state, Answer(notice=_passed(judgement), needs_attention=bool(judgement.lacking))
    if verdict.needs_only_approval:
        subjects = [finding.subject for finding in verdict.blocking]
        is_defended = set(subjects) <= set(state.sent_back)
        state = state._replace(
            sent_back=[*state.sent_back, *subjects],
            disputed_tree=tree,
            disputed_keys=[finding.key for finding in verdict.blocking],
            question=f"Gema0: the checks pass, but only with changes that you must decide on.\n"
            f"{_listed(verdict.blocking)}\nIf you did not want them, tell the agent to undo them.",
        )
        if is_defended or state.refusals >= MOST_REFUSALS:
            return ask_person(state)
    elif state.refusals >= MOST_REFUSALS:
        notice = (
            f"Gema0 gave way after {MOST_REFUSALS} refusals. The work is NOT verified: {verdict.headline}\n"
            "The agent's next change will be judged with it. If it is to stay as it is, run `gema0 hook reset`."
        )
        return state, Answer(notice=notice, needs_attention=True)
    evidence = clip("\n\n".join(obstacles(verdict, say_why="to the user")), _LONGEST_REFUSAL)
    closing = [] if verdict.needs_only_approval else [_CLOSING]
    refusal = "\n\n".join([_OPENING, f"Result: {verdict.headline}", evidence, *closing])
    return state._replace(refusals=state.refusals + 1), Answer(refusal=refusal)


def ask_person(state: SessionState) -> tuple[SessionState, Answer]:
    answer = Answer(notice=state.question, needs_attention=True)
    return state._replace(shown=[*state.shown, *state.disputed_keys]), answer


def _passed(judgement: Judgement) -> str:
    verdict = judgement.verdict
    # A session has no goal, of which the usual headline speaks.
    said = with_status(verdict).replace("the goal itself was not tested", "none fails without this change")
    lines = [f"Gema0: {said}."]
    if judgement.lacking:
        lines = [
            "Gema0 judged only a part of this work: some tests cannot run in its tree.",
            *judgement.lacking,
        ]
    elif still_red := verdict.tests.total("tolerated"):
        names = one_line(", ".join(verdict.tests.tolerated), 200)
        lines.append(f"Red before, and still red: {counted(still_red, 'test')} ({names}).")
    lines += [text for text in verdict.unproven if text.endswith(STOPPED_EARLY)]
    lines += [f"`{one_line(check)}` failed before too, and was left out." for check in verdict.left_out]
    if noted := [f for f in verdict.findings if f.approved or f.kind in WORTH_A_LOOK]:
        lines += ["Look at these yourself:", _listed(noted)]
    return "\n".join(lines)


def _listed(findings: list[Finding]) -> str:
    more = [f"- and {len(findings) - _LISTED} more"] if len(findings) > _LISTED else []
    return "\n".join([*(f"- {one_line(finding.located, 300)}" for finding in findings[:_LISTED]), *more])
