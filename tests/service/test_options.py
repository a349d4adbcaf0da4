"""An option that is declared once can be given in every way that its declaration names."""

import json

import pytest

from gema0.core.events import Resumed
from gema0.core.options import OPTIONS, Place, Value, given_in, options_at
from gema0.core.project import PlanItem
from gema0.service import config
from gema0.service.installation import open_installation
from gema0.service.plans.plan_items import ItemChange
from gema0.service.plans.plan_runs import PlanOptions
from gema0.service.runs import resuming
from gema0.service.runs.runs import ResumeRequest, RunOptions
from gema0.store import runs
from tests.support.runs import run
from tests.support.scripts import report
from tools import interfaces

COMMANDS = {
    Place.RUN: ["run"],
    Place.VERIFY: ["verify"],
    Place.HANDOFF: ["handoff"],
    Place.RUNNER: ["runner"],
    Place.RESUME: ["resume"],
    Place.PLAN: ["plan run"],
    Place.ITEM: ["plan add", "plan set"],
}
REQUESTS = {
    Place.API: RunOptions,
    Place.RESUME: ResumeRequest,
    Place.PLAN: PlanOptions,
    Place.ITEM: ItemChange,
}


def other_value(option):
    if option.value in (Value.SWITCH, Value.SWITCH_OR_AUTO):
        return not option.default
    if option.value in (Value.N, Value.USD, Value.DURATION):
        return 7
    if option.value is Value.CLAIM:
        return "same: a", "same: b"
    return ("a", "b") if option.is_list else "a"


def value_in(layer, option):
    rules = config.combined(layer)
    return getattr(rules.limits if hasattr(rules.limits, option.name) else rules, option.name)


def test_each_option_is_a_key_and_a_variable(monkeypatch):
    for name, option in OPTIONS.items():
        value = other_value(option)
        table = "[limits]\n" if name in config.Limits.model_fields else ""
        monkeypatch.setenv(f"GEMA0_{name.upper()}", value if value == "a" else json.dumps(value))
        layers = config.toml_layer(f"{table}{name} = {json.dumps(value)}", "a file"), config.variables_layer()
        assert [value_in(layer, option) for layer in ({}, *layers)] == [option.default, value, value]


@pytest.mark.parametrize("place", Place, ids=lambda place: place.name)
def test_each_place_takes_its_options(place):
    values = {option.name: other_value(option) for option in options_at(place)}
    assert place in COMMANDS | REQUESTS
    for command in COMMANDS.get(place, ()):
        flags = {flag for parameter in interfaces.commands()[command].params for flag in parameter.opts}
        assert {option.flag for option in options_at(place)} <= flags
    if place in REQUESTS:
        layer = config.flags_layer(given_in(REQUESTS[place](**values), place))
        assert {name: value_in(layer, OPTIONS[name]) for name in values} == values


def test_a_plan_item_stores_each_of_its_options():
    assert {option.name for option in options_at(Place.ITEM)} <= PlanItem.model_fields.keys()


async def test_a_resume_applies_any_rule_of_the_proof(repo):
    stopped = await run(repo, report("blocked", blockers="Which?"))
    changes = {"checks": ["true", "ls"], "require_new_test": True}
    async with open_installation() as app:
        request = await resuming.validated(app, Resumed(), changes, await app.db.read(runs.get, stopped.id))
    assert request.amendment.changes["policy"].require_new_test
    assert request.amendment.text == "Changed the checks to true and ls, and the require_new_test to True."
