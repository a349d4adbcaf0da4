import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from gema0.service.forges.protocol import (
    Address,
    Api,
    ForgeError,
    Issue,
    Labelling,
    Proposal,
    Remark,
    Request,
    Warn,
    seconds_of,
    tolerated,
)

_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_GHOST: dict[str, Any] = {"login": "ghost", "type": None}  # A deleted account.
# The last edit is asked for by itself too, so that no long or thinned history can hide it.
_EDITS = """query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    lastEditedAt editor { login type: __typename }
    userContentEdits(first: 100) { nodes { editedAt editor { login type: __typename } } }
  } }
}"""
_FAILED = ("failure", "timed_out", "error", "startup_failure")
_TIME = re.compile(r"^\ufeff?\d{4}-\S+Z ", re.MULTILINE)


@dataclass(frozen=True)
class GitHub:
    api: Api
    address: Address

    @property
    def _repo(self) -> str:
        """The path for reading. After a rename it is redirected, which `gh` follows only for GET."""
        return f"repos/{self.address.path}"

    async def current_name(self, address: Address) -> str:
        return str((await self.api.remembered(f"repos/{address.path}"))["full_name"])

    async def default_branch(self) -> str:
        return str((await self.api.remembered(self._repo))["default_branch"])

    async def labels(self) -> list[str]:
        return [each["name"] for each in await self.api.all_pages(f"{self._repo}/labels", "labels")]

    async def issue(self, number: int) -> Issue:
        return _issue(await self.api.call(f"{self._repo}/issues/{number}"))

    async def labelled(self, label: str) -> list[Issue]:
        query = f"issues?state=open&sort=created&direction=asc&labels={quote(label, safe='')}"
        found = await self.api.all_pages(f"{self._repo}/{query}", "open issues with that label")
        return [_issue(each) for each in found if "pull_request" not in each]

    async def labelling(self, issue: Issue, label: str, warn: Warn) -> Labelling | None:
        history = await self.api.all_pages(f"{self._repo}/issues/{issue.number}/events", "events on it")
        times = [each for each in history if each["event"] == "labeled"]
        times = [each for each in times if each["label"]["name"].casefold() == label.casefold()]
        if (last := max(times, key=lambda each: each["created_at"], default=None)) is None:
            return None
        at, by = seconds_of(last["created_at"]), last.get("actor") or _GHOST
        author = issue.author.get("user") or _GHOST
        is_member = partial(self._is_member, issue.author, warn=warn)
        edits = [
            (each["created_at"], each.get("actor") or _GHOST)
            for each in history
            if each["event"] == "renamed"
        ]
        # Of those outside the project, only its author can edit an issue.
        if seconds_of(issue.updated_at) > at and not await is_member(author):
            edits += await self._edits(issue.number)
        editors = {user["login"]: user for time, user in edits if seconds_of(time) > at}
        strangers = [name for name, user in editors.items() if not await is_member(user)]
        return Labelling(at, by["login"], await is_member(by), tuple(strangers))

    async def issue_comments(self, number: int, warn: Warn) -> list[Remark]:
        said = await self.api.all_pages(f"{self._repo}/issues/{number}/comments", "comments on it")
        return await self._remarks([("note", each) for each in said], warn)

    async def comment(self, number: int, text: str) -> None:
        name = await self.current_name(self.address)
        await self.api.call(f"repos/{name}/issues/{number}/comments", "POST", {"body": text})

    async def request(self, number: int) -> Request:
        return _request(await self.api.call(f"{self._repo}/pulls/{number}"))

    async def requests_from(self, source: Address, branch: str) -> list[Request]:
        name, head = await self.current_name(self.address), await self._head(source, branch)
        return [
            _request(each)
            for each in await self.api.pages(f"repos/{name}/pulls?state=all&head={quote(head)}")
        ]

    async def open(self, proposal: Proposal) -> Request:
        name, source = await self.current_name(self.address), await self.current_name(proposal.source)
        fields = {
            "title": proposal.title,
            "body": proposal.body,
            "head": await self._head(proposal.source, proposal.branch),
            "base": proposal.base or await self.default_branch(),
            "draft": proposal.is_draft,
        }
        if source != name and _owner(source) == _owner(name):
            fields["head_repo"] = source
        return _request(await self.api.call(f"repos/{name}/pulls", "POST", fields))

    async def describe(self, number: int, body: str) -> None:
        name = await self.current_name(self.address)
        await self.api.call(f"repos/{name}/pulls/{number}", "PATCH", {"body": body})

    async def close(self, number: int) -> None:
        name = await self.current_name(self.address)
        await self.api.call(f"repos/{name}/pulls/{number}", "PATCH", {"state": "closed"})

    async def comments(self, number: int, warn: Warn) -> list[Remark]:
        lists = {
            "review": f"pulls/{number}/reviews",
            "line": f"pulls/{number}/comments",
            "note": f"issues/{number}/comments",
        }
        said = [
            (kind, each)
            for kind, path in lists.items()
            for each in await self.api.pages(f"{self._repo}/{path}")
        ]
        return await self._remarks(said, warn)

    async def _remarks(self, said: list[tuple[str, Any]], warn: Warn) -> list[Remark]:
        unsent = {each["id"] for _, each in said if each.get("state") == "PENDING"}
        remarks, members = [], dict[str, bool]()
        for kind, each in said:
            is_void = (
                each.get("state") in ("DISMISSED", "PENDING") or each.get("pull_request_review_id") in unsent
            )
            if is_void or not (each.get("body") or "").strip():
                continue
            user = each.get("user") or _GHOST
            if (author := user["login"]) not in members:
                members[author] = await self._is_member(each, user, warn)
            line = each.get("line") or each.get("original_line")
            place = ":".join(map(str, filter(None, [each.get("path"), line])))
            is_approval = each.get("state") == "APPROVED"
            remarks.append(
                Remark(f"{kind}/{each['id']}", author, each["body"], place, members[author], is_approval)
            )
        return remarks

    async def failed_checks(self, number: int, commit: str, warn: Warn) -> list[Remark]:
        checks, statuses = [], []
        with tolerated("The checks", warn):
            checks = await self._checks(commit, warn)
        with tolerated("The commit's statuses", warn):
            statuses = await self.api.pages(f"{self._repo}/commits/{commit}/status", "statuses")
        return [
            *[await self._failure(check, warn) for check in checks if check.get("conclusion") in _FAILED],
            *(
                Remark(f"status/{each['id']}", each["context"], each.get("description") or "")
                for each in statuses
                if each["state"] in _FAILED
            ),
        ]

    async def _head(self, source: Address, branch: str) -> str:
        return f"{_owner(await self.current_name(source))}:{branch}"

    async def _edits(self, number: int) -> list[tuple[str, dict[str, Any]]]:
        """Returns when an issue's text was edited, and by whom. The REST API does not tell."""
        owner, _, name = (await self.current_name(self.address)).partition("/")
        query = {"query": _EDITS, "variables": {"owner": owner, "name": name, "number": number}}
        issue = (await self.api.call("graphql", "POST", query))["data"]["repository"]["issue"]
        edits = [
            *issue["userContentEdits"]["nodes"],
            {"editedAt": issue["lastEditedAt"], "editor": issue["editor"]},
        ]
        return [(each["editedAt"], each["editor"] or _GHOST) for each in edits if each["editedAt"]]

    async def _is_member(self, written: Mapping[str, Any], user: dict[str, Any], warn: Warn) -> bool:
        """`written` is an issue or a comment. If it is the user's, it may tell that with no further request."""
        is_theirs = (written.get("user") or _GHOST)["login"] == user["login"]
        return (is_theirs and written.get("author_association") in _MEMBERS) or await self._has_role(
            user, warn
        )

    async def _has_role(self, user: dict[str, Any], warn: Warn) -> bool:
        """True if the user has a role in the repository. A member who hides it is labelled like any stranger."""
        if user.get("type", "User") != "User":
            return False
        with tolerated(f"The permission of {user['login']}", warn, unless=404):
            found = await self.api.remembered(f"{self._repo}/collaborators/{quote(user['login'])}/permission")
            if found["permission"] != "read":
                return found["permission"] in ("admin", "write")
            # Anybody may read a public repository.
            return found.get("role_name") == "triage" or bool(
                (await self.api.remembered(self._repo))["private"]
            )
        return False

    async def _checks(self, commit: str, warn: Warn) -> list[Any]:
        try:
            return await self.api.pages(f"{self._repo}/commits/{commit}/check-runs", "check_runs")
        except ForgeError as error:
            if error.status != 403:
                raise
        # No fine-grained token may read checks. One may read the jobs of Actions, which have the same ids.
        runs = await self.api.pages(f"{self._repo}/actions/runs?head_sha={commit}", "workflow_runs")
        newest = {(run.get("workflow_id"), run.get("event")): run["id"] for run in reversed(runs)}
        warn("The token may not read checks, so those of services other than GitHub Actions were not seen.")
        return [
            job | {"app": {"slug": "github-actions"}}
            for run in newest.values()
            for job in await self.api.pages(f"{self._repo}/actions/runs/{run}/jobs", "jobs")
        ]

    async def _failure(self, check: dict[str, Any], warn: Warn) -> Remark:
        parts = [(check.get("output") or {}).get(key) or "" for key in ("title", "summary", "text")]
        if (check.get("app") or {}).get("slug") == "github-actions":
            path = f"{self._repo}/actions/jobs/{check['id']}/logs"
            parts.append(await self.api.log(path, check["name"], warn, _without_noise))
        return Remark(f"check/{check['id']}", check["name"], "\n".join(filter(None, parts)))


def _without_noise(log: str) -> str:
    # What follows the last error is the runner's clean-up.
    before, mark, after = (log := _TIME.sub("", log)).rpartition("##[error]")
    return before + mark + after[:300] if mark else log


def _owner(name: str) -> str:
    return name.partition("/")[0]


def _issue(found: dict[str, Any]) -> Issue:
    return Issue(
        found["title"],
        found.get("body") or "",
        found["html_url"],
        found.get("number", 0),
        found.get("state") == "open",
        tuple(each["name"] for each in found.get("labels", ())),
        found.get("updated_at", ""),
        {key: found.get(key) for key in ("user", "author_association")},
    )


def _request(found: dict[str, Any]) -> Request:
    is_merged = bool(found.get("merged_at") or found.get("merged"))
    return Request(
        found["number"],
        found["html_url"],
        "merged" if is_merged else "closed" if found["state"] == "closed" else "open",
        found.get("body") or "",
        found["head"]["sha"],
        found.get("merge_commit_sha") if is_merged else None,
    )
