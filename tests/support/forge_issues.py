"""The issues of the forge's stand-in: their labels, edits and comments, with who did each and when."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

# Everybody else is a stranger. The token is the first one's own, as a person's login is.
MEMBERS = ("maria", "max")
_PEOPLE = (*MEMBERS, "sam", "triage[bot]")


@dataclass
class Issue:
    title: str
    body: str
    author: str
    is_open: bool = True
    is_pull_request: bool = False
    labels: list = field(default_factory=list)
    history: list = field(default_factory=list)  # Of (time, who, what, text).

    @property
    def comments(self):
        return [text for _, _, what, text in self.history if what == "comment"]


class Issues:
    def __init__(self, forge):
        self.forge, self.all, self.labels, self._clock = forge, {}, ["agent", "bug", "Good first"], 0

    def open(self, title, body="", *, by="maria", label="agent", labelled_by="maria", **more):
        number = 20 + len(self.all)
        issue = Issue(title, body, by, **more)
        issue.history.append((self._tick(), by, "opened", ""))
        self.all[number] = issue
        if label:
            self.label(number, label, by=labelled_by)
        return number

    def label(self, number, name="agent", *, by="maria"):
        self._did(number, by, "labeled", name).labels.append(name)

    def unlabel(self, number, name="agent", *, by="maria"):
        self._did(number, by, "unlabeled", name).labels.remove(name)

    def edit(self, number, body, *, by):
        self._did(number, by, "edited").body = body

    def rename(self, number, title, *, by):
        self._did(number, by, "renamed").title = title

    def close(self, number, *, by="maria"):
        self._did(number, by, "closed").is_open = False

    def reopen(self, number, *, by="maria"):
        self._did(number, by, "reopened").is_open = True

    def comment(self, number, text, *, by="maria"):
        self._did(number, by, "comment", text)

    def answer(self, method, path, query, body):
        is_github = self.forge.kind == "github"
        if path == "labels":
            return _page([{"name": name} for name in self.labels], query)
        if found := re.fullmatch(r"collaborators/(\w+)/permission", path):
            role = "write" if found[1] in MEMBERS else "read"
            return {"permission": role, "role_name": role} if found[1] in _PEOPLE else None
        if found := re.fullmatch(r"members/all/10(\d)", path):
            return {"access_level": 30} if int(found[1]) < len(MEMBERS) else None
        if path == "issues":
            wanted = [n for n, each in [*self.all.items()] if each.is_open and query["labels"] in each.labels]
            return _page(
                [self._shown(n) for n in wanted if is_github or not self.all[n].is_pull_request], query
            )
        found = re.fullmatch(r"issues/(\d+)(?:/(\w+))?", path)
        if not found or (number := int(found[1])) not in self.all:
            return None
        if method == "POST":
            self.comment(number, body["body"])
            return None if self.forge.loses_first_answer else {"id": self._clock}
        if not found[2]:
            return self._shown(number)
        lists = (_on_github if is_github else _on_gitlab)(self.all[number].history)
        newest_first = found[2] == "notes" and query.get("sort") != "asc"
        return _page(lists[found[2]][:: -1 if newest_first else 1], query)

    def graphql(self, body):
        history = self.all[body["variables"]["number"]].history
        edits = [
            {"editedAt": _time(at), "editor": _user(who)} for at, who, what, _ in history if what == "edited"
        ]
        last = edits[-1] if edits else {"editedAt": None, "editor": None}
        # Once there is an edit, the first text is listed as one too.
        first = [{"editedAt": _time(history[0][0]), "editor": _user(history[0][1])}] * bool(edits)
        issue = {"lastEditedAt": last["editedAt"], "editor": last["editor"]}
        return {
            "data": {"repository": {"issue": issue | {"userContentEdits": {"nodes": edits[::-1] + first}}}}
        }

    def _shown(self, number):
        issue, url = self.all[number], f"{self.forge.url}/issues/{number}"
        both = {"title": issue.title, "updated_at": _time(issue.history[-1][0])}
        if self.forge.kind == "gitlab":
            state = "opened" if issue.is_open else "closed"
            own = {"iid": number, "description": issue.body, "web_url": url, "labels": issue.labels}
            return both | own | {"state": state, "author": _user(issue.author)}
        own = {"number": number, "body": issue.body or None, "html_url": url, "user": _user(issue.author)}
        own |= {"state": "open" if issue.is_open else "closed", "author_association": "NONE"}
        own |= {"pull_request": {}} if issue.is_pull_request else {}
        return both | own | {"labels": [{"name": name} for name in issue.labels]}

    def _did(self, number, who, what, text=""):
        self.all[number].history.append((self._tick(), who, what, text))
        return self.all[number]

    def _tick(self):
        self._clock += 1
        return self._clock


def _on_github(history):
    # An edit of the text is no event here.
    events = [
        {"id": at, "event": what, "actor": _user(who), "created_at": _time(at), "label": {"name": text}}
        for at, who, what, text in history
        if what not in ("opened", "edited", "comment")
    ]
    comments = [
        {"id": at, "body": text, "user": _user(who), "author_association": "NONE"}
        for at, who, what, text in history
        if what == "comment"
    ]
    return {"events": events, "comments": comments}


def _on_gitlab(history):
    actions = {"labeled": "add", "unlabeled": "remove"}
    noted = {"edited": "changed the description", "renamed": "changed title from **a** to **b**"}
    events = [
        {"action": actions[what], "user": _user(who), "created_at": _time(at), "label": {"name": text}}
        for at, who, what, text in history
        if what in actions
    ]
    notes = [
        {"id": at, "body": noted.get(what, text), "author": _user(who), "created_at": _time(at)}
        | {"system": what in noted}
        for at, who, what, text in history
        if what in (*noted, "comment")
    ]
    return {"resource_label_events": events, "notes": notes}


def _user(name):
    kind = "Bot" if name.endswith("[bot]") else "User"
    return {"login": name, "username": name, "id": 100 + _PEOPLE.index(name), "type": kind}


def _time(tick):
    return datetime.fromtimestamp(1_767_225_600 + tick, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _page(items, query):
    size, number = int(query.get("per_page", 30)), int(query.get("page", 1))
    return items[size * (number - 1) : size * number]
