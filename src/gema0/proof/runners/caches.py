"""Keeps a runner from answering with a stored result, which may be of other data, another service or another day."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from gema0.proof.runners.protocol import Launch, add_wrapper

NOT_RUN = "The tests did not run: their result came from a cache"
# They are set for every check, since any script may start any of these tools.
_VARIABLES = {
    "TURBO_FORCE": "true",
    # Turborepo would otherwise drop the variables through which Gema0 asks for reports.
    "TURBO_ENV_MODE": "loose",
    "NX_SKIP_NX_CACHE": "true",
    "NX_DAEMON": "false",
    "WIREIT_CACHE": "none",
    "RUSH_BUILD_CACHE_ENABLED": "0",
    "MOON_CACHE": "off",
    "PANTS_TEST_FORCE": "true",
}
_MAVEN_CACHES = (
    "maven.build.cache",
    "develocity.cache.local",
    "develocity.cache.remote",
    "gradle.cache.local",
    "gradle.cache.remote",
)
_BAZEL = """#!/bin/sh
for word; do
  shift
  set -- "$@" "$word"
  case $seen$word in test | coverage) set -- "$@" --nocache_test_results; seen=1 ;; esac
done
exec {bazel} "$@"
"""
# What the tools print when a project's own flag has turned a cache on again.
_REPLAYED = re.compile(
    r"""^(?: >\ Task\ \S*:(?:\w*[tT]est)\ (?:FROM-CACHE|UP-TO-DATE)
    | \S*test\S*:\ cache\ hit,\ (?:replaying|suppressing)\ logs.*
    | >\ nx\ run\ \S*:test\S*\ +\[(?:local\ cache|remote\ cache|existing\ outputs\ match).*
    | ok\s+\S+\s+\(cached\).*
    | //\S+\s+\(cached\)\ PASSED.*
    | \[INFO\]\ Skipping\ plugin\ execution\ \(cached\):\ (?:surefire:test|failsafe:integration-test)
    )\s*$""",
    re.VERBOSE | re.MULTILINE,
)


def turn_off(launch: Launch) -> None:
    env = launch.env
    env |= _VARIABLES
    _append(launch, "GRADLE_OPTS", "-Dorg.gradle.caching=false")
    _append(launch, "MAVEN_OPTS", " ".join(f"-D{cache}.enabled=false" for cache in _MAVEN_CACHES))
    env["GOFLAGS"] = f"-count=1 {env.get('GOFLAGS') or _saved_go_flags(launch)}".strip()
    launch.command = re.sub(r"(?<=\s)--build-cache\b", "--no-build-cache", launch.command)
    for name in ("bazel", "bazelisk") if os.name != "nt" else ():
        if program := shutil.which(name, path=env.get("PATH")):
            add_wrapper(launch, name, _BAZEL.format(bazel=shlex.quote(program)))


def replayed(output: str) -> str | None:
    """Says why the check counts as failed, if its output shows that tests did not run."""
    if not (found := _REPLAYED.search(re.sub(r"\x1b\[[\d;]*m", "", output))):
        return None
    return (
        f"{NOT_RUN} ({found[0].strip()}). "
        "Remove the option that turns that cache on from the check or its script."
    )


def _append(launch: Launch, variable: str, options: str) -> None:
    launch.env[variable] = f"{launch.env.get(variable, '')} {options}".strip()


def _saved_go_flags(launch: Launch) -> str:
    """What `go env -w` stored, which the variable would replace."""
    folders = [os.environ.get("XDG_CONFIG_HOME") or "~/.config", "~/Library/Application Support"]
    folders += filter(None, [os.environ.get("APPDATA")])
    named = launch.env.get("GOENV")
    for file in [Path(named)] if named else (Path(folder, "go", "env") for folder in folders):
        with suppress(OSError, ValueError):
            return "".join(re.findall(r"(?m)^GOFLAGS=(.*)", file.expanduser().read_text())[-1:])
    return ""
