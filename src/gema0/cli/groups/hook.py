from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli.command import Output, command
from gema0.cli.hook_call import respond
from gema0.cli.options import Json, Repo
from gema0.service.hooks.protocols import PROTOCOLS

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()
Agent = Annotated[str, typer.Argument(metavar="AGENT", help=f"One of: {', '.join(PROTOCOLS)}.")]


@command(app)
async def install(installation: "Installation", agent: Agent, repo: Repo = None) -> Output:
    """Have Gema0 judge this agent's work in this repository, whenever it wants to stop."""
    from gema0.service.hooks import installing

    done = await installing.install(installation, agent, repo)
    lines = [f"{'Added the hook to' if done.changed else 'The hook is already in'} {done.file}"]
    if checks := " and ".join(f"`{check}`" for check in done.checks):
        title = PROTOCOLS[done.agent].title
        lines.append(
            f"From its next session, {title} is sent back if its work fails {checks} or fakes a pass."
        )
    return Output(done, "\n".join([*lines, *done.notes, f"To undo this: gema0 hook remove {done.agent}"]))


@command(app)
async def remove(installation: "Installation", agent: Agent, repo: Repo = None) -> Output:
    """Undo `hook install`, and keep every other setting."""
    from gema0.service.hooks import installing

    done = await installing.remove(installation, agent, repo)
    return Output(
        done, f"{'Removed the hook from' if done.changed else 'There is no hook of Gema0 in'} {done.file}"
    )


@command(app)
async def reset(installation: "Installation", repo: Repo = None) -> Output:
    """Take the checkout as it is for the baseline, with any work that was not verified."""
    from gema0.service.hooks import events

    await events.reset(installation, repo)
    return Output({"reset": True}, "From the next prompt, work is judged from the checkout as it is.")


@app.command()
def start(agent: Agent, as_json: Json = False) -> None:
    """Note the checkout. The agent calls this when a session or a turn starts."""
    respond("start", agent)


@app.command()
def stop(agent: Agent, as_json: Json = False) -> None:
    """Judge what has changed. The agent calls this when it wants to stop."""
    respond("stop", agent)
