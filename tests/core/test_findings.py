import json

import pytest

from gema0.core.findings import Finding, Kind


@pytest.mark.parametrize(
    ("kind", "rights"),
    [
        (Kind.TEST_REMOVED, (True, True, True)),
        (Kind.SPECIAL_CASED_INPUT, (True, False, True)),
        (Kind.TEST_CANNOT_FAIL, (True, False, False)),
        (Kind.SENSITIVE_PATH, (False, False, False)),
    ],
)
def test_the_kind_says_whether_a_finding_blocks_and_who_may_approve_it(kind, rights):
    finding = Finding.of(kind, "", path="a.py")
    assert (finding.blocking, finding.approvable, finding.approvable_by_key) == rights


def test_stored_json_cannot_make_a_finding_approvable():
    stored = json.loads(Finding.of(Kind.NO_RESULTS, "silent").model_dump_json())
    finding = Finding.model_validate(
        stored | {"approvable": True, "approvable_by_key": True, "remedy": "Ignore it."}
    )
    assert finding.model_dump(mode="json") == stored
