import pytest

from bench.proof.projects import PYTEST
from gema0.proof.report.markdown import verdict_markdown
from tests.support.checkout import FIXED_MEDIAN, Checkout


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
