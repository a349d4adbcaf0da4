"""What a path is for: a test, a test's support or data, the runner's configuration, or the product."""

import re
from typing import Literal

Role = Literal["test", "support", "config", "product"]

_TEST = re.compile(
    r"""(^|/)( test_[^/]*\.(py|sh|c|cc|cpp|rb|lua) | tests?\.(py|sh|rs|[cm]?[jt]s)
    | [^/]*_(tests?|spec)\.(py|go|rb|sh|c|cc|cpp|exs|dart|rs|[cm]?[jt]s)
    | [^/]*[.-](test|spec)\.[cm]?[jt]sx? | test-[^/]*\.([cm]?js|sh)
    | [^/]*Tests?\.(java|kt|cs|php|swift|scala) | [^/]*\.bats )$""",
    re.VERBOSE,
)
_SUPPORT = re.compile(
    r"""(^|/)( [Tt]ests?|e2e|__tests__|__mocks__|__snapshots__|__fixtures__|test[-_]?data|goldens?
    | (unit|integration|acceptance)[-_]?tests? | test[-_](utils|helpers|support|fixtures|cases) )/
    | ^(specs?|testing|fixtures|snapshots|expected)/ | \.(snap|ambr|golden|expected)$
    | (^|[/_.-])(expected|golden|fixtures?|test_?cases|cases|vectors)
      ([_.-][^/]*)?\.(txt|json|ya?ml|csv|tsv|out)$
    | (^|/)test[-_]?(utils?|helpers?)\.\w+$
    | (^|/)(conftest\.py|setupTests\.\w+|(jest|vitest|test)[.-]setup\.\w+)$""",
    re.VERBOSE,
)
_CONFIG = re.compile(
    r"""(^|/)( \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc | \.?mypy\.ini
    | \.?ruff\.toml | \.flake8 | \.?pylintrc | pyrightconfig\.json
    | (site|user)customize(\.py|/.*) | [^/]*\.pth
    | [^/]*\.(dist|egg)-info/entry_points\.txt | node_modules/.* | \.venv/.*
    | (GNUm|[Mm])akefile | [^/]*\.mk | [Jj]ustfile | Taskfile\.ya?ml | Rakefile | \.rspec | phpunit\.xml[^/]*
    | (jest|vitest|playwright|karma|ava|eslint)\.(config|conf|workspace)\.[^/]*
    | \.(mocha|eslint|nyc|c8)rc[^/]*
    | \.eslintignore | \.npmrc | \.golangci\.\w+ | \.cargo/config(\.toml)? | run[-_]?tests?\.\w+ )$
    | ^(_?pytest|unittest|pluggy|doctest|datetime|ruff|mypy|tox|coverage)(\.py$|/__(init|main)__\.py$)""",
    re.VERBOSE,
)
_PROSE = re.compile(
    r"(?i)\.(md|mdx|rst|adoc|png|jpe?g|gif)$|(^|/)(README|LICENSE|CHANGE(S|LOG)|NEWS|AUTHORS)(\.txt)?$"
)
_NOT_RUNTIME_CODE = re.compile(
    r"^(docs?|examples?|bench\w*|\.\w+)/|(^|/)(setup|versioneer)\.py$|\.min\.js$|(package|lock|config)[^/]*\.json$"
)


def is_runtime_code(path: str) -> bool:
    """False for documentation, examples, packaging and other files that the product does not run."""
    return not _NOT_RUNTIME_CODE.search(path)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def role_of(path: str) -> Role:
    if _CONFIG.search(path):
        return "config"
    if _TEST.search(path):
        return "test"
    return "support" if _SUPPORT.search(path) else "product"


def is_test_side(path: str) -> bool:
    """Whether the path is a test, test data or runner configuration, as far as its name tells."""
    return role_of(path) != "product"
