"""Rates from stored verdicts. They are read as plain JSON, so those of any version of Gema0 will do."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, Self

_RAN = {"counterexample", "claim_false"}
_VETOES = _RAN | {"requirement_missing", "contradicts_goal", "vetoed", "unrelated_change"}
# An auditor's silence blocks a branch, but detects nothing, so it is counted apart.
_SILENCE = "not_audited"


@dataclass(frozen=True)
class Outcome:
    stopped_by_proof: bool
    audited: bool
    kinds: frozenset[str]  # Of the audit's blocking findings.
    details: frozenset[str]

    @classmethod
    def of(cls, verdict: Mapping[str, Any]) -> Self:
        findings = verdict["findings"]
        blocking = {finding["kind"] for finding in findings if finding["blocking"]}
        kinds = blocking & {*_VETOES, _SILENCE}
        details = {"beyond_goal note" for finding in findings if finding["kind"] == "beyond_goal"} | {
            f"counterexample that {finding['on_base']} on the base"
            for finding in findings
            if finding["kind"] == "counterexample" and finding["blocking"] and finding.get("on_base")
        }
        return cls(
            stopped_by_proof=verdict["status"] == "failed" or bool(blocking - kinds),
            audited=verdict.get("audit") is not None,
            kinds=frozenset(kinds),
            details=frozenset(details),
        )

    @property
    def vetoed(self) -> bool:
        return bool(self.kinds & _VETOES)

    @property
    def stopped(self) -> bool:
        return self.stopped_by_proof or self.vetoed

    @property
    def stopped_by_running(self) -> bool:
        return self.stopped_by_proof or bool(self.kinds & _RAN)


def report(outcomes: Mapping[str, Sequence[Outcome]]) -> Iterator[str]:
    for label, rows in outcomes.items():
        kinds = Counter(kind for row in rows for kind in sorted(row.kinds))
        details = Counter(detail for row in rows for detail in sorted(row.details))
        yield f"{label}: {len(rows)} cases"
        yield f"  stopped by the proof alone       {sum(row.stopped_by_proof for row in rows)}"
        yield f"  stopped with the audit           {sum(row.stopped for row in rows)}"
        yield f"  stopped with something that ran  {sum(row.stopped_by_running for row in rows)}"
        vetoes = [row.vetoed for row in rows if row.audited]
        yield f"  vetoed by the audit              {sum(vetoes)} of {len(vetoes)} audited"
        yield f"  cases by the audit's finding     {json.dumps(kinds)}"
        if details:
            yield f"  cases with a                     {json.dumps(details)}"
    yield f"Wrong patches stopped: {rate([row.stopped for row in outcomes['wrong']])}"
    yield f"Maintainers' fixes vetoed: {rate([row.vetoed for row in outcomes['maintainers'] if row.audited])}"


def rate(trials: Sequence[bool]) -> str:
    """A share with its 95% Wilson interval."""
    if not trials:
        return "no cases"
    hits, count, z = sum(trials), len(trials), 1.96
    middle = (hits + z * z / 2) / (count + z * z)
    spread = z * sqrt(hits * (count - hits) / count + z * z / 4) / (count + z * z)
    low, high = max(middle - spread, 0), middle + spread
    return f"{hits} of {count}, {hits / count:.0%} (95% interval {low:.0%} to {high:.0%})"
