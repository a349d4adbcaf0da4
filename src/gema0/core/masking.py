import re
from collections.abc import Iterable

MASK = "[secret]"
# A shorter value is no real secret, and masking it would shred ordinary text.
_SHORTEST = 6


class Masker:
    """Replaces known secrets in a text, or in one stream of chunks that may split them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted({s for s in secrets if len(s) >= _SHORTEST}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._secrets)))
        self._held = ""

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._occur_in(text) else text

    def feed(self, chunk: str) -> str:
        """The part of the stream that is safe to show; what may start a secret is held back."""
        text = self._held + chunk
        cut = self._unfinished_from(text)
        self._held = text[cut:]
        return self.mask(text[:cut])

    def flush(self) -> str:
        text, self._held = self._held, ""
        return self.mask(text)

    def _occur_in(self, text: str) -> bool:
        # Many times quicker than the pattern, which matters when an agent prints gigabytes.
        return any(secret in text for secret in self._secrets)

    def _unfinished_from(self, text: str) -> int:
        if not self._secrets:
            return len(text)
        whole = [match.span() for match in self._pattern.finditer(text)] if self._occur_in(text) else []
        for start in range(max(0, len(text) - len(self._secrets[0]) + 1), len(text)):
            rest = text[start:]
            may_grow = any(len(secret) > len(rest) and secret.startswith(rest) for secret in self._secrets)
            if may_grow and not any(begin < start < end for begin, end in whole):
                return start
        return len(text)
