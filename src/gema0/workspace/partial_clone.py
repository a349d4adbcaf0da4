"""Fetches what a partial clone lacks. Gema0's own git cannot: only the user's knows their remotes and credentials."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gema0.workspace.git import Git, GitError, line_separated
from gema0.workspace.repository import Repository

_OPTIONS = "--no-tags --no-write-fetch-head --recurse-submodules=no --no-auto-maintenance --filter=blob:none"


@dataclass(frozen=True)
class Promisor:
    repo: Repository
    remote: str
    git: Git  # Gema0's own, which sees what is here and fetches nothing.

    async def fetch(self, ids: Iterable[str]) -> bool:
        """Fetches the missing ones in one call, a tree with its subtrees. Returns True if any has arrived."""
        if not (missing := await self._missing(set(ids))):
            return False
        try:
            await self.repo.git(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_OPTIONS.split()),
                *("--stdin", "--", self.remote),
                stdin=line_separated(missing),
            )
        except GitError as error:
            raise GitError(
                f"{self.repo.root} is a partial clone, and what it lacks could not be fetched from {self.remote}. "
                f"Make `git fetch` work there, then try again. {error}"
            ) from None
        return await self._missing(missing) != missing

    async def fetch_named(self, error: str) -> bool:
        """Fetches the objects that an error names, if they are missing indeed."""
        return await self.fetch(re.findall(r"\b(?:[0-9a-f]{64}|[0-9a-f]{40})\b", error))

    async def _missing(self, ids: set[str]) -> set[str]:
        rows = await self.git("cat-file", "--batch-check", stdin=line_separated(ids)) if ids else ""
        return {row.split()[0] for row in rows.splitlines() if row.endswith(" missing")}
