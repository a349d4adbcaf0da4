"""Carries out a request once, however often one login sends it with the same idempotency key."""

import base64
import hmac
from collections.abc import Awaitable, Callable

from gema0.core.errors import ConflictError
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.store import answers
from gema0.workspace import clock
from gema0.workspace.watch import woken

_PATIENCE_SECONDS = 60


async def once(
    app: Installation, secret: str, request: bytes, carry_out: Callable[[], Awaitable[bytes | None]]
) -> bytes | None:
    """Carries a request out once, and returns its first answer. A refusal is None, and is not remembered."""
    from cryptography.fernet import Fernet  # Slow to import.

    await login.authenticate(app, secret)
    # An answer may hold a new token, so only the login that asked can open it.
    derived = hmac.digest(secret.encode(), request, "sha512")
    digest, cipher = derived[:32].hex(), Fernet(base64.urlsafe_b64encode(derived[32:]))
    if not await app.db.write(answers.claim, digest) and (sealed := await _first_answer(app, digest)):
        return cipher.decrypt(sealed)
    # If this is cancelled the claim stays, since nobody knows how far the request came.
    try:
        answer = await carry_out()
    except Exception:
        await app.db.write(answers.settle, digest, None)
        raise
    await app.db.write(answers.settle, digest, cipher.encrypt(answer).decode() if answer else None)
    return answer


async def _first_answer(app: Installation, digest: str) -> str | None:
    """Waits for the answer to the first such request. Returns None if that was refused, and then claims the key."""
    async with app.db.pubsub.subscribe(answers.TOPIC) as notified:
        try:
            async with clock.timeout(_PATIENCE_SECONDS):
                while not (sealed := await app.db.read(answers.get, digest)):
                    if await app.db.write(answers.claim, digest):
                        return None
                    await woken(notified, None)
        except TimeoutError:
            raise ConflictError(
                "This was sent before, and is still under way or was cut off. Look whether it has taken effect."
            ) from None
    return sealed
