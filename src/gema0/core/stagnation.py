"""Tells a run that is working from one that is spinning. Judged per iteration, never within a turn."""

import hashlib
import re

from gema0.core.limits import Limits
from gema0.core.report import Report
from gema0.core.run import Stagnation
from gema0.core.verdict import Verdict

_REMEMBERED_TREES = 32
# Timings, addresses and temporary names differ between two runs of the same failure.
_NOISE = re.compile(r"\b0x[0-9a-f]+|\b\d+(\.\d+)? ?m?s\b|\b\d\d:\d\d:\d\d\S*|/tmp/\S+|duration_ms\W+[\d.]+")


def with_tree(seen: Stagnation, tree: str) -> Stagnation:
    if tree in seen.trees:
        return seen.replace(is_new_tree=False)
    return seen.replace(trees=(*seen.trees, tree)[-_REMEMBERED_TREES:], is_new_tree=True, model_calls=0)


def with_review(seen: Stagnation, report: Report | None, verdict: Verdict, advice: str) -> Stagnation:
    failures = _failures(verdict)
    report_hash = _digest(report.model_dump_json() if report else "")
    failures_hash, brief_hash = _digest(failures), _digest(failures + advice)
    repeated = (report_hash, failures_hash) == (seen.report_hash, seen.failures_hash)
    # Many `partial` turns with passing checks are a long job, not a repeated complaint.
    complains = bool(failures or advice)
    return seen.replace(
        report_hash=report_hash,
        failures_hash=failures_hash,
        brief_hash=brief_hash,
        same_hash=seen.same_hash + 1 if repeated or not seen.is_new_tree else 0,
        same_brief=(seen.same_brief + 1 if brief_hash == seen.brief_hash else 1) if complains else 0,
    )


def forgiven(seen: Stagnation) -> Stagnation:
    return seen.replace(same_hash=0, same_brief=0, model_calls=0)


def complaint(seen: Stagnation, limits: Limits) -> str | None:
    if seen.same_hash >= limits.max_same_hash:
        what = "the same report and the same failures" if seen.is_new_tree else "nothing new in the code"
        return f"{seen.same_hash} iterations in a row brought {what}."
    if seen.same_brief >= limits.max_same_brief:
        return f"{seen.same_brief} iterations in a row ended in the same failures and advice."
    return None


def _failures(verdict: Verdict) -> str:
    if verdict.status == "verified":
        return ""
    tests = [f"{failure.test} {failure.message}" for failure in verdict.tests.failures]
    checks = [f"{c.command} {c.exit_code} {'' if tests else c.output}" for c in verdict.checks if c.exit_code]
    findings = [f"{finding.kind} {finding.path} {finding.test}" for finding in verdict.blocking]
    return _NOISE.sub("", "\n".join([str(verdict.tests.failed), *sorted(tests), *checks, *findings]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
