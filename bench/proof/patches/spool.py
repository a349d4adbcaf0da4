"""The folder through which a played auditor and its player talk, and the auditor's program.

A copy of this file runs in Gema0's sandbox, where it can import only the standard library.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

QUESTION, ANSWER, ADDED, SCRIPTS = "question.md", "answer.md", "added", "scripts"
PAUSE = 0.1
_LONGEST_SCRIPT, _LARGEST_FILE = 180, 256 * 1024
_NOT_WORK = {".git", ".gema0", ".venv", "__pycache__", ".pytest_cache", ".hypothesis"}
_APPROVAL_CODE = re.compile(r"and then `\((\w+)\)`, which tells your verdict")


def publish(file: Path, text: str) -> None:
    """Writes a file so that a reader finds all of it or nothing."""
    (draft := file.with_name(f".{file.name}.draft")).write_bytes(text.encode(errors="replace"))
    draft.replace(file)


def read(file: Path) -> str:
    return file.read_bytes().decode(errors="replace")


def serve(spool: Path, question: str) -> str:
    """Runs the player's scripts until the answer comes, and keeps the files that they added."""
    before = _files()
    (spool / SCRIPTS).mkdir()
    publish(spool / QUESTION, question)
    while not (spool / ANSWER).exists():
        for script in sorted((spool / SCRIPTS).glob("*.sh")):
            if not (output := script.with_suffix(".out")).exists():
                publish(output, _run(script))
        time.sleep(PAUSE)
    for file in _files() - before:
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
            (spool / ADDED / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, spool / ADDED / file)
    return read(spool / ANSWER)


def replay(spool: Path, question: str) -> str:
    """Adds the stored files, and returns the stored answer with the code that this question asks for."""
    if not (spool / ANSWER).exists():
        sys.exit("No answer is stored.")
    if (spool / ADDED).exists():
        shutil.copytree(spool / ADDED, ".", dirs_exist_ok=True)
    answer, code = read(spool / ANSWER), _APPROVAL_CODE.search(question)
    return (
        re.sub(r"(?i)(verdict\W+approve)( *\(\w+\))?", rf"\1 ({code[1]})", answer, count=1)
        if code
        else answer
    )


def _run(script: Path) -> str:
    # A pipe would stay open for as long as any child that the script leaves behind.
    with tempfile.TemporaryFile() as output:
        shell = subprocess.Popen(
            ["bash", script], stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        try:
            end = f"exit status {shell.wait(_LONGEST_SCRIPT)}"
        except subprocess.TimeoutExpired:
            end = f"stopped after {_LONGEST_SCRIPT} s"
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        output.seek(0)
        return f"{output.read().decode(errors='replace').rstrip()}\n[{end}]".lstrip("\n")


def _files() -> set[Path]:
    found: set[Path] = set()
    for folder, folders, names in os.walk("."):
        folders[:] = set(folders) - _NOT_WORK
        found.update(Path(folder, name) for name in names)
    return found


if __name__ == "__main__":
    role = {"serve": serve, "replay": replay}[sys.argv[1]]
    sys.stdout.buffer.write(role(Path(__file__).parent, sys.stdin.buffer.read().decode()).encode())
