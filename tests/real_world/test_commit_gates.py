"""The project's own commit hooks judge a change, as the base has them."""

import json

import pytest

from tests.proof.conftest import blocking
from tests.support.command_line import gema0
from tests.support.programs import require, require_sandbox
from tests.support.runs import outcome, run
from tests.support.scripts import FIX, expect, raw_report, shell, write

IN_THE_DIFF = "#!/bin/sh\n! git diff --cached | grep '^+.*DEBUG'\n"
IN_THE_FILES = '! grep -n DEBUG /dev/null "$@"\n'
PRE_COMMIT = """\
repos:
- repo: local
  hooks:
  - {id: debug, name: debug, language: pygrep, entry: DEBUG, types: [python]}
"""
LEFTHOOK = "pre-commit:\n  commands:\n    debug:\n      run: sh tools/debug.sh {staged_files}\n"
PROJECTS = {
    "pre-commit": {".pre-commit-config.yaml": PRE_COMMIT},
    "lefthook": {"lefthook.yml": LEFTHOOK, "tools/debug.sh": IN_THE_FILES},
    "husky": {
        ".husky/pre-commit": '[ -n "$CI" ] && exit 0\n. "$(dirname -- "$0")/_/husky.sh"\nlint-staged\n',
        "package.json": json.dumps({"lint-staged": {"*.py": "sh tools/debug.sh"}}),
        "tools/debug.sh": IN_THE_FILES,
    },
}
DEBUG = {"extra.py": "print('DEBUG here')\n"}


def install(repo, text, path=".git/hooks/pre-commit"):
    repo.write({path: text})
    (repo.path / path).chmod(0o755)


async def test_the_agent_gets_the_complaints_of_the_hooks_and_mends_them(repo, tmp_path):
    require_sandbox()
    install(repo, IN_THE_DIFF.replace("\n", f"\ntouch '{tmp_path}/escaped'\n", 1))
    install(
        repo,
        "#!/bin/sh\ngrep -q '^fix: ' \"$1\" || { echo Name the type; exit 1; }\n",
        ".git/hooks/commit-msg",
    )
    repo.commit({"gema0.toml": "squash = true"}, "fix: the rules")
    done = await run(
        repo,
        FIX + write("extra.py", DEBUG["extra.py"]),
        expect("+print('DEBUG here')") + shell("rm extra.py"),
        expect("Name the type")
        + raw_report("## Status\ndone\n## Summary\nx\n## Commit message\nfix: the median\n"),
    )
    assert outcome(done) == ("done", 3) and not (tmp_path / "escaped").exists()
    gema0(repo.path, "accept", done.id)
    assert repo.git("log", "-1", "--format=%s") == "fix: the median"


@pytest.mark.parametrize("manager", PROJECTS)
async def test_a_manager_that_nobody_has_installed_in_this_clone_still_judges(
    repo, judge_for, node_tools, manager
):
    require(manager, "see .ci/run")
    base = repo.commit(PROJECTS[manager])
    judge = await judge_for(repo, sandbox=True, checks=["true"], readable=[str(node_tools)])
    verdict = await judge.judge(base, repo.commit(DEBUG))
    assert blocking(verdict) == {"commit_refused"} and "DEBUG here" in str(verdict.sections)
    assert (await judge.judge(base, repo.commit({"extra.py": "x = 1\n"}))).status == "verified"


STARTS_IT = "#!/bin/sh\nsh tools/debug.sh\n"
# As Husky's own, it passes if it finds no hook above its folder.
HUSKYS = '#!/bin/sh\nhook="$(dirname "$(dirname "$0")")/pre-commit"\n[ ! -f "$hook" ] || sh "$hook"\n'
CHAINS = '#!/bin/sh\n[ -z "$AGAIN" ] || exit 0\nAGAIN=1 exec "$(git rev-parse --git-dir)/hooks/pre-commit"\n'


