import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.oidc_provider import new_key, oidc_provider
from tests.support.server import TOKEN, Client, http_client, server_process

pytestmark = pytest.mark.both_databases

ANN = {"sub": "1", "email": "ann@example.com", "email_verified": True}


@pytest.fixture
async def provider(monkeypatch):
    async with oidc_provider() as provider:
        monkeypatch.setenv("GEMA0_OIDC_ISSUER", provider.url)
        monkeypatch.setenv("GEMA0_OIDC_CLIENT_SECRET", "the client's secret")
        monkeypatch.setenv("GEMA0_OIDC_DOMAINS", "Example.com")
        yield provider


async def single_sign_on(admin, provider, **claims):
    """Who is logged in afterwards, or why nobody is."""
    provider.claims = claims
    async with http_client(admin.url) as browser:
        answer = await browser.get((await admin.get("auth/methods"))["sso"])
        for _ in ("to the provider", "and back"):
            answer = await browser.get(answer.headers["location"])
        if answer.is_error:
            assert (await browser.get("/api/v2/me")).status_code == 401
            return answer.json()["error"]["message"]
        return "{name} ({role})".format(**(await browser.get("/api/v2/me")).json())


async def test_single_sign_on_admits_the_domain_and_those_who_were_added(provider, admin):
    assert await single_sign_on(admin, provider, **ANN) == "ann@example.com (user)"
    assert await single_sign_on(admin, provider, sub="1") == "ann@example.com (user)"
    assert "another account" in await single_sign_on(admin, provider, **ANN | {"sub": "2"})
    guest = ANN | {"sub": "3", "email": "lee@example.org"}
    assert "There is no user" in await single_sign_on(admin, provider, **guest)
    lee = await admin.user("Lee@example.org", "lead")
    assert "vouch" in await single_sign_on(admin, provider, **guest | {"email_verified": False})
    assert await single_sign_on(admin, provider, **guest) == "Lee@example.org (lead)"
    await admin.patch(f"users/{lee.id}", disabled=True)
    assert "disabled" in await single_sign_on(admin, provider, **guest)


async def test_a_token_that_is_not_for_this_login_is_refused(provider, admin):
    for flaw in ({"aud": "another"}, {"iss": "https://example.org"}, {"nonce": "old"}, {"exp": 1}):
        assert "was refused" in await single_sign_on(admin, provider, **ANN | flaw)
    provider.forged_with = new_key()
    assert "was refused" in await single_sign_on(admin, provider, **ANN)
    assert "not begun in this browser" in await admin.refused("GET", "auth/oidc/callback?code=c&state=")


async def test_metrics_count_runs_workers_and_requests(server_in, repo):
    admin = await server_in()
    project = await admin.project_in(repo)
    await admin.post("runs", project_id=project["id"], goal="Fix", agent="manual", checks=["true"])
    await admin.get(f"projects/{project['id']}")
    text = (await admin.send("GET", "/metrics")).text
    samples = {
        (s.name, *s.labels.values()): s.value for m in text_string_to_metric_families(text) for s in m.samples
    }
    assert samples["gema0_runs", "planning"] == samples["gema0_runs_waiting",] == 1
    assert samples["gema0_workers", "healthy"] == 0
    assert samples["gema0_http_request_seconds_count", "GET", "/api/v2/projects/{project_id}", "200"] >= 1
    assert project["id"] not in text


async def test_behind_a_tls_proxy_the_cookie_is_secure_and_the_json_log_names_the_client(tmp_path):
    settings = {"GEMA0_LOG_FORMAT": "json", "GEMA0_ALLOWED_HOSTS": "gema0.example.com"}
    proxied = {"Host": "gema0.example.com", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}
    with server_process(tmp_path, "--no-worker", env=settings) as server:
        async with http_client(server.url) as http:
            assert "Secure" in (await http.get(server.link, headers=proxied)).headers["set-cookie"]
            await Client(http, TOKEN).get("/ready")
        entry = json.loads(line := server.process.stderr.readline())
    assert (entry["route"], entry["status"], entry["address"]) == ("/api/v2/auth/link", 303, "192.0.2.7")
    assert server.link.split("=")[1] not in line
