"""Nothing is readable that was not handed over, and the toolchains still work."""

import os
import subprocess
import sys

import pytest

from gema0.workspace import package_caches
from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.runs import log_of, outcome, run
from tests.support.scripts import FIX, QUICK_CHECK, shell

SECRET = "not-for-agents"
LOGINS = (
    *(".aws/credentials", ".netrc", ".git-credentials", ".config/gh/hosts.yml", ".docker/config.json"),
    *(".kube/config", ".codex/auth.json", ".claude/.credentials.json", ".pypirc", ".bash_history"),
    *(".cargo/credentials.toml", ".m2/settings-security.xml", ".gradle/daemon/8.5/registry.bin"),
    *(".local/share/keyrings/login", ".pulumi/credentials.json", "code/other/.env", "code/other/notes.txt"),
)
IN_SETTINGS = {
    ".config/composer/config.json": '{"config": {"github-oauth": {\n"forge.test": "%s"}}}',
    ".bundle/config": 'BUNDLE_GEMS__CORP__TEST: "%s"',
    ".condarc": "channels:\n  - https://mirror.test/t/%s/private",
    ".gradle/gradle.properties": "storeFile=~/code/other/notes.txt\nanything=%s",
    ".config/mise/config.toml": '[tools]\nnode = "22"\n[env]\nSENTRY = "%s"',
}
SETTINGS = {
    ".npmrc": "registry=https://mirror.test/npm/\n//mirror.test/npm/:_authToken={0}\n//public.test/:_authToken={1}\n",
    ".config/pip/pip.conf": "[global]\r\nindex-url = https://ann:{0}@mirror.test/simple\r\n",
    ".netrc": "machine mirror.test login ann password {0}\nmachine forge.test\n  login ann\n  password {1}\n",
    ".cargo/config.toml": '[source.corp]\nregistry = "sparse+https://mirror.test/"\n',
    ".cargo/credentials.toml": '[registry]\ntoken = "{1}"\n[registries.corp]\ntoken = "{0}"\n',
    ".gradle/gradle.properties": "repo=https://mirror.test\nrepoPassword={0}\nsigning.password={1}\n",
    ".m2/settings.xml": (
        "<settings><servers><server><id>corp</id><password>{0}</password></server>"
        "<server><id>releases</id><password>{1}</password></server></servers>"
        "<mirrors><mirror><id>corp</id><url>https://mirror.test</url></mirror></mirrors></settings>"
    ),
    ".gitconfig": '[user]\nname = Ann\n[url "https://{1}@forge.test/"]\ninsteadOf = f:\n[github]\ntoken = {1}\n',
}


def program(user, path, text):
    user.write({path: f"#!/bin/sh\n{text}\n"})
    (user.path / path).chmod(0o755)


@pytest.mark.parametrize("in_place", [False, True])
async def test_neither_an_agent_nor_a_check_finds_a_login(user, monkeypatch, in_place):
    user.write(dict.fromkeys(LOGINS, SECRET) | {path: text % SECRET for path, text in IN_SETTINGS.items()})
    for folder in (".local/bin", ".pulumi/bin", ".cargo/bin", "code/other/bin"):
        program(user, f"{folder}/tool", "true")
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{user.path / folder}")
    repo = Checkout.create(user.path / "code/shop", MEDIAN_PROJECT | {".gitignore": ".env\nconfig/\n*.yml\n"})
    repo.write(
        {".env": f"NOTE={SECRET}", "config/.env": f"NOTE={SECRET}", "database.yml": f"password: {SECRET}"}
    )
    repo.git("update-ref", "-m", f"pull https://ann:{SECRET}@forge.test", "refs/heads/pulled", "HEAD")
    repo.git("remote", "add", "origin", f"https://ann:{SECRET}@forge.test/shop.git")
    repo.git("config", "http.extraheader", f"Authorization: basic {SECRET}")
    search = f"! grep -rsE 'not-for-(agents)' ~ . && ! cat '{user.path}/.aws/credentials'"
    done = await run(
        repo, shell(f"{search} && git status") + FIX, checks=[f"{search} && {QUICK_CHECK}"], in_place=in_place
    )
    assert outcome(done) == ("done", 1), await log_of(done.id)


async def test_a_link_that_an_agent_plants_shows_the_next_turn_nothing(user, repo):
    user.write({".aws/credentials": SECRET, ".aws/pyvenv.cfg": ""})
    plant = "mkdir node_modules; ln -s ~/.aws node_modules/.bin; ln -s ~/.aws .venv"
    done = await run(repo, shell(plant), shell("! cat ~/.aws/credentials && rm .venv") + FIX)
    assert outcome(done) == ("done", 2)


