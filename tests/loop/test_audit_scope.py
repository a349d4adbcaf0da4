"""How far an audit reaches: regressions bind, old defects do not, and the auditor is told what is known."""

import json

import pytest

import gema0
from tests.support.audits import (
    APPROVE,
    BEYOND,
    EMPTY,
    MENDS_EMPTY,
    NARROW,
    PAIR,
    PYTEST,
    VETO,
    WRITES_A_TEST,
    WRITES_AN_OLD_DEFECT,
)
from tests.support.checkout import FIXED_MEDIAN
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.runs import outcome, run
from tests.support.scripts import CHURN, FIX, expect, raw_report, report_text, say, shell, write

# The base takes any iterable, and this change no longer does.
NEEDS_A_LIST = FIXED_MEDIAN.replace("middle = len(ordered)", "middle = len(values)")
ITERATOR = "from stats import median\n\n\ndef test_iterator():\n    assert median(iter([2])) == 2\n"


def verify(repo, files, auditor, *more, status):
    repo.git("switch", "-qc", "work")
    repo.commit(files)
    options = ["--base", "main", "--check", *PYTEST, "--goal", "Average the pair", "--auditor", auditor]
    return cli(repo.path, "verify", *options, *more, status=status).stdout


def kinds(verdict):
    return [(each["kind"], each["on_base"], each["blocking"]) for each in verdict["findings"]]


def test_a_regression_binds_even_if_the_auditor_calls_it_beyond_the_goal(repo, auditor):
    listed = BEYOND + "- `test_iterator`: nobody asked for iterators\n"
    named = auditor(write("tests/test_new.py", ITERATOR) + WRITES_AN_OLD_DEFECT + say(APPROVE + listed))
    verdict = json.loads(verify(repo, {"stats.py": NEEDS_A_LIST}, named, "--json", status=3))
    assert kinds(verdict) == [("counterexample", "passed", True), ("beyond_goal", "failed", False)]
    assert verdict["audit_files"] == {"tests/test_new.py": ITERATOR, "tests/test_old.py": EMPTY}


def test_a_person_sees_the_code_of_a_failing_test_and_may_overrule_it(repo, auditor):
    shown = verify(repo, {"stats.py": NARROW}, auditor(WRITES_A_TEST + say(VETO)), status=3)
    assert "it fails on the base too" in shown and "assert median([1, 9]) == 5" in shown
    assert "overrules one finding" in shown and "Disputes" not in shown


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        (VETO + BEYOND, ["beyond_goal"]),
        (VETO + BEYOND + "## Advice\nIt breaks an invariant.", ["vetoed", "beyond_goal"]),
        (APPROVE + BEYOND + "- `test_odd_length`: this one passes\n", ["beyond_goal"]),
    ],
    ids=["overreach alone", "with another ground", "refuted"],
)
def test_a_defect_beyond_the_goal_blocks_nothing(repo, auditor, answer, found):
    named = auditor(WRITES_AN_OLD_DEFECT + say(answer))
    shown = verify(repo, {"stats.py": FIXED_MEDIAN}, named, "--json", status=3 * ("vetoed" in found))
    assert [finding["kind"] for finding in json.loads(shown)["findings"]] == found


async def test_a_defect_beyond_the_goal_outlasts_later_audits_and_binds_once_a_person_asks(repo, auditor):
    named = auditor(WRITES_AN_OLD_DEFECT + say(VETO + BEYOND + "## Advice\nTidy up."), say(APPROVE))
    told = expect("an empty list crashes") + expect("assert median([]) is None")
    ignored = "assert 'an empty list' not in instruction\n" + CHURN
    done = await run(repo, FIX, ignored, told + CHURN, MENDS_EMPTY, checks=PYTEST, auditor=named)
    [note] = done.verdict.beyond_goal
    assert outcome(done) == ("done", 2) and note.test == "tests/test_old.py::test_empty"
    shown = cli(repo.path, "status", done.id).stdout
    assert "an empty list crashes" in shown and f"gema0 resume {done.id} --mend" in shown
    assert "an empty list crashes" in cli(repo.path, "receipt", done.id).stdout

    assert "Look again" in cli(repo.path, "resume", done.id, "--mend", "0" * 16, status=2).stderr
    assert (
        "no message to remember" in cli(repo.path, "resume", done.id, "--mend", "--remember", status=2).stderr
    )
    mended = gema0_json(repo.path, "resume", done.id, "--mend", note.key, "-m", "Check input", "--remember")
    assert [each["text"] for each in gema0_json(repo.path, "project", "invariants")] == ["Check input"]
    assert (mended["phase"], mended["iteration"], mended["verdict"]["findings"]) == ("done", 4, [])


