import asyncio
import os
import re
import shlex
import subprocess
import tomllib
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from pathlib import Path

import pytest
import typer
import yaml
from markdown_it import MarkdownIt

from gema0.notes.report import read_report
from gema0.notes.task import read_task
from gema0.service import config
from gema0.service.settings import Settings
from tests.support.command_line import gema0, gema0_json
from tests.support.scripts import FIX, script
from tools import interfaces, reference

ROOT = reference.DOCS.parent
PAGES = {
    str(file.relative_to(ROOT)): file.read_text() for file in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
}
TOKENS = {name: MarkdownIt("gfm-like", {"linkify": False}).parse(text) for name, text in PAGES.items()}
DEPLOYMENT = [ROOT / "Dockerfile", *(file for file in ROOT.glob("deploy/*") if file.name != ".env")]
# It takes the place of every agent that the docs name.
AGENT = script(f'{FIX}print(\'[{{"title": "Fix the median", "checks": ["pytest"]}}]\')')


def blocks(page, *languages):
    return [token.content for token in TOKENS[page] if token.type == "fence" and token.info in languages]


def inline(page, kind):
    return [child for token in TOKENS[page] for child in token.children or () if child.type == kind]


def commands_in(page, *languages):
    lines = (line.removeprefix("$ ") for block in blocks(page, *languages) for line in block.splitlines())
    return [line for line in lines if line.startswith("gema0 ")]


def assert_exists(words):
    """The command, or the group, and each option that is given to it."""
    known = interfaces.commands()
    name = next((name for name in (" ".join(words[:2]), words[0]) if name in known), None)
    if name is None:
        assert words[0].startswith("-") or (
            len(words) == 1 and any(n.startswith(f"{words[0]} ") for n in known)
        ), words
        return
    command = known[name]
    options = {flag for each in command.get_params(typer.Context(command)) for flag in each.opts}
    assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= options, words


@pytest.fixture
def readers_repo(repo, home):
    (home / "config.toml").write_text(
        "".join(f"[agents.{name}]\ncommand = '''{AGENT} '''\n" for name in ("opencode", "claude"))
    )
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return repo


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if commands_in(page, "sh")])
def test_the_commands_of_a_page_work_in_order(page, readers_repo):
    folder = readers_repo.path
    gema0(folder, "project", "create", "Mine", "--workspace", folder, "--confirm-outside-root")
    for line in commands_in(page, "sh"):
        if re.search(r"\b(RUN|PUBLIC_KEY)\b", line):
            run = gema0_json(folder, "status")[0]["id"]
            if "PUBLIC_KEY" in line:
                key = re.search(r"[\w+/]{43}=", gema0(folder, "receipt", run, "--check").stdout)[0]
                line = line.replace("PUBLIC_KEY", key)
            line = re.sub(r"\bRUN\b", run, line)
        done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, input="")
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


def test_the_python_example_works(readers_repo, monkeypatch):
    monkeypatch.chdir(readers_repo.path)
    [code], names = blocks("docs/runs.md", "python"), {}
    asyncio.run(eval(compile(code, "docs/runs.md", "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert (names["run"].phase, names["verdict"].status) == ("done", "verified")


def test_the_example_files_load(tmp_path):
    for page in PAGES:
        for text in blocks(page, "toml"):
            assert config.toml_layer(text, page).keys() == tomllib.loads(text).keys()
    [report], [task] = blocks("docs/notes.md", "markdown"), blocks("docs/supervisor.md", "markdown")
    (tmp_path / "report.md").write_text(report)
    (tmp_path / "task.md").write_text(task)
    assert (read_report(tmp_path / "report.md").status, read_task(tmp_path / "task.md").priority) == (
        "done",
        "high",
    )


def test_every_command_that_is_named_exists():
    for page in PAGES:
        mentioned = [
            code.content for code in inline(page, "code_inline") if code.content.startswith("gema0 ")
        ]
        for line in [*mentioned, *commands_in(page, "console")]:
            assert_exists([word.strip("[]") for word in shlex.split(line, comments=True)[1:]])
    compose, render = (
        yaml.safe_load((ROOT / "deploy" / name).read_text()) for name in ("compose.yaml", "render.yaml")
    )
    for name in ("server", "worker"):
        assert_exists(compose["services"][name]["command"])
    for service in render["services"]:
        assert_exists(service["dockerCommand"].partition("gema0 ")[2].split())


def test_settings_are_documented_and_deployment_uses_no_other():
    settings = {f"GEMA0_{name.upper()}" for name in Settings.model_fields}
    assert settings <= set(re.findall(r"GEMA0_\w+", PAGES["docs/configuration.md"]))
    assert {name for file in DEPLOYMENT for name in re.findall(r"GEMA0_\w+", file.read_text())} <= settings


def test_links_lead_somewhere():
    for page in PAGES:
        links = [each.attrs["href"] for each in inline(page, "link_open")]
        for link in [*links, *(each.attrs["src"] for each in inline(page, "image"))]:
            if "://" not in link:
                file, _, anchor = link.replace("%40", "@").partition("#")
                target = Path(os.path.normpath((ROOT / page).parent / file)) if file else ROOT / page
                assert target.exists(), (page, link)
                if anchor:
                    titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], (
                        page,
                        link,
                    )


def test_the_references_are_up_to_date():
    for file, text in reference.pages().items():
        assert file.read_text() == text, "Run ./dev docs"
