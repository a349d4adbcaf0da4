import pytest

from gema0.core.errors import InputError
from gema0.proof.languages.detection import detect
from gema0.proof.languages.project import Project
from gema0.service import config

UNITTEST = {"pyproject.toml": b"", "tests/__init__.py": b"", "tests/test_a.py": b"class A(TestCase): ..."}


def test_flags_beat_variables_beat_the_repository_beats_the_home(monkeypatch):
    home = config.toml_layer(
        'agent = "home"\nsetup = "home"\njunit = "home"\n[limits]\nmax_time = "1h"', "home"
    )
    repository = config.toml_layer('agent = "repo"\nsetup = "repo"\n[limits]\nmax_iterations = 2', "repo")
    monkeypatch.setenv("GEMA0_AGENT", "variable")
    monkeypatch.setenv("GEMA0_MAX_ITERATIONS", "3")
    monkeypatch.setenv("GEMA0_CHECKS", '["a", "b"]')
    rules = config.combined(
        home, repository, config.variables_layer(), config.flags_layer({"max_iterations": 4})
    )
    assert (rules.junit, rules.setup, rules.agent, rules.checks) == ("home", "repo", "variable", ("a", "b"))
    assert (rules.limits.max_time, rules.limits.max_iterations) == (3600, 4)


def test_a_file_as_people_save_it(tmp_path):
    text = '\ufeff# Title\r\n\r\nChecks = "pytest"\r\n[Limits]\r\nmax-iterations = "5"\r\n'
    text += '[agents.Mine]\r\nKind = "ACP"\r\ncommand = "x"'
    (tmp_path / "gema0.toml").write_bytes(text.encode())
    rules = config.combined(config.file_layer(tmp_path / "gema0.toml"))
    assert (rules.checks, rules.limits.max_iterations, rules.agents["Mine"].kind) == (("pytest",), 5, "acp")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limits]\nmax_iteration = 3", 'unknown key "limits.max_iteration". Did you mean "max_iterations"?'),
        ("max_iterations = 3", "Put it under [limits]"),
        ('[limits]\nchecks = ["x"]', 'Move "checks" above'),
        ('[agents.a]\ncommand = "x"\npassenv = []', 'Did you mean "pass_env"?'),
        ('[agents.a]\nkind = "acp"', "needs a command"),
        ('[limits]\nturn_timeout = "soon"', '"limits.turn_timeout": "soon" is not a duration'),
        ('checks = [""]', "cannot be empty"),
        ("agent = “claude”", "straight quotes"),
        ('agent =\N{NO-BREAK SPACE}"claude"', "no-break spaces"),
        ('```toml\nagent = "claude"\n```', "Remove the ``` lines"),
        ("agent = claude", "line 1"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, message):
    with pytest.raises(InputError) as refusal:
        config.toml_layer(text, "gema0.toml")
    assert str(refusal.value).startswith("gema0.toml") and message in str(refusal.value)


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"tests/test_a.py": b""}, "pytest"),
        (UNITTEST, "python3 -m unittest"),
        (UNITTEST | {"pyproject.toml": b"[tool.pytest]"}, "pytest"),
        (UNITTEST | {"tests/conftest.py": b""}, "pytest"),
        (UNITTEST | {"tests/test_b.py": b"class B(TestCase): ...\ndef test_b(): ..."}, "pytest"),
        (UNITTEST | {"tests/no_package/test_b.py": b"class B(TestCase): ..."}, "pytest"),
        ({"package.json": b'{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": b'{"scripts": {"test": "jest"}}', "yarn.lock": b""}, "yarn test"),
        ({"package.json": b'{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"Cargo.toml": b""}, "cargo test"),
        ({"go.mod": b"", "scripts/test_release.py": b""}, "go test ./..."),
        ({"Makefile": b"check:\n\ttrue\n"}, "make check"),
        ({"Makefile": b"all:\n", "package.json": b"{"}, None),
    ],
)
async def test_the_check_is_detected(files, check):
    async def read(path):
        return files.get(path)

    found = await detect(Project(files, read))
    assert (found and found.tests) == check


def test_a_dotted_key_of_absurd_depth_is_refused_before_it_is_parsed():
    with pytest.raises(InputError, match="nested too deeply"):
        config.toml_layer("a" + '.a. "b"' * 20 + " = 1", "gema0.toml")


def test_a_pasted_command_with_a_no_break_space_is_refused():
    with pytest.raises(InputError, match="no-break space"):
        config.toml_layer('setup = "uv\N{NO-BREAK SPACE}sync"', "gema0.toml")
