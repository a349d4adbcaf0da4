"""Workspaces: the scripts of their packages, and running the tests of all although one is red."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gema0.proof.languages.javascript.node import add_node_hook
from gema0.proof.runners.launch import Launch

_FANS_OUT = re.compile(
    r"\b(turbo|nx|lerna|workspaces?)\b|\b(npm|pnpm|bun)\b.* (-r|-F|-ws?|--recursive|--filter)\b"
)
_LACKS_DESTINATION = re.compile(r"^(?!.*--test-reporter-destination).*--test-reporter[= ]")
_DEEPEST = 3
# pnpm need not be a Node program. Outside a recursive run, --no-bail would make a red script exit with 0.
_PNPM = """#!/bin/sh
each= tests=
for word; do
  case $word in
  -- | --bail* | --no-bail) tests=; break ;;
  -r | --recursive | -F | --filter | --filter=*) each=1 ;;
  t | test | test:*) tests=$each; break ;;
  esac
done
exec {program} ${{tests:+--no-bail}} "$@"
"""


def go_past_failures(launch: Launch) -> None:
    if _FANS_OUT.search(launch.recipe):
        launch.env["PROOF_WORKSPACES"] = str(launch.results)
        add_node_hook(launch, "workspaces.cjs")
        launch.add_wrapper("pnpm", _PNPM)


def test_scripts(recipe: str, folder: Path) -> list[str]:
    """Returns the test scripts of the packages below a folder, if the recipe may start them."""
    scripts = list(dict.fromkeys(_test_scripts(folder))) if _FANS_OUT.search(recipe) else []
    # One NODE_OPTIONS cannot add a reporter both where a destination is lacking and where it is not.
    of_node = [script for script in scripts if re.search(r" --test(?![\w-])", script)]
    is_mixed = len({bool(_LACKS_DESTINATION.search(script)) for script in of_node}) > 1
    return [script for script in scripts if not (is_mixed and script in of_node)]


def _test_scripts(top: Path) -> Iterator[str]:
    for folder, inner, files in os.walk(top):
        depth = len(Path(folder).relative_to(top).parts)
        inner[:] = sorted(
            name for name in inner if depth < _DEEPEST and name[0] != "." and name != "node_modules"
        )
        manifest = Path(folder, "package.json")
        if depth and manifest.name in files and manifest.is_file() and not manifest.is_symlink():
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                scripts = json.loads(manifest.read_bytes())["scripts"]
                yield from (str(text) for name, text in scripts.items() if name.startswith("test"))
