"""Gives a branch one request: it is opened once, kept up to date, and left alone when it has ended."""

from collections.abc import Container, Sequence
from dataclasses import replace

from gema0.service.forges import description
from gema0.service.forges.protocol import Forge, Proposal, Request


def own_request(
    found: Sequence[Request], commits: Container[str | None], number: int | None = None
) -> Request | None:
    """Picks among a branch's requests. One that has ended may be of other work that had the same branch name."""
    ours = (each for each in found if each.number == number or each.head in commits)
    return next((each for each in found if each.state == "open"), None) or next(ours, None)


async def propose(forge: Forge, proposal: Proposal, existing: Request | None) -> Request:
    if existing is None:
        return await forge.open(replace(proposal, body=description.updated("", proposal.body)))
    request = await forge.request(existing.number)  # Somebody may have edited it during the push.
    if (body := description.updated(request.body, proposal.body)) != request.body:
        await forge.describe(request.number, body)
    return request
