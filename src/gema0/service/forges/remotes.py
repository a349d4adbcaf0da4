"""A checkout's place on its forge: where it pushes to, and where its issues and requests are."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from gema0.core.backlog import IssueLabel
from gema0.core.errors import ConflictError, InputError
from gema0.core.text import clip, one_line, printable
from gema0.service.forges.addresses import address_of
from gema0.service.forges.logins import Login, of_project
from gema0.service.forges.protocol import Address, Forge, Issue
from gema0.service.installation import Installation
from gema0.workspace import environment, remote
from gema0.workspace.git import users_environment
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository

_LONGEST_ISSUE = 100_000
_CODE_OR_HIDDEN = re.compile(
    r"(?P<code>^(?P<fence>```|~~~)[\w-]* *\n.*?(?:^ {0,3}(?P=fence)|\Z)|(?<![`\\])`[^`\n]+`(?!`))"
    r"|<!--.*?(?:-->|\Z)"
    r"|^(?P<target> {0,3}\[(?P<link>[^][\n^]{1,999})\]: +\S++)(?: +[(\"'][^\n]*)? *$",
    re.DOTALL | re.MULTILINE,
)
_ISSUE_URL = re.compile(r"(https?://\S+?)(?:/-)?/(?:issues|work_items)/(\d{1,12})/?(?:[?#]\S*)?")


@dataclass(frozen=True)
class Remotes:
    repo: Repository
    login: Login
    origin: Address
    # As gh has it: with a remote called upstream, origin is a fork of that.
    upstream: Address

    @classmethod
    async def of(cls, repo: Repository, login: Login) -> Self:
        origin, upstream = [
            await repo.git("config", "--get", f"remote.{name}.url", ok=(0, 1))
            for name in ("origin", "upstream")
        ]
        if not origin:
            raise ConflictError(f"{repo.root} has no remote called origin. Add one with `git remote add`.")
        address = await login.locate(repo, origin)
        return cls(repo, login, address, await login.locate(repo, upstream) if upstream else address)

    @classmethod
    async def for_label(cls, app: Installation, repo: Repository, label: IssueLabel) -> Self:
        """With the login that the label was imported with, which serves only the remotes of that time."""
        remotes = await cls.of(repo, await of_project(app, label.project_id, or_own=label.by_operator))
        if label.address not in ("", remotes.addresses):
            raise ConflictError(
                f'The remotes of {repo.root.name} have changed since "{label.name}" was imported. Import it again.'
            )
        return remotes

    @cached_property
    def forge(self) -> Forge:
        return self.login.forge(self.upstream)

    @property
    def addresses(self) -> str:
        return " ".join(f"{each.host}/{each.path}" for each in dict.fromkeys([self.origin, self.upstream]))

    async def tip(self, branch: str) -> str | None:
        return await self._tip_of(f"refs/heads/{branch}", "origin")

    @property
    def target(self) -> str:
        """The name of the remote against which pull requests are opened."""
        return "origin" if self.upstream == self.origin else "upstream"

    async def target_tip(self, branch: str | None) -> str | None:
        """Fetches a branch of the target remote, or its default branch, and returns the tip."""
        ref = f"refs/heads/{branch}" if branch else "HEAD"
        if (tip := await self._tip_of(ref, self.target)) and await self.repo.find(tip) is None:
            options = (
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--no-auto-maintenance",
            )
            await self._git("fetch", *options, refs=[ref], name=self.target)
        return tip

    async def push(self, commit: str, branch: str, *, replacing: str | None) -> None:
        lease = f"--force-with-lease=refs/heads/{branch}:{replacing or ''}"
        options = ("--no-recurse-submodules", "--no-follow-tags", lease)
        await self._git("push", *options, refs=[f"{commit}:refs/heads/{branch}"])

    async def _tip_of(self, ref: str, name: str) -> str | None:
        said = await self._git("ls-remote", refs=[ref], name=name)
        return next(iter(re.findall(rf"^([0-9a-f]{{40,}})\s+{re.escape(ref)}$", said, re.MULTILINE)), None)

    async def _git(self, *options: str, refs: list[str], name: str = "origin") -> str:
        if self.login.grant is None:
            exec_env = ExecEnv(self.repo.root, users_environment())
            return await remote.call(exec_env, None, [*options, "--", name, *refs], anonymous=False)
        address = self.origin if name == "origin" else self.upstream
        self.login.forge(address)  # Refuses another host.
        exec_env = ExecEnv(self.repo.root, environment.inherited() | self.login.git_variables())
        url = f"https://{address.host}/{address.path}.git"
        return await remote.call(exec_env, "https", [*options, "--", url, *refs], anonymous=True)


async def read_issue(repo: Repository, login: Login, name: str) -> Issue:
    if found := _ISSUE_URL.fullmatch(name.strip()):
        return await login.forge(address_of(found[1])).issue(int(found[2]))
    if found := re.fullmatch(r"#?(\d{1,12})", name.strip()):
        return await (await Remotes.of(repo, login)).forge.issue(int(found[1]))
    raise InputError(f'"{one_line(name)}" names no issue. Give its number, or its address.')


def visible(text: str) -> str:
    """Leaves out what a reader of the page does not see: HTML comments, and definitions of links that nothing uses."""
    text = printable(text)
    names = Counter(name.casefold() for name in re.findall(r"\[([^][\n]{1,999})\]", text))

    def shown(found: re.Match[str]) -> str:
        is_used = found["link"] and found["link"] != "//" and names[found["link"].casefold()] > 1
        return found["code"] or (found["target"] if is_used else "")

    return _CODE_OR_HIDDEN.sub(shown, text).strip()


def goal_from(issue: Issue, more: str) -> str:
    body = visible(issue.body)
    return "\n\n".join(filter(None, [one_line(issue.title, 300), clip(body, _LONGEST_ISSUE), more.strip()]))
