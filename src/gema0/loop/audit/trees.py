"""The auditor's two trees: the head, in which it works, and the base, on which it can run the same commands."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gema0.core.globs import matches
from gema0.notes.folder import Notes
from gema0.proof.steps.hygiene.notes import AGENT_FILES
from gema0.workspace.files import write_inside
from gema0.workspace.git_config import path_pattern
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.worktree import SetupError, WorkTree

_BRANCH, _SCRIPT_NAME = "gema0-audit", "on-base"
_SCRIPT = """\
#!/bin/sh
# Runs a command on the code as it was before the change. New files are copied there first.
head={head}
base={base}
here=$(git rev-parse --show-prefix 2>/dev/null)
git -C "$base" clean -fdq {kept}
new_files() {{
  git -C "$head" -c core.quotePath=false ls-files --others --exclude-standard {kept}
  git -C "$head" -c core.quotePath=false diff --cached --name-only --no-renames --diff-filter=A
}}
new_files | while IFS= read -r file; do
  mkdir -p "$(dirname "$base/$file")" && cp -R "$head/$file" "$base/$file"
done
# A path into the head, as that of its Python, would run the head's code.
for word; do
  shift
  case $word in "$head"/*) word=$base${{word#"$head"}} ;; esac
  set -- "$@" "$word"
done
cd "$base/$here" || exit
{variables}
[ $# = 1 ] && exec sh -c "$1"
exec env "$@"
"""


@dataclass(frozen=True)
class AuditTrees:
    """Both are thrown away."""

    head: WorkTree
    base: WorkTree

    async def provide_head(self, base: str, head: str, earlier_tests: Mapping[str, str]) -> str:
        """Checks out the head, with the base's instructions for agents, which the auditor's program obeys.

        Returns what was checked out. The auditor's earlier tests lie beside it.
        """
        private_git = self.head.tree.private_git
        changes = await private_git.changes(base, head)
        restored = {change.path: change.before for change in changes if matches(change.path, AGENT_FILES)}
        start = await private_git.edited(head, restored) if restored else head
        await self.head.provide(head, _BRANCH)
        await self.head.tree.checkout(start)
        tracked = await private_git.files(start)
        for path in earlier_tests.keys() - tracked.keys():
            write_inside(self.head.path, path, earlier_tests[path].encode())
        return start

    async def provide_base(self, base: str) -> Path | None:
        """Returns the script that runs a command on the base, or None if the base cannot be set up here."""
        try:
            await self.base.provide(base, _BRANCH)
        except SetupError:  # As when it starts a service whose port the head's tree has taken.
            return None
        await self.base.tree.checkout(base)
        own, heads = self.base.own_variables, self.head.own_variables
        variables = [f"unset {name}" for name in heads.keys() - own.keys()]
        variables += [f"export {name}={shlex.quote(value)}" for name, value in own.items()]
        head_path, base_path = (shlex.quote(tree.path.as_posix()) for tree in (self.head, self.base))
        notes = Notes(self.head.path / NOTES_FOLDER)
        notes.ensure()
        # What was carried or set up belongs to its own tree.
        kept = shlex.join(
            f"--exclude={path_pattern(path)}" for path in {*self.head.tree.kept, *self.base.tree.kept}
        )
        script = _SCRIPT.format(head=head_path, base=base_path, kept=kept, variables="\n".join(variables))
        notes.restore(_SCRIPT_NAME, script)
        return notes.path / _SCRIPT_NAME
