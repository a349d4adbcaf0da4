"""Compares the branch that a run starts on with its upstream, and fetches that if asked to."""

from gema0.core.advice import TerminalAdvice
from gema0.core.errors import InputError
from gema0.core.text import counted, one_line
from gema0.service.rules import Echo
from gema0.workspace import remote
from gema0.workspace.combined import Combined
from gema0.workspace.credentials import redact
from gema0.workspace.git import users_environment
from gema0.workspace.private_git import OBJECT_ID
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository

_REMOTES = "refs/remotes/"


async def newer_start(repo: Repository, base: str, echo: Echo, *, fetch: bool, may_move: bool) -> str | None:
    """Says if `base` is behind its upstream. With `fetch`, returns the upstream's commit if the work starts there."""
    if isinstance(repo, Combined):
        if fetch:
            echo("A run over several repositories starts from the HEAD of each, so nothing was fetched.")
        return None
    if OBJECT_ID.fullmatch(base):  # As a plan names its base.
        return None
    query = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", base)
    ref = await repo.git(*query, ok=(0, 1, 128))
    branch = ref.removeprefix("refs/heads/")
    upstream = await repo.upstream_of(branch) if branch != ref else None
    if fetch and not await _fetch(repo, upstream or ref or _REMOTES + base):
        echo(f"{branch or base} follows no remote's branch, so nothing was fetched.")
    start = await repo.commit(base)
    if not (upstream and (tip := await repo.find(upstream))):
        return None
    ahead, behind = map(
        int, (await repo.git("rev-list", "--count", "--left-right", f"{start}...{tip}")).split()
    )
    if not behind:
        return None
    lag = f"{branch} is {counted(behind, 'commit')} behind {upstream.removeprefix(_REMOTES)}"
    if not fetch:
        echo(f"{lag}, as of your last fetch. The work starts without what it lacks.")
        if may_move and not ahead:
            echo(
                TerminalAdvice(
                    "To start from the newest, set fetch = true in gema0.toml, or use `gema0 run --fetch`."
                )
            )
    elif ahead or not may_move:
        own = f"it has {counted(ahead, 'commit')} of its own" if ahead else "your checkout is part of it"
        echo(f"{lag}. The work starts from {branch} all the same, since {own}. Pull first to have both.")
    else:
        echo(f"{lag}, so the work starts from the latter.")
        return tip
    return None


async def _fetch(repo: Repository, ref: str) -> bool:
    """Fetches from the remote that this ref belongs to. Returns False if there is none."""
    remotes = [each for each in (await repo.git("remote")).split() if ref.startswith(f"{_REMOTES}{each}/")]
    if not remotes:
        return False
    name = max(remotes, key=len)
    try:
        arguments = ("fetch", "--quiet", "--no-auto-maintenance", "--", name)
        await remote.call(ExecEnv(repo.root, users_environment()), None, arguments, anonymous=False)
    except InputError as error:
        raise InputError(
            f"{name} could not be fetched, so nothing was started. {one_line(redact(str(error)), 400)}",
            advice="Make `git fetch` work, or set GEMA0_FETCH=false and leave out --fetch.",
        ) from None
    return True
