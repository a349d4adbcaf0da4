import re

import pytest

from tests.support.server import Client, http_client, server_process

pytestmark = pytest.mark.both_databases

PASSWORD = "a long password"


async def test_a_first_start_prints_a_token_once_and_a_link_that_works_once(tmp_path):
    with server_process(tmp_path, "--no-worker", env={"GEMA0_API_TOKEN": ""}) as server:
        async with http_client(server.url) as browser:
            assert (await browser.get("/api/v2/me")).status_code == 401
            assert (await browser.get(server.link)).status_code == 303
            assert (await browser.get("/api/v2/me")).json()["role"] == "admin"
            assert (await browser.get(server.link)).status_code == 401
            page = await browser.get(server.link, headers={"Sec-Fetch-Mode": "navigate"})
            assert "<p>This login link is used" in page.text
    assert server.process.returncode == 0
    token = re.search(r"only this once: (\S+)", server.said)[1]
    with server_process(tmp_path, "--no-worker", env={"GEMA0_API_TOKEN": ""}) as server:
        assert "token" not in server.said
        async with http_client(server.url) as http:
            assert await Client(http, token).get("me")


async def test_a_password_gives_a_cookie_and_guessing_is_throttled(admin):
    await admin.user("Ann", password=PASSWORD)
    async with http_client(admin.url) as browser:

        async def log_in(password):
            return await browser.post("/api/v2/auth/login", json={"name": "ann", "password": password})

        assert "HttpOnly" in (await log_in(PASSWORD)).headers["set-cookie"]
        assert (await browser.get("/api/v2/me")).json()["name"] == "Ann"
        stolen = Client(admin.http, browser.cookies["gema0_login"])
        await browser.post("/api/v2/auth/logout")
        assert (await stolen.refused("GET", "me")).startswith("UNAUTHORIZED")
        assert [(await log_in("guess")).status_code for _ in range(6)] == [401] * 5 + [429]
        assert (await log_in(PASSWORD)).status_code == 429
    assert "login.refused" in [entry["action"] for entry in await admin.items("audit")]


async def test_tokens_are_revocable_and_the_last_admin_stays(admin, home):
    ann = await admin.user("ann")
    assert ann.token.encode() not in b"".join(file.read_bytes() for file in home.glob("*.db*"))
    [token] = await ann.items(f"users/{ann.id}/tokens")
    await admin.call("DELETE", f"users/{ann.id}/tokens/{token['id']}")
    assert (await ann.refused("GET", "me")).startswith("UNAUTHORIZED")
    assert (await admin.refused("PATCH", f"users/{admin.id}", role="user")).startswith("CONFLICT")


async def test_another_sites_host_or_origin_is_refused(admin):
    for header in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
        assert (await admin.http.get("/api/v2/me", headers=admin.headers | header)).status_code == 403
    assert (await admin.http.get("/api/v2/me", headers=admin.headers | {"Origin": admin.url})).is_success
