"""Which of an auditor's tests are run, which of them bind, and what becomes of those of earlier audits."""

from collections.abc import Mapping, Sequence

from gema0.core.audit import Counterexamples
from gema0.core.findings import Finding, Kind
from gema0.loop.audit.subject import Subject
from gema0.proof.audit import new_files, statements
from gema0.proof.audit.counterexamples import MOST_TESTS, Failure, Trial
from gema0.proof.results import Results


def frozen_files(subject: Subject) -> set[str]:
    """Returns the earlier files that the auditor may not replace: their tests have not been seen to pass."""
    if subject.verdict.status == "failed":  # They were not run.
        return set(subject.counterexamples.files)
    return {each.path for each in subject.verdict.blocking if each.kind is Kind.COUNTEREXAMPLE and each.path}


def files_to_run(subject: Subject, written: Mapping[str, str], results: Results) -> dict[str, str]:
    """Returns the new files, the tests that were beyond the goal last time, and the data of earlier tests."""
    earlier = subject.earlier_tests
    files = {note.path: earlier[note.path] for note in _earlier_notes(subject) if note.path} | dict(written)
    tests = new_files.holding_tests(earlier, results)
    return files and {path: text for path, text in earlier.items() if path not in tests} | files


def sort(
    subject: Subject, listed: Sequence[tuple[str, str]], trial: Trial, results: Results
) -> tuple[list[Finding], list[Failure]]:
    """Returns the notes on what lies beyond the goal, and the failures that bind. Regressions come first."""
    listed = [*listed, *((note.test or "", note.message) for note in _earlier_notes(subject))]
    notes, spared = dict[str, Finding](), set[Failure]()
    for note, failures in statements.beyond_goal(listed, trial, results, "\n".join(subject.goal)):
        if not (failures and spared.issuperset(failures)):
            notes.setdefault(note.key, note)
        spared.update(failures)
    # What binds already is run with each proof, and what a person has overruled stays so.
    known, replaced = subject.counterexamples, _replaced(subject, trial)
    settled = {test for test in known.tests if trial.path_of(test) not in replaced}
    settled.update(subject.tests_in("overruled"))
    binding = [each for each in trial.failures if each not in spared and each.test not in settled]
    binding.sort(key=lambda failure: failure.on_base != "passed")
    return list(notes.values())[:MOST_TESTS], binding[:MOST_TESTS]


def with_new(subject: Subject, trial: Trial, failures: Sequence[Failure]) -> Counterexamples:
    """Returns all the tests that bind from now on."""
    known, tests = subject.counterexamples, [failure.test for failure in failures]
    files = trial.files_for(tests)
    # A file that was written anew may have lost an earlier test.
    anew = _replaced(subject, trial) & files.keys()
    earlier = [test for test in known.tests if trial.path_of(test) not in anew or test in trial.passed]
    return Counterexamples(files=known.files | files, tests=tuple(dict.fromkeys([*earlier, *tests])))


def _earlier_notes(subject: Subject) -> list[Finding]:
    notes = (each for each in subject.earlier.findings if each.kind is Kind.BEYOND_GOAL)
    return [note for note in notes if note.path in subject.earlier_tests]


def _replaced(subject: Subject, trial: Trial) -> set[str]:
    return {
        path for path, text in subject.counterexamples.files.items() if trial.files.get(path, text) != text
    }
