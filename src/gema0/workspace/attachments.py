"""Files of evidence, such as pictures and outputs. Each is kept once, in a folder named by its content."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from gema0.core.sections import Attachment
from gema0.workspace.files import remove, write_atomic


def keep(folder: Path, name: str, content: bytes) -> Attachment:
    path = folder / hashlib.sha256(content).hexdigest()[:32] / re.sub(r"[^\w.-]+|^\.", "_", name[-100:])
    write_atomic(path, content)
    return Attachment(name=name, path=str(path))


def remove_older(folder: Path, before: float) -> None:
    """Removes the files that were last kept before that time."""
    for each in folder.glob("*"):
        with suppress(OSError):  # Another process may be doing the same.
            if each.stat().st_mtime < before:
                remove(each)
