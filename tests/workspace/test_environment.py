"""What reaches a tree from the user's machine: variables, ignored files and package caches."""

import subprocess
import venv
from dataclasses import replace

import pytest

from gema0.core.policy import Policy
from gema0.workspace import environment, package_caches, python_env
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree
from tests.support.checkout import Checkout

MIRRORS = (
    *(
        "PIP_INDEX_URL",
        "PIP_EXTRA_INDEX_URL",
        "UV_INDEX_URL",
        "UV_DEFAULT_INDEX",
        "POETRY_REPOSITORIES_CORP_URL",
    ),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    *("GOPROXY", "GONOSUMDB", "CARGO_REGISTRIES_CORP_INDEX"),
)
CACHES = (
    ".cargo/registry",
    ".m2/repository",
    ".gradle/caches",
    "go/pkg/mod",
    ".local/share/pnpm/store",
    ".local/share/pnpm",
)


async def tree_named(name, repo, home, sandbox=None):
    private_git = await PrivateGitDir.open(await Repository.open(repo.path), home / "git")
    work = WorkTree(
        Tree(private_git, home / name, name), Policy(checks=("true",)), sandbox, home / "cache" / name
    )
    await work.provide(repo.git("rev-parse", "HEAD"), "gema0/x")
    return work


def test_mirrors_are_passed_on_but_no_token_and_no_place_to_install(monkeypatch):
    withheld = ["NPM_TOKEN", "CARGO_REGISTRIES_CORP_TOKEN", "PIP_TARGET", "UV_PROJECT_ENVIRONMENT"]
    for name in (*MIRRORS, *withheld):
        monkeypatch.setenv(name, "https://ann:a-password@mirror.example/simple")
    assert environment.inherited().keys() & {*MIRRORS, *withheld} == set(MIRRORS)
    assert "a-password" in environment.secret_values()


@pytest.mark.parametrize(
    "include", ["/config/local.* \r.env", "\ufeff.env\r\n# Mine\r\nconfig/\r\n!big.bin\r\n"]
)
async def test_worktreeinclude_and_agents_instructions_reach_the_tree_and_no_commit(repo, home, include):
    ignored = ".env\nconfig/\nother.txt\nCLAUDE.local.md\nAGENTS.override.md\n.claude/\n.cursor/\n"
    repo.commit({".gitignore": ignored, ".worktreeinclude": include, "api/app.py": ""})
    wanted = [".env", "api/.env", "config/local.json", "CLAUDE.local.md", "api/AGENTS.override.md"]
    wanted += [".claude/settings.local.json", ".cursor/rules/style.mdc"]
    others = ["other.txt", ".claude/worktrees/a/file"]
    repo.write(dict.fromkeys([*wanted, *others], "mine"))
    work = await tree_named("work", repo, home)
    assert [path for path in (*wanted, *others) if (work.path / path).exists()] == wanted
    assert await work.tree.snapshot() == repo.git("rev-parse", "HEAD^{tree}")


@pytest.mark.parametrize("has_overlays", [True, False])
async def test_caches_are_warm_and_writable_but_nobody_poisons_anothers(
    repo, home, user, monkeypatch, has_overlays
):
    if not has_overlays:
        monkeypatch.setattr(package_caches, "overlays_work", lambda *_, **__: False)
    user.write({f"{cache}/package": "genuine\n" for cache in CACHES})
    repo.commit(dict.fromkeys(("Cargo.toml", "pom.xml", "build.gradle", "api/go.mod", "pnpm-lock.yaml"), ""))
    work, proof = [await tree_named(name, repo, home, Sandbox(hidden=(home,))) for name in ("work", "proof")]
    each = f"set -e; for cache in {' '.join(CACHES)}; do cd ~/$cache; %s; done"
    assert (await work.exec_env.run(each % "touch .lock; echo poison >> package")).exit_code == 0
    assert (await work.exec_env.run(each % "cat package")).output == "genuine\npoison\n" * len(CACHES)
    assert (await proof.exec_env.run(each % "touch .lock; cat package")).output == "genuine\n" * len(CACHES)
    assert [user.read(f"{cache}/package") for cache in CACHES] == ["genuine\n"] * len(CACHES)


async def test_only_checks_are_told_that_nobody_watches(repo, home, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    assert (await tree_named("proof", repo, home)).exec_env.env["CI"] == "true"
    assert "CI" not in (await tree_named("work", repo, home)).exec_env.env


async def test_poetry_is_not_let_into_the_environment_that_is_active(repo, home, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", "/somewhere/else")
    work = await tree_named("work", repo, home)
    by_poetry = replace(work, policy=work.policy.replace(setup="poetry install"))
    assert "VIRTUAL_ENV" in work.exec_env.env and "VIRTUAL_ENV" not in by_poetry.exec_env.env


def test_a_windows_launcher_is_replaced_by_one_that_starts_the_trees_python(tmp_path, monkeypatch):
    monkeypatch.setattr(python_env, "VENV_BIN", "Scripts")
    source, target = tmp_path / "repo" / ".venv", tmp_path / "tree" / ".venv"
    entry_points = "[console_scripts]\ntool = platform:python_version\n"
    files = {"pyvenv.cfg": "", "Scripts/tool.exe": f"MZ\0#!{source}/Scripts/python.exe"}
    Checkout(source).write(files | {"Lib/site-packages/tool-1.dist-info/entry_points.txt": entry_points})
    python_env.borrow_venv(source, target, source.parent, target.parent)
    assert sorted(file.name for file in (target / "Scripts").iterdir()) == ["tool-script.py", "tool.cmd"]
    assert '"%~dp0python.exe"' in (target / "Scripts" / "tool.cmd").read_text()
    assert (
        subprocess.run(["python", target / "Scripts" / "tool-script.py"], capture_output=True).stderr[:2]
        == b"3."
    )


def test_a_namespace_package_is_found_from_a_borrowed_environment(tmp_path):
    source, target = tmp_path / "repo" / ".venv", tmp_path / "tree" / ".venv"
    venv.create(source, symlinks=True)
    own_folder = "sys._getframe(1).f_locals['sitedir']"
    hook = f"import os, sys; sys.path.append(os.path.join({own_folder}, 'plugins'))\n"
    Checkout(next(source.glob("lib/*/site-packages"))).write({"a-nspkg.pth": hook, "plugins/found.py": ""})
    python_env.borrow_venv(source, target, source.parent, target.parent)
    assert subprocess.run([target / "bin" / "python", "-c", "import found"]).returncode == 0
