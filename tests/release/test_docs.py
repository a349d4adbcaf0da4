import ast
import asyncio
import json
import os
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from gema0.api.errors import CODES
from gema0.notes.report import read_report
from gema0.notes.task import read_task
from gema0.service import config
from gema0.service.settings import Settings
from tests.support.command_line import gema0, gema0_json
from tests.support.scripts import FIX, script
from tools import interfaces, manual, reference
from tools.freeze import RELEASES

ROOT = reference.DOCS.parent
PAGES = manual.pages(ROOT)
# Today's manual, and the last release's, which must go on working.
MANUALS = {
    "today": manual.examples(ROOT),
    **{file.parent.name: json.loads(file.read_text()) for file in RELEASES.glob("*/manual.json")},
}
DEPLOYMENT = [ROOT / "Dockerfile", *(file for file in ROOT.glob("deploy/*") if file.name != ".env")]
# It takes the place of every agent that the docs name.
AGENT = script(f'{FIX}print(\'[{{"title": "Fix the median", "checks": ["pytest"]}}]\')')


def examples(kind):
    """One parameter for each page with examples of this kind. Those that did not change are tried once."""
    found = {}
    for name, pages in MANUALS.items():
        for page in (page for page in pages if kind in pages[page]):
            found.setdefault(tuple(pages[page][kind]), f"{name}: {page}")
    return [pytest.param(each, id=name) for each, name in found.items()]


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
    options = {
        flag
        for each in command.get_params(typer.Context(command))
        for flag in (*each.opts, *each.secondary_opts)
    }
    assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= options, words


@pytest.fixture
def readers_repo(repo, home):
    (home / "config.toml").write_text(
        "".join(f"[agents.{name}]\ncommand = '''{AGENT} '''\n" for name in ("opencode", "claude"))
    )
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    return repo


@pytest.mark.parametrize("lines", examples("sh"))
def test_the_commands_of_a_page_work_in_order(lines, readers_repo):
    folder = readers_repo.path
    gema0(folder, "project", "create", "Mine", "--workspace", folder, "--confirm-outside-root")
    for line in lines:
        if re.search(r"\b(RUN|PUBLIC_KEY)\b", line):
            run = gema0_json(folder, "status")[0]["id"]
            if "PUBLIC_KEY" in line:
                key = re.search(r"[\w+/]{43}=", gema0(folder, "receipt", run, "--check").stdout)[0]
                line = line.replace("PUBLIC_KEY", key)
            line = re.sub(r"\bRUN\b", run, line)
        if line.startswith("gema0 ") and not re.search(r"[|&;<>$`*~]", line):
            gema0(folder, *shlex.split(line, comments=True)[1:])
        else:
            done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True, input="")
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("blocks", examples("python"))
def test_the_python_example_works(blocks, readers_repo, monkeypatch):
    monkeypatch.chdir(readers_repo.path)
    [code], names = blocks, {}
    asyncio.run(eval(compile(code, "docs/runs.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names))
    assert (names["run"].phase, names["verdict"].status) == ("done", "verified")


@pytest.mark.parametrize("blocks", examples("toml"))
def test_the_settings_of_a_page_load(blocks):
    for text in blocks:
        assert config.toml_layer(text, "gema0.toml").keys() == tomllib.loads(text).keys()


def test_the_example_report_and_task_load(tmp_path):
    [report], [task] = (
        manual.blocks(PAGES[page], "markdown") for page in ("docs/notes.md", "docs/supervisor.md")
    )
    (tmp_path / "report.md").write_text(report)
    (tmp_path / "task.md").write_text(task)
    assert (read_report(tmp_path / "report.md").status, read_task(tmp_path / "task.md").priority) == (
        "done",
        "high",
    )


@pytest.mark.parametrize("lines", examples("named"))
def test_every_command_that_a_page_names_exists(lines):
    for line in lines:
        assert_exists([word.strip("[]") for word in shlex.split(line, comments=True)[1:]])


def test_the_commands_of_the_deployment_files_exist():
    compose, render = (
        yaml.safe_load((ROOT / "deploy" / name).read_text()) for name in ("compose.yaml", "render.yaml")
    )
    for name in ("server", "worker"):
        assert_exists(compose["services"][name]["command"])
    for service in render["services"]:
        assert_exists(service["dockerCommand"].partition("gema0 ")[2].split())


def test_settings_are_documented_and_deployment_uses_no_other():
    settings = {f"GEMA0_{name.upper()}" for name in Settings.model_fields}
    assert settings <= set(re.findall(r"GEMA0_\w+", PAGES["docs/reference/options.md"]))
    assert {name for file in DEPLOYMENT for name in re.findall(r"GEMA0_\w+", file.read_text())} <= settings


def test_links_lead_somewhere():
    for page in PAGES:
        links = [each.attrs["href"] for each in manual.inline(PAGES[page], "link_open")]
        for link in [*links, *(each.attrs["src"] for each in manual.inline(PAGES[page], "image"))]:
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


def error_codes_in(file):
    """Names in capitals that the file gives as `code`, passes to `refusal`, or pairs with a message."""
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.keyword("code", value) | ast.Assign([ast.Name("code")], value):
                pass
            case ast.Call(ast.Name("refusal"), [value, *_]):
                pass
            case ast.Tuple([value, _]) if file.parent.name == "api":
                pass
            case _:
                continue
        yield from re.findall(r"'([A-Z_]{4,})'", ast.unparse(value))


def test_the_table_of_error_codes_has_exactly_those_that_the_server_answers_with():
    assert {code for file in ROOT.glob("src/gema0/**/*.py") for code in error_codes_in(file)} == set(CODES)
