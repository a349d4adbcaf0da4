"""`changes: COMMAND` holds when the command succeeds on the head, and its output differs from the base's."""

from gema0.core.claims import ClaimKind
from gema0.core.sections import Item
from gema0.core.text import clip
from gema0.proof.steps.claims.command import Command
from gema0.proof.steps.claims.protocol import Ruling, Trial
from gema0.proof.steps.claims.reach import with_reach


async def check(trial: Trial) -> Ruling:
    command = await Command.of(trial, ClaimKind.CHANGES)
    base, head = await command.run("base"), await command.run("head")
    differs = not head.exit_code and await command.differs()
    if failure := command.failure("head"):
        return failure
    is_fixed = all(run.exit_code for run in command.runs["base"])
    if not (differs or is_fixed):
        both = Item(text="on the base and on the head", detail=clip(head.output, 1500).strip(), tone="bad")
        return command.ruling(False, f"both sides give {command.same_output}", [both])
    summary = (
        f"it exits with {base.exit_code} on the base, and succeeds now" if is_fixed else "the output differs"
    )
    details = [command.difference("info")] if differs else []
    return await with_reach(command, command.ruling(True, summary, details))
