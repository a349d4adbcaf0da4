import json

import pytest

from gema0.proof.languages.detection import detect
from gema0.proof.languages.project import Project

PYTEST = {"tests/test_a.py": "def test_a(): ..."}
BUILD = '[build-system]\n[project]\nname = "a"\n'
RUFF_HOOK = (
    "- repo: https://example.com/ruff-pre-commit\n  rev: abc # frozen: v0.9.1\n  hooks:\n  - id: ruff-format"
)
PIP = "python3 -m venv .venv && .venv/bin/python -m pip install"


def package(scripts=None, **fields):
    return json.dumps({"scripts": scripts or {"test": "jest"}, "devDependencies": {"jest": "1"}, **fields})


async def detected(files, folder=""):
    async def read(path):
        return files[path].encode()

    return await detect(Project(files, read, folder))


@pytest.mark.parametrize(
    ("files", "setup", "checks"),
    [
        (
            PYTEST
            | {
                "uv.lock": "",
                "src/a/__init__.py": "",
                "pyproject.toml": '[dependency-groups]\ndev = ["pytest", {include-group = "lint"}]\nlint = ["ruff"]\n'
                'typing = ["mypy>=1"]\ndocs = ["sphinx"]\n[tool.ruff]\nfix = true\n[tool.mypy]',
            },
            "uv sync --group typing",
            ["uv run pytest", "uv run ruff check --no-fix .", "uv run mypy src"],
        ),
        (
            PYTEST
            | {"uv.lock": "", "ruff.toml": "", "pyproject.toml": "", ".pre-commit-config.yaml": RUFF_HOOK},
            "uv sync",
            [
                f"uv run --with pytest --with ruff==0.9.1 {command}"
                for command in ("pytest", "ruff check .", "ruff format --check .")
            ],
        ),
        (
            PYTEST
            | {
                "mypy.ini": "[mypy]\nfiles = a",
                ".flake8": "",
                "pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'\n"
                "[tool.poetry.group.types]\noptional = true\ndependencies.mypy = '*'",
            },
            "poetry install --with types",
            ["poetry run pytest", "poetry run mypy"],
        ),
        (
            PYTEST
            | {
                "uv.lock": "",
                "a/__init__.py": "",
                "Makefile": "lint:\n\tuv run ruff check a/\n\tuv run black --config pyproject.toml a\n",
                "pyproject.toml": '[dependency-groups]\ndev = ["pytest", "ruff", "black"]\n[tool.ruff]\n[tool.black]',
            },
            "uv sync",
            ["uv run pytest", "uv run ruff check a/", "uv run black --check a"],
        ),
        (
            PYTEST | {"Pipfile": "[dev-packages]\npytest = '*'"},
            "pipenv install --dev",
            ["pipenv run pytest"],
        ),
        (
            PYTEST
            | {"pyproject.toml": BUILD + 'optional-dependencies = {test = ["pytest"], docs = ["sphinx"]}'},
            f'{PIP} -e ".[test]"',
            ["pytest"],
        ),
        (
            {"manage.py": "", "shop/tests.py": "", "requirements.txt": "Django>=5"},
            f"{PIP} -r requirements.txt",
            ["python3 manage.py test"],
        ),
        (
            PYTEST
            | {"manage.py": "", "requirements/base.txt": "django", "requirements/test.txt": "pytest-django"},
            f"{PIP} -r requirements/base.txt -r requirements/test.txt pytest",
            ["pytest"],
        ),
        (
            PYTEST | {"pyrightconfig.json": "", "uv.lock": "", "tox.ini": "pyright --verifytypes a"},
            "uv sync",
            ["uv run --with pytest pytest"],
        ),
        (PYTEST | {"pyproject.toml": "project = 3\ntool = []"}, None, ["pytest"]),
        (
            {
                "package-lock.json": "",
                "package.json": package(
                    {"test": "jest", "lint": "eslint .", "fmt": "x", "types": "tsc --watch"}
                ),
            },
            "npm ci",
            ["npm test", "npm run lint"],
        ),
        (
            {
                "package.json": package({"test": "yarn lint && jest", "lint": "eslint"}),
                "yarn.lock": "",
                ".yarnrc.yml": "",
            },
            "yarn install --immutable",
            ["yarn test"],
        ),
        (
            {
                "package.json": package(packageManager="bun@1", dependencies={"typescript": "5"}),
                "tsconfig.json": "",
            },
            "bun install",
            ["bun run test", "bunx tsc --noEmit"],
        ),
        (
            {
                "pnpm-workspace.yaml": "",
                "pnpm-lock.yaml": "",
                "package.json": '{"private": true}',
                "packages/core/package.json": package({"build": "tsc"}, name="core", main="dist/index.js"),
                "packages/app/package.json": package(dependencies={"core": "workspace:*"}),
            },
            "pnpm install --frozen-lockfile",
            ["pnpm --recursive run build && pnpm --recursive run test"],
        ),
        (
            {"Cargo.toml": "[package]\n[workspace]", "rustfmt.toml": ""},
            None,
            ["cargo test --workspace", "cargo fmt --all --check"],
        ),
        ({"go.mod": "", "Makefile": "lint:\n\tgo vet ./..."}, None, ["go test ./...", "go vet ./..."]),
        (
            {
                "package.json": package({"test": "jest", "build": "tsc"}),
                "test/a.ts": "import a from '../lib/a'",
            },
            "npm install --no-package-lock",
            ["npm run build && npm test"],
        ),
        (
            PYTEST | {"requirements/test.txt": "pytest", "tox.ini": "[testenv]\ndeps =\n  six\n  old: mock"},
            f"{PIP} -r requirements/test.txt six",
            ["pytest"],
        ),
        ({"pom.xml": "", "mvnw": ""}, None, ["./mvnw --batch-mode test"]),
        ({"build.gradle.kts": ""}, None, ["gradle test"]),
    ],
)
async def test_the_setup_and_the_checks(files, setup, checks):
    found = await detected(files)
    assert (found.setup, list(found.checks)) == (setup, checks)


