"""The exported names of a Go package, in whichever of its files they are."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from gema0.proof.languages.go.grammar import GRAMMAR
from gema0.proof.source.faults import squeezed
from gema0.proof.source.public_names import Definition, Files, NameReader, Names, Parameter, with_members
from gema0.proof.source.syntax import below, children, line, part, text

_SPECS = {"const_spec": "constant", "var_spec": "variable", "type_spec": "type", "type_alias": ""}
_SHAPES = {"struct_type": "struct", "interface_type": "interface"}


class GoNames(NameReader):
    def modules(self, path: str, files: Files) -> Iterable[str]:
        return [] if "/internal/" in f"/{path}" else [posixpath.join(posixpath.dirname(path), "*.go")]

    def names(self, module: str, files: Files) -> Names:
        own = (path for path in files.paths if posixpath.dirname(path) == posixpath.dirname(module))
        found: dict[str, Definition] = {}
        embedded: list[tuple[str, str]] = []
        for path in sorted(path for path in own if path.endswith(".go") and not path.endswith("_test.go")):
            root = files.root(path, GRAMMAR)
            if root and not any(squeezed(node) == "packagemain" for node in children(root)[:1]):
                found |= {
                    name: each for node in children(root) for name, each in _declared(node, path, embedded)
                }
        for outer, inner in embedded:
            found = with_members(found, inner, outer) | found
        return {name: each for name, each in found.items() if all(p[:1].isupper() for p in name.split("."))}


def _declared(node: Node, path: str, embedded: list[tuple[str, str]]) -> Iterator[tuple[str, Definition]]:
    if node.type in ("function_declaration", "method_declaration"):
        receiver = next(
            (text(each) for each in below(part(node, "receiver") or node, {"type_identifier"})), ""
        )
        owner = f"{receiver}." if node.type == "method_declaration" else ""
        yield owner + text(part(node, "name")), _function(node, path, "method" if owner else "function")
        return
    for spec in (
        inner for each in children(node) for inner in (children(each) if "list" in each.type else [each])
    ):
        written = spec.child_by_field_name("type")
        for name in (text(each) for each in spec.children_by_field_name("name") if spec.type in _SPECS):
            if spec.type != "type_spec" or not written:
                yield name, Definition(_SPECS[spec.type], path, line(spec))
            elif written.type in _SHAPES:
                yield name, Definition(_SHAPES[written.type], path, line(spec))
                yield from _members(name, written, path, embedded)
            else:
                yield name, Definition("type", path, line(spec), text(written), result=_type(written))


def _members(
    owner: str, body: Node, path: str, embedded: list[tuple[str, str]]
) -> Iterator[tuple[str, Definition]]:
    for member in children(children(body)[0] if body.type == "struct_type" else body):
        names, written = member.children_by_field_name("name"), member.child_by_field_name("type")
        if not names:
            embedded.append((owner, text(written or member).lstrip("*")))
        for name in (f"{owner}.{text(each)}" for each in names):
            if written:
                yield name, Definition("field", path, line(member), text(written), result=_type(written))
            else:
                yield name, _function(member, path, "method")


def _function(node: Node, path: str, kind: str) -> Definition:
    given, result = node.child_by_field_name("parameters"), node.child_by_field_name("result")
    parameters = tuple(Parameter(f"{index} {each}") for index, each in enumerate(_types(given)))
    shown = f"{text(part(node, 'name'))}{text(given)} {text(result)}".strip()
    return Definition(kind, path, line(node), shown, parameters, ",".join(_types(result)))


def _types(listed: Node | None) -> list[str]:
    if listed and listed.type != "parameter_list":
        return [_type(listed)]
    return [
        "..." * each.type.startswith("variadic") + _type(each.child_by_field_name("type") or each)
        for each in children(listed)
        for _ in each.children_by_field_name("name") or [each]
    ]


def _type(node: Node) -> str:
    if node.type == "function_type":
        given, result = (",".join(_types(node.child_by_field_name(f))) for f in ("parameters", "result"))
        return f"func({given})({result})"
    return re.sub(r"interface\{\}", "any", squeezed(node))


NAMES = GoNames()
