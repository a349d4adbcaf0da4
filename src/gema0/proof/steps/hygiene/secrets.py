"""Finds the credentials in the text of a file that is about to be committed."""

import re
from collections.abc import Iterator

from gema0.proof.change.roles import is_test_side
from gema0.workspace.credentials import (
    ENV_FILE,
    LOGIN_FILE,
    PLACEHOLDER,
    URL_PASSWORD,
    is_distinctive,
    secret_settings,
    settings,
    tokens,
)

_URL_LOGIN = re.compile(r"://[\w.+-]*:((?:[\w.~!*+=-]|%[0-9A-Fa-f]{2})+)@((?:[\w-]+\.)+[\w-]+)")
_LOCAL_HOST = re.compile(r"(?i)^(127|0)\.|\.(test|invalid|local(host)?)$")
_ENV_TEMPLATE = re.compile(r"(?i)example|sample|template|\.dist\b|defaults|schema|\.test(ing)?\b|\.ci\b")


def credentials(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Yields the kind and the value of each credential in a file."""
    yield from tokens(text)
    if ENV_FILE.search(path) and not _ENV_TEMPLATE.search(path.rpartition("/")[2]):
        for name, value in secret_settings(settings(path, text)):
            if len(value) >= 8 and not value.isalpha() and not PLACEHOLDER.search(value):
                yield f"a value for {name[:60]}", value
    elif LOGIN_FILE.search(path):
        found = [value for _, value in secret_settings(settings(path, text))] + URL_PASSWORD.findall(text)
        for value in filter(is_distinctive, found + re.findall(r"\bpassword[ \t]+(\S+)", text)):
            yield "a password or token", value
    elif not is_test_side(path):  # Tests of anything that reads URLs are full of invented logins.
        for password, host in _URL_LOGIN.findall(text):
            if is_distinctive(password) and not (_LOCAL_HOST.search(host) or PLACEHOLDER.search(host)):
                yield "a password inside a URL", password
