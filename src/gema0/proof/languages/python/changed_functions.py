"""Finds the functions of a Python module whose bodies are all that a change has touched."""

import ast
import re
from collections.abc import Iterator

from gema0.proof.languages.python.side_effects import parsed

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_REMEMBERS = re.compile(r"(?i)cache|memo|lazy|once|singleton|fixture|jit")


def changed_functions(before: bytes, after: bytes) -> set[str] | None:
    """Returns their qualified names, or None if a test may notice the change without calling one."""
    if not ((old := parsed(before)) and (new := parsed(after))):
        return None
    functions = [list(_functions(module, "")) for module in (old, new)]
    changed = [
        (name, one, other)
        for (name, one), (_, other) in zip(*functions, strict=False)
        if ast.dump(one) != ast.dump(other)
    ]
    if any(_keeps_state(each) for _, *versions in changed for each in versions):
        return None
    for _, function in (*functions[0], *functions[1]):
        # Whether it is a generator, and its docstring, show without a call.
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
        function.body = [ast.Expr(ast.Constant(f"{is_generator} {ast.get_docstring(function, clean=False)}"))]
    return {name for name, *_ in changed} if ast.dump(old) == ast.dump(new) else None


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, _Function]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield prefix + child.name, child
        elif not isinstance(child, ast.expr):
            yield from _functions(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def _keeps_state(function: _Function) -> bool:
    """True if one test's call may serve later tests, which then make none."""
    is_global = any(isinstance(node, ast.Global) for node in ast.walk(function))
    return is_global or any(_REMEMBERS.search(ast.unparse(each)) for each in function.decorator_list)
