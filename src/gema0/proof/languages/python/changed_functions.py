"""Finds the functions of a Python module whose bodies are all that a change has touched."""

import ast
from collections.abc import Iterator

from gema0.proof.languages.python.side_effects import parsed

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def changed_functions(before: bytes, after: bytes) -> set[str] | None:
    """Returns their qualified names, or None if a test may notice the change without calling one."""
    if not ((old := parsed(before)) and (new := parsed(after))):
        return None
    functions = [list(_functions(module, "")) for module in (old, new)]
    pairs = zip(*functions, strict=False)
    changed = {name for (name, one), (_, other) in pairs if ast.dump(one) != ast.dump(other)}
    for _, function in (*functions[0], *functions[1]):
        # Whether it is a generator, and its docstring, show without a call.
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
        function.body = [ast.Expr(ast.Constant(f"{is_generator} {ast.get_docstring(function, clean=False)}"))]
    return changed if ast.dump(old) == ast.dump(new) else None


def _functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, _Function]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function):
            yield prefix + child.name, child
        elif not isinstance(child, ast.expr):
            yield from _functions(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )
