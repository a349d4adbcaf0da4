"""Asks an auditor, and checks its answer."""

import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.claims import CheckedClaim
from gema0.core.findings import Finding, Kind
from gema0.core.verdict import Audit
from gema0.loop.audit import conventions
from gema0.loop.audit.question import material, question
from gema0.loop.audit.subject import Subject
from gema0.loop.audit.trees import AuditTrees
from gema0.notes.audit_answer import AuditAnswer, could_pass_for_approval, parse_audit
from gema0.proof import check_claims
from gema0.proof.audit import counterexamples, new_files, statements
from gema0.proof.audit.counterexamples import MOST_TESTS, Failure, Trial
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import having
from gema0.proof.verdict import presentable


@dataclass(frozen=True)
class Auditing:
    name: str
    trees: AuditTrees
    checker: Checker
    mask: Callable[[str], str]

    async def run(
        self, subject: Subject, ask: Callable[[str], Awaitable[str]]
    ) -> tuple[AuditResult, Counterexamples]:
        """Returns the result, and all the tests that bind from now on."""
        private_git, base, head = self.checker.private_git, subject.base, subject.head
        plain = await self.checker.head_run(base, head)
        start = await self.trees.provide_head(base, head, subject.earlier_tests)
        script = await self.trees.provide_base(base)
        rules = await conventions.read(private_git, base, [file.path for file in subject.verdict.files])
        shown = self.mask(
            material(subject, self.mask(await private_git.diff(base, head)), rules, plain.results)
        )
        # An auditor that quotes the diff must not seem to say what the diff says.
        code = secrets.token_hex(3) if could_pass_for_approval(shown) else ""
        answer = parse_audit(await ask(question(subject, shown, script, code)), code)
        written, left_out = await new_files.read(
            private_git, start, await self.trees.head.tree.snapshot(), plain.results, subject.earlier_tests
        )
        files = _to_run(subject, {path: self.mask(text) for path, text in written.items()}, plain)
        trial = (
            await counterexamples.run(self.checker, base, head, plain, files) if files else Trial({}, {}, [])
        )
        return await self._checked(subject, answer, plain, trial, left_out)

    async def _checked(
        self, subject: Subject, answer: AuditAnswer, plain: SuiteRun, trial: Trial, left_out: Sequence[str]
    ) -> tuple[AuditResult, Counterexamples]:
        private_git, known = self.checker.private_git, subject.counterexamples
        notes, binding = _sorted(subject, answer, plain, trial)
        met = [test for test in known.tests if test not in {each.test for each in subject.verdict.findings}]
        requirements = statements.confirmed(answer.requirements, [*having(plain.results, "passed"), *met])
        tracked = list(await private_git.files(subject.head))
        claims, refuted = await self._claims(subject, answer)
        findings = [
            *statements.contradictions(answer.contradictions, plain.results, tracked),
            *map(trial.finding, binding),
            *(statements.missing(requirements) if subject.is_whole_goal else ()),
            *statements.unrelated(answer.unrelated, await private_git.changes(subject.base, subject.head)),
            *refuted,
        ]
        if answer.approves is None and not findings:
            return AuditResult(problem="The auditor gave no clear verdict."), known
        # A veto that gives no other ground than defects beyond the goal is none.
        is_overreach = bool(answer.beyond_goal and notes) and not answer.advice
        audit = Audit(
            by=self.name,
            approved=bool(answer.approves or is_overreach) and not findings,
            requirements=requirements,
            advice=answer.advice,
            test_changes=answer.test_changes,
        )
        tests = [failure.test for failure in binding]
        result = AuditResult(
            audit=audit,
            findings=tuple(presentable([*findings, *notes])),
            files=trial.files_for([*tests, *(note.test for note in notes if note.test)]),
            not_run=(*trial.not_run, *left_out),
            claims=tuple(claims),
        )
        files = trial.files_for(tests)
        # A file that was written anew may have lost an earlier test.
        earlier = [test for test in known.tests if trial.path_of(test) not in files or test in trial.passed]
        return result, Counterexamples(
            files=known.files | files, tests=tuple(dict.fromkeys([*earlier, *tests]))
        )

    async def _claims(
        self, subject: Subject, answer: AuditAnswer
    ) -> tuple[list[CheckedClaim], list[Finding]]:
        made = {claim.line for claim in subject.verdict.claims}
        own = [
            each.replace(subject=self.mask(each.subject)) for each in answer.claims if each.line not in made
        ]
        return await check_claims(subject.base, subject.head, own, self.checker) if own else ([], [])


def _to_run(subject: Subject, written: Mapping[str, str], plain: SuiteRun) -> dict[str, str]:
    """Returns the new files, the tests that were beyond the goal last time, and the data of earlier tests."""
    # A new file may take the place of an earlier one only once that has passed.
    unmet = {finding.path for finding in subject.verdict.findings if finding.kind is Kind.COUNTEREXAMPLE}
    beyond = {finding.path for finding in subject.earlier.findings if finding.kind is Kind.BEYOND_GOAL}
    files = {path: text for path, text in subject.earlier.files.items() if path in beyond}
    files |= {path: text for path, text in written.items() if path not in unmet}
    tests = new_files.holding_tests(subject.earlier_tests, plain.results)
    return files and {path: text for path, text in subject.earlier_tests.items() if path not in tests} | files


def _sorted(
    subject: Subject, answer: AuditAnswer, plain: SuiteRun, trial: Trial
) -> tuple[list[Finding], list[Failure]]:
    """Returns the notes on what lies beyond the goal, and the failures that bind."""
    earlier = [each for each in subject.earlier.findings if each.kind is Kind.BEYOND_GOAL]
    listed = [
        *answer.beyond_goal,
        *((each.test, each.message) for each in earlier if each.test and each.path),
    ]
    # What binds already is run with each proof, and no later audit releases it.
    new = [each for each in trial.failures if each.test not in subject.counterexamples.tests]
    notes, spared = dict[str, Finding](), set[Failure]()
    for note, failures in statements.beyond_goal(listed, trial, plain.results, "\n".join(subject.goal)):
        if not spared.issuperset(failures) or not failures:
            notes.setdefault(note.key, note)
        spared.update(failures)
    binding = [each for each in new if each not in spared]
    return list(notes.values())[:MOST_TESTS], sorted(binding, key=lambda f: f.on_base != "passed")[
        :MOST_TESTS
    ]
