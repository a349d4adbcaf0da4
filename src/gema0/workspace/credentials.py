"""Recognises passwords and tokens: by their format, or by the name under which a settings file holds them."""

import io
import re
from collections.abc import Iterable, Iterator

from gema0.core.masking import MASK

# Each starts with a literal, which makes a search of megabytes fast.
_TOKENS = {
    "an AWS access key": r"A[KS]IA[0-9A-Z]{16}\b",
    "an Anthropic, OpenAI or OpenRouter key": r"sk-(?:(?:ant|proj|svcacct|admin|or|live)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    "a GitHub token": r"g(?:h[pousr]_[A-Za-z0-9]{36,}|ithub_pat_\w{50,})",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a PyPI token": r"pypi-AgE[\w-]{60,}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a Slack token": r"xox[abprs]-\d+-[\w-]{16,}",
    "a Slack webhook": r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    "a Stripe key": r"sk_live_[A-Za-z0-9]{16,}",
    "a restricted Stripe key": r"rk_live_[A-Za-z0-9]{16,}",
    "an Azure storage key": r"AccountKey=[A-Za-z0-9+/]{86}==",
    "a private key": (
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\s\"',+]|\\[nr]){1,40}"
        r"(?:[\w-]+: .*\s+){0,3}[\w+/]{40,}"
    ),
}
PLACEHOLDER = re.compile(
    r"(?i)example|placeholder|change.?(me|this|it)|your[_ -]|dummy|fake|redacted|insecure|x{6}|0{8}|\*{3}|^[$<{%]"
)
SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|pwd|credential|auth(?!or)|salt|dsn|_pw\b")
_NOT_SECRET_NAME = re.compile(
    r"(?i)public|publishable|[_.-](path|file|dir|name|id|ur[li]|host|user\w*|type|header|hashers?|domain|alias|ttl"
    r"|length|provider|algorithm|method|mode|prefix|backend|audience|issuer|endpoint|scopes?|enabled|timeout|expir\w*)$"
)
URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
URL_LOGIN = re.compile(r"(?<=://)(?!git@)([^/\s\"']+)@")
# It starts only at the start of a word, or a long one would be searched again from each of its letters.
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]++)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',#(]++(?!\()))"""
)
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rb|php|go|rs|java|kt|exs?)$")
ENV_FILE = re.compile(r"(^|/)(\.env(rc|\.[\w.-]+)?|[\w.-]+\.env|\.flaskenv|\.dev\.vars)$")
LOGIN_FILE = re.compile(r"(^|/)(\.npmrc|\.yarnrc\.yml|\.pypirc|[._]netrc|\.git-credentials|credentials)$")


def is_distinctive(value: str) -> bool:
    """True if finding this known secret in a file cannot be chance, as it can for "postgres"."""
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 12 and bool(is_mixed) and "://" not in value and not PLACEHOLDER.search(value)


def without_url_logins(text: str) -> str:
    return URL_LOGIN.sub("", text)


def redact(text: str) -> str:
    for _, value in tokens(text):
        text = text.replace(value, MASK)
    return text


def without_passwords(text: str) -> str:
    """Masks tokens, and also the password in any URL. For prose that is kept or published, and never for code."""
    return URL_PASSWORD.sub(lambda found: found[0].replace(f":{found[1]}@", f":{MASK}@"), redact(text))


def tokens(text: str) -> Iterator[tuple[str, str]]:
    """Yields the kind and the value of each token of a well-known format."""
    for what, pattern in _TOKENS.items():
        for found in re.finditer(pattern, text):
            is_inside_word = found.start() and text[found.start() - 1].isalnum()
            if not is_inside_word and len(set(found[0][-16:])) > 5 and not PLACEHOLDER.search(found[0]):
                yield what, found[0]


def settings(path: str, text: str) -> list[tuple[str, str]]:
    """The names and values in a file of any usual format."""
    if not ENV_FILE.search(path):
        # In code, what is not quoted is an expression.
        rows = (
            (n[-80:], one + two + bare * (not _CODE.search(path)))
            for n, one, two, bare in _SETTING.findall(text)
        )
        return [(name, value) for name, value in rows if value]
    from dotenv.parser import parse_stream  # Few changes need it.

    return [(row.key, row.value) for row in parse_stream(io.StringIO(text)) if row.key and row.value]


def secret_settings(found: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for name, value in found:
        if password := URL_PASSWORD.search(value):
            yield name, password[1]
        elif SECRET_NAME.search(name) and not _NOT_SECRET_NAME.search(name) and not _is_path(value):
            yield name, value


def _is_path(value: str) -> bool:
    # One Base64 key in 64 begins with a slash.
    return value[0] == "/" and not re.fullmatch(r"(?=.*[A-Z])(?=.*\d)[A-Za-z0-9+/]{32,}=*", value)
