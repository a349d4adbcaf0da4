"""Finds a package that no manifest asks for any more, and that the code still uses because it is installed here."""

import json
import re
import sys
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress

from packaging.utils import canonicalize_name

from gema0.core.findings import Finding, Kind
from gema0.proof.change.delta import Delta, Edit, digest
from gema0.proof.change.roles import is_runtime_code
from gema0.proof.checks.suite import Suite
from gema0.proof.dependencies import python
from gema0.proof.dependencies.python_manifests import requirements
from gema0.proof.source.library import SourceTree
from gema0.proof.source.syntax import CALLS, Source, above, arguments, callee, line, part, text

_DECLARES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|[^/]*requirements[^/]*(/.*)?\.(txt|in))$"
)
_GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_OPTIONAL = {"try_statement", "if_statement"}


async def still_used(suite: Suite, delta: Delta, edits: list[Edit]) -> list[Finding]:
    dropped = {name: edit for edit in edits for name in _names(edit.path, edit.before)}
    for edit in edits:
        dropped = {name: e for name, e in dropped.items() if name not in _names(edit.path, edit.after)}
    if not dropped:
        return []
    sources = SourceTree(delta.private_git, delta.head, await delta.private_git.files(delta.head))
    manifests = await sources.read(
        p for p in sources.files if _DECLARES.search(p) and is_runtime_code(f"{p}/")
    )
    declared = {name for path, content in manifests.items() for name in _names(path, content)}
    is_python = any(not edit.path.endswith(".json") for edit in dropped.values())
    modules = (await python.installed(suite) or {}).get("modules", {}) if is_python else {}
    findings = []
    for name, edit in dropped.items():
        imported = [name] if edit.path.endswith(".json") else _modules_of(name, modules, sources)
        async for path, number in _uses(sources, edit, [] if name in declared else imported):
            findings.append(
                Finding.of(
                    Kind.DEPENDENCY_REMOVED,
                    f"It uses {name}, which {edit.path} no longer asks for. A new installation may lack it.",
                    path=path,
                    line=number,
                    change=f"{name} {digest([edit])}",
                )
            )
            break
    return findings


def _names(path: str, content: bytes) -> set[str]:
    if not _DECLARES.search(path):
        return set()
    if not path.endswith(".json"):
        return {canonicalize_name(each.name) for each in requirements(path, content)}
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        package = json.loads(content)
        return {name for group in _GROUPS for name in package.get(group, {})}
    return set()


def _modules_of(name: str, modules: Mapping[str, list[str]], sources: SourceTree) -> list[str]:
    """Without those that Python or the project itself has, and the runner, which CI often installs."""
    found = next((each for known, each in modules.items() if canonicalize_name(known) == name), None)
    own = {piece.removesuffix(".py") for path in sources.files for piece in path.split("/")[:2]}
    others = own | sys.stdlib_module_names | {"pytest", "setuptools"}
    return [module for module in found or [name.replace("-", "_")] if module not in others]


async def _uses(sources: SourceTree, manifest: Edit, modules: list[str]) -> AsyncIterator[tuple[str, int]]:
    if not modules:
        return
    folder, is_node = manifest.path.rpartition("/")[0], manifest.path.endswith(".json")
    query = ("grep", "-zIlF", "-f", "-", sources.tree, "--", (is_node and folder) or ".")
    found = await sources.private_git.git(*query, stdin="\n".join(modules).encode(), ok=(0, 1))
    paths = [path for row in found.split("\0") if is_runtime_code(path := row.partition(":")[2])]
    await sources.load(path for path in paths if path.endswith(".py") != is_node)
    for path in paths:
        if (source := sources.sources.get(path)) and path.endswith(".py") != is_node:
            for imported, number in _imports(source):
                if any(f"{imported}/".startswith(f"{module}/") for module in modules):
                    yield path, number


def _imports(source: Source) -> Iterator[tuple[str, int]]:
    """Those that are not optional, with slashes between the parts of a name."""
    for node in source.all({"import_statement", "import_from_statement", "export_statement", *CALLS}):
        if node.type in CALLS:
            named = arguments(node)[:1] if callee(node) in ("require", "import") else []
        else:
            origin = part(node, "module_name") or part(node, "source")
            named = (
                [origin] if origin else [part(n, "name") or n for n in node.children_by_field_name("name")]
            )
        for each in named if named and not above(node, _OPTIONAL) else ():
            name = text(each).replace(".", "/") if source.language == "python" else text(each).strip("'\"`")
            yield name, line(node)
