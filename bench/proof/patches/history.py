"""A project's history, from which the repositories of its tasks are made."""

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bench.proof.patches.clones import git, lines

_NEUTRAL = {
    f"GIT_{role}_{fact}": value
    for role in ("AUTHOR", "COMMITTER")
    for fact, value in (("NAME", "Developer"), ("EMAIL", "dev@example.com"), ("DATE", "2020-01-01T00:00:00Z"))
}


@dataclass(frozen=True)
class History:
    """Writes to a scratch repository that borrows the clone's objects, so the clone stays as it is."""

    clone: Path
    scratch: Path

    @classmethod
    def open(cls, clone: Path, scratch: Path) -> Self:
        git(scratch.parent, "init", "--bare", scratch.name)
        [objects] = lines(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (scratch / "objects/info/alternates").write_text(f"{objects}\n")
        return cls(clone, scratch)

    def patched(self, base: str, diff: bytes, *options: str) -> str | None:
        """Returns the base's tree with the diff applied, or None if the diff does not apply."""
        git(self.scratch, "read-tree", base)
        with suppress(subprocess.CalledProcessError):
            git(self.scratch, "apply", "--cached", *options, stdin=diff)
            return lines(self.scratch, "write-tree")[0]
        return None

    def fixed(self, base: str, pull_request: str) -> str | None:
        """Returns the base's tree with the whole pull request applied."""
        merges = f"Merge pull request #{pull_request} ", f"Merge branch '{pull_request}' "
        # A backport has the same number, but comes later and on another branch.
        for line in lines(self.clone, "log", "--reverse", "--format=%H %P\t%s", f"{base}..HEAD"):
            commits, _, text = line.partition("\t")
            if text.startswith(merges) or text.endswith(f"(#{pull_request})"):
                merged, before, *branch = commits.split()
                for span in (f"{before}..{merged}", *(f"{before}...{tip}" for tip in branch)):
                    diff = git(self.scratch, "diff", "--binary", "--full-index", span)
                    if tree := self.patched(base, diff, "--3way") or self.patched(base, diff, "-C1"):
                        return tree
        return None

    def files(self, tree: str) -> list[str]:
        return lines(self.scratch, "ls-tree", "-r", "--name-only", tree)

    def changed(self, base: str, tree: str) -> list[str]:
        return lines(self.scratch, "diff-tree", "-r", "--name-only", base, tree)

    def export(self, base: str, trees: Iterable[str], repo: Path) -> dict[str, str]:
        """Makes a repository whose history is the base alone. Returns a commit, on no ref, for each tree."""
        root = self._commit(f"{base}^{{tree}}", "-m", "Import the project")
        heads = {tree: self._commit(tree, "-p", root, "-m", "Address the issue") for tree in trees}
        if not repo.exists():
            repo.mkdir(parents=True)
            git(repo, "init", "--initial-branch=main")
            git(repo, "config", "gc.auto", "0")  # It would prune the cases.
            git(repo, "config", "core.logAllRefUpdates", "false")
        wanted = "".join(f"{commit}\n" for commit in (root, *heads.values())).encode()
        pack = git(self.scratch, "pack-objects", "--revs", "--stdout", "--window=0", stdin=wanted)
        git(repo, "index-pack", "--stdin", stdin=pack)
        git(repo, "reset", "--hard", root)
        return heads

    def _commit(self, *arguments: str) -> str:
        return lines(self.scratch, "commit-tree", *arguments, **_NEUTRAL)[0]
