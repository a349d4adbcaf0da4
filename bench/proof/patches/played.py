"""The client with which a person or a model plays the auditor of one case. It shows no label and no verdict.

python -m bench.proof.patches.played FOLDER ROUND start CASE          # prints the question
python -m bench.proof.patches.played FOLDER ROUND question CASE PAGE
python -m bench.proof.patches.played FOLDER ROUND sh CASE < SCRIPT    # runs in the auditor's tree
python -m bench.proof.patches.played FOLDER ROUND answer CASE < ANSWER
"""

import fcntl
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bench.proof.patches import cases, spool
from bench.proof.patches.rounds import PLAYED, Round

_PAGE = 28_000  # A model's shell tool commonly cuts output at 30,000 characters.
# A wrapper names itself here, so that the advice is a command that its user can type.
_PROGRAM = os.environ.get("PLAYED_CLIENT", "python -m bench.proof.patches.played FOLDER ROUND")


@dataclass(frozen=True)
class Audit:
    round: Round
    case: cases.Case

    def start(self) -> str:
        """Starts `verify` unless it runs already, and waits for its question."""
        with self._log() as log:
            if _try_lock(log) and not self._is_finished():
                self._file(spool.QUESTION).unlink(missing_ok=True)
                folders = str(self.round.benchmark), str(self.round.folder)
                command = [sys.executable, "-m", "bench.proof.patches", "run", *folders, PLAYED, self.case.id]
                # With the log, the child inherits the lock, and holds it until it ends.
                subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
                )
        if self._wait_for(self._file(spool.QUESTION)):
            return "already answered" if self._file(spool.ANSWER).exists() else self.question()
        if self._is_finished():
            return "no audit needed"
        with self._log() as log:
            sys.exit(f"error: verify ended with no verdict.\n{spool.read(Path(log.name))[-2000:]}")

    def question(self, page: str = "1") -> str:
        if not self._file(spool.QUESTION).exists():
            sys.exit(f"error: there is no question. Run: {_PROGRAM} start {self.case.id}")
        text, end = spool.read(self._file(spool.QUESTION)), int(page) * _PAGE
        more = f"\n\n[The question goes on. Run: {_PROGRAM} question {self.case.id} {int(page) + 1}]"
        return text[end - _PAGE : end] + more * (len(text) > end)

    def sh(self) -> str:
        self._require_open()
        script = self._file(spool.SCRIPTS) / f"{time.time_ns()}.sh"
        spool.publish(script, sys.stdin.read())
        if not self._wait_for(output := script.with_suffix(".out")):
            sys.exit("error: the audit ended before the script did.")
        text, half = spool.read(output), _PAGE // 2
        return text if len(text) <= _PAGE else f"{text[:half]}\n[cut]\n{text[-half:]}"

    def answer(self) -> str:
        self._require_open()
        if not (text := sys.stdin.read()).strip():
            sys.exit("error: the answer is empty. Give it on standard input.")
        spool.publish(self._file(spool.ANSWER), text)
        return "recorded"

    def _require_open(self) -> None:
        if self._file(spool.ANSWER).exists():
            sys.exit("error: this case is answered already.")
        if not (self._file(spool.QUESTION).exists() and self._is_running()):
            sys.exit(f"error: no audit is waiting. Run: {_PROGRAM} start {self.case.id}")

    def _wait_for(self, file: Path) -> bool:
        while not file.exists() and self._is_running():
            time.sleep(spool.PAUSE)
        return file.exists()

    def _is_running(self) -> bool:
        with self._log() as log:
            return not _try_lock(log, fcntl.LOCK_SH)

    def _is_finished(self) -> bool:
        return self.round.verdict_of(self.case).exists()

    def _file(self, name: str) -> Path:
        return self.round.spool_of(self.case) / name

    def _log(self) -> IO[bytes]:
        (logs := self.round.folder / "logs").mkdir(parents=True, exist_ok=True)
        return (logs / f"{self.case.id}.log").open("ab")


def _try_lock(file: IO[bytes], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def main(arguments: list[str]) -> None:
    match arguments:
        case [folder, results, "start" | "question" | "sh" | "answer" as step, name, *page]:
            if not (case := cases.load(Path(folder)).get(name)):
                sys.exit(f"error: there is no case {name}.")
            print(getattr(Audit(Round(Path(folder).resolve(), Path(results).resolve()), case), step)(*page))
        case _:
            sys.exit(f"usage: {_PROGRAM} start CASE | question CASE PAGE | sh CASE | answer CASE")


if __name__ == "__main__":
    main(sys.argv[1:])
