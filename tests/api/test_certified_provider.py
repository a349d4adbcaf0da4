"""Single sign-on against oidc-provider. Like Okta, it gives the address only at its userinfo endpoint."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import require
from tests.support.server import http_client

pytestmark = pytest.mark.both_databases

PROGRAMS = Path(__file__).parent / "programs"
ACCOUNTS = {
    "okta": {"email": "ann@example.com", "email_verified": True},
    "entra": {"email": "lee@example.com", "xms_edov": True},
    "unverified": {"email": "kim@example.com", "email_verified": False, "xms_edov": True},
    "silent": {"email": "kim@example.com"},
}


@pytest.fixture
def provider(monkeypatch):
    node = require("node", "apt install nodejs")
    if not (PROGRAMS / "node_modules" / "oidc-provider").is_dir():
        require("oidc-provider", "./dev test (it needs npm)")
    with subprocess.Popen(
        [node, PROGRAMS / "provider.mjs", json.dumps(ACCOUNTS)], stdout=subprocess.PIPE, text=True
    ) as process:
        monkeypatch.setenv(
            "GEMA0_OIDC_ISSUER", next(x for x in process.stdout if "listening" in x).split()[-1]
        )
        monkeypatch.setenv("GEMA0_OIDC_CLIENT_SECRET", "secret")
        monkeypatch.setenv("GEMA0_OIDC_DOMAINS", "example.com")
        yield
        process.kill()


async def log_in(admin, account):
    async with http_client(admin.url) as browser:
        browser.cookies.set("who", account)
        answer = await browser.get((await admin.get("auth/methods"))["sso"])
        while answer.is_redirect and answer.headers["location"] != "/":
            answer = await browser.get(answer.url.join(answer.headers["location"]))
        me = await browser.get("/api/v2/me")
        return me.json()["name"] if me.is_success else answer.json()["error"]["message"]


async def test_a_first_login_needs_a_verified_address_wherever_the_provider_states_it(provider, admin):
    assert await log_in(admin, "okta") == "ann@example.com"
    assert await log_in(admin, "entra") == "lee@example.com"
    assert "Verify it there first" in await log_in(admin, "unverified")
    assert "xms_edov" in await log_in(admin, "silent")
