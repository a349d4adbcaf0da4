"""Finds the files of a change that must not be committed: new secrets, huge files, and links that lead out."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence

from gema0.core.findings import Finding, Kind
from gema0.proof.change.blobs import blob_sizes, read_sized
from gema0.proof.steps.hygiene import links, secrets
from gema0.workspace import local_secrets
from gema0.workspace.credentials import is_distinctive
from gema0.workspace.environment import keep_secret, secret_values, secrets_from_files
from gema0.workspace.private_git import Change, Entry, PrivateGitDir

LARGEST_FILE = 10 * 1024 * 1024
_MOST_COMMITS = 100


async def screen(private_git: PrivateGitDir, changes: Sequence[Change], tree: str) -> list[Finding]:
    """Finds what must not be committed in these changes, which end in the tree or commit `tree`."""
    findings = await _screen_files(private_git, changes) + await links.leading_outside(
        private_git, changes, tree
    )
    async for prefix, inner, old, new in private_git.work_in_submodules(changes):
        found = await screen(inner, await inner.changes(old, new), new)
        findings += [finding.replace(path=f"{prefix}{finding.path}") for finding in found]
    return findings


async def _screen_files(private_git: PrivateGitDir, changes: Sequence[Change]) -> list[Finding]:
    """Finds new secrets and huge files. What the base already had is not reported, even in another file."""
    old = {change.before for change in changes if change.before}
    old_ids = {entry.object_id for entry in old}
    new = {c.path: c.after for c in changes if c.after and c.after.object_id not in old_ids}
    sizes = await blob_sizes(private_git, [*old, *new.values()])
    was_large = {c.path for c in changes if c.before and sizes.get(c.before, 0) > LARGEST_FILE}
    findings = [
        _large(path, entry, sizes[entry])
        for path, entry in new.items()
        if sizes.get(entry, 0) > LARGEST_FILE and path not in was_large
    ]
    texts = await _texts(private_git, new.values(), sizes)
    files = {path: texts[entry] for path, entry in new.items() if entry in texts}
    found = {
        path: [] if _is_binary(text) else list(secrets.credentials(path, text))
        for path, text in files.items()
    }
    recognised = {value for rows in found.values() for _, value in rows}
    await local_secrets.learn(private_git)
    known = sorted({*filter(is_distinctive, {*secret_values(), *recognised}), *secrets_from_files()})
    changed = {change.path for change in changes}
    for value in known:
        holding = [path for path, text in files.items() if _holds(text, value) or _holds(path, value)]
        # What another committed file holds, as .env.example may, is no secret.
        if holding and not await local_secrets.committed_in(private_git, value) - changed:
            for path in holding:
                found[path].append(("a secret that is configured on this machine", value))
    if not any(found.values()):
        return findings
    before = "\n".join(
        [*(await _texts(private_git, old, sizes)).values(), *(c.path for c in changes if c.before)]
    )
    for path, rows in found.items():
        if added := [(what, value) for what, value in rows if value not in before]:
            keep_secret(value for _, value in added)
            findings.append(_secret(path, new[path], files[path], *added[0]))
    return findings


async def screen_history(private_git: PrivateGitDir, base: str, head: str) -> list[Finding]:
    """Finds what one commit added and a later one removed. Merging the branch would still publish it."""
    query = ("rev-list", f"--max-count={_MOST_COMMITS}", "--no-merges", head, f"^{base}", "--")
    if not (commits := [commit for commit in (await private_git.git(*query)).split() if commit != head]):
        return []
    final = await private_git.changes(base, head)
    seen = {change.after for change in final}
    reported = {(finding.kind, finding.path) for finding in await _screen_files(private_git, final)}
    findings = []
    for commit in commits:
        changes = [change for change in await private_git.changes(base, commit) if change.after not in seen]
        seen |= {change.after for change in changes}
        for finding in await _screen_files(private_git, changes):
            if (finding.kind, finding.path) not in reported:
                reported.add((finding.kind, finding.path))
                kept = f"That was undone, but the commit {commit[:10]} keeps it, so rewrite that commit."
                findings.append(finding.replace(message=f"{finding.message} {kept}", line=None))
    return findings


async def _texts(
    private_git: PrivateGitDir, entries: Iterable[Entry], sizes: Mapping[Entry, int]
) -> dict[Entry, str]:
    small = {entry: sizes[entry] for entry in entries if sizes.get(entry, LARGEST_FILE + 1) <= LARGEST_FILE}
    blobs = await read_sized(private_git, small)
    return {entry: _decoded(blob) for entry, blob in blobs.items()}


def _is_binary(text: str) -> bool:
    return "\0" in text[:8000]


def _holds(text: str, secret: str) -> bool:
    """True if a text holds a secret. A short password counts only as a word of its own."""
    is_long = len(secret) >= 12
    return secret in text and (is_long or bool(re.search(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", text)))


def _decoded(blob: bytes) -> str:
    # PowerShell's `>` writes UTF-16.
    return blob.decode("utf-16" if blob[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")


def _large(path: str, entry: Entry, size: int) -> Finding:
    return Finding.of(
        Kind.LARGE_FILE,
        f"The file has {size / 2**20:.1f} MiB, over the limit of {LARGEST_FILE >> 20} MiB.",
        path=path,
        change=entry.object_id[:16],
    )


def _secret(path: str, entry: Entry, text: str, what: str, value: str) -> Finding:
    return Finding.of(
        Kind.SECRET_ADDED,
        f"The file holds {what}.",
        path=path,
        line=text.count("\n", 0, max(0, text.find(value))) + 1,
        change=hashlib.sha256(entry.object_id.encode()).hexdigest()[:16],
    )
