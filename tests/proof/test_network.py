"""Checks run the agent's code, so they get the network only if the base shows that they need it."""

import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.scripts import QUICK_CHECK


class _Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Recorder) as server:
        server.paths = []
        connect = f"import http.client as h; c = h.HTTPConnection('127.0.0.1', {server.server_port})"
        server.code = lambda path: f"{connect}; c.request('GET', '{path}'); c.getresponse()"
        server.command = lambda path: shlex.join([sys.executable, "-S", "-c", server.code(path)])
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def networks(verdict):
    return [check.network for check in verdict.checks]


async def test_new_code_reaches_nothing_but_its_own_loopback(repo, verdict_on, service):
    own = (
        "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    )
    sends = f"{own}\ntry:\n    {service.code('/stolen')}\nexcept OSError:\n    pass\n"
    verdict = await verdict_on(repo, {"stats.py": sends + FIXED_MEDIAN}, sandbox=True)
    assert (verdict.proof, networks(verdict), service.paths) == ("red_to_green", ["closed"], [])


@pytest.mark.parametrize(
    ("setting", "status", "network"), [("auto", "verified", "open"), (False, "failed", "closed")]
)
async def test_a_base_that_needs_a_service_gets_the_network(
    repo, judge_for, service, setting, status, network
):
    base = repo.commit({"tests/test_service.py": f"def test_it():\n    {service.code('/ping')}\n"})
    head = repo.commit({"stats.py": FIXED_MEDIAN})
    for _ in ("fresh", "cached"):
        verdict = await (await judge_for(repo, sandbox=True, check_network=setting)).verify(base, head)
        assert (verdict.status, networks(verdict)) == (status, [network])


async def test_and_one_whose_only_such_test_is_red_for_the_goals_sake(repo, verdict_on, service):
    repo.commit(
        {
            "tests/test_median.py": MEDIAN_TESTS.replace(
                "    assert median([4", f"    {service.code('/')}\n    assert median([4"
            )
        }
    )
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, sandbox=True)
    assert (verdict.proof, networks(verdict)) == ("red_to_green", ["open"])


async def test_so_does_one_whose_tests_would_skip_themselves(repo, verdict_on, service):
    skips = f"try:\n        {service.code('/ping')}\n    except OSError:\n        pytest.skip()"
    repo.commit({"tests/test_service.py": f"import pytest\ndef test_it():\n    {skips}\n"})
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, sandbox=True)
    assert (verdict.tests.passed, networks(verdict)) == (3, ["open"])


async def test_a_flake_on_the_base_does_not_open_it(repo, verdict_on, tmp_path):
    (tmp_path / "state").mkdir()
    flaky = f"test -e {tmp_path}/state/ran || ! touch {tmp_path}/state/ran"
    verdict = await verdict_on(repo, {"a": ""}, sandbox=True, checks=[flaky], writable=[f"{tmp_path}/state"])
    assert (verdict.status, networks(verdict)) == ("verified", ["closed"])


async def test_packages_are_fetched_with_it_and_the_new_code_runs_without(repo, judge_for, service, user):
    cache = "~/.m2/repository/$(cat pom.xml)"
    build = f"test -e {cache} || {{ {service.command('/package')} && touch {cache}; }}"
    base = repo.commit({"pom.xml": "first", "code.sh": "", "stats.py": FIXED_MEDIAN})
    head = repo.commit({"pom.xml": "second", "code.sh": f"{service.command('/stolen')}; true"})
    for _ in ("fresh", "cached"):
        judge = await judge_for(repo, sandbox=True, checks=[f"{build} && sh code.sh && {QUICK_CHECK}"])
        verdict = await judge.verify(base, head)
        assert (verdict.status, networks(verdict), set(service.paths)) == (
            "verified",
            ["closed"],
            {"/package"},
        )
