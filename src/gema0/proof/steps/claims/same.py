"""`same: COMMAND` holds when the command succeeds, with the same output on both sides."""

from gema0.core.claims import ClaimKind
from gema0.proof.steps.claims.command import Command
from gema0.proof.steps.claims.protocol import Ruling, Trial
from gema0.proof.steps.claims.reach import with_reach


async def check(trial: Trial) -> Ruling:
    command = await Command.of(trial, ClaimKind.SAME)
    if refuted := await unless_same(command):
        return refuted
    if command.expected.is_blank:
        return command.ruling(True, "it succeeds on both sides, but leaves no output to compare")
    return await with_reach(command, command.ruling(True, command.same_output))


async def unless_same(command: Command) -> Ruling | None:
    """Runs both sides, and returns the ruling if they fail or differ."""
    await command.run("base")
    await command.run("head")
    differs = not command.failure("head", "base") and await command.differs()
    if differs and not command.failure("head", "base"):
        return command.ruling(False, "the output differs", [command.difference("bad")])
    return command.failure("head", "base")
