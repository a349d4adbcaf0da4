"""The changes that a person looks at before they decide."""

from pathlib import Path

from gema0.core.findings import Kind
from gema0.core.run import RunState
from gema0.core.text import clip
from gema0.core.verdict import ChangedFile
from gema0.proof.change.diffstat import diffstat
from gema0.service.installation import Installation
from gema0.service.runs import remote_work
from gema0.store import runs
from gema0.workspace.combined import open_any
from gema0.workspace.credentials import redact
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

_SHOWN, LONGEST_DIFF = 20_000, 2_000_000
_ABOUT_THE_WHOLE = (Kind.COUNTEREXAMPLE, Kind.REQUIREMENT_MISSING)


async def disputed_diff(app: Installation, name: str) -> str:
    """The diff of the files whose change waits for approval. An auditor's test comes first, as a new file."""
    run = await app.db.read(runs.find, name)
    findings, files = (run.verdict.blocking, run.verdict.audit_files) if run.verdict else ([], {})
    paths = sorted({finding.path for finding in findings if finding.path})
    tests = "".join(_as_new_file(path, clip(files[path], _SHOWN)) for path in paths if path in files)
    if any(finding.kind in _ABOUT_THE_WHOLE for finding in findings):
        return tests + await _diff(app, run, run.proof_base, [], _SHOWN)
    return await _diff(app, run, run.proof_base, paths, _SHOWN) if paths else ""


def _as_new_file(path: str, text: str) -> str:
    lines = [f"+{line}\n" for line in text.splitlines()]
    return f"diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n{''.join(lines)}"


async def whole_diff(app: Installation, name: str) -> str:
    run = await app.db.read(runs.find, name)
    return await _diff(app, run, run.spec.start, [], LONGEST_DIFF)


async def stat(app: Installation, name: str) -> list[ChangedFile]:
    run = await app.db.read(runs.find, name)
    await remote_work.fetch_work(app, run)
    return await changed_files(app, await open_any(Path(run.spec.repo)), run.spec.start, run.head)


async def changed_files(app: Installation, repo: Repository, base: str, head: str) -> list[ChangedFile]:
    async with scratch_git(app.home, repo) as private_git:
        return (await diffstat(private_git, base, head)).files if await repo.find(head) else []


async def _diff(app: Installation, run: RunState, base: str, paths: list[str], limit: int) -> str:
    if not Path(run.spec.repo).is_dir():
        return ""
    await remote_work.fetch_work(app, run)
    return await between(app, await open_any(Path(run.spec.repo)), base, run.head, paths, limit)


async def between(
    app: Installation, repo: Repository, base: str, head: str, paths: list[str], limit: int
) -> str:
    if await repo.find(head) is None:
        return ""
    async with scratch_git(app.home, repo) as private_git:
        # Git shows a rename only when it is given both paths.
        renames = (await diffstat(private_git, base, head)).renames.items() if paths else ()
        moved = [path for pair in renames if {*pair} & {*paths} for path in pair]
        diff = await private_git.diff(base, head, [*paths, *moved])
        diff += "" if paths else await _in_submodules(private_git, base, head)
    return clip(redact(await app.mask(diff)), limit).encode(errors="replace").decode()


async def _in_submodules(private_git: PrivateGitDir, base: str, head: str, outer: str = "") -> str:
    diff = ""
    async for prefix, inner, old, new in private_git.work_in_submodules(
        await private_git.changes(base, head)
    ):
        diff += await inner.diff(old, new, prefix=outer + prefix)
        diff += await _in_submodules(inner, old, new, outer + prefix)
    return diff
