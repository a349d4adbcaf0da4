from typing import Annotated

import typer

from gema0.cli.hook_call import respond
from gema0.cli.options import Json, Repo
from gema0.cli.shell import call, print_json, say
from gema0.service.hooks.protocols import PROTOCOLS

app = typer.Typer()
Agent = Annotated[str, typer.Argument(metavar="AGENT", help=f"One of: {', '.join(PROTOCOLS)}.")]


@app.command()
def install(agent: Agent, repo: Repo = None, as_json: Json = False) -> None:
    """Have Gema0 judge this agent's work in this repository, whenever it wants to stop."""
    from gema0.service.hooks import installing

    done = call(lambda app: installing.install(app, agent, repo))
    if as_json:
        return print_json(done)
    say(f"{'Added the hook to' if done.changed else 'The hook is already in'} {done.file}")
    if done.checks:
        checks = " and ".join(f"`{check}`" for check in done.checks)
        title = PROTOCOLS[done.agent].title
        say(f"From its next session, {title} is sent back if its work fails {checks} or fakes a pass.")
    for note in done.notes:
        say(note)
    return say(f"To undo this: gema0 hook remove {done.agent}")


@app.command()
def remove(agent: Agent, repo: Repo = None, as_json: Json = False) -> None:
    """Undo `hook install`, and keep every other setting."""
    from gema0.service.hooks import installing

    done = call(lambda app: installing.remove(app, agent, repo))
    print_json(done) if as_json else say(
        f"{'Removed the hook from' if done.changed else 'There is no hook of Gema0 in'} {done.file}"
    )


@app.command()
def reset(repo: Repo = None, as_json: Json = False) -> None:
    """Take the checkout as it is for the baseline, with any work that was not verified."""
    from gema0.service.hooks import events

    call(lambda app: events.reset(app, repo))
    print_json({"reset": True}) if as_json else say(
        "From the next prompt, work is judged from the checkout as it is."
    )


@app.command()
def start(agent: Agent, as_json: Json = False) -> None:
    """Note the checkout. The agent calls this when a session or a turn starts."""
    respond("start", agent)


@app.command()
def stop(agent: Agent, as_json: Json = False) -> None:
    """Judge what has changed. The agent calls this when it wants to stop."""
    respond("stop", agent)
