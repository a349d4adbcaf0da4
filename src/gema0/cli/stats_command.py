from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import Output, command
from gema0.core.errors import InputError
from gema0.core.text import aligned, format_duration, one_line

if TYPE_CHECKING:
    from gema0.service.admin.outcomes import Outcomes
    from gema0.service.admin.stats import AgentStats, Share
    from gema0.service.installation import Installation

app = typer.Typer()
_COLUMNS = "AGENT,MODEL,RUNS,VERIFIED,ACCEPTED,TURNS/RUN,TIME/RUN,COST/VERIFIED,FALSE CLAIMS"
_FATES = ("runs", "accepted", "followed_up", "discarded", "reverted", "landed_by_itself", "undecided")


@command(app)
async def stats(
    installation: "Installation",
    repo: options.Repo = None,
    everything: Annotated[bool, typer.Option("--all", help="Count the runs of all repositories.")] = False,
) -> Output:
    """Show how each agent and model has done, and what became of finished work."""
    from gema0.service.admin import stats as counting
    from gema0.service.runs.status import repository_here
    from gema0.workspace.repository import Repository

    if repo and everything:
        raise InputError("Give only one of --repo and --all.")
    is_all = everything or not (repo or (repository_here() / ".git").exists())
    root = None if is_all else (await Repository.open(repo or repository_here())).root
    place, found = root or "all repositories", await counting.for_repository(installation, root)
    if not found.agents:
        return Output(
            [], f"No run has ended yet in {place}." + " `--all` counts the others." * bool(found.repositories)
        )
    lines = aligned([_COLUMNS.split(","), *map(_cells, found.agents)])
    no_ranking = " This is no ranking: agents get the same goal only in a race." * (len(found.agents) > 1)
    lines.append(f"\nRuns in {place}.{no_ranking}")
    if any(row.verified.percent is None for row in found.agents):
        lines.append(f"A share gets a percentage once there are {counting.FEWEST_FOR_A_SHARE} cases.")
    if found.outcomes:
        lines += ["", *_outcome_lines(found.outcomes)]
    return Output(found.agents, "\n".join(lines))


def _outcome_lines(rows: list["Outcomes"]) -> list[str]:
    table = [[name.replace("_", " ").upper() for name in ("assurance", *_FATES)]]
    table += [[row.group.replace("_", " "), *(str(getattr(row, name)) for name in _FATES)] for row in rows]
    rule = (
        "Within rule are the proven runs that landed by [auto_land], or would have."
        if rows[-1].group == "within_rule"
        else '[auto_land] with to = "nowhere" adds a row for the runs that would have landed by themselves.'
    )
    return [*aligned(table), f"\nAccepted is by a person, with no follow-up. {rule}"]


def _cells(row: "AgentStats") -> list[str]:
    price = row.cost_per_verified_usd
    cost = (
        "no price"
        if row.cost_usd is None
        else "-"
        if price is None
        else f"${price:.{2 if price >= 0.01 else 4}f}"
    )
    if price is not None and row.runs_without_price:
        cost += f" ({row.runs_without_price} with no price)"
    return [
        one_line(row.agent, 40),
        one_line(row.model or "-", 40),
        str(row.runs),
        _share(row.verified),
        _share(row.accepted),
        f"{row.turns / row.runs:.1f}",
        format_duration(row.seconds / row.runs),
        cost,
        _share(row.false_claims),
    ]


def _share(share: "Share") -> str:
    percent = "" if share.percent is None else f" ({share.percent}%)"
    return f"{share.count} of {share.of}{percent}" if share.of else "-"
