"""Takes real projects from a fresh clone, through `gema0 init` and `gema0 doctor --fix`, to a verified run.

    ./dev bench real_projects [--prepare COMMAND] CLONE[@REVISION][:SUBFOLDER]...

Each argument is a local clone with its history. Its set-up and its tests are run, so name only those that you trust.
COMMAND runs first in the fresh clone: it does what the project's README asks for besides an install, such as copying
a sample of `.env`.

The agent applies a fix: the newest of the last 100 commits whose subject says "fix", and which changes code, only adds
lines to tests, and changes no manifest. Where there is none, it adds a comment to the code that changed last. If Gema0
stops and names a line for gema0.toml, the line counts as written by hand, and the run is tried again.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from gema0.proof.change.roles import is_test_side

CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt)$")
MANIFEST = re.compile(r"(^|/)(package\.json|pyproject\.toml|setup\.\w+|go\.mod|Cargo\.toml|pom\.xml)$|lock\b")
NAMED_LINE = re.compile(r'\b(setup|carry|pass_env|readable|writable|checks) = (".*"|\[.*\])$', re.MULTILINE)
MOST_EDITS = 2


def git(repo, *args):
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")
    done = subprocess.run(["git", *identity, *args], cwd=repo, capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def newest_fix(clone, revision, folder):
    log = git(clone, "log", "-100", "--no-merges", "--format=%H %s", revision, "--", folder or ".")
    for commit, subject in (line.split(" ", 1) for line in log.splitlines()):
        if not re.search(r"(?i)\bfix", subject):
            continue
        numstat = git(clone, "show", "--numstat", "--no-renames", "--format=", commit)
        removed = {path: gone for _, gone, path in (row.split("\t") for row in numstat.splitlines())}
        tests = [path for path in removed if is_test_side(path)]
        code = [path for path in removed if path not in tests and CODE.search(path)]
        is_plain = all(path.startswith(folder) for path in (*tests, *code)) and not any(
            map(MANIFEST.search, removed)
        )
        if tests and code and is_plain and all(removed[path] == "0" for path in tests):
            return commit, subject
    return None, "Add a comment"


def clone_with_patch(clone, revision, folder, repo, patch):
    """Clones the project as it was before the change, and writes the change to `patch`."""
    commit, subject = newest_fix(clone, revision, folder)
    git(repo.parent, "clone", "--quiet", "--no-checkout", clone, repo)
    git(repo, "checkout", "--quiet", "-B", "before", f"{commit}^" if commit else revision)
    if not commit:
        changed = git(repo, "log", "-100", "--name-only", "--format=", "--", folder or ".").split()
        file = repo / next(
            p for p in changed if CODE.search(p) and not is_test_side(p) and (repo / p).exists()
        )
        file.write_text(
            file.read_text() + ("\n\n# A comment.\n" if file.suffix == ".py" else "// A comment.\n")
        )
    git(repo, "diff", "--binary", f"--output={patch}", "HEAD", *filter(None, [commit]))
    git(repo, "checkout", "--quiet", ".")
    return commit, subject


def measure(clone, revision, folder, scratch, prepare):
    repo, patch, began = scratch / "repo", scratch / "fix.patch", time.monotonic()
    commit, subject = clone_with_patch(clone, revision, folder, repo, patch)
    # As in a user's terminal, where Gema0's own tools are not on PATH.
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    path = [each for each in env["PATH"].split(os.pathsep) if Path(each) != Path(sys.executable).parent]
    env |= {"GEMA0_HOME": str(scratch / "home"), "PATH": os.pathsep.join(path)}

    def gema0(*args):
        command = [sys.executable, "-m", "gema0", *args]
        done = subprocess.run(command, cwd=repo / folder, env=env, capture_output=True, text=True)
        print(done.stdout[-6000:], done.stderr[-6000:], sep="\n", file=sys.stderr, flush=True)
        return done

    subprocess.run(prepare, shell=True, cwd=repo / folder, env=env, check=True, stdout=sys.stderr)
    gema0("init")
    config, edits = repo / folder / "gema0.toml", []
    detected = tomllib.loads(config.read_text())
    gema0("doctor", "--fix")
    fixed = {
        key: value for key, value in tomllib.loads(config.read_text()).items() if value != detected.get(key)
    }
    agent = f'cd "$(git rev-parse --show-toplevel)" && git apply {shlex.quote(str(patch))}'
    while True:
        done = gema0("run", subject, "--agent-command", agent, "--max-iterations", "1", "--json")
        named = NAMED_LINE.search(done.stderr)
        if not done.returncode or not named or len(edits) == MOST_EDITS:
            break
        edits.append(named[0])
        config.write_text(named[0] + "\n" + re.sub(rf"(?m)^{named[1]} = .*\n", "", config.read_text()))
    run = json.loads(done.stdout) if done.returncode in (0, 3) else {}
    verdict = run.get("verdict") or {}
    return {
        "fix": commit[:8] if commit else "a comment",
        "setup": detected.get("setup", ""),
        "checks": "; ".join(detected.get("checks", [])),
        "doctor": json.dumps(fixed) if fixed else "none",
        "edits": "; ".join(edits) or "none",
        "result": verdict["proof"] if run.get("phase") == "done" else run.get("reason", "refused"),
        "turns": run.get("iteration", 0),
        "passing": verdict.get("tests", {}).get("passed", 0),
        "seconds": round(time.monotonic() - began),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--prepare", default="true")
    parser.add_argument("clones", nargs="+")
    arguments = parser.parse_args()
    for argument in arguments.clones:
        place, _, folder = argument.partition(":")
        clone, _, revision = place.partition("@")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            row = measure(Path(clone).resolve(), revision or "HEAD", folder, Path(scratch), arguments.prepare)
        print("|", " | ".join(map(str, [argument, *row.values()])), "|", flush=True)


if __name__ == "__main__":
    main()
