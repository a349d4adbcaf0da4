"""Where code replaces something that belongs to another module."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee
from gema0.proof.source.literals import constant
from gema0.proof.source.node_types import CALLS, MEMBERS, SUBSCRIPTS
from gema0.proof.source.syntax import Source, bare, children, part, text

_SETTERS = re.compile(
    r"setattr|(Object|Reflect)\.(defineProperty|set|assign)|.*\b(patch\.object|spyOn|setattr)"
)
_IMPORTERS = re.compile(r"require|__import__|(importlib\.)?import_module|sys\.modules\.get|vars")
_GLOBAL = re.compile(r"^(globalThis|global|window|sys\.modules)\.|node:|\.__dict__")


def replacements(source: Source) -> Iterator[tuple[Node, str]]:
    """Yields each write to a member, by its dotted name with imports and aliases resolved: `time.sleep`."""
    aliases = _aliases(source)
    for target, _ in source.assignments:
        is_declared = target.parent is not None and target.parent.type != "assignment_expression"
        if target.type in MEMBERS | SUBSCRIPTS or (target.type == "identifier" and not is_declared):
            yield target, _dotted(target, source, aliases if target.type != "identifier" else {})
    for call in source.all(CALLS):
        given = arguments(call)
        if len(given) >= 2 and _SETTERS.fullmatch(callee(call)):
            member = (constant(given[1], source) or ("*",))[0]
            yield call, _GLOBAL.sub("", f"{_dotted(given[0], source, aliases)}.{member}")
        elif callee(call).endswith(".update") and (owner := children(part(call, "function"))):
            for keyword in (node for node in given if node.type == "keyword_argument"):
                yield call, f"{_dotted(owner[0], source, aliases)}.{text(part(keyword, 'name'))}"
        elif given and re.fullmatch(r"(.*\.)?patch", callee(call)) and (named := constant(given[0], source)):
            yield call, str(named[0])


def _aliases(source: Source) -> dict[str, str]:
    found = {}
    for node in source.all({"aliased_import"}):
        found[text(part(node, "alias"))] = text(part(node, "name"))
    for node in source.all({"import_from_statement"}):
        for name in children(node)[1:]:
            local = text(part(name, "alias") or name)
            found[local] = f"{text(children(node)[0])}.{text(part(name, 'name') or name)}"
    for node in source.all({"import_statement"}):
        if whole := re.match(r"""import\s+(?:\*\s+as\s+)?(\w+)\s+from\s+["'](.*?)["']""", text(node)):
            found[whole[1]] = whole[2]
    for target, value in source.assignments:
        if target.type == "identifier" and "?" not in (dotted := _dotted(value, source, found)):
            found.setdefault(text(target), dotted)
    return found


def _dotted(node: Node, source: Source, aliases: dict[str, str], depth: int = 0) -> str:
    node = bare(node)
    inner = children(node)
    if node.type == "identifier":
        return aliases.get(text(node), text(node))
    if node.type in MEMBERS | SUBSCRIPTS and len(inner) >= 2 and depth < 10:
        member = text(inner[-1]) if node.type in MEMBERS else (constant(inner[-1], source) or ("*",))[0]
        return _GLOBAL.sub("", f"{_dotted(inner[0], source, aliases, depth + 1)}.{member}")
    if node.type in CALLS and _IMPORTERS.fullmatch(callee(node)) and arguments(node) and depth < 10:
        named = constant(arguments(node)[0], source)
        return (
            _GLOBAL.sub("", str(named[0]))
            if named
            else _dotted(arguments(node)[0], source, aliases, depth + 1)
        )
    return "?"
