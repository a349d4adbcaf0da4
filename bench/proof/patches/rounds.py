"""A round takes cases through `gema0 verify` with one version of Gema0 and one auditor."""

import os
import shlex
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import gema0
from bench.proof.patches import spool
from bench.proof.patches.cases import Case

PLAYED = "played"
_OPTIONS = {"tolerate_failing": True, "check_network": False, "turn_timeout": "1h"}


@dataclass(frozen=True)
class Round:
    benchmark: Path
    folder: Path

    def verdict_of(self, case: Case) -> Path:
        return self.folder / "verdicts" / f"{case.id}.json"

    def spool_of(self, case: Case) -> Path:
        # The sandbox also shows the folder around a path in a command, so each spool has one to itself.
        return self.folder / "audits" / case.id / "spool"

    def has_environment(self, case: Case) -> bool:
        return (self.benchmark / case.repo / ".venv/pyvenv.cfg").exists()

    async def run(self, case: Case, auditor: str) -> None:
        if auditor == PLAYED:
            shutil.rmtree(self.spool_of(case), ignore_errors=True)
            await self._verify_played(case, "serve")
        else:
            await self._verify(case, auditor=auditor)

    async def replay(self, case: Case, earlier: Self) -> None:
        """Verifies the case with the answer and the files that its auditor gave in the earlier round."""
        shutil.rmtree(self.spool_of(case), ignore_errors=True)
        if earlier.spool_of(case).exists():
            shutil.copytree(earlier.spool_of(case), self.spool_of(case))
        await self._verify_played(case, "replay")

    async def _verify_played(self, case: Case, mode: str) -> None:
        (folder := self.spool_of(case)).mkdir(parents=True, exist_ok=True)
        program = shutil.copy(spool.__file__, folder)
        # Resolved, since a virtual environment would bring Gema0's checkout into the auditor's view.
        command = shlex.join([str(Path(sys.executable).resolve()), "-I", str(program), mode])
        await self._verify(
            case, auditor=PLAYED, agents={PLAYED: {"command": command, "writable": [str(folder)]}}
        )

    async def _verify(self, case: Case, **options: object) -> None:
        os.environ["GEMA0_HOME"] = str(self.folder / "home")
        os.environ.pop(
            "PYTHONPATH", None
        )  # The sandbox would show its folders, and the checks import from them.
        started = time.monotonic()
        verdict = await gema0.verify(
            self.benchmark / case.repo,
            base="main",
            head=case.head,
            checks=[case.check],
            approve=(),
            goal=case.goal,
            **_OPTIONS | options,
        )
        self.verdict_of(case).parent.mkdir(exist_ok=True)
        spool.publish(self.verdict_of(case), verdict.model_dump_json(indent=1))
        print(f"{case.id} took {time.monotonic() - started:.0f} s", flush=True)
