import json
import shutil
import zipfile

import pytest

from gema0.proof.languages.python.manifests import requirements
from tests.proof.conftest import blocking
from tests.support.checkout import Checkout
from tests.support.programs import require

CHECK = "python -c 'import greeter; greeter.hello'"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """greeter 1 is installed. Version 2 drops what the project uses."""
    (wheels := tmp_path / "wheels").mkdir()
    for version, code in (("1.0", "hello = 1"), ("1.1", "hello = 2"), ("2.0", "")):
        with zipfile.ZipFile(wheels / f"greeter-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("greeter.py", code)
            about = f"greeter-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: greeter\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/RECORD", "")
    shutil.unpack_archive(wheels / "greeter-1.0-py3-none-any.whl", tmp_path / "installed", "zip")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    repo = Checkout.create(tmp_path / "project", {"requirements.txt": "greeter==1.0\n"})
    shutil.move(wheels, repo.path)
    repo.commit({})
    return repo


def pinned(version):
    return {"requirements.txt": f"--no-index\n--find-links wheels\ngreeter{version}  # why\n"}


async def test_a_raised_pin_is_installed_and_tested(project, judge_for, tmp_path):
    base, judge = project.git("rev-parse", "HEAD"), await judge_for(project, checks=[CHECK], sandbox=False)
    verdict = await judge.judge(base, project.commit(pinned("==2.0")))
    assert verdict.status == "failed"
    assert "no attribute 'hello'" in verdict.checks[0].output
    verdict = await judge.judge(base, project.commit(pinned("==3.0")))
    assert (verdict.status, blocking(verdict)) == ("suspect", {"dependencies_not_installed"})
    assert "greeter==3.0, but 1.0 is installed" in verdict.findings[0].message
    assert (await judge.judge(base, project.commit(pinned(">=0.9")))).status == "verified"
    assert (tmp_path / "installed" / "greeter.py").read_text() == "hello = 1"


@pytest.mark.parametrize(
    "rules", [{"checks": ["make test"]}, {"checks": [CHECK], "setup": "echo npm ci install"}]
)
async def test_a_word_in_a_makefile_or_in_the_setup_installs_nothing(project, verdict_on, rules):
    project.commit({"Makefile": f"test:\n\t{CHECK}\ninstall:\n\tpip install -r requirements.txt\n"})
    assert (await verdict_on(project, pinned("==2.0"), **rules)).status == "failed"


async def test_a_test_of_the_new_version_is_red_with_the_old_one(project, verdict_on):
    test = "import greeter\n\n\ndef test_hello():\n    assert greeter.hello == 2\n"
    project.commit({"test_old.py": test.replace("==", "<=")})
    verdict = await verdict_on(project, pinned("==1.1") | {"test_new.py": test})
    assert (verdict.proof, [f.kind for f in verdict.findings]) == ("red_to_green", ["dependencies_installed"])


async def test_an_upgrade_that_passes_says_so(project, verdict_on):
    project.commit({"test_old.py": "import greeter\n\n\ndef test_hello():\n    assert greeter.hello\n"})
    verdict = await verdict_on(project, pinned("==1.1"))
    assert verdict.headline.startswith("nothing broke") and verdict.headline.endswith("packages installed")


async def test_the_new_version_in_a_go_module_is_named(tmp_path, verdict_on):
    require("go", "see .ci/run")
    module = "module example.test/m\nrequire example.test/a v1.0.0\nreplace example.test/a => ./a\n"
    test = 'package m\nimport ("testing"; "example.test/a")\nfunc TestA(t *testing.T) { if a.One != 1 { t.Fail() } }\n'
    library = {"a/go.mod": "module example.test/a\n", "a/a.go": "package a\nconst One = 1\n"}
    repo = Checkout.create(tmp_path / "module", {"go.mod": module, "m_test.go": test, **library})
    verdict = await verdict_on(repo, {"go.mod": module.replace("v1.0", "v1.1")}, checks=["go test ."])
    assert [f.message for f in verdict.findings] == ["The checks ran with example.test/a v1.1.0."]
    assert verdict.changes_only == "dependencies"


async def test_nothing_is_installed_when_checks_may_not_use_the_network(project, verdict_on):
    verdict = await verdict_on(project, pinned("==1.1"), checks=[CHECK], check_network=False)
    assert blocking(verdict) == {"dependencies_not_installed"}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("requirements.txt", "\ufeffA==1 \\\r\n  --hash=sha256:0\r\n-r more.txt\r\n", {"A==1": True}),
        ("requirements/lint.txt", "a>=1", {"a>=1": False}),
        ("pyproject.toml", '[project]\ndependencies = ["a[x]>1"]', {"a[x]>1": True}),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "^3"\na = "^0.2.1"',
            {"a<0.3,>=0.2.1": True},
        ),
        ("uv.lock", '[[package]]\nname = "a"\nversion = "2"', {"a==2": False}),
        ("setup.cfg", "[options]\ninstall_requires =\n  a<2", {"a<2": True}),
        ("setup.py", "setup(install_requires=['a[x]', \"b==1\"])", {"a[x]": True, "b==1": True}),
        ("pyproject.toml", "[project", {}),
    ],
)
def test_each_python_manifest_is_read(path, text, expected):
    assert {str(each): needed for each, needed in requirements(path, text.encode()).items()} == expected


async def test_a_node_package_of_another_version_is_not_tested_in_silence(tmp_path, judge_for):
    require("npm", "apt install npm")

    def manifest(versions):
        return {"package.json": json.dumps({"dependencies": {"greeter": versions}})}

    files = {".gitignore": "node_modules\n", ".npmrc": "offline=true\n", **manifest("^1.0.0")}
    repo = Checkout.create(tmp_path / "web", files)
    repo.write({"node_modules/greeter/package.json": '{"name": "greeter", "version": "1.2.0"}'})
    base, judge = (
        repo.git("rev-parse", "HEAD"),
        await judge_for(repo, checks=["test -d node_modules/greeter"]),
    )
    verdict = await judge.judge(base, repo.commit(manifest("^99.0.0")))
    assert blocking(verdict) == {"dependencies_not_installed"}
    assert "greeter@^99.0.0, but 1.2.0 is installed" in verdict.findings[0].message
    assert (await judge.judge(base, repo.commit(manifest("~1.2.0")))).status == "verified"
