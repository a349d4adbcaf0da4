"""A backup is a zip file of one moment of the database, with the home folder's settings."""

import os
import tempfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import ValidationError
from sqlalchemy import Connection

from gema0.core.errors import ConflictError, InputError
from gema0.core.frozen import Frozen
from gema0.service.installation import Installation
from gema0.store import dump, migrate
from gema0.store.database import open_database
from gema0.store.vault import Vault, WrongKeyError
from gema0.workspace.files import write_atomic
from gema0.workspace.home import Home

_MANIFEST, _KEY = "manifest.json", "secret.key"
_SETTINGS = ("config.toml", "known_hosts", "windows_map.json", "auto_push.json")


class Manifest(Frozen):
    revision: str
    made_at: datetime
    rows: dict[str, int]
    has_key: bool


async def back_up(app: Installation, file: Path, *, with_key: bool) -> Manifest:
    if file.exists():
        raise ConflictError(f"{file} exists already. Give the name of a new file.")
    if not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}. Make it, or give another.")

    def write(tx: Connection, archive: ZipFile) -> Manifest:
        made_at, revision = datetime.now(UTC), migrate.revision(tx)
        return Manifest(revision=revision, made_at=made_at, rows=dump.write(tx, archive), has_key=with_key)

    # Beside its place and moved in whole, so that a file with this name is always complete.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".gema0-") as folder:
        draft = Path(folder, "backup")
        draft.touch(0o600)
        with draft.open("wb") as stream:
            with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
                manifest = await app.db.snapshot(write, archive)
                archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
                for name in (name for name in _SETTINGS if (app.home.path / name).is_file()):
                    archive.write(app.home.path / name, f"home/{name}")
                if with_key:
                    archive.writestr(_KEY, "\n".join(app.vault.keys()))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    return manifest


async def restore(app: Installation, file: Path, *, replace: bool) -> Manifest:
    """Restores a backup, wholly or not at all. The home folder's files are added where they are missing."""
    try:
        with ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            migrate.is_older(manifest.revision, "The backup")
            await _restore(app, archive, manifest, replace)
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(f"There is no file {file}. Give one that `gema0 backup` wrote.") from None
    except (BadZipFile, KeyError, ValidationError, zlib.error):
        raise InputError(f"{file} is damaged, or is no backup. Give one that `gema0 backup` wrote.") from None
    return manifest


async def _restore(app: Installation, archive: ZipFile, manifest: Manifest, replace: bool) -> None:
    app.home.scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=app.home.scratch) as folder:
        # A backup of any age is first brought up to date in a database of its own.
        async with open_database(Home(Path(folder)), upgrade=False) as staged:
            await staged.write(dump.load, archive, manifest.revision, manifest.rows)
            keys = [*app.vault.keys(), *(archive.read(_KEY).decode().split("\n") if manifest.has_key else ())]
            try:
                await staged.write(Vault(app.vault.key_file, ",".join(keys)).reseal)
            except WrongKeyError:
                raise InputError(
                    "The backup's secrets were sealed with another key. Add it to GEMA0_SECRET_KEY "
                    "(it is in keys/secret.key of the old home folder), or back up with --with-key."
                ) from None

            def take_over(tx: Connection) -> None:
                if not replace and dump.holds_work(tx):
                    raise ConflictError(
                        "The database is not empty. To put the backup in its place, add --replace."
                    )
                with staged.engine.connect() as source:
                    dump.replace(tx, source)

            await app.db.write(take_over)
    for name in _SETTINGS:
        if f"home/{name}" in archive.namelist() and not (app.home.path / name).exists():
            write_atomic(app.home.path / name, archive.read(f"home/{name}"), mode=0o600)
