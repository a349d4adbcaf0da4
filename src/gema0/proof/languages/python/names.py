"""Python's public names: those in `__all__`, or else those without an underscore that a module defines."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from gema0.proof.languages.python.grammar import GRAMMAR
from gema0.proof.source.faults import squeezed
from gema0.proof.source.public_names import Definition, Files, NameReader, Names, Parameter, with_members
from gema0.proof.source.syntax import below, children, line, part, text

_PRIVATE = re.compile(r"(^|[./])_(?!_\w+__($|\.))")
_NESTING = re.compile(r"block|(if|try|with|expression)_statement|(elif|else|except|finally)_clause")
_KINDS = {
    "property": "value",
    "cached_property": "value",
    "staticmethod": "static method",
    "classmethod": "class method",
}
_DEEPEST = 4  # Imports that are followed one after another.


class PythonNames(NameReader):
    def modules(self, path: str, files: Files) -> Iterable[str]:
        folders = path.split("/")[:-1]
        packages = ("/".join([*folders[:end], "__init__.py"]) for end in range(len(folders), 0, -1))
        own = re.sub(r"(/__init__)?\.py$", "", path)
        found = [own, *(posixpath.dirname(each) for each in packages if each in files.paths)]
        return [f"{module}.py" for module in found if not _PRIVATE.search(module)]

    def names(self, module: str, files: Files) -> Names:
        path = _file_of(module.removesuffix(".py"), files)
        return _read(path, files, (), {}) if path else {}


def _file_of(module: str, files: Files) -> str | None:
    return next((path for path in (f"{module}/__init__.py", f"{module}.py") if path in files.paths), None)


def _read(path: str, files: Files, importers: tuple[str, ...], known: dict[str, Names]) -> Names:
    if path in known or path in importers or len(importers) > _DEEPEST:
        return known.get(path, {})
    if not (root := files.root(path, GRAMMAR)):
        return {}
    found: dict[str, Definition] = {}
    exported: set[str] | None = None
    for node in _statements(root):
        if node.type == "import_from_statement":
            source = _imported_file(path, text(part(node, "module_name")), files)
            offered = _read(source, files, (*importers, path), known) if source else {}
            is_offered = bool(source) and path.endswith("__init__.py")
            found |= {
                name: replace(each, is_public=(each.is_public if "." in name else is_offered))
                for name, each in _imported(node, path, offered)
            }
        elif text(part(node, "left")) == "__all__":
            exported = (exported or set()) | {text(each).strip("\"'") for each in below(node, {"string"})}
        else:
            found |= _defined(node, path, found, is_member=False)

    def is_public(name: str) -> bool:
        top, _, member = name.partition(".")
        is_listed = (
            top in exported if exported is not None else found[top].is_public and not top.startswith("_")
        )
        return is_listed and not _PRIVATE.search(member)

    known[path] = {name: replace(each, is_public=is_public(name)) for name, each in found.items()}
    return known[path]


def _statements(block: Node) -> Iterator[Node]:
    for node in children(block):
        is_script = node.type == "if_statement" and "__main__" in text(part(node, "condition"))
        if _NESTING.fullmatch(node.type) and not is_script:
            yield from _statements(node)
        else:
            yield node


def _imported_file(path: str, module: str, files: Files) -> str | None:
    dots, name = len(module) - len(module.lstrip(".")), module.lstrip(".").replace(".", "/")
    folders = path.split("/")[:-1]
    starts = (
        [folders[: len(folders) - dots + 1]] if dots else [folders[:end] for end in range(len(folders) + 1)]
    )
    return next(
        filter(None, (_file_of("/".join([*start, name]).strip("/"), files) for start in starts)), None
    )


def _imported(node: Node, path: str, offered: Names) -> Iterator[tuple[str, Definition]]:
    if any(child.type == "wildcard_import" for child in node.children):
        yield from ((name, each) for name, each in offered.items() if each.is_public)
    for entry in node.children_by_field_name("name"):
        name, alias = text(part(entry, "name") or entry), text(part(entry, "alias") or entry)
        yield from (with_members(offered, name, alias) or {alias: Definition("", path, line(node))}).items()


def _defined(node: Node, path: str, scope: Names, *, is_member: bool) -> dict[str, Definition]:
    decorators = [
        text(each).rpartition(".")[2].lstrip("@") for each in children(node) if each.type == "decorator"
    ]
    node = part(node, "definition") or node
    name = text(part(node, "name") or part(node, "left"))
    if node.type == "assignment" and name.isidentifier():
        value = part(node, "right")
        # What a call returns, or another module holds, may be of any kind.
        kind = "" if value and value.type in ("call", "attribute", "identifier", "lambda") else "value"
        return with_members(scope, text(value), name) or {name: Definition(kind, path, line(node))}
    if node.type == "function_definition" and not {"setter", "deleter", "overload"}.intersection(decorators):
        kind = next(
            (_KINDS[each] for each in decorators if each in _KINDS), "method" if is_member else "function"
        )
        kind = f"coroutine {kind}" if text(node).startswith("async") else kind
        given = children(node.child_by_field_name("parameters"))[is_member and kind != "static method" :]
        shown = f"{name}{text(node.child_by_field_name('parameters'))}"
        return {
            name: Definition(kind, path, line(node), shown, () if kind == "value" else (*_parameters(given),))
        }
    if node.type != "class_definition":
        return {}
    found: dict[str, Definition] = {}
    for parent in reversed(children(node.child_by_field_name("superclasses"))):
        found |= with_members(scope, text(parent).partition("[")[0], name)
    members: dict[str, Definition] = {}
    for inner in _statements(node.child_by_field_name("body") or node):
        members |= _defined(inner, path, members, is_member=True)
    found |= {f"{name}.{key}": each for key, each in members.items() if key != "__slots__"}
    return found | {name: Definition("class", path, line(node))}


def _parameters(nodes: list[Node]) -> Iterator[Parameter]:
    """Annotations are left out, since no caller depends on them."""
    last_unnamed = next((index for index, node in enumerate(nodes) if node.type == "positional_separator"), 0)
    is_positional = True
    for index, node in enumerate(node for node in nodes if node.type != "positional_separator"):
        name, default = re.split("[:=]", squeezed(node))[0], node.child_by_field_name("value")
        if name.startswith("*"):
            is_positional = False
            yield from [Parameter(name[: name.count("*")], True)] if name != "*" else []
        else:
            place = f"{index if is_positional else ''} {name if index >= last_unnamed else ''}"
            value = squeezed(default).replace("'", '"') if default else ""
            yield Parameter(place, default is not None, value)


NAMES = PythonNames()
