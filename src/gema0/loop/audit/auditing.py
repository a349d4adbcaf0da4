"""Asks an auditor, and checks its answer."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.claims import CheckedClaim
from gema0.core.findings import Finding
from gema0.core.verdict import Audit
from gema0.loop.audit import binding, conventions
from gema0.loop.audit.question import material, question
from gema0.loop.audit.subject import Subject
from gema0.loop.audit.trees import AuditTrees
from gema0.notes.audit_answer import AuditAnswer, could_pass_for_approval, parse_audit
from gema0.proof import check_claims
from gema0.proof.audit import counterexamples, new_files, statements
from gema0.proof.audit.counterexamples import Trial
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
        frozen = binding.frozen_files(subject) & written.keys()
        written = {path: self.mask(text) for path, text in written.items() if path not in frozen}
        files = binding.files_to_run(subject, written, plain.results)
        trial = (
            await counterexamples.run(self.checker, base, head, plain, files) if files else Trial({}, {}, [])
        )
        return await self._checked(
            subject, answer, plain, trial, [*left_out, *sorted(frozen), *trial.not_run]
        )

    async def _checked(
        self, subject: Subject, answer: AuditAnswer, plain: SuiteRun, trial: Trial, not_run: Sequence[str]
    ) -> tuple[AuditResult, Counterexamples]:
        private_git = self.checker.private_git
        notes, failures = binding.sort(subject, answer.beyond_goal, trial, plain.results)
        passed = [*having(plain.results, "passed"), *subject.tests_in("passes")]
        requirements = statements.confirmed(answer.requirements, passed)
        tracked = list(await private_git.files(subject.head))
        claims, refuted = await self._claims(subject, answer)
        findings = [
            *statements.contradictions(answer.contradictions, plain.results, tracked),
            *map(trial.finding, failures),
            *(statements.missing(requirements) if subject.is_whole_goal else ()),
            *statements.unrelated(answer.unrelated, await private_git.changes(subject.base, subject.head)),
            *refuted,
        ]
        if answer.approves is None and not findings:
            return AuditResult(problem="The auditor gave no clear verdict."), subject.counterexamples
        # A veto that gives no other ground than defects beyond the goal is none.
        is_overreach = (
            answer.beyond_goal and any(note.path for note in notes) and not (answer.advice or not_run)
        )
        audit = Audit(
            by=self.name,
            approved=bool(answer.approves or is_overreach) and not findings,
            requirements=requirements,
            advice=answer.advice,
            test_changes=answer.test_changes,
        )
        tests = [*(failure.test for failure in failures), *(note.test for note in notes if note.test)]
        result = AuditResult(
            audit=audit,
            findings=tuple(presentable([*findings, *notes])),
            files=trial.files_for(tests),
            not_run=tuple(not_run),
            claims=tuple(claims),
        )
        return result, binding.with_new(subject, trial, failures)

    async def _claims(
        self, subject: Subject, answer: AuditAnswer
    ) -> tuple[list[CheckedClaim], list[Finding]]:
        made = {claim.line for claim in subject.verdict.claims}
        own = [
            each.replace(subject=self.mask(each.subject)) for each in answer.claims if each.line not in made
        ]
        return await check_claims(subject.base, subject.head, own, self.checker) if own else ([], [])
