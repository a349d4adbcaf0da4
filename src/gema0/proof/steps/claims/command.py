"""Runs the command of a claim on the base and on the head, and words what came of it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Literal

from gema0.core.claims import ClaimKind
from gema0.core.sections import Item, Tone
from gema0.core.text import clip, counted, format_duration, listed, telling_line, unified_diff
from gema0.proof.change.changed_lines import is_code
from gema0.proof.steps.claims.outputs import Expected, without_line_numbers, without_timings
from gema0.proof.steps.claims.protocol import Ruling, Trial, UndecidedError
from gema0.proof.steps.claims.scripts import Trees, with_same_scripts
from gema0.workspace.credentials import redact
from gema0.workspace.process import Completed
from gema0.workspace.worktree import SetupError

LARGEST_OUTPUT = 4 * 1024 * 1024
_MORE_BASE_RUNS, _HANG = 3, 5.0
_SHOWN, _SHOWN_LINES = 1500, 30

Side = Literal["base", "head"]


@dataclass
class Command:
    trial: Trial
    trees: Trees
    kind: ClaimKind
    runs: dict[Side, list[Completed]] = field(default_factory=lambda: {"base": [], "head": []})

    @classmethod
    async def of(cls, trial: Trial, kind: ClaimKind) -> "Command":
        return cls(trial, await with_same_scripts(trial, kind), kind)

    @property
    def is_timed(self) -> bool:
        return self.kind is ClaimKind.FASTER

    async def run(self, side: Side) -> Completed:
        """Runs it once more. Raises UndecidedError when the claim's time is up, or the output is too long."""
        suite, chunks, size = self.trial.suite, list[str](), 0

        def keep(text: str) -> None:
            nonlocal size
            size += len(text)
            chunks.extend([text] if size <= LARGEST_OUTPUT else [])

        try:
            with packages_of(self.trial, side):
                async with suite.environment(getattr(self.trees, side), self.trial.subject) as exec_env:
                    sanitized, timeout = suite.sanitizer(), max(self.trial.time_left, 0.1)
                    done = await exec_env.run(self.trial.subject, timeout=timeout, on_output=keep)
        except SetupError as error:
            raise UndecidedError(f"the set-up failed on the {side}: {telling_line(str(error))}") from None
        # Where the base ends quickly, a head that does not end has failed.
        hangs = side == "head" and done.seconds > _HANG + 10 * max(run.seconds for run in self.runs["base"])
        if done.timed_out and not hangs:
            raise UndecidedError(f"the time ran out on the {side}. {self.trial.more_time}")
        if size > LARGEST_OUTPUT:
            raise UndecidedError(f"it prints over {LARGEST_OUTPUT // 2**20} MiB. Have it print a checksum")
        self.runs[side].append(done := replace(done, output=sanitized("".join(chunks))))
        return done

    def has_time_for(self, *sides: Side) -> bool:
        return 1.2 * sum(self.runs[side][-1].seconds for side in sides) < self.trial.time_left

    async def differs(self) -> bool:
        """True if the head's output differs beyond the noise. Each side has run once, the base first."""
        await self.run("base")  # With a run on either side of the head's, a clock is seen to vary.
        for _ in range(_MORE_BASE_RUNS):
            if all(self.matching) or not self.has_time_for("base"):
                break
            await self.run("base")
        if not any(self.matching) and self.has_time_for("head"):
            await self.run("head")
        if any(self.matching) and not all(self.matching):
            raise UndecidedError(
                "on the head its output differs only at times. Make it print the same each time"
            )
        return not any(self.matching)

    @property
    def expected(self) -> Expected:
        return Expected.of([self._comparable(run) for run in self.runs["base"]])

    @property
    def matching(self) -> list[bool]:
        """For each run on the head, whether its output is the base's."""
        expected = self.expected
        return [expected.matches(self._comparable(run)) for run in self.runs["head"]]

    def _comparable(self, run: Completed) -> str:
        output = without_line_numbers(
            run.output, [edit.path for edit in self.trees.edits if is_code(edit.path)]
        )
        longest = max(each.seconds for each in self.runs["base"])
        return without_timings(output, longest) if self.is_timed else output

    @property
    def same_output(self) -> str:
        if (expected := self.expected).is_blank:
            return "no output to compare"
        noise = f", {expected.varying} with noise" if expected.varying else ""
        return f"the same output ({counted(len(expected.lines), 'line')}{noise})"

    def failure(self, *sides: Side) -> Ruling | None:
        """Returns the ruling if the command has failed on one of these sides."""
        for side in sides:
            if failed := next((run for run in self.runs[side] if run.exit_code), None):
                why = f" ({line})" if (line := telling_line(failed.output)) else ""
                how = "does not end" if failed.timed_out else f"exits with {failed.exit_code}"
                summary = f"it {how} on the {side}{why}"
                if side == "head" and (programs := listed(self.trees.programs)):
                    return self.ruling(None, f"cannot tell: with {programs} as the base has it, {summary}")
                return self.ruling(False, summary, details=[self._printed(each) for each in self.runs])
        return None

    def difference(self, tone: Tone) -> Item:
        """Returns the outputs around their first difference. The attachments have the rest."""
        base, head = (self._shown(side) for side in self.runs)
        start = max(0, (self.expected.first_difference(self._comparable(head)) or 0) - 3)
        old, new = (run.output.splitlines()[start:] for run in (base, head))
        diff = unified_diff("", "\n".join(old[:_SHOWN_LINES]), "\n".join(new[:_SHOWN_LINES]))
        detail = "\n".join(line for line in diff.split("\n")[2:] if not line.startswith("@@"))
        is_part = start or max(len(old), len(new)) > _SHOWN_LINES
        text = "the output on the base (-) and on the head (+)" + f", from line {start + 1}" * bool(is_part)
        return Item(text=text, detail=clip(detail, 2 * _SHOWN), tone=tone)

    def ruling(self, holds: bool | None, summary: str, details: Sequence[Item] = ()) -> Ruling:
        scripts = self.trees.scripts
        same = [Item(text=f"both sides ran the same bytes of {listed(scripts)}")] if scripts else []
        if scripts and holds is False:
            text = f"{same[0].text}: the base's version, unless the file is new"
            same = [Item(text=text, tone="bad")]
        files = {
            f"{side}.txt": redact(self._shown(side).output).encode()
            for side, runs in self.runs.items()
            if runs
        }
        return Ruling(holds, summary, details=[*details, *same], files=files, scripts=scripts)

    def _shown(self, side: Side) -> Completed:
        return next((run for run in self.runs[side] if run.exit_code), self.runs[side][0])

    def _printed(self, side: Side) -> Item:
        run = self._shown(side)
        text = f"on the {side}: exit {run.exit_code} in {format_duration(run.seconds)}"
        return Item(text=text, detail=clip(run.output, _SHOWN).strip(), tone="bad")


def packages_of(trial: Trial, side: Side) -> AbstractContextManager[None]:
    """The old code gets the old packages."""
    return trial.suite.with_old_packages() if side == "base" else nullcontext()
