"""Which agent took which of a run's turns, and what they cost."""

from gema0.core.agent import AgentSpec
from gema0.core.frozen import Frozen

RATE_LIMITED = "It was rate-limited"


class AgentTurns(Frozen):
    """The turns that one agent took in a row. Time and cost include their proofs and audits."""

    agent: str
    model: str | None = None
    first: int = 1
    count: int = 0
    seconds: float = 0
    cost_usd: float | None = None
    # Reports of `done` that the proof or an audit's evidence refuted.
    false_claims: int = 0
    # Why the next agent took over.
    ended: str = ""

    @property
    def has_tried(self) -> bool:
        """True if the agent took a turn, or failed before it had ended one. A rate limit is no attempt."""
        return bool(self.count or (self.ended and not self.ended.startswith(RATE_LIMITED)))

    @property
    def line(self) -> str:
        last = self.first + self.count - 1
        taken = {0: "no turn", 1: f"turn {last}"}.get(self.count, f"turns {self.first} to {last}")
        name = f"{self.agent} ({self.model})" if self.model and self.model != self.agent else self.agent
        return f"{name}: {taken}. {self.ended}".strip()


Turns = tuple[AgentTurns, ...]


def totalled(turns: Turns, agent: AgentSpec, iteration: int, seconds: float, cost: float | None) -> Turns:
    """Gives `agent` whatever of the run's totals no earlier agent has."""
    last = turns[-1] if turns else None
    if last is None or last.ended or (last.agent, last.model) != (agent.name, agent.model):
        turns = (*turns, AgentTurns(agent=agent.name, model=agent.model))
    *earlier, now = turns
    taken, paid = sum(each.count for each in earlier), sum(each.cost_usd or 0 for each in earlier)
    is_measured = cost is not None and (cost > paid or not earlier)
    now = now.replace(
        first=taken + 1,
        count=max(0, iteration - taken),
        seconds=round(seconds - sum(each.seconds for each in earlier), 3),
        cost_usd=(cost or 0) - paid if is_measured else None,
    )
    return (*earlier, now)


def with_last(turns: Turns, **changes: object) -> Turns:
    return (*turns[:-1], turns[-1].replace(**changes))
