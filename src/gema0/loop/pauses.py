"""What holds automatic work, whatever its state: autonomy being off, HANDOFF_BLOCK.md, and a run's plan."""

from collections.abc import Iterable
from pathlib import Path

from gema0.core.causes import Cause, CauseKind
from gema0.core.run import RunSpec
from gema0.loop.runtime import Runtime
from gema0.notes.folder import BLOCK, Notes
from gema0.store import plans, stops
from gema0.workspace.environment import live_masker
from gema0.workspace.repository import NOTES_FOLDER


async def autonomy_off(runtime: Runtime) -> Cause | None:
    if await runtime.autonomy_is_on():
        return None
    return Cause.of(CauseKind.KILL_SWITCH if runtime.autonomy else CauseKind.AUTONOMY_VARIABLE)


def block_file(roots: Iterable[str | Path], *notes_dirs: str | Path) -> Cause | None:
    """The pause for a block file in the notes folder of one of these repositories, or in one of these folders."""
    for folder in (*map(Path, notes_dirs), *(Path(root, NOTES_FOLDER) for root in roots)):
        if text := Notes(folder).block_reason():
            return Cause.of(CauseKind.HANDOFF_BLOCK, live_masker().mask(text), path=str(folder / BLOCK))
    return None


def block_file_of(spec: RunSpec) -> Cause | None:
    return block_file(spec.repos, spec.notes_dir)


async def by_plan(runtime: Runtime, spec: RunSpec) -> Cause | None:
    """The pause for a run whose plan has used its budget or cannot take its work, even if no process runs the plan."""
    plan = await runtime.db.read(plans.around, spec)
    if cause := plan.hold_on(spec.id) if plan else None:
        # As a request, it also takes the run out of the queue, where a worker would start it again at once.
        await runtime.db.write(stops.request, spec.id, cause, at_once=False)
    return cause
