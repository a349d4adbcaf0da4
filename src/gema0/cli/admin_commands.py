"""Commands that look after an installation."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli.command import Output, command
from gema0.core.text import counted

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


@command(app)
async def backup(
    installation: "Installation",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write.")],
    with_key: Annotated[
        bool,
        typer.Option("--with-key", help="Include the secret key. The file then opens every stored secret."),
    ] = False,
) -> Output:
    """Save the database and the settings, also while Gema0 is running."""
    from gema0.service.admin.backup import back_up

    made = await back_up(installation, file, with_key=with_key)
    key = "" if with_key else " It does not hold the secret key, so keep a copy of that too."
    return Output(made, f"Saved {_content(made.rows)} to {file}.{key}")


@command(app)
async def restore(
    installation: "Installation",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `gema0 backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete what the database holds now.")] = False,
) -> Output:
    """Load a backup into the database, which may be of the other kind."""
    from gema0.service.admin import backup

    made = await backup.restore(installation, file, replace=replace)
    return Output(made, f"Restored {_content(made.rows)} of {made.made_at:%Y-%m-%d %H:%M} UTC.")


@command(app, "rotate-key")
async def rotate_key(installation: "Installation") -> Output:
    """Seal all stored secrets with a new key, or with the first in GEMA0_SECRET_KEY."""
    from gema0.service.admin import rotation

    done = await rotation.rotate(installation)
    sealed = f"Sealed {counted(done.secrets, 'secret')}"
    if done.retired_key_file:
        return Output(done, f"{sealed} anew. Earlier backups need {done.retired_key_file}.")
    return Output(done, f"{sealed} with the first key. Only earlier backups need the others.")


def _content(rows: dict[str, int]) -> str:
    return ", ".join(counted(rows.get(f"{noun}s", 0), noun) for noun in ("project", "session", "run", "user"))
