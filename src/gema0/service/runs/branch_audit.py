"""The audit of `gema0 verify --auditor`. The loop is imported only for an audit, since most proofs have none."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from gema0.core.agent import AgentSpec
from gema0.core.audit import AuditResult, audited
from gema0.core.errors import ConflictError, InputError
from gema0.core.findings import Finding, Kind
from gema0.core.phases import Role
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict
from gema0.proof.checks.checker import Checker
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.runs import roles
from gema0.service.runs.launch import valid_goal
from gema0.workspace.private_git import PrivateGitDir

if TYPE_CHECKING:
    from gema0.loop.audit.subject import Subject


def auditor_for(configuration: Config) -> AgentSpec | None:
    if not roles.is_automatic(configuration):
        auditor = roles.adviser(configuration.auditor, configuration)
    elif (auditor := roles.automatic_auditor(roles.executor_for(configuration))) is None:
        raise InputError("--auditor auto needs an agent that is a preset or a model. Name an auditor.")
    if auditor and auditor.works_in_editor:
        raise InputError("--auditor needs an agent that is a program or a model here. Name another.")
    return auditor


async def subject_of(
    private_git: PrivateGitDir,
    invariants: Sequence[str],
    base: str,
    head: str,
    verdict: Verdict,
    goal: str | None,
) -> "Subject":
    """Returns what the auditor is shown of a branch. With no goal, its commit messages stand for one."""
    from gema0.loop.audit.question import invariants_to_check
    from gema0.loop.audit.subject import Subject
    from gema0.loop.instructions import section

    if goal:
        goal = valid_goal(goal)
    else:
        log = await private_git.git("log", "--reverse", "--no-merges", "--format=%B", f"{base}..{head}", "--")
        goal = f"No goal was given. The author describes the change so:\n\n{fenced(clip(log, 20_000))}"
    asked = [section("Goal", goal), section("Invariants", invariants_to_check(invariants))]
    return Subject(base, head, verdict, asked)


async def audit(
    app: Installation,
    checker: Checker,
    configuration: Config,
    auditor: AgentSpec,
    subject: "Subject",
    approved: Sequence[str],
) -> Verdict:
    """Adds an audit to a branch's verdict. A named auditor must approve; an automatic one needs evidence."""
    from gema0.loop.advisers import Adviser, scratch_tree
    from gema0.loop.audit.auditing import Auditing
    from gema0.loop.audit.trees import AuditTrees

    scratch = partial(scratch_tree, app.runtime, checker.private_git, configuration.policy(), None)
    trees, mask = AuditTrees(await scratch(), await scratch("base")), (await app.masker()).mask
    timeout = configuration.limits.turn_timeout
    ask = Adviser(app.runtime, auditor, Role.AUDITOR, trees.head, timeout, mask, trees.base).ask
    try:
        result, _ = await Auditing(auditor.name, trees, checker, mask).run(subject, ask)
    except ConflictError as error:
        result = AuditResult(problem=str(error))
    if not roles.is_automatic(configuration) and (result.audit is None or result.is_bare_veto):
        if result.audit:
            kind, said = Kind.VETOED, f"The auditor vetoed this: {result.audit.advice}"
        else:
            kind, said = Kind.NOT_AUDITED, f"No audit: {result.problem}"
        finding = Finding.of(
            kind, one_line(said, 1000), change=await checker.private_git.tree_of(subject.head)
        )
        result = result.replace(findings=(finding, *result.findings))
    return audited(subject.verdict, result, approved)
