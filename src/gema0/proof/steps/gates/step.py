"""Has the project's commit gates judge the change, as the base has them. Only what is new in a complaint blocks."""

import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from gema0.core.findings import Finding, Kind
from gema0.core.sections import Item, Section
from gema0.core.text import clip, listed, one_line, telling_line
from gema0.proof.change.delta import Delta, Edit, digest
from gema0.proof.change.roles import is_manifest
from gema0.proof.purpose import Run
from gema0.proof.steps.gates.attempts import Attempt, attempt, harmless_change
from gema0.proof.steps.gates.discovery import Gate, edits_of_gates, gated_members, gates_at
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.workspace.commit_hooks import COMMIT_MSG, PRE_COMMIT

_SHORTEST_QUOTE, _EARLIER_MESSAGES, _LONGEST_OUTPUT = 8, 3, 4000


@dataclass(frozen=True)
class _Ruling:
    gate: Gate
    text: str
    output: str = ""
    finding: Finding | None = None
    is_open: bool = False  # The gate has shown nothing about this change.


async def run(proof: Proof) -> StepResult:
    rulings = [ruling async for ruling in _rulings(proof)]
    items = [
        Item(
            code=each.gate.name,
            text=each.text,
            detail=clip(each.output, _LONGEST_OUTPUT),
            tone="bad"
            if _blocks(proof, each.finding)
            else "warn"
            if each.finding or each.is_open
            else "good",
        )
        for each in rulings
    ]
    return StepResult(
        findings=[each.finding for each in rulings if each.finding],
        sections=[Section(label="gate", title="Commit gates", items=items)] if items else [],
        unproven=[
            f"The commit gate `{r.gate.name}` {r.text}{_cause(r.output)}." for r in rulings if r.is_open
        ],
    )


async def _rulings(proof: Proof) -> AsyncIterator[_Ruling]:
    delta, purpose = proof.delta, proof.purpose
    async for folder in gated_members(delta.private_git, delta.base):
        yield _Ruling(
            Gate(folder, ""), "was not run, since the work spans several repositories", is_open=True
        )
    message = purpose.commit_message if isinstance(purpose, Run) and purpose.is_last_step else None
    for_change = await gates_at(delta.private_git, delta.base, PRE_COMMIT)
    for_message = await gates_at(delta.private_git, delta.base, COMMIT_MSG) if message else []
    if not (for_change or for_message):
        return
    proof.checker.echo("Running the project's commit hooks")
    edits = await edits_of_gates(delta, [*for_change, *for_message])
    tree = await delta.private_git.edited(delta.head, {edit.path: edit.change.before for edit in edits})
    for gate in for_change:
        yield await _on_change(proof, gate, tree, edits)
    for gate in for_message:
        yield await _on_message(proof, gate, tree, message or "")


async def _with_new_packages(proof: Proof, gate: Gate, tree: str, message: str | None = None) -> Attempt:
    with proof.suite.temporarily(packages_of=proof.delta.head):
        return await attempt(proof.suite, gate, proof.delta.base, tree, message)


async def _on_change(proof: Proof, gate: Gate, tree: str, edits: Sequence[Edit]) -> _Ruling:
    delta = proof.delta
    if (now := await _with_new_packages(proof, gate, tree)).passed:
        return _Ruling(gate, "accepts the change")
    before = await attempt(proof.suite, gate, await harmless_change(delta), delta.base)
    # Otherwise the program was never there, and only a new type of file has made the gate ask for it.
    may_have_removed_it = any(is_manifest(c.path) or not c.after for c in delta.changes)
    if now.did_not_start and (before.did_not_start or not may_have_removed_it):
        return _Ruling(gate, "could not be run", now.output, is_open=True)
    if not (before.passed or _is_worse(delta, now, before)):
        text = "refuses the base too, so it was not held against this change"
        return _Ruling(gate, text, now.output, is_open=True)
    change = f"{gate.name} {digest(delta.edits)}"
    if edits and not gate.install and (await _with_new_packages(proof, gate, delta.head)).passed:
        text = f"accepts the change only with its edit of {listed([edit.path for edit in edits])}"
        finding = Finding.of(
            Kind.CHECK_CHANGED, f"The commit gate `{gate.name}` {text}.", path=edits[0].path, change=change
        )
        return _Ruling(gate, text, now.output, finding)
    # What it rewrites each time, such as a build's number, is not its complaint.
    rewritten = [path for path in now.rewritten if path not in before.rewritten]
    text = f"rewrites {listed(rewritten)}" if rewritten else "refuses the change"
    cause = "" if now.rewritten else _cause(now.output)
    finding = Finding.of(Kind.COMMIT_REFUSED, f"The commit gate `{gate.name}` {text}{cause}.", change=change)
    return _Ruling(gate, text, now.output, finding)


async def _on_message(proof: Proof, gate: Gate, tree: str, message: str) -> _Ruling:
    delta = proof.delta
    if not (now := await _with_new_packages(proof, gate, tree, message)).exit_code:
        return _Ruling(gate, "accepts the commit message")
    query = ("log", "-z", f"-{_EARLIER_MESSAGES}", "--no-merges", "--format=%B", delta.base, "--")
    for earlier in await delta.private_git.git.fields(*query):
        if not (await _with_new_packages(proof, gate, tree, earlier)).exit_code:
            subject = one_line(message.partition("\n")[0])
            text = f'refuses the commit message "{subject}"'
            said = f"The commit gate `{gate.name}` {text}{_cause(now.output)}. Give another under `## Commit message`."
            return _Ruling(gate, text, now.output, Finding.of(Kind.COMMIT_REFUSED, said, change=message))
    return _Ruling(gate, "refuses the commit message, and the base's last ones too", now.output, is_open=True)


def _is_worse(delta: Delta, now: Attempt, before: Attempt) -> bool:
    """True if a gate that refuses both versions has a complaint about the change alone."""
    if not before.exit_code and now.exit_code:
        return True
    # A rewrite shows as a diff, which quotes lines that nobody complains of.
    new, old = (each.output.partition("It rewrites ")[0] for each in (now, before))
    # It may stop at another point: on the base, at the very test that the change mends.
    said, said_before = _wording(new), _wording(old)
    if now.exit_code and (len(said - said_before) > len(said & said_before) or (said_before and not said)):
        return True
    for edit in delta.edits:
        place = re.compile(rf"{re.escape(edit.path)}[:(]\d")
        added = {line.strip() for line in edit.after.splitlines()} - {
            x.strip() for x in edit.before.splitlines()
        }
        quotes = (line.decode(errors="replace") for line in added if len(line) >= _SHORTEST_QUOTE)
        if len(place.findall(new)) > len(place.findall(old)) or any(
            q in new and q not in old for q in quotes
        ):
            return True
    return False


def _wording(output: str) -> set[str]:
    """Returns the lines without their paths and numbers, which differ from one run to the next."""
    return {" ".join(re.sub(r"\S*(\d|/|\.\w)\S*", "", line).split()) for line in output.splitlines()} - {""}


def _blocks(proof: Proof, finding: Finding | None) -> bool:
    return finding is not None and finding.key not in proof.purpose.approved


def _cause(output: str) -> str:
    return f" ({line})" if (line := telling_line(output)) else ""