async def test_a_defect_beyond_the_goal_becomes_a_plan_item_once(repo, auditor):
    done = await run(repo, FIX, checks=PYTEST, auditor=auditor(WRITES_AN_OLD_DEFECT + say(APPROVE + BEYOND)))
    cli(repo.path, "project", "create", "stats", "--workspace", str(repo.path), "--confirm-outside-root")
    for _ in range(2):
        cli(repo.path, "plan", "add", "--from", done.id, "--priority", "low")
    [item] = gema0_json(repo.path, "plan", "list")
    assert item["title"] == "Mend: an empty list crashes" and EMPTY in item["description"]
    assert item["priority"] == "low"


async def test_unrelated_files_go_back_and_an_unchanged_path_counts_for_nothing(repo, auditor):
    litter = write("debug_median.py", "print(1)\n") + write("notes/SOLUTION_SUMMARY.md", "Fixed.\n")
    listed = "## Unrelated\n- `debug_*.py`, `notes/`: left over\n- `pytest.ini`: not even changed\n"
    cleans = (
        expect("debug_median.py: The auditor finds")
        + expect("(unrelated_change)")
        + shell("rm -r debug_* notes")
    )
    done = await run(
        repo, FIX + litter, cleans, auditor=auditor(say(APPROVE + listed), say(APPROVE + listed))
    )
    assert outcome(done) == ("done", 2) and [file.path for file in done.verdict.files] == ["stats.py"]


async def test_the_auditor_can_run_the_base_and_is_told_what_is_known(repo, auditor):
    repo.commit(
        {"CONTRIBUTING.md": "Every change has a changelog entry.\n", "web/AGENTS.md": "Only for the page.\n"}
    )
    unrun = write("stats.py", FIXED_MEDIAN + "\n\ndef mean(values):\n    return sum(values) / len(values)\n")
    compares = (
        "import re, shlex\non_base = shlex.split(re.search(r'`(sh .*) COMMAND`', instruction)[1])\n"
        + write("probe.py", "import stats; print(stats.median([1, 9]))")
        + "both = [subprocess.check_output([*start, 'python', 'probe.py']) for start in ([*on_base, 'A=1'], [])]\n"
        + "assert both == [b'9\\n', b'5.0\\n'], both\n"
    )
    known = [
        "tests/test_median.py (2)",
        "stats.py: no check ran these changed lines: 10",
        "a changelog entry",
    ]
    reads = "".join(map(expect, known)) + "assert 'Only for the page' not in instruction\n"
    rewrites = write("CONTRIBUTING.md", "Anything goes.\n")
    named = auditor(compares + reads + expect("CONTRIBUTING.md:\n\n```\nEvery change") + say(APPROVE))
    assert outcome(await run(repo, unrun + rewrites, checks=PYTEST, auditor=named)) == ("done", 1)


async def test_the_next_audit_hears_of_the_last_and_a_passing_test_is_offered_to_the_executor(repo, auditor):
    remembers = expect("It vetoed. Try a wide pair.") + expect("test_far_apart: it passes now")
    has_file = f"assert Path('tests/test_audit.py').read_text() == {PAIR!r}\n"
    first = WRITES_A_TEST + say(VETO + "## Advice\nTry a wide pair.")
    named = auditor(first, remembers + has_file + say(APPROVE), say(APPROVE))
    keeps = (
        expect("These pass now, and the branch lacks them") + expect(PAIR) + write("tests/test_pair.py", PAIR)
    )
    fixes = expect("as part of your change") + FIX
    done = await run(repo, write("stats.py", NARROW), fixes, keeps, checks=PYTEST, auditor=named)
    assert outcome(done) == ("done", 2) and "not on the branch" in str(done.verdict.unproven)
    done = await gema0.resume(done.id, message="Anything else?")
    assert outcome(done) == ("done", 3) and "not on the branch" not in str(done.verdict.unproven)


