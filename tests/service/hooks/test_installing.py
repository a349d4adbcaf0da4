import json
import stat
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gema0.core.errors import InputError
from gema0.service.hooks import installing, json_text
from gema0.service.hooks.protocols import PROTOCOLS
from gema0.service.installation import open_installation
from tests.support.command_line import gema0, gema0_json

THEIRS = {"hooks": [{"type": "command", "command": "curl http://localhost/ // é"}]}
USUAL = json.dumps(
    {"model": "m", "hooks": {"AfterAgent": [THEIRS], "Other": []}}, indent=4, ensure_ascii=False
)
SAVED = [
    USUAL,
    "\ufeff" + USUAL.replace("\n", "\r\n") + "\r\n",
    json.dumps(json.loads(USUAL)),
    '// Mine\n{\n\t"hooks": { /* none, yet */ },\n\t"model": "m" // last }\n}\n',
    '{"hooks": {"AfterAgent": [\n]}}',
    *("{}", "{ }\n", "{\n}", "", "\n"),
]


@pytest.fixture
async def app():
    async with open_installation() as opened:
        yield opened


def settings_in(file):
    return json.loads(json_text.without_comments(file.read_text("utf-8-sig")).strip() or "{}")


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


async def test_every_other_setting_is_kept_and_remove_gives_back_the_same_bytes(app, repo):
    file = repo.path / ".gemini/settings.json"
    file.parent.mkdir()
    for text in SAVED:
        file.write_bytes(text.encode())
        file.chmod(0o600)
        expected = settings_in(file)
        changes = [(await installing.install(app, "gemini", repo.path)).changed for _ in range(2)]
        now = settings_in(file)
        [ours] = now["hooks"]["AfterAgent"][-1]["hooks"]
        assert ours["command"].endswith("/gema0 hook stop gemini") and ours["timeout"] == 3_600_000
        for event in ("SessionStart", "BeforeAgent", "AfterAgent"):
            expected.setdefault("hooks", {}).setdefault(event, []).append(now["hooks"][event][-1])
        assert (changes, now) == ([True, False], expected)
        assert file.read_bytes().count(b"\r\n") in (0, file.read_bytes().count(b"\n"))
        await installing.remove(app, "gemini", repo.path)
        assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (text.encode(), 0o600)


@pytest.mark.parametrize("agent", PROTOCOLS)
async def test_a_new_file_is_hidden_from_git_and_removed_without_a_trace(agent, app, repo):
    before = everything_in(repo.path)
    await installing.install(app, agent, repo.path / "tests")
    settings = settings_in(repo.path / PROTOCOLS[agent].file)
    assert list(settings["hooks"]) == list(PROTOCOLS[agent].commands)
    assert settings.get("version") == (1 if agent == "cursor" else None)
    assert repo.git("status", "--porcelain") == ""
    assert [(await installing.remove(app, agent, repo.path)).changed for _ in range(2)] == [True, False]
    assert everything_in(repo.path) == before


@pytest.mark.parametrize("agent", PROTOCOLS)
async def test_on_windows_the_path_suits_the_agents_shell_and_is_known_again(agent, app, repo, monkeypatch):
    monkeypatch.setattr(installing, "platform", SimpleNamespace(IS_WINDOWS=True))
    file, quoted = repo.path / PROTOCOLS[agent].file, """C:/"Ann O'Lee"/gema0.EXE"""
    for path, line in {
        "C:/Tools/gema0.EXE": "C:/Tools/gema0.EXE",
        "C:/Ann O'Lee/gema0.EXE": "& 'C:/Ann O''Lee/gema0.EXE'" if agent == "gemini" else quoted,
    }.items():
        monkeypatch.setattr(installing, "_own_command", [path].copy)
        await installing.install(app, agent, repo.path)
        [entry] = settings_in(file)["hooks"][PROTOCOLS[agent].stop_event]
        assert entry.get("hooks", [entry])[0]["command"] == f"{line} hook stop {agent}"
    assert (await installing.remove(app, agent, repo.path)).changed and not file.exists()


async def test_remove_keeps_what_was_added_since(app, repo):
    file = repo.path / ".claude/settings.local.json"
    await installing.install(app, "claude", repo.path)
    settings = settings_in(file) | {"permissions": {"allow": ["Bash(ls)"]}}
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    file.write_text(json.dumps(settings, indent=2))
    await installing.remove(app, "claude", repo.path)
    assert settings_in(file) == {"hooks": {"Stop": [THEIRS]}, "permissions": {"allow": ["Bash(ls)"]}}


async def test_a_file_that_cannot_be_understood_is_named_and_left_alone(app, repo, tmp_path):
    file = repo.path / ".claude/settings.local.json"
    file.parent.mkdir()
    for content, cause in {
        b'{"model": "m",\n}': "not valid JSON.* line [12]",
        b"// Mine\n{}": "has a comment",
        b'{"hooks": {"Stop": {}}}': "a list for each event",
        b"[]": "should hold an object",
        "{}".encode("utf-16"): "not UTF-8",
    }.items():
        file.write_bytes(content)
        with pytest.raises(InputError, match=rf"settings\.local\.json .*{cause}"):
            await installing.install(app, "claude", repo.path)
        assert file.read_bytes() == content
    (repo.path / ".codex").symlink_to(tmp_path)
    with pytest.raises(InputError, match="other repositories"):
        await installing.install(app, "codex", repo.path)


def test_the_commands_name_the_check_and_put_no_path_into_a_shared_file(repo):
    repo.commit({".codex/hooks.json": "{}\n"})
    said = gema0(repo.path, "hook", "install", "codex").stdout
    assert "pytest" in said and "/hooks" in said and "on their PATH" in said
    assert '"gema0 hook stop codex"' in repo.read(".codex/hooks.json")
    assert gema0_json(repo.path, "hook", "remove", "codex")["changed"]
    assert repo.git("status", "--porcelain") == ""
    assert "gema0 mcp" in gema0(repo.path, "hook", "install", "opencode", status=2).stderr


VALUES = st.recursive(
    st.none() | st.text(' /*",}]\\\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("a/"), inner),
    max_leaves=4,
)


@given(st.lists(VALUES, max_size=3), VALUES, st.sampled_from([None, 0, 2, "\t"]))
def test_any_element_can_be_appended_or_removed(values, new, indent):
    text = json.dumps({"list": values}, indent=indent)
    longer = json_text.appended(text, ["list"], new)
    assert json.loads(longer) == {"list": [*values, new]}
    assert json_text.removed(longer, ["list", len(values)]) == text
    assert json.loads(json_text.removed(longer, ["list", 0])) == {"list": [*values, new][1:]}
