"""As much of GitHub's and GitLab's REST APIs as Gema0 uses, with the repository, behind TLS on the loopback interface.

The real `gh`, `glab` and git talk to it. Where their manuals or their source say that a forge is awkward, so is this.
"""

import base64
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.checkout import Checkout
from tests.support.forge_issues import Issues
from tests.support.git_servers import GitBackend, https_server
from tests.support.programs import require

TOKEN = "a-made-up-forge-token"
_API = re.compile(r"/api/v[34]/(?:repos/([^/]+/[^/]+)|(?:projects|repositories)/([^/]+))/?(.*)")
_LONGEST_BODY = 65_536


class Refusal(NamedTuple):
    status: int
    message: str
    location: str = ""


class Comment(NamedTuple):
    text: str
    # Such a member hides their membership, so GitHub calls them a contributor.
    is_by_member: bool
    author: str = ""
    review: str = ""  # On GitHub it is the text of a review in this state.


@dataclass
class Forge:
    kind: str
    remote: Checkout
    host: str = ""
    name: str = "acme/app"  # After a change of it, the remote's URL is an old one.
    # The pull requests, with the fields that they were last sent, and their `state` once they have ended.
    requests: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    failed_log: str | None = None  # On GitLab, of a job in a child pipeline.
    issue: tuple = ("", "")
    tokens: set = field(default_factory=set)  # Those that it has been shown.
    forbidden: str = ""  # The paths that the token has no right to, as a pattern.
    loses_first_answer: bool = False

    def __post_init__(self):
        self.issues = Issues(self)

    @property
    def url(self):
        return f"https://{self.host}/{self.name}"

    @property
    def bodies(self):
        return [each[self._body] for each in self.requests]

    @property
    def _body(self):
        return "body" if self.kind == "github" else "description"

    def edit_description(self, old, new):
        """As a browser does, which ends each line with CRLF."""
        assert old in self.bodies[-1]
        self.requests[-1][self._body] = re.sub(r"\r?\n", "\r\n", self.bodies[-1].replace(old, new, 1))

    def merge(self):
        """Squashes the newest request into main, and deletes its branch."""
        request = self.requests[-1]
        branch = _branch_of(request)
        merged = self.remote.git("commit-tree", f"{branch}^{{tree}}", "-p", "main", "-m", request["title"])
        request |= {"state": "merged", "merged": merged, "sha": self.remote.git("rev-parse", branch)}
        self.remote.git("update-ref", "refs/heads/main", merged)
        self.remote.git("branch", "-D", branch)

    def answer(self, method, name, path, query, body):
        if name not in ("7", "acme/app", self.name):
            return None
        if name not in ("7", self.name):
            if self.kind == "gitlab" and method != "GET":
                return Refusal(405, "Non GET methods are not allowed for moved projects")
            by_id = "v3/repositories/7" if self.kind == "github" else "v4/projects/7"
            rest = f"/{path}" * bool(path) + "?" + "&".join(f"{key}={value}" for key, value in query.items())
            return Refusal(301 if method == "GET" else 307, "Moved", f"https://{self.host}/api/{by_id}{rest}")
        if self.forbidden and re.search(self.forbidden, path):
            return Refusal(403, "Resource not accessible by personal access token")
        if found := re.fullmatch(r"(?:pulls|merge_requests)(?:/(\d+))?", path):
            return self._about_requests(method, int(found[1] or 0), query, body)
        if (found := self.issues.answer(method, path, query, body)) is not None:
            return found
        title, text = self.issue
        routes = {
            "": {"id": 7, "default_branch": "main", "full_name": self.name, "private": False},
            "issues/12": {"title": title, self._body: text} | self._link("issues/12"),
            **(self._github() if self.kind == "github" else self._gitlab()),
        }
        return next((found for form, found in routes.items() if re.fullmatch(form, path)), None)

    def _about_requests(self, method, number, query, body):
        owner = self.name.partition("/")[0]
        if len(body.get(self._body, "")) > _LONGEST_BODY or not body.get("head", owner).startswith(owner):
            return Refusal(422, "Validation Failed")
        if method == "POST":
            if any(_branch_of(each) == _branch_of(body) and not each.get("state") for each in self.requests):
                return Refusal(422, "A pull request already exists")
            self.requests.append(body)
            return None if self.loses_first_answer else self._shown(len(self.requests))
        if number:
            self.requests[number - 1].update(body)
            return self._shown(number)
        return [
            self._shown(number)
            for number, each in reversed(list(enumerate(self.requests, 1)))
            if query.get("head", query.get("source_branch"))
            in (_branch_of(each), f"{owner}:{_branch_of(each)}")
            and (query.get("state") == "all" or not each.get("state"))
        ]

    def _shown(self, number):
        sent = self.requests[number - 1]
        state = sent.get("state")
        sha = sent.get("sha") or self.remote.git(
            "branch", "--list", "--format=%(objectname)", _branch_of(sent)
        )
        both = {self._body: sent[self._body]} | self._link(f"pull/{number}")
        if self.kind == "github":
            # Until it is merged, this is the commit of a trial merge.
            merge = {
                "merge_commit_sha": sent.get("merged", sha),
                "merged_at": sent.get("merged") and "2026-01-01",
            }
            return (
                both
                | merge
                | {"number": number, "state": "closed" if state else "open", "head": {"sha": sha}}
            )
        merge = {"merge_commit_sha": None, "squash_commit_sha": sent.get("merged"), "sha": sha}
        ours = {"source_project_id": 7, "head_pipeline": {"id": 3, "project_id": 7}}
        return both | merge | ours | {"iid": number, "state": state or "opened"}

    def _link(self, path):
        return {"html_url" if self.kind == "github" else "web_url": f"{self.url}/{path}"}

    def _numbered(self):
        comments = (Comment(*each) for each in self.comments)
        return [(n, each._replace(author=each.author or f"user{n}")) for n, each in enumerate(comments)]

    def _github(self):
        lines, reviews, people = [], [], {}
        for n, each in self._numbered():
            user = {"login": each.author, "type": "Bot" if each.author.endswith("[bot]") else "User"}
            said = {"id": n, "body": each.text, "user": user, "author_association": "CONTRIBUTOR"}
            place = {"state": each.review} if each.review else {"path": "stats.py", "line": 3}
            (reviews if each.review else lines).append(said | place)
            role = "write" if each.is_by_member else "read"  # Anybody may read a public repository.
            if user["type"] == "User":
                people[f"collaborators/{each.author}/permission"] = {"permission": role, "role_name": role}
        job = [{"id": 5, "name": "lint", "conclusion": "failure"}] * bool(self.failed_log)
        log = "\ufeff" + "".join(
            f"2026-01-01T00:00:00.0000000Z {line}\n"
            for line in (
                "\x1b[36;1mruff check\x1b[0m",
                f"\x1b[31m{self.failed_log}\x1b[0m",
                "##[error]Process completed with exit code 1.",
                *["Post job cleanup."] * 300,
            )
        )
        return people | {
            r"pulls/\d/comments": lines,
            r"pulls/\d/reviews": reviews,
            r"issues/\d/comments": [],
            r"commits/\w+/check-runs": {"check_runs": [j | {"app": {"slug": "github-actions"}} for j in job]},
            r"commits/\w+/status": {"statuses": []},
            # The first was run again since, as the second.
            "actions/runs": {"workflow_runs": [{"id": n, "workflow_id": 1, "event": "push"} for n in (4, 3)]},
            "actions/runs/4/jobs": {"jobs": job},
            "actions/runs/3/jobs": {"jobs": [{"id": 2, "name": "outdated", "conclusion": "failure"}]},
            "actions/jobs/5/logs": log,
        }

    def _gitlab(self):
        place = {"position": {"new_path": "stats.py", "new_line": 3}}
        notes = [
            {"id": n, "body": each.text, "author": {"id": n, "username": each.author}} | place
            for n, each in self._numbered()
        ]
        members = {
            f"members/all/{n}": {"access_level": 30} for n, each in self._numbered() if each.is_by_member
        }
        # With no `strategy`, a trigger job passes as soon as its pipeline is made.
        child = {"id": 4, "project_id": 7, "status": "failed" if self.failed_log else "success"}
        return members | {
            r"merge_requests/\d/notes": notes,
            "pipelines/3/jobs|pipelines/4/bridges": [],
            "pipelines/3/bridges": [
                {"id": 9, "name": "child", "status": "success", "downstream_pipeline": child}
            ],
            "pipelines/4/jobs": [{"id": 5, "name": "lint"}] * bool(self.failed_log),
            "jobs/5/trace": f"section_start:1:script\r\x1b[0K\x1b[31;1m{self.failed_log}\x1b[0;m\n",
        }


