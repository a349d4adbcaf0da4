import json
from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, InProject, command, project_command, table
from gema0.cli.options import Architect, Priority, Remember
from gema0.core.bus import Task
from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.service.bus import tasks

app = typer.Typer()
Which = Annotated[str, typer.Argument(metavar="TASK", help="The end of its id.")]


@project_command(app)
async def add(
    me: Admin,
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What should be done.")],
    project: InProject = "",
    bus: Annotated[
        str | None, typer.Option("--bus", metavar="BUS", help="Where the project has several.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="Default: the remote's default branch.")
    ] = None,
    priority: Priority = None,
    runner: Annotated[
        str | None, typer.Option(metavar="NAME", help="The only runner that may take it.")
    ] = None,
    architect: Architect = None,
    key: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With the same key again, no second task is made.")
    ] = None,
) -> Output:
    """Leave a task for a runner."""
    new = me.request(tasks.NewTask, project_id=project, bus_id=bus, idempotency_key=key)
    return _shown((await tasks.create(me.app, me.user, new))[0])


@project_command(app, "list")
async def list_tasks(me: Admin, project: InProject = "") -> Output:
    """List the tasks, newest first."""
    return table(await tasks.listed(me.app, me.user, ALL, project), "id", "status", "reason", "goal")


@command(app, "show", task=tasks.find)
async def show_task(me: Admin, task: Which) -> Output:
    """Show how far a task has come."""
    return _shown(await tasks.get(me.app, me.user, task))


@command(app, task=tasks.find)
async def receipt(me: Admin, task: Which) -> Output:
    """Show a finished task's receipt."""
    found = await tasks.receipt(me.app, me.user, task)
    return Output(json.loads(found.document), found.markdown.rstrip())


@command(app, task=tasks.find)
async def resume(
    me: Admin,
    task: Which,
    keys: Annotated[
        list[str] | None, typer.Argument(metavar="KEY", help="After --approve: the findings to approve.")
    ] = None,
    message: Annotated[str | None, typer.Option(metavar="TEXT", help="For the agent's next turn.")] = None,
    remember: Remember = False,
    approve: Annotated[bool, typer.Option("--approve", help="Allow the changes to tests.")] = False,
) -> Output:
    """Let a blocked task go on."""
    if keys and not approve:
        raise InputError("Put a message after --message, in quotes; or put --approve before the keys.")
    params = me.request(tasks.TaskResumeRequest, approve=approve and not keys, approve_keys=keys)
    return _shown(await tasks.resume(me.app, me.user, task, params))


@command(app, task=tasks.find)
async def cancel(me: Admin, task: Which) -> Output:
    """End a task. Its work so far stays on its branch."""
    return _shown(await tasks.cancel(me.app, me.user, task))


def _shown(task: Task) -> Output:
    now = task.progress
    lines = [f"{task.id[-6:]}  {task.status}{f' on {now.runner}' if now else ''}  {one_line(task.goal)}"]
    if task.status in ("planning", "pending"):
        lines.append("It goes to the branch while `gema0 serve` runs and autonomy is on.")
    if now:
        lines += [f"  {each.number}. {one_line(each.summary, 60)}: {each.result}" for each in now.history]
        lines += [f"The work is on {now.branch}." if now.branch else "", now.pull_request or ""]
    return Output(task, "\n".join(filter(None, [*lines, task.detail])))
