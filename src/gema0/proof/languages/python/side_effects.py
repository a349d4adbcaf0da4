"""Finds Python test code that may change how a later test goes. It errs towards yes."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from gema0.proof.source.side_effects import SIDE_EFFECTS

_ASSIGNED = re.compile(r"(?m)^\s*(?:del\s+)?(\w+)(?:\.[\w.]+|\[.*?\])+\s*(?:[-+|]?=(?!=)|$)")
_MUTATOR = re.compile(r"append|extend|insert|add|update|setdefault|set|clear|pop\w*|remove|discard")
_HARMLESS = re.compile(r"(?i)assert|^(pytest|print|time\.sleep|gc\.collect)\b")
_EXPECTS_AN_ERROR = re.compile(r"(?i)raises")
_WORD = re.compile(r"\w+")
_EMPTY = ast.Module([], [])


def has_side_effects(code: str, file: str) -> bool:
    imported = _WORD.findall(" ".join(re.findall(r"(?m)^\s*(?:from \S+ )?import (\([^)]*|.*)", file)))
    shared = {*imported, *re.findall(r"(?m)^(\w+) *[:=]", file)}
    touched = {*_ASSIGNED.findall(code), *_called_for_effect(parsed(code) or _EMPTY)}
    return bool(SIDE_EFFECTS.search(code) or touched & shared)


def state_writers(content: bytes) -> set[str]:
    """Returns the functions that change their module's state, directly or through another function."""
    module = parsed(content) or _EMPTY
    state = {"cls", *(_root(node) for line in module.body for node in _targets(line))}
    state |= {node.name for node in module.body if isinstance(node, ast.ClassDef)}
    functions = [
        node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    found = {each.name for each in functions if any(_writes(node, state) for node in ast.walk(each))}
    called = [
        (each.name, ast.unparse(node.func).rpartition(".")[2])
        for each in functions
        for node in (ast.walk(each) if found else ())
        if isinstance(node, ast.Call)
    ]
    while more := {caller for caller, name in called if name in found} - found:
        found |= more
    return found


def parsed(source: str | bytes) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
    return None


def _called_for_effect(node: ast.AST) -> Iterator[str]:
    """Yields the first name of each call whose result is dropped: `money`, in `money.configure(2)`."""
    match node:
        case ast.With(items) if any(_EXPECTS_AN_ERROR.search(ast.unparse(each)) for each in items):
            return
        case ast.Expr(ast.Call(callee) | ast.Await(ast.Call(callee))):
            yield from () if _HARMLESS.search(ast.unparse(callee)) else [_root(callee)]
    for child in ast.iter_child_nodes(node):
        yield from () if isinstance(child, ast.expr) else _called_for_effect(child)


def _writes(node: ast.AST, state: set[str]) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return _root(node) in state
        case ast.Call(ast.Attribute(owner, method)):
            return bool(_MUTATOR.fullmatch(method)) and _root(owner) in state
    return isinstance(node, ast.Global)


def _targets(line: ast.stmt) -> list[ast.Name]:
    targets = line.targets if isinstance(line, ast.Assign) else [getattr(line, "target", None)]
    return [each for each in targets if isinstance(each, ast.Name)]


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def definitions(content: bytes) -> dict[str, str]:
    if not (module := parsed(content)):
        raise SyntaxError
    parts = {"": ""}
    for key, code in _definitions(module.body, ""):
        parts[key] = parts.get(key, "") + f"{code}\n"
    return parts


def _definitions(body: list[ast.stmt], scope: str) -> Iterator[tuple[str, str]]:
    for node in body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield f"{scope}{node.name}", ast.unparse(node)
            case ast.ClassDef():
                header = [*node.bases, *node.keywords, *node.decorator_list]
                yield f"class {scope}{node.name}", " ".join(map(ast.unparse, header))
                yield from _definitions(node.body, f"{scope}{node.name} ")
            case ast.Import() | ast.ImportFrom() if all(alias.name != "*" for alias in node.names):
                for alias in node.names:
                    bound = alias.asname or alias.name.partition(".")[0]
                    yield f"{scope}{bound}", f"{getattr(node, 'module', '')}:{alias.name}"
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
                yield f"{scope}{name}", ast.unparse(node)
            case (
                ast.Expr(value=ast.Constant())
                | ast.Pass()
                | ast.If(test=ast.Compare(left=ast.Name("__name__")))
            ):
                pass
            case _:
                yield "", ast.unparse(node)
