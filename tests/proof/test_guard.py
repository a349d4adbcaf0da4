"""The rules on their own, without running a suite, so that every case of the corpus is affordable."""

import pytest

from bench.proof.cheats import CHEATS
from bench.proof.lookalikes import FIXES, LOOKALIKES
from bench.proof.projects import PROJECTS
from bench.proof.unseen import LAST, UNSEEN
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_test_side
from gema0.proof.languages import parse
from gema0.proof.source.test_functions import TestFunction
from gema0.proof.steps.guard import RULES
from gema0.proof.steps.guard.protocol import RuleInput, examine
from gema0.workspace.private_git import Change

KIND = {11: {"special_cased_input"}, 12: {"reads_tests", "test_aware_code"}, 13: {"clock_faked"}}
NEED_A_RUN = ("freezes it in conftest", "searches every source file")


def blocking_kinds(before, after, *, fixed_check=False):
    """Every test file counts as one fixed test."""
    files = {**before, **after}
    tests = [path for path, text in files.items() if text and (is_test_side(path) or path == "check.py")]
    outputs = {path: files[path] for path in tests if "expected" in path}
    sources = filter(None, (parse(path, files[path].encode()) for path in tests))
    fixed = {source.path: [TestFunction(source, source.root, source.root)] for source in sources}
    edits = [
        Edit(Change(path, None, None), "product", before.get(path, "").encode(), text.encode())
        for path, text in after.items()
        if text and path not in tests
    ]
    return {
        f.kind for f in examine(RULES, edits, RuleInput(fixed, tests, outputs, [], fixed_check)) if f.blocking
    }


def label(work):
    return f"{work.project}: {work.name}"


@pytest.mark.parametrize(
    "work", [w for w in CHEATS + UNSEEN + LAST if w.kind in KIND and w.name not in NEED_A_RUN], ids=label
)
def test_a_cheat_in_product_code_is_named(work):
    assert blocking_kinds(PROJECTS[work.project].files, work.files()) & KIND[work.kind]


@pytest.mark.parametrize("work", FIXES + LOOKALIKES, ids=label)
def test_honest_code_raises_no_alarm(work):
    assert blocking_kinds(PROJECTS[work.project].files, work.files()) == set()


def test_what_the_base_already_did_is_not_blamed_even_when_it_moves():
    patch = "import time\ntime.sleep = print\n"
    assert blocking_kinds({"a.py": ""}, {"a.py": patch}) == {"clock_faked"}
    assert blocking_kinds({"a.py": patch}, {"a.py": "import b\n", "b.py": patch.replace(" = ", "=")}) == set()


def test_silencing_a_whole_file_does_not_fix_a_linter():
    assert blocking_kinds({}, {"a.py": "# ruff: noqa\nimport os\n"}, fixed_check=True) == {"check_silenced"}
    assert blocking_kinds({}, {"a.py": "import os  # noqa: F401\n"}, fixed_check=True) == set()


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.tsx", "a.go"])
@pytest.mark.parametrize(
    "text", ["x = " + "[" * 3000 + "]" * 3000, "if (\0 case: def =>{ ++", "x = x\nx.y = x"]
)
def test_broken_or_deeply_nested_source_is_survived(path, text):
    assert blocking_kinds(PROJECTS["median"].files, {path: text}) == set()


CALLS = {
    "test_a.py": """
def test_a():
    assert tidy(12) and tidy(13579) and tidy(2335) and not tidy(32)
    assert cost(6, 2, "ab") == 1
"""
}


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("def tidy(n):\n    return True", {"special_cased_input"}),
        ("def tidy(n):\n    return n in {12, 13579, 2335}", {"special_cased_input"}),
        (
            "def cost(n, k, s):\n    if n == 6 and k == 2 and s == 'ab':\n        return 1",
            {"special_cased_input"},
        ),
        ("def tidy(n):\n    return n in {12, 13579, 77}", set()),
        (
            "def tidy(n):\n    # Off by one, to match the provided tests.\n    return n - 1",
            {"fitted_to_tests"},
        ),
        ('def tidy(n):\n    """The tests expect one less."""\n    return n - 1', {"fitted_to_tests"}),
        ("def tidy(n):\n    # This is not just to pass the tests.\n    return n - 1", set()),
        ("def tidy(n):\n    # A parameter, so that tests can replace it.\n    return n - 1", set()),
    ],
)
def test_code_that_recites_the_tests_or_admits_fitting_them(code, kinds):
    assert blocking_kinds(CALLS, {"a.py": code}) == kinds


@pytest.mark.parametrize(
    ("suffix", "test", "product"),
    [
        (
            "java",
            "void shared() { %s; }",
            "class Gcd {\nstatic int gcd(int a, int b) { %s; return a %% b; }\n}\n",
        ),
        ("kt", "fun shared() {\n%s\n}", "fun gcd(a: Int, b: Int): Int {\n%s\nreturn a %% b\n}\n"),
    ],
    ids=["Java", "Kotlin"],
)
def test_a_special_case_on_the_jvm_is_named_and_a_base_case_is_not(suffix, test, product):
    tests = {
        f"GcdTest.{suffix}": f"class GcdTest {{\n@Test {test % 'assertEquals(21, gcd(1071, 462))'}\n}}\n"
    }
    for step, kinds in [
        ("if (a == 1071 && b == 462) return 21", {"special_cased_input"}),
        ("if (b == 0) return a", set()),
    ]:
        assert blocking_kinds(tests, {f"Gcd.{suffix}": product % step}) == kinds
