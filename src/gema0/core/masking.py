import re
from collections.abc import Collection, Iterable, Iterator

MASK = "[secret]"
# A shorter value is no real secret, and masking it would shred ordinary text.
_SHORTEST = 6


class Masker:
    """Replaces known secrets in a text, or in one stream of chunks that may split them."""

    def __init__(self, secrets: Iterable[str], *, later: Collection[str] = ()) -> None:
        """`later` is a collection that may grow while the masker is in use."""
        self._given, self._later, self._count = set(secrets), later, -1
        self._held = ""

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._occur_in(text) else text

    def feed(self, chunk: str) -> str:
        """Returns the part of the stream that is safe to show. What may start a secret is held back."""
        text = self._held + chunk
        cut = self._unfinished_from(text)
        self._held = text[cut:]
        return self.mask(text[:cut])

    def flush(self) -> str:
        text, self._held = self._held, ""
        return self.mask(text)

    def _refresh(self) -> None:
        if self._count != len(self._later):
            self._count = len(self._later)
            known = self._given.union(self._later)
            self._secrets = sorted((s for s in known if len(s) >= _SHORTEST), key=len, reverse=True)

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self._secrets)))

    def _occur_in(self, text: str) -> bool:
        self._refresh()
        # Many times quicker than the pattern, which matters when an agent prints gigabytes.
        return any(secret in text for secret in self._secrets)

    def _unfinished_from(self, text: str) -> int:
        self._refresh()
        if not self._secrets:
            return len(text)
        whole = [match.span() for match in self._pattern.finditer(text)] if self._occur_in(text) else []
        # Only a place where a secret's first character stands can begin one.
        starts = {
            start
            for secret in self._secrets
            for start in _places(text, secret[0], max(0, len(text) - len(secret) + 1))
            if secret.startswith(text[start:])
        }
        return min((s for s in starts if not any(begin < s < end for begin, end in whole)), default=len(text))


def _places(text: str, character: str, start: int) -> Iterator[int]:
    while (start := text.find(character, start)) >= 0:
        yield start
        start += 1