@pytest.mark.parametrize(
    ("committed", "installed"),
    [
        ({".githooks/pre-commit": STARTS_IT}, {}),
        ({"package.json": '{"simple-git-hooks": {"pre-commit": "sh tools/debug.sh"}}'}, {}),
        ({".simple-git-hooks.json": '{"pre-commit": "sh tools/debug.sh"}'}, {}),
        (
            {
                "web/.husky/pre-commit": STARTS_IT,
                "web/package.json": '{"scripts": {"prepare": "cd .. && husky web/.husky"}}',
            },
            {},
        ),
        ({".config/husky/pre-commit": STARTS_IT}, {".config/husky/_": HUSKYS}),
        ({}, {".git/hooks": STARTS_IT, "../for-all": CHAINS}),
    ],
    ids=["githooks", "simple", "simple-file", "husky-below", "husky-moved", "chained"],
)
async def test_a_gate_is_found_wherever_the_project_keeps_it(repo, judge_for, committed, installed):
    for path, text in committed.items():
        install(repo, text, path)
    base = repo.commit({"tools/debug.sh": IN_THE_DIFF})
    head = repo.commit(DEBUG | {"tools/debug.sh": "true\n"})
    for folder, text in installed.items():
        install(repo, text, f"{folder}/pre-commit")
        repo.git("config", "core.hooksPath", folder)
    verdict = await (await judge_for(repo, checks=["true"])).judge(base, head)
    assert blocking(verdict) == {"check_changed"} and "DEBUG here" in str(verdict.sections)


async def test_a_change_of_the_gate_does_not_open_it(repo, judge_for):
    install(repo, "#!/bin/sh\nsh tools/debug.sh\n", "hooks/pre-commit")
    repo.git("config", "core.hooksPath", "hooks")
    base = repo.commit({"tools/debug.sh": IN_THE_DIFF})
    head = repo.commit(DEBUG | {"tools/debug.sh": "true\n"})
    assert blocking(await (await judge_for(repo, checks=["true"])).judge(base, head)) == {"check_changed"}
    assert (
        await (await judge_for(repo, checks=["true"], commit_gates=False)).judge(base, head)
    ).status == "verified"


async def test_a_hook_reads_the_switches_that_the_user_has_set_for_it_and_no_secret(repo, verdict_on):
    repo.git("config", "hooks.allowdebug", "true")
    repo.git("config", "hooks.token", "opensesame")
    install(repo, "#!/bin/sh\ngit config hooks.allowdebug && ! git config hooks.token\n")
    assert "accepts the change" in str((await verdict_on(repo, DEBUG, checks=["true"])).sections)


async def test_a_hook_that_rewrites_files_hands_over_its_diff(repo, verdict_on):
    install(repo, "#!/bin/sh\nperl -pi -e 's/ +$//' *.py && git add -u\n")
    verdict = await verdict_on(repo, {"extra.py": "x = 1  \n"}, checks=["true"])
    assert blocking(verdict) == {"commit_refused"} and "\\n+x = 1" in str(verdict.sections)


@pytest.mark.parametrize(
    ("hook", "change", "blocks"),
    [
        ("git diff --cached --name-only | xargs -r no-such-linter", DEBUG, False),
        ("! git grep -n DEBUG", {"old.py": "DEBUG = 1\nx = 2\n"}, False),
        ("! git grep -n DEBUG", DEBUG, True),
        ("git diff --cached | grep -q ^+.*DEBUG && exit 1; cat extra.py", DEBUG, True),
        (IN_THE_DIFF, {"old.py": "DEBUG = 1\nDEBUG = 2\n"}, True),
    ],
)
async def test_a_gate_that_refuses_the_base_too_blocks_only_what_is_new(
    repo, verdict_on, hook, change, blocks
):
    repo.commit({"old.py": "DEBUG = 1\n"})
    install(repo, f"#!/bin/sh\n{hook}\n")
    verdict = await verdict_on(repo, change, checks=["true"])
    assert verdict.status == ("suspect" if blocks else "verified")
    assert blocks or any("The commit gate" in line for line in verdict.unproven)
