"""Applies the guard's rules to the new product code, with what is known of the fixed tests."""

import asyncio
import re

from gema0.proof.change.roles import role_of
from gema0.proof.results import family_of
from gema0.proof.source.test_functions import TestFunction
from gema0.proof.steps.guard import RULES
from gema0.proof.steps.guard.protocol import RuleInput, examine
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.red_to_green import RedToGreen
from gema0.proof.steps.replay.step import Replayed

_EXPECTED_OUTPUT = re.compile(r"expected|golden|\.out$|answers?\b|\.snap$")


async def run(proof: Proof) -> StepResult:
    old, result = proof.result(Replayed).with_old_tests, proof.result(RedToGreen)
    new, probe = result.with_new_tests, result.probe
    functions: dict[str, list[TestFunction]] = {}
    for version in (new, old):
        tests = list({family_of(test): test for test in version.fixed}.values())
        await version.sources.load(tests)
        functions |= {family_of(test): version.sources.functions(test) for test in tests}
    for path in probe.scripts if proof.fixed_check else ():
        if script := old.sources.sources.get(path) or new.sources.sources.get(path):
            functions[path] = [TestFunction(script, script.root, script.root)]
    paths = [path for path in old.sources.files if role_of(path) in ("test", "support")]
    outputs = await old.sources.read(
        [p for p in paths if _EXPECTED_OUTPUT.search(p) and role_of(p) == "support"]
    )
    expected = {path: content.decode(errors="replace") for path, content in outputs.items()}
    subject = RuleInput(functions, paths + probe.scripts, expected, probe.order_dependent, proof.fixed_check)
    return StepResult(findings=await asyncio.to_thread(list, examine(RULES, proof.delta.product, subject)))
