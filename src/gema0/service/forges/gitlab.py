import re
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from gema0.service.forges.protocol import (
    Address,
    Api,
    Issue,
    Labelling,
    Proposal,
    Remark,
    Request,
    Warn,
    seconds_of,
    tolerated,
)

_REPORTER, _MOST_PIPELINES = 20, 50
_NO_EDIT = re.compile("mentioned in |marked this issue as related to ")
# The marks of folded sections, and the time and stream that a newer runner puts before each line.
_NOISE = re.compile(r"section_(?:start|end):\d+:\S+|^\d{4}-\S+Z \d\d[OE][ +]", re.MULTILINE)


@dataclass(frozen=True)
class GitLab:
    api: Api
    address: Address

    async def current_name(self, address: Address) -> str:
        """Returns the project's number. Under a former path, GitLab refuses all but GET."""
        return str((await self._about(address))["id"])

    async def default_branch(self) -> str:
        return str((await self._about(self.address))["default_branch"])

    async def labels(self) -> list[str]:
        return [
            each["name"] for each in await self.api.all_pages(f"{await self._project()}/labels", "labels")
        ]

    async def issue(self, number: int) -> Issue:
        return _issue(await self.api.call(await self._issue_path(number)))

    async def labelled(self, label: str) -> list[Issue]:
        query = f"issues?state=opened&order_by=created_at&sort=asc&labels={quote(label, safe='')}"
        found = await self.api.all_pages(f"{await self._project()}/{query}", "open issues with that label")
        # "None" and "Any" are no labels to the filter.
        return [issue for issue in map(_issue, found) if issue.is_open_with(label)]

    async def labelling(self, issue: Issue, label: str, warn: Warn) -> Labelling | None:
        path = await self._issue_path(issue.number)
        history = await self.api.all_pages(f"{path}/resource_label_events", "changes of its labels")
        times = [
            each for each in history if each["action"] == "add" and (each["label"] or {}).get("name") == label
        ]
        last = max(times, key=lambda each: seconds_of(each["created_at"]), default=None)
        if last is None or last["user"] is None:
            return None
        at, notes = (
            seconds_of(last["created_at"]),
            await self.api.all_pages(f"{path}/notes", "comments on it"),
        )
        # An edit that also ticks a box is noted only as the tick, so any note but a mention counts as one.
        editors = {
            note["author"]["username"]: note["author"]
            for note in notes
            if note.get("system") and seconds_of(note["created_at"]) > at and not _NO_EDIT.match(note["body"])
        }
        strangers = [name for name, user in editors.items() if not await self._is_member(user, warn)]
        return Labelling(
            at, last["user"]["username"], await self._is_member(last["user"], warn), tuple(strangers)
        )

    async def issue_comments(self, number: int, warn: Warn) -> list[Remark]:
        path = f"{await self._issue_path(number)}/notes?sort=asc"
        # An internal note is not for the agent, whose words may become public.
        notes = [
            each for each in await self.api.all_pages(path, "comments on it") if not each.get("internal")
        ]
        return await self._remarks(notes, warn)

    async def comment(self, number: int, text: str) -> None:
        await self.api.call(f"{await self._issue_path(number)}/notes", "POST", {"body": text})

    async def request(self, number: int) -> Request:
        return _request(await self.api.call(await self._merge_request(number)))

    async def requests_from(self, source: Address, branch: str) -> list[Request]:
        query = f"{await self._project()}/merge_requests?state=all&source_branch={quote(branch, safe='')}"
        source_id = (await self._about(source))["id"]
        return [
            _request(each) for each in await self.api.pages(query) if each["source_project_id"] == source_id
        ]

    async def open(self, proposal: Proposal) -> Request:
        target = await self._about(self.address)
        fields = {
            "title": "Draft: " * proposal.is_draft + proposal.title,
            "description": proposal.body,
            "source_branch": proposal.branch,
            "target_branch": proposal.base or target["default_branch"],
            "target_project_id": target["id"],
        }
        source = await self.current_name(proposal.source)
        return _request(await self.api.call(f"projects/{source}/merge_requests", "POST", fields))

    async def describe(self, number: int, body: str) -> None:
        await self.api.call(await self._merge_request(number), "PUT", {"description": body})

    async def close(self, number: int) -> None:
        await self.api.call(await self._merge_request(number), "PUT", {"state_event": "close"})

    async def comments(self, number: int, warn: Warn) -> list[Remark]:
        notes = await self.api.pages(f"{await self._merge_request(number)}/notes?sort=asc")
        return await self._remarks(notes, warn)

    async def _remarks(self, notes: list[Any], warn: Warn) -> list[Remark]:
        remarks, members = [], dict[int, bool]()
        for note in (note for note in notes if not (note.get("system") or note.get("resolved"))):
            position, author = note.get("position") or {}, note["author"]
            if author["id"] not in members:
                members[author["id"]] = await self._is_member(author, warn)
            place = ":".join(map(str, filter(None, [position.get("new_path"), position.get("new_line")])))
            remarks.append(
                Remark(f"note/{note['id']}", author["username"], note["body"], place, members[author["id"]])
            )
        return remarks

    async def failed_checks(self, number: int, commit: str, warn: Warn) -> list[Remark]:
        first = (await self.api.call(await self._merge_request(number))).get("head_pipeline")
        pipelines, remarks = [first] if first else [], list[Remark]()
        for count, pipeline in enumerate(pipelines):  # The list grows by each one's children.
            if count == _MOST_PIPELINES:
                warn(f"Only the first {count} pipelines were read.")
                break
            project = f"projects/{pipeline.get('project_id') or first['project_id']}"
            path = f"{project}/pipelines/{pipeline['id']}"
            with tolerated(f"The pipeline {pipeline['id']}", warn):
                for job in _binding(await self.api.pages(f"{path}/jobs?scope[]=failed")):
                    trace = f"{project}/jobs/{job['id']}/trace"
                    log = await self.api.log(trace, job["name"], warn, partial(_NOISE.sub, ""))
                    remarks.append(Remark(f"job/{job['id']}", job["name"], log))
                # Also those that passed: by default a trigger job does not wait for its pipeline.
                for trigger in _binding(await self.api.pages(f"{path}/bridges")):
                    if child := trigger.get("downstream_pipeline"):
                        pipelines.append(child)
                    elif trigger["status"] == "failed":
                        why = f"It started no pipeline: {trigger.get('failure_reason') or 'no reason is given'}."
                        remarks.append(Remark(f"job/{trigger['id']}", trigger["name"], why))
        return remarks

    async def _about(self, address: Address) -> Any:
        return await self.api.remembered(f"projects/{quote(address.path, safe='')}")

    async def _project(self) -> str:
        return f"projects/{await self.current_name(self.address)}"

    async def _issue_path(self, number: int) -> str:
        return f"{await self._project()}/issues/{number}"

    async def _merge_request(self, number: int) -> str:
        return f"{await self._project()}/merge_requests/{number}"

    async def _is_member(self, user: dict[str, Any], warn: Warn) -> bool:
        with tolerated(f"The role of {user['username']}", warn, unless=404):
            member = await self.api.remembered(f"{await self._project()}/members/all/{user['id']}")
            return bool(member["access_level"] >= _REPORTER)
        return False


def _issue(found: dict[str, Any]) -> Issue:
    return Issue(
        found["title"],
        found.get("description") or "",
        found["web_url"],
        found.get("iid", 0),
        found.get("state") == "opened",
        tuple(found.get("labels", ())),
        found.get("updated_at", ""),
        found.get("author") or {},
    )


def _binding(jobs: list[Any]) -> list[Any]:
    return [job for job in jobs if not job.get("allow_failure")]


def _request(found: dict[str, Any]) -> Request:
    state = found["state"]
    # A fast-forward makes no commit of its own.
    merged_as = found.get("merge_commit_sha") or found.get("squash_commit_sha") or found["sha"]
    return Request(
        found["iid"],
        found["web_url"],
        # A request is locked while it is being merged.
        "open" if state == "opened" else "closed" if state == "closed" else "merged",
        found.get("description") or "",
        found["sha"],
        merged_as if state == "merged" else None,
    )
