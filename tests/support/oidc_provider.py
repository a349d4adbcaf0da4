"""An OpenID Connect provider on loopback, which logs in whoever `claims` describes."""

import base64
import hashlib
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from joserfc import jwt
from joserfc.jwk import ECKey
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import Route

from gema0.api.serving import answering, listen


def new_key():
    return ECKey.generate_key("P-256", {"kid": "one"})


@dataclass
class Provider:
    url: str = ""
    claims: dict = field(default_factory=dict)
    key: ECKey = field(default_factory=new_key)
    forged_with: ECKey | None = None
    asked: dict = field(default_factory=dict)

    def describe(self, _):
        endpoints = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
        about = {"issuer": self.url, "id_token_signing_alg_values_supported": ["ES256"]}
        return JSONResponse(about | {name: self.url + path for name, path in endpoints.items()})

    def authorize(self, request):
        self.asked = dict(request.query_params)
        return RedirectResponse(
            f"{self.asked['redirect_uri']}?{urlencode({'code': 'c', 'state': self.asked['state']})}"
        )

    async def token(self, request):
        verifier = dict(parse_qsl((await request.body()).decode()))["code_verifier"]
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        if challenge != self.asked["code_challenge"]:
            return JSONResponse({"error": "invalid_grant"}, 400)
        now = int(time.time())
        usual = {"iss": self.url, "aud": "gema0", "iat": now, "exp": now + 60, "nonce": self.asked["nonce"]}
        signed = jwt.encode({"alg": "ES256", "kid": "one"}, usual | self.claims, self.forged_with or self.key)
        return JSONResponse({"access_token": "a", "token_type": "Bearer", "id_token": signed})


@asynccontextmanager
async def oidc_provider():
    provider = Provider()
    routes = [
        Route("/.well-known/openid-configuration", provider.describe),
        Route("/authorize", provider.authorize),
        Route("/token", provider.token, methods=["POST"]),
        Route("/keys", lambda _: JSONResponse({"keys": [provider.key.as_dict(private=False)]})),
    ]
    with listen("127.0.0.1", 0) as listener:
        async with answering(Starlette(routes=routes), listener, "127.0.0.1") as provider.url:
            yield provider
