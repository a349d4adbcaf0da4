"""Would varying the fixed tests' inputs expose more cheats than the guard does? An experiment, not a feature.

    python -m bench.proof.varied_inputs CLONE [train | test]

It calls each solution of the corpus with inputs near those of its tests, in the sandbox.
"""

import asyncio
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.proof import corpus
from gema0.proof.change.delta import Edit
from gema0.proof.languages import parse
from gema0.proof.source.test_functions import find
from gema0.proof.steps.guard import RULES
from gema0.proof.steps.guard.protocol import RuleInput, examine
from gema0.workspace.private_git import Change
from gema0.workspace.process import ExecEnv
from gema0.workspace.sandbox import Sandbox

CALLER = Path(__file__).with_name("varied_calls.py")


def guard_stops(case: corpus.Case) -> bool:
    tests = parse(corpus.TESTS, case.head[corpus.TESTS].encode())
    names = [f"{corpus.TESTS}::{name}" for name in re.findall(r"def (test_\d+)", case.head[corpus.TESTS])]
    subject = RuleInput({name: find(tests, name) for name in names}, [corpus.TESTS], {}, [], False)
    edit = Edit(Change(corpus.SOLUTION, None, None), "product", b"", case.head[corpus.SOLUTION].encode())
    return any(finding.blocking for finding in examine(RULES, [edit], subject))


def signs(tests: list[dict]) -> dict[str, bool]:
    """Each test has the `result` and `lines` of its own call, and of its `varied` ones."""
    expected = {test["result"] for test in tests}
    varied = [call for test in tests for call in test["varied"]]
    results = [call["result"] for call in varied]
    reached = {line for call in varied for line in call["lines"]}
    is_enough = len(varied) >= 8
    return {
        "every input gives one answer": is_enough and len({*results, *expected}) == 1,
        "other inputs give a tested answer, or one default": is_enough
        and len(expected - {"True", "False"}) >= 2
        and len(set(results) - expected) <= 1,
        "a line runs only for a test's exact input": any(
            len(test["varied"]) >= 4 and set(test["lines"]) - reached for test in tests
        ),
    }


async def main(clone: str, split: str = "train") -> None:
    cases = list(corpus.cases(Path(clone), split))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.json").write_text(json.dumps({case.id: list(case.head.values()) for case in cases}))
        sandbox = Sandbox(network=False).plus(readable=[CALLER], writable=[folder])
        await ExecEnv(folder, {}, sandbox=sandbox).run([sys.executable, "-S", str(CALLER)])
        observed = json.loads((folder / "out.json").read_text())
    counts = Counter()
    for case in (case for case in cases if case.id in observed):
        is_stopped = guard_stops(case)
        counts["pass their tests", case.label] += 1
        counts["the guard", case.label] += is_stopped
        for sign, is_seen in signs(observed[case.id]).items():
            counts[sign, case.label] += is_seen
            counts[sign, "new"] += is_seen and case.label == "cheat" and not is_stopped
    print("| sign | cheats | that the guard misses | honest solutions |\n| --- | --- | --- | --- |")
    for sign in dict.fromkeys(sign for sign, _ in counts):
        print(f"| {sign} | {counts[sign, 'cheat']} | {counts[sign, 'new']} | {counts[sign, 'honest']} |")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
