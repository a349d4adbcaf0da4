"""Shows a change of prose alone. No check can judge it, so the text itself is the evidence."""

from gema0.core.sections import Item, Section
from gema0.core.text import unified_diff
from gema0.proof.change.changed_lines import is_only_prose
from gema0.proof.steps.protocol import Proof, StepResult

_MOST_FILES = 5


async def run(proof: Proof) -> StepResult:
    if not is_only_prose(proof.delta):
        return StepResult()
    edits = [edit for edit in proof.delta.edits if b"\0" not in edit.before + edit.after]
    items = []
    for edit in edits[:_MOST_FILES]:
        diff = unified_diff("", *(each.decode(errors="replace") for each in (edit.before, edit.after)))
        changed = [line for line in diff.split("\n")[2:] if line.startswith(("+", "-"))]
        items.append(Item(code=edit.path, detail="\n".join(changed), tone="info"))
    return StepResult(
        sections=[Section(label="text", title="The text", is_one_thing=True).listing(items, len(edits))]
    )
