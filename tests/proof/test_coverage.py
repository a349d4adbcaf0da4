import pytest

from bench.proof.projects import PYTEST
from gema0.proof.report.markdown import verdict_markdown
from tests.support.checkout import FIXED_MEDIAN, Checkout
from tests.support.programs import other_python


async def test_a_module_that_no_test_imports_did_not_run(repo, verdict_on):
    verdict = await verdict_on(
        repo, {"stats.py": FIXED_MEDIAN, "cli.py": '"""Doc."""\nimport sys\n', "a.md": "A\n"}
    )
    assert [(file.path, file.lines) for file in verdict.coverage.not_run] == [("cli.py", [2])]
    assert [(file.path, file.status) for file in verdict.files] == [
        ("a.md", "added"),
        ("cli.py", "added"),
        ("stats.py", "modified"),
    ]
    shown = verdict_markdown(verdict)
    assert "`cli.py`: added, +2 -0" in shown
    assert f"the checks ran {verdict.coverage.run} of" in shown


async def test_a_project_that_traces_for_itself_is_not_told_that_nothing_ran(repo, verdict_on):
    repo.commit({"conftest.py": "import sys\nsys.settrace(lambda *_: None)\n"})
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, checks=[PYTEST])
    assert verdict.status == "verified"
    assert not (verdict.coverage and verdict.coverage.not_run)


LCOV = "SF:lib/a.rb\\nDA:1,1\\nDA:2,0\\nend_of_record\\n"
COBERTURA = (
    '<coverage><sources><source>lib</source></sources><class filename="a.rb">'
    '<line number="1" hits="3"/><line number="2" hits="0"/></class></coverage>'
)


@pytest.mark.parametrize("report", [LCOV, COBERTURA])
async def test_other_languages_are_measured_from_a_report(tmp_path, verdict_on, report):
    repo = Checkout.create(tmp_path / "ruby", {"README": ""})
    rules = {"checks": [f"printf '{report}' > out.cov"], "coverage": "*.cov"}
    verdict = await verdict_on(repo, {"lib/a.rb": "def a\n  1\nend\n"}, **rules)
    assert verdict.coverage.model_dump() == {
        "changed": 2,
        "run": 1,
        "not_run": [{"path": "lib/a.rb", "lines": [2]}],
        "not_measured": [],
    }


async def test_a_committed_report_measures_nothing(tmp_path, verdict_on):
    repo = Checkout.create(tmp_path / "ruby", {"README": ""})
    files = {"lib/a.rb": "def a\n  1\nend\n", "lcov.info": "SF:lib/a.rb\nDA:1,1\nDA:2,1\n"}
    verdict = await verdict_on(repo, files, checks=["true"])
    assert verdict.coverage is None
    assert "not measured in lib/a.rb" in verdict.unproven[-2]


SHAPES = '''"""Doc."""
from __future__ import annotations
import sys


def sign(n):
    """Doc."""
    if n > 0:
        return 1
    elif n < 0:
        return (
            -1
        )
    try:
        return 1 // n
    except ZeroDivisionError:
        return 0
    except KeyError:
        return 9


def is_traced():
    return sys.gettrace() is not None
'''
SHAPES_TEST = """import subprocess, sys, unittest
import shapes


class Case(unittest.TestCase):
    def test_it(self):
        assert (shapes.sign(1), shapes.sign(0), shapes.sign.__doc__, shapes.__doc__) == (1, 0, "Doc.", "Doc.")
        assert not shapes.is_traced()
        subprocess.run([sys.executable, "script.py"], check=True)
"""


@pytest.mark.parametrize("version", ["3.7", "3.8", "3.11", "3.13"])
async def test_every_python_measures_the_same_lines_and_traces_no_test(tmp_path, verdict_on, version):
    repo = Checkout.create(tmp_path / "shapes", {"shapes.py": "", "script.py": ""})
    files = {"shapes.py": SHAPES, "test_shapes.py": SHAPES_TEST}
    files["script.py"] = "import sys\nif sys.argv[1:]:\n    print(1)\n"
    repo.commit(
        {
            "test_old.py": "import unittest\n\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        assert 1\n"
        }
    )
    if version == "3.7":  # Nothing there tells that a script starts, so it could not be measured.
        del files["script.py"]
    verdict = await verdict_on(repo, files, checks=[f"{other_python(version)} -m unittest"])
    missed = {file.path: file.lines for file in verdict.coverage.not_run}
    assert verdict.status == "verified"
    assert missed == {"shapes.py": [11, 12, 18, 19]} | ({"script.py": [3]} if "script.py" in files else {})


async def test_a_test_that_reads_bytecode_is_judged_without_the_markers(repo, verdict_on):
    code = "def empty():\n    pass\n"
    test = "from empty import empty\n\n\ndef test_empty():\n    assert empty.__code__.co_names == ()\n"
    verdict = await verdict_on(
        repo, {"stats.py": FIXED_MEDIAN, "empty.py": code, "tests/test_empty.py": test}
    )
    assert (verdict.status, verdict.tests.flaky) == ("verified", [])


async def test_markers_do_not_lower_the_projects_own_branch_coverage(tmp_path, verdict_on):
    code = (
        "def keep(f):\n    return f\n\n\nfor n in (0, 1):\n    if n:\n\n        @keep\n        def one({}):\n"
    )
    code += "            return 1\n"
    test = "from mod import one\n\n\ndef test_one():\n    assert one() == 1\n"
    repo = Checkout.create(tmp_path / "mod", {"mod.py": code.format(""), "test_mod.py": test})
    check = "python -m coverage run --branch --include=mod.py -m pytest -q"
    check += " && python -m coverage report --fail-under=100"
    verdict = await verdict_on(
        repo, {"mod.py": code.format("x=0")}, checks=[f"export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1; {check}"]
    )
    assert (verdict.status, verdict.coverage.run) == ("verified", 1)