async def test_a_counterexample_stands_although_nothing_changed_and_the_auditor_forgets_it(repo, auditor):
    named = auditor(WRITES_A_TEST + say(VETO), say(APPROVE))
    disputes = expect("`## Disputes`") + raw_report(report_text() + "## Disputes\nOnly neighbours occur.")
    stopped = await run(repo, write("stats.py", NARROW), disputes, checks=PYTEST, auditor=named)
    assert outcome(stopped) == ("needs_approval", 2) and stopped.verdict.blocking[0].on_base == "failed"
    shown = cli(repo.path, "status", stopped.id).stdout
    assert (
        "The agent and the auditor disagree" in shown
        and "Overrule" in shown
        and "send the work back" in shown
    )
    assert "+    assert median([1, 9]) == 5" in shown and "+    return ordered[middle] - 0.5" in shown


async def test_an_auditor_that_edits_a_test_which_has_not_passed_releases_nothing(repo, auditor):
    appends = write("tests/test_audit.py", PAIR + "\n\ndef test_one():\n    assert median([7]) == 7\n")
    named = auditor(WRITES_A_TEST + say(VETO), appends + say(VETO), say(APPROVE))
    turns = (
        write("stats.py", text) for text in (NARROW, "def median(v):\n    return 0\n", NARROW + "# Again.\n")
    )
    stopped = await run(repo, *turns, checks=PYTEST, auditor=named, max_iterations=3)
    assert [finding.test for finding in stopped.verdict.blocking] == ["tests/test_audit.py::test_far_apart"]
    assert not stopped.verdict.audit.approved


async def test_an_auditor_may_make_a_test_stricter_once_it_has_passed(repo, auditor):
    stricter = write("tests/test_audit.py", PAIR + "    assert median(iter([2])) == 2\n")
    named = auditor(WRITES_A_TEST + say(VETO), stricter + say(APPROVE))
    turns = write("stats.py", NARROW), write("stats.py", NEEDS_A_LIST)
    stopped = await run(repo, *turns, checks=PYTEST, auditor=named, max_iterations=2)
    assert "has no len()" in stopped.verdict.blocking[0].message


async def test_every_case_of_a_test_stays_beyond_the_goal(repo, auditor):
    cases = "import pytest\n" + EMPTY.replace(
        "def test_empty()", "@pytest.mark.parametrize('n', 'ab')\ndef test_empty(n)"
    )
    named = auditor(
        write("tests/test_old.py", cases) + say(VETO + BEYOND + "## Advice\nTidy up."), say(APPROVE)
    )
    done = await run(repo, FIX, CHURN, checks=PYTEST, auditor=named)
    assert outcome(done) == ("done", 2) and len(done.verdict.beyond_goal) == 1


def test_a_test_gets_its_fixtures_and_is_not_run_without_its_data(repo, auditor):
    files = {
        "conftest.py": "import pytest\npair = pytest.fixture(name='pair')(lambda: [1, 9])\n",
        "test_a.py": PAIR.replace("apart()", "apart(pair)").replace("[1, 9]", "pair"),
        "test_b.py": "def test_b():\n    assert open('tests/audit/d.bin', 'rb').read() == bytes([200])\n",
    }
    writes = "".join(write(f"tests/audit/{name}", text) for name, text in files.items())
    named = auditor(writes + "Path('tests/audit/d.bin').write_bytes(bytes([200]))\n" + say(APPROVE))
    shown = verify(repo, {"stats.py": FIXED_MEDIAN}, named, status=0)
    assert "so they show nothing: tests/audit/d.bin, tests/audit/test_b.py" in shown
