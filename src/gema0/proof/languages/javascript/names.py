"""What a JavaScript or TypeScript file exports, as an ES module or through `module.exports`."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from gema0.proof.languages.javascript import JavaScript
from gema0.proof.languages.javascript.grammar import GRAMMAR
from gema0.proof.source.faults import squeezed
from gema0.proof.source.node_types import FUNCTIONS
from gema0.proof.source.public_names import Definition, Files, NameReader, Names, Parameter, with_members
from gema0.proof.source.syntax import children, line, part, text

_FUNCTIONS = {*FUNCTIONS, "generator_function", "generator_function_declaration"}
_CLASSES = {"class", "class_declaration", "abstract_class_declaration"}
_TYPES = {"interface_declaration": "type", "type_alias_declaration": "type", "enum_declaration": "enum"}
_EXPORTED = re.compile(r"(?:module\.)?exports(?:\.(\w+))?")
_REQUIRED = re.compile(r"""require\(["']([^"']+)["']\)(?:\.(\w+))?""")
_DEEPEST = 4  # Imports that are followed one after another.


class JavaScriptNames(NameReader):
    def modules(self, path: str, files: Files) -> Iterable[str]:
        # One suffix stands for all, so that a file which is ported to TypeScript is the same module.
        return [re.sub(r"(/index)?\.\w+$", ".js", path)]

    def names(self, module: str, files: Files) -> Names:
        return _exports(_file_of(module, files), files, (), {})


def _file_of(module: str, files: Files) -> str | None:
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", module)
    paths = (
        posixpath.normpath(stem + rest + suffix) for rest in ("", "/index") for suffix in JavaScript.suffixes
    )
    return next((path for path in paths if path in files.paths), None)


def _exports(path: str | None, files: Files, importers: tuple[str, ...], known: dict[str, Names]) -> Names:
    if path and path not in known and path not in importers and len(importers) <= _DEEPEST:
        root = files.root(path, GRAMMAR)
        known[path] = _Module(path, files, (*importers, path), known).read(root) if root else {}
    return known.get(path or "", {})


@dataclass
class _Module:
    path: str
    files: Files
    importers: tuple[str, ...]
    known: dict[str, Names]
    scope: dict[str, Definition] = field(default_factory=dict)

    def read(self, root: Node) -> Names:
        # Functions are hoisted, so an export may come before what it names.
        for node in children(root):
            self.scope |= self._declared(node.child_by_field_name("declaration") or node)
        return {name: each for node in children(root) for name, each in self._exported(node).items()}

    def _offered(self, specifier: str) -> Names:
        module = posixpath.join(posixpath.dirname(self.path), specifier.strip("\"'"))
        path = _file_of(module, self.files) if specifier.strip("\"'").startswith(".") else None
        return _exports(path, self.files, self.importers, self.known)

    def _taken(self, names: Names, name: str, alias: str, node: Node) -> dict[str, Definition]:
        return with_members(names, name, alias) or {alias: Definition("", self.path, line(node))}

    def _listed(self, clause: Node, names: Names) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        for entry in children(clause):
            name = text(part(entry, "name") or part(entry, "value") or entry)
            found |= self._taken(names, name, text(part(entry, "alias")) or name, entry)
        return found

    def _declared(self, node: Node) -> dict[str, Definition]:
        found: dict[str, Definition] = {}
        if node.type == "import_statement":
            offered = self._offered(text(part(node, "source")))
            for clause in children(children(node)[0]):
                if clause.type == "named_imports":
                    found |= self._listed(clause, offered)
                elif clause.type == "identifier":
                    found |= self._taken(offered, "default", text(clause), clause)
        elif node.type in ("lexical_declaration", "variable_declaration"):
            for declarator in children(node):
                name, value = part(declarator, "name"), part(declarator, "value")
                if name and name.type == "object_pattern":
                    required = _REQUIRED.fullmatch(text(value))
                    found |= self._listed(name, self._offered(required[1]) if required else {})
                else:
                    found |= self._defined(text(name), value or declarator)
        elif node.type in (*_FUNCTIONS, *_CLASSES, *_TYPES):
            found = self._defined(text(part(node, "name")), node)
        elif (assigned := _assignment(node)) and (
            member := re.fullmatch(r"(\w+)\.prototype(\.\w+)", assigned[0])
        ):
            found = self._defined(member[1] + member[2], assigned[1])
        return {name: each for name, each in found.items() if not re.search(r"\.[_#]", name)}

    def _exported(self, node: Node) -> Names:
        if (assigned := _assignment(node)) and (target := _EXPORTED.fullmatch(assigned[0])):
            if target[1] or assigned[1].type != "object":
                return self._defined(target[1] or "default", assigned[1])
            return {
                name: each
                for entry in children(assigned[1])
                for key in [text(part(entry, "key") or part(entry, "name") or entry)]
                for name, each in self._defined(key, part(entry, "value") or entry).items()
            }
        if node.type != "export_statement":
            return {}
        declaration, source, inner = part(node, "declaration"), part(node, "source"), children(node)
        if any(child.type == "default" for child in node.children):
            return self._defined("default", declaration or inner[-1])
        if declaration:
            declared = (name for name in self._declared(declaration) if "." not in name)
            return {
                key: each for name in declared for key, each in with_members(self.scope, name, name).items()
            }
        names = self._offered(text(source)) if source else self.scope
        if inner and inner[0].type == "export_clause":
            return self._listed(inner[0], names)
        if inner and inner[0].type == "namespace_export":
            return self._taken({}, "", text(children(inner[0])[0]), node)
        return {name: each for name, each in names.items() if source and name.partition(".")[0] != "default"}

    def _defined(self, name: str, value: Node) -> dict[str, Definition]:
        if value.type in ("identifier", "shorthand_property_identifier"):
            return self._taken(self.scope, text(value), name, value)
        if required := _REQUIRED.fullmatch(text(value)):
            return self._taken(self._offered(required[1]), required[2] or "default", name, value)
        if value.type in _FUNCTIONS and not any(child.type in ("get", "set") for child in value.children):
            return {name: _function(name, value, self.path)}
        if value.type not in _CLASSES:
            # What a call returns may be of any kind.
            kind = (
                ""
                if value.type in ("call_expression", "member_expression")
                else _TYPES.get(value.type, "value")
            )
            return {name: Definition(kind, self.path, line(value))}
        parent = re.search(
            r"extends\s+(\w+)", "".join(text(c) for c in value.children if c.type == "class_heritage")
        )
        found = with_members(self.scope, parent[1], name) if parent else {}
        for member in children(value.child_by_field_name("body")):
            key = text(part(member, "name") or part(member, "property"))
            is_hidden = any(
                text(child) == "private" for child in member.children if child != part(member, "name")
            )
            if key and key[0] not in "_#" and not is_hidden:
                found |= self._defined(f"{name}.{key}", part(member, "value") or member)
        return found | {name: Definition("class", self.path, line(value))}


def _assignment(statement: Node) -> tuple[str, Node] | None:
    inner = children(statement)[0] if statement.type == "expression_statement" else statement
    value = part(inner, "right") if inner.type == "assignment_expression" else None
    while value and value.type == "assignment_expression":
        value = part(value, "right")
    return (text(part(inner, "left")), value) if value else None


def _function(name: str, node: Node, path: str) -> Definition:
    listed = node.child_by_field_name("parameters")
    given = children(listed) if listed else node.children_by_field_name("parameter")
    kind = "async function" if any(child.type == "async" for child in node.children) else "function"
    return Definition(kind, path, line(node), name + (text(listed) or "(…)"), (*_parameters(given),))


def _parameters(nodes: Iterable[Node]) -> Iterator[Parameter]:
    """A caller depends on no parameter's name. Types are left to the project's type checker."""
    for index, node in enumerate(nodes):
        default = node.child_by_field_name("value") or node.child_by_field_name("right")
        is_rest = text(node).startswith("...")
        is_optional = is_rest or default is not None or node.type == "optional_parameter"
        value = squeezed(default).replace("'", '"') if default else ""
        yield Parameter(f"{index}{'...' * is_rest}", is_optional, value)


NAMES = JavaScriptNames()