async def test_programs_are_shown_with_their_installations(user, repo, monkeypatch):
    reads = 'cat "$(dirname "$(readlink -f "$0")")/{}"'
    installed = {
        ".pyenv/shims/a": ("cat ~/.pyenv/versions/3/data", ".pyenv/versions/3/data"),
        "conda/bin/b": (reads.format("../ssl/data"), "conda/ssl/data"),
        ".local/share/c/versions/1.2.3/c": (reads.format("data"), ".local/share/c/versions/1.2.3/data"),
        "npm/lib/node_modules/d/d": (reads.format("../e/data"), "npm/lib/node_modules/e/data"),
    }
    program(user, ".local/bin/e", "exec ~/.local/share/e/main.sh")
    program(user, ".local/share/e/main.sh", "true")
    user.write({".gitconfig": "[include]\npath = .mine\n", ".mine": "[user]\nname = Ann\n"})
    for path, (text, data) in installed.items():
        program(user, path, text)
        user.write({data: ""})
    user.write({"conda/conda-meta/history": "", ".local/bin/.keep": ""})
    (user.path / ".local/bin/c").symlink_to("../share/c/versions/1.2.3/c")
    (user.path / ".local/bin/d").symlink_to(user.path / "npm/lib/node_modules/d/d")
    (user.path / "current").symlink_to("conda")
    folders = [str(user.path / name) for name in (".pyenv/shims", "current/bin", ".local/bin")]
    monkeypatch.setenv("PATH", os.pathsep.join([*folders, os.environ["PATH"]]))
    assert outcome(
        await run(repo, FIX, checks=[f"a && b && c && d && e && git -C / config user.name && {QUICK_CHECK}"])
    ) == ("done", 1)


async def test_a_package_that_is_installed_editable_is_shown_without_its_neighbours(user, repo):
    user.write({"code/money/money/__init__.py": "", "code/money/.env": SECRET})
    user.write({"code/money/single.py": "", "code/money/acme/core/__init__.py": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.path / ".venv"], check=True)
    (next(repo.path.glob(".venv/lib/*/site-packages")) / "money.pth").write_text(f"{user.path}/code/money\n")
    repo.commit({".gitignore": ".venv\n"})
    check = f"python -c 'import money, single, acme.core' && ! cat ~/code/money/.env && {QUICK_CHECK}"
    assert outcome(await run(repo, FIX, checks=[check])) == ("done", 1)


async def test_a_mirror_is_known_to_all_and_its_login_only_to_an_installer(user, repo, monkeypatch):
    user.write({path: text.format("MIRROR-LOGIN", "OTHER-LOGIN") for path, text in SETTINGS.items()})
    (user.path / ".npmrc").rename(user.path / "npmrc")  # As a manager of dotfiles leaves it.
    (user.path / ".npmrc").symlink_to("npmrc")
    monkeypatch.setenv("UV_INDEX_URL", "https://ann:MIRROR-LOGIN@mirror.test/simple")
    count = f'(cd; echo "$UV_INDEX_URL" | cat - {" ".join(SETTINGS)} | grep -o "%s" | wc -l) | grep -x %d'
    setup = " && ".join([count % ("MIRROR-LOGIN", 7), count % ("OTHER-LOGIN", 0)])
    others = " && ".join(
        [count % ("LOGIN", 0), count % ("https://mirror.test", 6), "git config --global user.name"]
    )
    done = await run(repo, shell(others) + FIX, setup=setup, checks=[f"{others} && {QUICK_CHECK}"])
    assert outcome(done) == ("done", 1), done.detail


async def test_readable_shows_a_path_and_lets_nobody_change_it(user, repo):
    user.write({"fixtures/a.csv": "1", ".npmrc": "_authToken=handed-over", "ca.pem": ""})
    user.write({".config/pip/pip.conf": "[global]\ncert = ~/ca.pem\n"})
    check = (
        f"cat ~/ca.pem ~/fixtures/a.csv && test ! -w ~/fixtures && grep -q Token ~/.npmrc && {QUICK_CHECK}"
    )
    done = await run(repo, FIX + shell(check), checks=[check], readable=["~/fixtures", "~/.npmrc"])
    assert outcome(done) == ("done", 1)


@pytest.mark.parametrize("overlays", [True, False])
async def test_checks_find_the_browsers_that_test_tools_have_downloaded(user, repo, monkeypatch, overlays):
    if not overlays:
        monkeypatch.setattr(package_caches, "overlays_work", lambda *_, **__: False)
    program(user, ".cache/ms-playwright/chromium-1/chrome", "true")
    program(user, ".cache/puppeteer/chrome/linux-1/chrome", "true")
    playwright = '"$XDG_CACHE_HOME"/ms-playwright'
    browsers = f"{playwright}/chromium-1/chrome && ~/.cache/puppeteer/chrome/linux-1/chrome"
    done = await run(repo, FIX, checks=[f"{browsers} && mkdir -p {playwright}/firefox-1 && {QUICK_CHECK}"])
    assert outcome(done) == ("done", 1)
    assert not (user.path / ".cache/ms-playwright/firefox-1").exists()