async def test_a_workspaces_member_is_installed_from_its_top():
    files = {
        "package.json": '{"workspaces": ["apps/*"]}',
        "package-lock.json": "",
        "apps/web/package.json": package(),
    }
    assert (await detected(files, "apps/web")).setup == "(cd ../.. && npm ci)"
    files = {"pyproject.toml": "[tool.uv.workspace]", "api/pyproject.toml": BUILD, "api/test_a.py": ""}
    assert (await detected(files, "api")).setup == "uv sync"


async def test_no_text_of_a_manifest_becomes_a_command():
    groups = "[dependency-groups]\ntest = ['pytest', '$(touch x)']"
    assert (await detected(PYTEST | {"pyproject.toml": groups})).setup == f"{PIP} pytest '$(touch x)'"


async def test_a_project_with_no_tests_has_other_checks_and_yields_to_one_with_tests():
    vite = {"package.json": package({"lint": "eslint .", "build": "vite build"}), "package-lock.json": ""}
    found = await detected(vite)
    assert (found.setup, found.essential) == ("npm ci", ("npm run lint", "npm run build"))
    assert (await detected(vite | {"go.mod": ""})).checks == ("go test ./...",)
    assert (await detected(vite | {"a.test.ts": 'import "bun:test"'})).tests == "bun test"


@pytest.mark.parametrize("runner", ["", "pytest-django"])
async def test_missing_migrations_are_checked_wherever_djangos_tests_run(runner):
    files = PYTEST | {
        "manage.py": "",
        "requirements.txt": f"django\n{runner}",
        "a/migrations/__init__.py": "",
    }
    assert (await detected(files)).essential[1] == "python3 manage.py makemigrations --check --dry-run"
