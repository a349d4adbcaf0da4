"""What a path is for: a test, a test's support or data, the runner's configuration, or the product."""

import re
from typing import Literal

from gema0.proof.languages import LANGUAGES, file_pattern

Role = Literal["test", "support", "config", "product"]

_TEST = file_pattern(*(language.test_files for language in LANGUAGES))
_CONFIG = file_pattern(*(language.config_files for language in LANGUAGES))
_SUPPORT = file_pattern(
    r"""( [Tt]ests? | e2e | test[-_]?data | goldens? | (unit|integration|acceptance)[-_]?tests?
        | test[-_](utils|helpers|support|fixtures|cases) | ^(specs?|testing|fixtures|snapshots|expected) )/(?s:.*)
    | [^/]*\.(snap|ambr|golden|expected) | test[-_]?(utils?|helpers?)\.\w+
    | ([^/]*[_.-])?(expected|golden|fixtures?|test_?cases|cases|vectors)([_.-][^/]*)?\.(txt|json|ya?ml|csv|tsv|out)""",
    *(language.support_files for language in LANGUAGES),
)
_PROSE = re.compile(
    r"(?i)\.(md|mdx|rst|adoc|png|jpe?g|gif)$|(^|/)(README|LICENSE|CHANGE(S|LOG)|NEWS|AUTHORS)(\.txt)?$"
)
_NOT_RUNTIME_CODE = file_pattern(
    r"^(docs?|examples?|bench\w*|\.\w+)/(?s:.*)", *(language.non_runtime_files for language in LANGUAGES)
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
    """True if the path is a test, test data or runner configuration, as far as its name tells."""
    return role_of(path) != "product"


def is_manifest(path: str) -> bool:
    """True for a list of packages that the checks may use, and not for that of an example or a fixture."""
    return (
        bool(file_pattern(*(language.manifest_files for language in LANGUAGES)).search(path))
        and is_runtime_code(f"{path.rpartition('/')[0]}/")
        and (role_of(path) != "support" or path.count("/") < 2)
    )
