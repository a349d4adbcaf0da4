"""Sets up the experiments on a base that fails or skips, and words what they find."""

import posixpath
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from gema0.core.text import clip
from gema0.proof.change.blobs import read_blobs
from gema0.proof.checks.baseline import is_noted, note
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.preflight import errors, hidden_paths, progress, recipes
from gema0.proof.preflight.advice import Lack, added
from gema0.proof.preflight.differences import Difference, Kind, every_difference
from gema0.proof.preflight.experiment import Cause, Experiment
from gema0.proof.preflight.trial import Trials
from gema0.proof.results import file_of, having, outcome_of
from gema0.proof.runners.selection import Selection
from gema0.workspace.credentials import ENV_FILE
from gema0.workspace.worktree import PROOF_BRANCH, WorkTree

_MOST_NAMED, _MOST_SOURCES = 10, 200
_SEARCHING = "The checks get further with what your terminal has. Finding out what they need."


async def of_failures(trials: Trials, before: SuiteRun, echo: Callable[[str], None]) -> Lack | None:
    """Returns what the user's terminal has, and the failing checks need."""
    work, said = trials.suite.work, progress.failures(before)
    output = "\n".join(
        [*(check.result.output for check in before.checks), *list(said.values())[:_MOST_SOURCES]]
    )
    sources = await _sources_of(work, trials.base, [failure.test for failure in said if failure.test])
    differences = await every_difference(work, output, sources, with_secrets=trials.with_secrets)
    has_network = trials.suite.has_network or trials.suite.may_open_network
    # Any of the user's files may hold a secret that was not recognised, so those never meet the network.
    rounds = [(differences, has_network)]
    if work.sandbox and has_network and not trials.with_secrets:
        rounds = [([each for each in differences if not each.shows_files], True), (differences, False)]
    if not having(before.results, "passed") and (own := await recipes.differences(work, trials.base)):
        rounds.append((own, has_network))
    for given, network in rounds:
        experiment = Experiment(trials, before, network, f"{output}\n{sources}", lambda: echo(_SEARCHING))
        if cause := await experiment.find(given):
            return await _unwritable(trials, cause) or await _worded(work, trials.base, cause)
    return None


async def of_failed_setup(checker: Checker, base: str, *, with_secrets: bool) -> Lack | None:
    """Makes the experiment with `setup` as the only check, unless that starts what a `teardown` must end."""
    policy = checker.policy
    if policy.teardown or not policy.setup:
        return None
    work = replace(
        checker.work, policy=policy.replace(setup=None, checks=(policy.setup,), check_network=True)
    )
    await work.discard()
    try:
        await work.provide(base, PROOF_BRANCH)
        trials = Trials(Suite(work, packages_read_only=False), base, with_secrets)
        before = await trials.run([], network=True)
        lack = None if before.passed else await of_failures(trials, before, checker.echo)
    finally:
        await work.discard()
    if lack is None:
        return None
    # What was found for the check belongs to `setup`.
    settings = dict(lack.settings)
    command, first = settings.pop("checks", [policy.setup])[0], settings.pop("setup", None)
    if (setup := f"{first} && {command}" if first else command) != policy.setup:
        settings["setup"] = setup
    return Lack(lack.cause, settings)


async def of_skips(checker: Checker, base: str) -> Lack | None:
    """Explains a test that skips itself only because the sandbox hides a path which its file names."""
    work, before = checker.work, await checker.base_run(base)
    if not (skipped := having(before.results, "skipped")):
        return None
    paths = hidden_paths.named_in(work, "", await _sources_of(work, base, skipped))[:_MOST_NAMED]
    fact = ("skipped for no hidden path", sorted(skipped), list(map(str, paths)))
    if not paths or is_noted(work, checker.cache, *fact):
        return None
    await checker.provide_anew(base)  # A change that anyone may have made can have run in the tree.
    trials = Trials(checker.suite, base)

    async def running(given: Sequence[Difference]) -> set[str]:
        run = await trials.run(given, network=False, only=Selection.of(skipped))
        return {
            test for test in having(run.results, "passed") if outcome_of(before.results, test) == "skipped"
        }

    async def holds(given: list[Difference]) -> bool:
        return await running(given) >= tests

    if not (tests := await running(differences := list(map(Difference.hidden, paths)))):
        note(work, checker.cache, *fact)
        return None
    names = [each.name for each in await Experiment(trials, before, False, "").narrowed(differences, holds)]
    return Lack(
        f"{clip(min(tests), 200)} is skipped in a fresh tree, since the sandbox hides {' and '.join(names)}. "
        "Leave it out of the check if you do not want it run.",
        added(work.policy, "readable", names),
    )


async def _unwritable(trials: Trials, cause: Cause) -> Lack | None:
    """A trial only shows a hidden path. The check may then fail to write there."""
    if not any(each.shows_files for each in cause.differences):
        return None
    only = Selection.of([cause.failure.test]) if cause.failure.test else None
    said = progress.failures(await trials.run(cause.differences, network=False, only=only))
    return errors.read_only(trials.suite.work, said.get(cause.failure, ""))


async def _worded(work: WorkTree, base: str, cause: Cause) -> Lack:
    policy, needed, fails = (
        work.policy,
        cause.differences,
        f"{clip(str(cause.failure), 200)} fails in a fresh tree",
    )
    lacks = " and ".join(each.kind.wording.format(each.name) for each in needed[:_MOST_NAMED])
    if len(needed) > _MOST_NAMED:
        return Lack(
            f"{fails}, which lacks one of {len(needed)} things that your terminal has, such as {lacks}. "
            "The trials ran out before one was found. Raise check_timeout, and try again."
        )
    settings: dict[str, str | list[str]] = {}
    for key in dict.fromkeys(each.kind.key for each in needed):
        names = [each.name for each in needed if each.kind.key == key]
        if key == Kind.SETTING.key:
            settings[key] = [
                f"export {' '.join(names)}; {check}" if check == cause.failure.command else check
                for check in policy.checks
            ]
        elif key == Kind.SAMPLE.key:
            copies = (
                shlex.join(["cp", name, posixpath.join(posixpath.dirname(name), ".env")]) for name in names
            )
            settings[key] = " && ".join(filter(None, [*copies, policy.setup]))
        else:
            settings |= added(policy, key, names)
    found, build = await errors.detected(work, base), None
    may_be_built = any(each.kind is Kind.IGNORED and not ENV_FILE.search(each.name) for each in needed)
    if may_be_built and found and found.build and found.build not in (policy.setup or ""):
        build = " && ".join(filter(None, [policy.setup or found.setup, found.build]))
    return Lack(f"{fails}, which lacks {lacks}.", settings, build)


async def _sources_of(work: WorkTree, base: str, tests: Iterable[str]) -> str:
    files = set(sorted(set(map(file_of, tests)))[:_MOST_SOURCES])
    files |= {(folder / "conftest.py").as_posix() for file in files for folder in PurePosixPath(file).parents}
    entries = await work.tree.private_git.files(base) if files else {}
    blobs = await read_blobs(work.tree.private_git, (entries[file] for file in files if file in entries))
    return b"\n".join(blobs.values()).decode(errors="replace")
