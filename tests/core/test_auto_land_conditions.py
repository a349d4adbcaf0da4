import pytest

from gema0.core.agent import AgentSpec
from gema0.core.audit import AuditResult
from gema0.core.auto_land import AutoLandRule
from gema0.core.auto_land_conditions import Circumstances, Extent, Target, held_back
from gema0.core.causes import Cause, CauseKind
from gema0.core.claims import CheckedClaim
from gema0.core.errors import InputError
from gema0.core.findings import Finding, Kind
from gema0.core.policy import Policy
from gema0.core.report import Report, RunReport
from gema0.core.run import Decision, RunSpec, RunState
from gema0.core.verdict import Audit, Requirement, Verdict
from gema0.service import config

RULE = AutoLandRule(to="branch", paths=("src/**", "!src/auth/**"), max_lines=10)
AGENT = AgentSpec(name="a", command="true")
SPEC = RunSpec(
    id="r", goal="g", repo="/r", base="b", notes_dir="n", executor=AGENT, policy=Policy(), auto_land=RULE
)
PROVEN = Verdict(status="verified", proof="red_to_green")
SMALL = Extent(["src/a.py"], 10)


def conditions(extent=SMALL, now=None, spec=None, **state):
    run = RunState.new(SPEC.replace(**spec or {}), 0).replace(**{"verdict": PROVEN} | state)
    return [hold.condition for hold in held_back(run, extent, Circumstances(**now or {}))]


def audited(status):
    return PROVEN.replace(
        audit=Audit(by="b", approved=True, requirements=[Requirement(text="x", status=status)])
    )


def claimed(holds, by):
    return PROVEN.replace(claims=[CheckedClaim(kind="same", subject="x", by=by, holds=holds, summary="")])


def on_main(rule, *sensitive):
    return {"targets": [Target("main", rule, sensitive)]}


@pytest.mark.parametrize(
    ("case", "unmet"),
    [
        ({}, []),
        ({"verdict": audited("tested"), "spec": {"auditor": AGENT}, "now": on_main(RULE)}, []),
        ({"verdict": None}, ["assurance"]),
        ({"verdict": PROVEN.replace(proof="no_regression")}, ["assurance"]),
        ({"verdict": claimed(None, "person")}, ["assurance"]),
        ({"verdict": claimed(False, "auditor")}, ["claim"]),
        ({"withdrawn": {"faster: x": ""}}, ["claim"]),
        ({"extent": Extent(["src/auth/a.py"], 11, ["src/a.png"])}, ["paths", "max_lines", "unmeasured"]),
        ({"extent": Extent(["src/Gema0.toml"])}, ["sensitive_path"]),
        ({"now": on_main(RULE, "src/a.py")}, ["sensitive_path"]),
        ({"verdict": PROVEN.replace(audit=Audit(by="b", approved=False))}, ["veto"]),
        ({"spec": {"auditor": AGENT}, "audit": AuditResult(problem="Rate-limited.")}, ["veto"]),
        ({"report": Report(status="done", summary="", disputes="It is wrong.")}, ["veto"]),
        ({"verdict": audited("missing")}, ["requirement"]),
        ({"verdict": audited("untested")}, ["requirement"]),
        (
            {"verdict": PROVEN.replace(findings=[Finding.of(Kind.TEST_REMOVED, "", path="t").as_approved()])},
            ["approval"],
        ),
        ({"decisions": (Decision(by="me", at=0, text="Changed the checks to true."),)}, ["approval"]),
        ({"whole_report": RunReport(questions="Blue?")}, ["question"]),
        ({"verdict": PROVEN.replace(findings=[Finding.of(Kind.COMMIT_UNDONE, "", path="a")])}, ["revert"]),
        ({"now": {"follows_reverted": True}}, ["revert"]),
        ({"spec": {"policy": Policy(workdir="src")}}, []),
        ({"spec": {"policy": Policy(workdir="sr")}}, ["folder"]),
        ({"now": {"targets": [Target("main", RULE, (), ["src"], ["hidden"])]}}, ["folder", "waived"]),
        ({"spec": {"in_place": True}}, ["checkout"]),
        ({"spec": {"dirty_on": "c"}}, ["checkout"]),
        ({"spec": {"member_repos": ("/a", "/b")}}, ["repositories"]),
        ({"now": {"pause": Cause.of(CauseKind.KILL_SWITCH), "beaten_by": "x"}}, ["race", "autonomy"]),
        ({"now": {"earlier_pull_request": "https://x/1"}}, ["pull_request"]),
        ({"now": on_main(None)}, ["target"]),
        ({"now": on_main(RULE.replace(to="nowhere"))}, ["target"]),
        ({"now": on_main(RULE.replace(max_lines=9))}, ["target"]),
        ({"now": on_main(RULE.replace(max_lines=99)), "extent": Extent(["src/a.py"], 11)}, ["max_lines"]),
    ],
)
def test_each_condition_holds_a_run_back(case, unmet):
    assert conditions(**case) == unmet


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[auto_land]", 'needs to = "branch"'),
        ("auto_land = true", 'needs to = "branch"'),
        ('[auto_land]\nto = "main"', 'needs to = "branch"'),
        ('[auto_land]\nto = "branch"\npath = "src"', 'Did you mean "paths"?'),
        ('[auto_land]\nto = "branch"\npaths = []', "allows no path"),
        ('[auto_land]\nto = "branch"\nmax_lines = 0', '"auto_land.max_lines"'),
        ('[auto_land]\nto = "branch"\nmax_lines = true', "must be a number"),
        ("max_lines = 5", "Put it under [auto_land]"),
    ],
)
def test_a_bad_rule_names_its_remedy(text, said):
    with pytest.raises(InputError) as raised:
        config.toml_layer(text, "gema0.toml")
    assert said in str(raised.value)
