"""Todos, the plan, the work log and runs, as tools. An agent has the rights of the user who prompts it."""

from dataclasses import dataclass
from typing import Literal

from gema0.agents.tool import Tool, tool
from gema0.core.accounts import User
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Paging
from gema0.core.session import Session
from gema0.core.text import listed
from gema0.service.installation import Installation
from gema0.service.plans import plan_items
from gema0.service.projects import projects, transfers
from gema0.service.runs import runs
from gema0.service.sessions import handover, sessions
from gema0.service.sessions.briefing import item_line, todo_line
from gema0.store import lessons

Priority = Literal["high", "medium", "low"]
_ALL = Paging.model_construct(cursor=None, limit=2000)


@dataclass(frozen=True)
class SessionTools:
    app: Installation
    caller: User
    session: Session
    agent: str

    def all(self) -> list[Tool]:
        # A plan changes none of the user's files, and drawing one up is what `plan` mode is for.
        notes = (
            self.list_todos,
            self.add_todo,
            self.set_todo,
            self.read_plan,
            self.add_plan_item,
            self.change_plan_item,
        )
        return [
            *(tool("read", each) for each in (*notes, self.read_work_log)),
            tool("write", self.add_to_work_log),
            *(tool("run", each) for each in (self.start_run, self.git_clone, self.git_fetch, self.git_push)),
        ]

    async def list_todos(self) -> str:
        """List this session's todos."""
        page = await sessions.list_todos(self.app, self.caller, self.session.id, _ALL)
        return "\n".join(map(todo_line, page.items)) or "There are no todos."

    async def add_todo(self, content: str, plan_item: str = "") -> str:
        """Add a todo to this session. `plan_item` is the id of a plan item that it serves."""
        link = await self._item_id(plan_item) if plan_item else None
        new = sessions.NewTodo(content=content, plan_item_id=link)
        return todo_line(await sessions.save_todo(self.app, self.caller, self.session.id, None, new))

    async def set_todo(self, todo: str, status: Literal["pending", "in_progress", "done"]) -> str:
        """Set the status of a todo, by its id."""
        page = await sessions.list_todos(self.app, self.caller, self.session.id, _ALL)
        if (found := next((each for each in page.items if todo and each.id.endswith(todo)), None)) is None:
            raise NotFoundError(f'There is no todo "{todo}". Take an id from list_todos.')
        params = sessions.TodoChange(status=status)
        return todo_line(await sessions.save_todo(self.app, self.caller, self.session.id, found.id, params))

    async def read_plan(self) -> str:
        """List the items of the project's plan."""
        page = await plan_items.listed(self.app, self.caller, await self.project_id(), _ALL)
        return "\n".join(map(item_line, page.items)) or "The plan is empty."

    async def add_plan_item(
        self,
        title: str,
        description: str = "",
        priority: Priority = "medium",
        depends_on: tuple[str, ...] = (),
        checks: tuple[str, ...] = (),
    ) -> str:
        """Propose an item for the plan, for a person to approve. `checks` are commands that prove it."""
        after = [await self._item_id(name) for name in depends_on]
        new = plan_items.NewItem.model_validate(
            {
                "title": title,
                "description": description,
                "priority": priority,
                "depends_on": after,
                "checks": checks,
                "status": "proposed",
            }
        )
        return item_line(await plan_items.create(self.app, self.caller, await self.project_id(), new))

    async def change_plan_item(
        self,
        item: str,
        title: str = "",
        priority: Priority | None = None,
        depends_on: tuple[str, ...] | None = None,
    ) -> str:
        """Change a plan item, by its id. Only a verified run or a person makes one done."""
        after = None if depends_on is None else [await self._item_id(name) for name in depends_on]
        named = {"title": title or None, "priority": priority, "depends_on": after}
        params = plan_items.ItemChange.model_validate(
            {name: value for name, value in named.items() if value is not None}
        )
        return item_line(
            await plan_items.change(
                self.app, self.caller, await self.project_id(), await self._item_id(item), params
            )
        )

    async def read_work_log(self) -> str:
        """Read the latest entries of the project's work log."""
        project = await projects.get(self.app, self.caller, await self.project_id())
        page = await projects.read_log(self.app, self.caller, project.id, Paging(limit=50))
        learnt = await self.app.db.read(lessons.for_agent, lessons.in_project(project))
        lines = [*(f"{entry.author}: {entry.text}" for entry in page.items), learnt]
        return "\n".join(lines).strip() or "The log is empty."

    async def add_to_work_log(self, text: str) -> str:
        """Record what was done or decided, for everyone who works on the project later."""
        new = projects.NewLogEntry(text=text)
        await projects.add_to_log(self.app, self.caller, await self.project_id(), new, self.agent)
        return "Recorded."

    async def start_run(
        self,
        goal: str = "",
        plan_item: str = "",
        checks: tuple[str, ...] = (),
        repo_path: str = "",
        include_dirty: bool = False,
    ) -> str:
        """Hand a goal or a plan item to the verified loop. It works on a branch, and the user sees the result.

        It starts from HEAD. Set `include_dirty` if it should build on uncommitted edits, such as yours.
        """
        await self.project_id()
        options = (await self.run_options(goal, plan_item, checks, repo_path)).replace(
            include_dirty=include_dirty
        )
        run = await handover.start_run(self.app, self.caller, self.session.id, options)
        without = f" It lacks the uncommitted changes in {listed(run.left_out)}." * bool(run.left_out)
        return f"The run {run.id} is queued, for the branch {run.branch}.{without}"

    async def git_clone(self, url: str, repo_path: str = "") -> str:
        """Clone a repository into the workspace and register it. An SSH URL uses the key that is bound to you."""
        params = transfers.Clone(url=url, repo_path=repo_path or None, agent=self.agent)
        repo = await transfers.clone(self.app, self.caller, await self.project_id(), params)
        return f"Cloned into {repo.repo_path}."

    async def git_fetch(self, repo_path: str = ".") -> str:
        """Fetch from a registered repository's origin, with the SSH key that is bound to you."""
        await transfers.fetch(
            self.app, self.caller, await self.project_id(), repo_path, transfers.Transfer(agent=self.agent)
        )
        return "Fetched."

    async def git_push(self, repo_path: str = ".", branch: str = "") -> str:
        """Push a branch, by default the current one, to origin, with the SSH key that is bound to you."""
        params = transfers.Transfer(agent=self.agent, branch=branch or None)
        await transfers.push(self.app, self.caller, await self.project_id(), repo_path, params)
        return "Pushed."

    async def run_options(
        self, goal: str, plan_item: str, checks: tuple[str, ...], repo_path: str
    ) -> runs.RunOptions:
        item_id = await self._item_id(plan_item) if plan_item else None
        return runs.RunOptions.model_validate(
            {"goal": goal, "plan_item_id": item_id, "checks": checks, "repo_path": repo_path or None}
        )

    async def project_id(self) -> str:
        now = await sessions.get(self.app, self.caller, self.session.id)
        if now.project_id != self.session.project_id:
            raise ConflictError("The session has moved to another project, so nothing was done.")
        if now.project_id is None:
            raise InputError(
                "This session has no project. Ask the user to create or attach one.", code="WORKSPACE_NOT_SET"
            )
        return now.project_id

    async def _item_id(self, name: str) -> str:
        return (await plan_items.find(self.app, await self.project_id(), name)).id
