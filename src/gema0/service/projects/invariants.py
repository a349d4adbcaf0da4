"""Adds, edits and drops a project's invariants one at a time. Only a person may."""

from collections.abc import Sequence

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import InputError, NotFoundError
from gema0.core.frozen import Frozen
from gema0.core.invariants import key_of
from gema0.core.text import is_blank, one_line, printable
from gema0.service.accounts import access, people
from gema0.service.installation import Installation
from gema0.store import invariants as store
from gema0.workspace.credentials import without_passwords


class Invariant(Frozen):
    key: str
    text: str


def keyed(texts: Sequence[str]) -> list[Invariant]:
    return [Invariant(key=key_of(text), text=text) for text in texts]


async def from_person(app: Installation, texts: Sequence[str]) -> list[str]:
    """Returns texts as invariants are stored, with no secret. Every change of invariants begins here."""
    await app.db.read(people.refuse_agent, "change a project's invariants")
    if any(map(is_blank, texts)):
        raise InputError("An invariant cannot be blank. Say what must stay true.")
    masker = await app.masker()
    return [without_passwords(masker.mask(printable(text))).strip() for text in texts]


async def replace(
    app: Installation, caller: User, project_id: str, key: str | None, text: str | None
) -> list[str]:
    """Puts `text` in place of the invariant with that key. No key adds one, and no text drops one."""
    new = await from_person(app, [] if text is None else [text])

    def apply(tx: Connection) -> list[str]:
        project = access.project(tx, caller, project_id, "edit")
        old = project.invariants
        if key is not None and key not in map(key_of, old):
            raise NotFoundError(
                f'"{project.name}" has no invariant with the key "{one_line(key, 40)}". '
                "Somebody may have edited or dropped it.",
                advice="`gema0 project invariants` lists them as they are now.",
            )
        texts = [each for known in old for each in (new if key_of(known) == key else [known])]
        return store.save(tx, project, [*texts, *new], caller.name).invariants

    return await app.db.write(apply)
