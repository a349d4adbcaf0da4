"""The folders of one run: where the executor works, where checks run, and where advisers look."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gema0.core.run import RunSpec
from gema0.loop.station import Station
from gema0.workspace.combined import open_any
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree

WORK = "work"


@dataclass(frozen=True)
class Trees:
    ledger: Ledger
    work: WorkTree
    proof: WorkTree
    # An adviser may never ask before it writes, so it gets a tree whose changes are thrown away.
    advice: WorkTree

    @classmethod
    async def open(cls, station: Station, spec: RunSpec) -> Self:
        folder = station.home.runs / spec.id
        repo = await open_any(Path(spec.repo))
        ledger = await Ledger.open(repo, folder / "ledger")
        # A run that travels is confined wherever that can be done, whatever an earlier worker lacked.
        unconfined = await station.why_unconfined() if spec.origin else spec.unconfined
        sandbox = None if unconfined else station.sandbox

        def work_tree(name: str, path: Path, cache: str) -> WorkTree:
            return WorkTree(
                Tree(ledger, path, name),
                spec.policy,
                sandbox,
                station.cache(spec.project_id) / cache,
                owner_tag(station, spec),
            )

        # Checks have a cache of their own, where no agent can plant a result.
        return cls(
            ledger,
            work=work_tree(WORK, repo.root if spec.in_place else folder / WORK, "agents"),
            proof=work_tree("proof", folder / "proof", "checks"),
            advice=work_tree("advice", folder / "advice", "agents"),
        )

    @property
    def repo(self) -> Repository:
        return self.ledger.repo

    def break_locks(self) -> None:
        for each in (self.work, self.proof, self.advice):
            each.tree.break_locks()


def owner_tag(station: Station, spec: RunSpec) -> str:
    """Marks a run's processes. Workers on one machine must not take each other's for strays."""
    return f"{spec.id}@{station.home.id}" if spec.origin else spec.id
