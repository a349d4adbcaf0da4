"""Turns an instruction for an editor window into a push."""

import hashlib
from collections.abc import Callable, Coroutine
from pathlib import Path

from gema0.agents.protocol import Turn
from gema0.core.agent import Outcome
from gema0.core.push import Push
from gema0.loop.leased_run import LeasedRun
from gema0.notes.window_map import WindowMap, load_window_map
from gema0.store import pushes
from gema0.workspace.cancelling import first_of


def addressed(push: Push, windows: WindowMap, root: Path, file: Path | None) -> Push:
    """Returns the push with its window and desktop filled in, and its file relative to the editor's folder."""
    name, target = windows.target(push.target)
    folder = Path(target.folder).expanduser() if target.folder else root
    mention = file and (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
    return push.replace(target=name, desktop=target.desktop, file=mention)


async def push_for_turn(
    leased: LeasedRun, instruction: str, window: str, text: str, file: Path | None
) -> None:
    """Queues a turn's push. However often the turn is started again, the push is delivered once."""
    run = leased.run
    occasion = f"{run.id} {run.iteration} {run.stagnation.model_calls} {window} {instruction} {text}"
    push = Push(
        notes_dir=run.spec.notes_dir,
        project_id=run.spec.project_id,
        run_id=run.id,
        target=window,
        text=text,
        key=hashlib.sha256(occasion.encode()).hexdigest(),
    )
    windows = load_window_map(leased.notes.path, leased.runtime.home.path)
    await leased.runtime.db.write(pushes.add_once, addressed(push, windows, Path(run.spec.repo), file))


async def with_push_sender(
    leased: LeasedRun, work: Callable[[Turn], Coroutine[None, None, Outcome]], turn: Turn
) -> Outcome:
    """Runs a turn while delivering its pushes, since a run in the foreground has no supervisor for that."""
    from gema0.loop.push_sender import PushSender  # Only a desktop agent pays for the import.

    return await first_of(work(turn), PushSender(leased.runtime).run())
