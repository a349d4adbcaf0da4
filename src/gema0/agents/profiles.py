"""Finds the known agent programs that a command starts, since each needs its settings and its login."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from gema0.agents.catalog import PROGRAMS, Program
from gema0.core.agent import AgentSpec
from gema0.workspace.sandbox import toolchains

_STARTED = re.compile(r"(?m)(?:^|[;&|(])[ \t]*(?:exec +)?(?:\S*/)?([\w-]+)(?=\s)")


def of(spec: AgentSpec) -> list[Program]:
    """Returns the programs that an agent's command starts, or whose folder it may write."""
    words = list[str]()
    with suppress(ValueError):
        words = shlex.split(spec.command or "")
    programs = {re.sub(r"(?<=.)@[\w.]+$", "", word).rpartition("/")[2] for word in words}
    # The repository's scripts are not read: an agent could edit one to get another agent's login.
    scripts = (shutil.which(word) or word for word in words[:2] if word[:1] in "/~" or "/" not in word)
    for script in (path for name in scripts if (path := Path(os.path.expanduser(name))).is_absolute()):  # noqa: PTH111
        programs |= set(_STARTED.findall(toolchains.wrapper_text(script)))
    if words[:1] == ["agent"]:
        programs.add("cursor-agent")
    writable = {Path(path).expanduser() for path in spec.writable}
    return [each for each in PROGRAMS.values() if programs & set(each.programs) or writable & set(each.paths)]