def _branch_of(request):
    return request.get("source_branch") or request["head"].partition(":")[2]


@contextmanager
def forge(kind, repo, folder, monkeypatch, *, logged_in=True):
    """Makes it the checkout's origin. With `logged_in`, the user has a login there."""
    require({"github": "gh", "gitlab": "glab"}[kind], "see .ci/run")
    (folder / "acme").mkdir(parents=True)
    repo.git("clone", "-q", "--bare", ".", folder / "acme/app.git")
    state = Forge(kind, Checkout(folder / "acme/app.git"))
    for branch in state.remote.git("for-each-ref", "--format=%(refname)", "refs/heads/gema0").split():
        state.remote.git("update-ref", "-d", branch)
    state.remote.git("config", "http.receivepack", "true")

    class Handler(GitBackend):
        def do_GET(self):  # noqa: N802 - named by http.server
            scheme, _, secret = (
                self.headers["Authorization"] or f"token {self.headers['Private-Token']}"
            ).partition(" ")
            state.tokens.add(
                base64.b64decode(secret).decode().partition(":")[2] if scheme == "Basic" else secret
            )
            url = urlsplit(self.path)
            if url.path == "/api/graphql":
                answer = state.issues.graphql(json.loads(self.body()))
            elif found := _API.fullmatch(url.path):
                name, sent = unquote(found[1] or found[2]), json.loads(self.body() or "{}")
                answer = state.answer(self.command, name, found[3], dict(parse_qsl(url.query)), sent)
            else:
                super().do_GET()
                return
            refusal = Refusal(404, "Not Found") if answer is None else answer
            if is_refused := isinstance(refusal, Refusal):
                answer = {"message": refusal.message}
            is_text = isinstance(answer, str)
            content = (answer if is_text else json.dumps(answer)).encode()
            self.send_response(refusal.status if is_refused else 200)
            if is_refused and refusal.location:
                self.send_header("Location", refusal.location)
            self.send_header("Content-Type", "text/plain" if is_text else "application/json")
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)

        def do_PATCH(self):  # noqa: N802 - named by http.server
            self.do_GET()

        def do_PUT(self):  # noqa: N802 - named by http.server
            self.do_GET()

    with https_server(folder, Handler) as (url, certificate):
        state.host = urlsplit(url).netloc
        repo.git("config", "remote.origin.url", f"{state.url}.git")
        variables = dict.fromkeys(("SSL_CERT_FILE", "GIT_SSL_CAINFO"), certificate) | {
            "NO_PROXY": "127.0.0.1"
        }
        variables |= dict.fromkeys(("GH_CONFIG_DIR", "GLAB_CONFIG_DIR"), folder / "config")
        variables |= {"GITLAB_HOST" if kind == "gitlab" else "GH_HOST": state.host, "GH_TELEMETRY": "false"}
        variables |= dict.fromkeys(("GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"), TOKEN) if logged_in else {}
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        yield state
