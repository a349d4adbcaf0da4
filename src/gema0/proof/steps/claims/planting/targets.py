"""The lines in which faults are to be planted."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from gema0.proof.change.changed_lines import statements
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.diffstat import added_lines
from gema0.proof.languages import language_of, parse
from gema0.proof.source.fault_sites import Site, sites
from gema0.proof.source.syntax import Source
from gema0.proof.steps.claims.planting.pinned_files import takes_faults


@dataclass(frozen=True, eq=False)
class Target:
    source: Source
    site: Site
    # The lines of which one must run for this one to have run. None where coverage cannot tell.
    statement: frozenset[int] | None

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def line(self) -> int:
        return self.site.line


@dataclass(frozen=True)
class ChangedCode:
    added: list[Target]
    # On the base. A line that was only moved is not among them.
    removed: list[Target]
    # The numbers of all added lines by the head's path, and of all removed lines by the base's.
    added_numbers: Mapping[str, list[int]]
    removed_numbers: Mapping[str, list[int]]

    def line_on_head(self, removed: Target, new_path: str) -> int:
        """Returns the line of the head that has taken the place of a removed one."""
        number = removed.line - sum(each < removed.line for each in self.removed_numbers[removed.path])
        for added in self.added_numbers.get(new_path, ()):
            number += added < number
        return number


def targets_in(
    path: str, content: bytes, lines: Collection[int] | None = None, known: str | None = None
) -> list[Target]:
    """Returns those of these lines that are code, or with None all that are."""
    source, rules = parse(path, content), language_of(path).faults
    if not (source and rules):
        return []
    found = sites(source, rules, lines, known)
    runnable = statements(path, content, found)
    return [Target(source, site, runnable.get(number)) for number, site in found.items()]


async def changed_code(delta: Delta, edits: Iterable[Edit]) -> ChangedCode:
    """Returns the lines of code that these edits add and remove."""
    code = {edit.path: edit for edit in delta.product if takes_faults(edit.path)}
    added, removed = await asyncio.gather(
        added_lines(delta.private_git, delta.base, delta.head, code),
        added_lines(delta.private_git, delta.head, delta.base, code),
    )

    def read() -> ChangedCode:
        old = "".join(_squeezed(edit.before) for edit in code.values())
        new = "".join(_squeezed(edit.after) for edit in code.values())
        moved = Counter(
            _squeezed(lines[number - 1])
            for path, numbers in added.items()
            for lines in [code[path].after.split(b"\n")]
            for number in numbers
            if number <= len(lines)
        )
        found = ChangedCode([], [], added, removed)
        for edit in edits:
            found.added.extend(targets_in(edit.path, edit.after, {*added.get(edit.path, ())}, old))
            lines = edit.before.split(b"\n")
            for target in targets_in(edit.path, edit.before, {*removed.get(edit.path, ())}, new):
                moved[text := _squeezed(lines[target.line - 1])] -= 1
                found.removed.extend([target] * (moved[text] < 0))
        return found

    return await asyncio.to_thread(read)


def _squeezed(content: bytes) -> str:
    return "".join(content.decode(errors="replace").split())
