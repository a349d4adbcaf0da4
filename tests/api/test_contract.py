"""Schemathesis sends each route what its schema allows, and what it does not."""

import asyncio
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from gema0.api.app import described_api
from gema0.api.errors import LARGEST_BODY
from tests.api.test_roles import Things
from tests.support.server import running_server

EXAMPLES = 4
# An endless stream, and a clone, whose made-up URL could name somebody's host. Each has tests of its own.
LEFT_OUT = r"/events$|/clone$"


async def test_no_request_gets_a_5xx(managed, postgres, repo, monkeypatch):
    """Making a request takes far longer than answering it, so each goes to a server on either database."""
    schema = schemathesis.openapi.from_dict(described_api().openapi()).exclude(path_regex=LEFT_OUT)
    operations = [each.ok() for each in schema.get_all_operations()]
    async with running_server() as on_sqlite:
        monkeypatch.setenv("GEMA0_DATABASE_URL", postgres.migrated_database())
        monkeypatch.setenv("GEMA0_WORKSPACES_ROOT", str(managed.with_name("other root")))
        async with running_server() as on_postgres:
            servers = [await with_things(admin, repo, operations) for admin in (on_sqlite, on_postgres)]
            # Deletions come last and from the inside out, so that the other routes meet real things.
            for operation in sorted(operations, key=lambda each: (each.method == "delete", -len(each.path))):
                await asyncio.to_thread(try_out, operation, servers)


async def with_things(admin, repo, operations):
    project = await admin.post("projects", name="App")
    repo.git("clone", "-q", ".", project["workspace"])
    things = Things(admin, project_id=project["id"])
    for operation in operations:
        await things.filled(operation.path)
    return things


def try_out(operation, servers):
    strategies = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(strategies[0] | strategies[1])
    def send(case):
        made_up = case.path_parameters
        for things in servers:
            admin, real = (
                things.admin,
                {name: things.ids[name] for name in re.findall(r"{(\w+)}", operation.path)},
            )
            for parameters in (made_up, real) if real else (made_up,):
                case.path_parameters = parameters
                case.call_and_validate(base_url=admin.url, headers=admin.headers, checks=[not_a_server_error])

    send()


@pytest.mark.both_databases
async def test_an_oversized_body_gets_413_with_or_without_a_length(admin):
    async def chunks():
        for _ in range(LARGEST_BODY // 2**16 + 1):
            yield b" " * 2**16

    headers = admin.headers | {"Content-Type": "application/json"}
    for content in (b" " * (LARGEST_BODY + 1), chunks()):
        response = await admin.http.post("/api/v2/projects", content=content, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (413, "TOO_LARGE")


@pytest.mark.both_databases
async def test_text_that_a_database_cannot_hold_is_refused(admin):
    headers = admin.headers | {"Content-Type": "application/json"}
    bodies = (rb'{"name": "a\u0000"}', rb'{"name": "\ud800"}', b"\xff", b"[" * 100_000)
    for body in bodies:
        assert (await admin.http.post("/api/v2/projects", content=body, headers=headers)).status_code == 422
