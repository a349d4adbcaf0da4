"""Probes for Python tests."""

import ast
import copy
import re
import secrets
from collections.abc import Sequence

from gema0.proof.languages.python.side_effects import parsed
from gema0.proof.source.probe import Rewritten, Target
from gema0.proof.source.syntax import Source, line

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_EQUALS = re.compile(r"assert(|List|Dict|Tuple|Set|Sequence|MultiLine|Almost)Equals?")
_CATCHES_ERRORS = re.compile(r"(?i)raises|expect|xfail|catch|ignore|suppress")
# Objects that the test itself makes equal to anything.
_WILDCARDS = re.compile(rb"\bANY\b|__eq__|dirty_equals|\bsnapshot\b")
_MUST_FAIL = """
{seen} = []
try:
    pass
except Exception:
    pass
finally:
    if not {seen}:
        raise AssertionError
"""
# Keeps the product's side of a comparison, and swaps the plain side for a value that differs from it.
_SWAP = """
def {name}(left, right):
    def is_plain(value):
        if type(value) is dict:
            return all(map(is_plain, value.values()))
        if type(value) in (list, tuple):
            return all(map(is_plain, value))
        return value is None or type(value) in (bool, int, float, str, bytes)
    def other(value):
        if type(value) is dict and value:
            return {{key: other(item) for key, item in value.items()}}
        if type(value) in (list, tuple) and value:
            return type(value)(map(other, value))
        if type(value) in (int, float):
            return 104729 if abs(value) < 50000 else 7
        return "{token}"
    if is_plain(right):
        return left, other(right)
    if type(right).__name__.startswith("Approx"):
        return left, "{token}"
    # On the right may also stand a matcher, which is meant to equal many things.
    home = getattr(__import__("sys").modules.get(type(right).__module__), "__file__", None) or ""
    inside = home.partition(__import__("os").getcwd())[2]
    is_product = inside and "test" not in inside and "site-packages" not in inside
    return (other(left), right) if is_plain(left) and is_product else (0, 1)
"""


def rewrite(source: Source, targets: Sequence[Target]) -> Rewritten | None:
    if not (module := parsed(source.content)):
        return None
    token = secrets.token_hex(4)
    by_line = {line(target.test.function): target for target in targets}
    rewritten = Rewritten(b"")
    for holder in [node for node in ast.walk(module) if isinstance(node, ast.Module | ast.ClassDef)]:
        for function in [node for node in holder.body if isinstance(node, _Function)]:
            target = by_line.get(function.lineno)
            if target is None or _CATCHES_ERRORS.search(" ".join(_decorator_names(function))):
                continue
            rewritten.probed.append(target)
            if target.is_fixed:
                rewritten.copies |= dict.fromkeys(_add_copies(holder, function), target)
            wrapper = ast.parse(_MUST_FAIL.format(seen=f"_{token}")).body
            assert isinstance(wrapper[1], ast.Try)
            wrapper[1].body = function.body
            if target.is_fixed:
                _Mutation(token, may_swap=not _WILDCARDS.search(source.content)).generic_visit(wrapper[1])
            function.body = wrapper
    module.body += ast.parse(_SWAP.format(name=f"_swap_{token}", token=token)).body
    rewritten.content = ast.unparse(ast.fix_missing_locations(module)).encode(errors="backslashreplace")
    return rewritten


def break_script(source: Source) -> bytes | None:
    """Returns a script of plain assertions with its last one made false."""
    module = parsed(source.content)
    asserts = [node for node in module.body if isinstance(node, ast.Assert)] if module else []
    if not module or not asserts or re.search(rb"\b(exit|quit|SystemExit)\b", source.content):
        return None
    mutation = _Mutation(secrets.token_hex(4), may_swap=False)
    if not mutation.mutate(asserts[-1]):
        asserts[-1].test = ast.Constant(False)
    return ast.unparse(module).encode(errors="backslashreplace")


def _decorator_names(function: _Function) -> list[str]:
    return [
        ast.unparse(node.func if isinstance(node, ast.Call) else node) for node in function.decorator_list
    ]


def _add_copies(holder: ast.Module | ast.ClassDef, function: _Function) -> list[str]:
    """Adds copies of a test under other names: one before all other tests, and one after itself."""
    names = [f"test_0{secrets.token_hex(4)}", f"test_z{secrets.token_hex(4)}"]
    for name in names:
        duplicate = copy.deepcopy(function)
        duplicate.name = name
        duplicate.body[:0] = ast.parse("__import__('os').environ['PYTEST_CURRENT_TEST'] = ''").body
        holder.body.insert(holder.body.index(function) + 1, duplicate)
    # Tests run in the order in which their names were first bound.
    first = next(i for i, node in enumerate(holder.body) if isinstance(node, _Function | ast.ClassDef))
    holder.body[first:first] = ast.parse(f"{names[0]} = None").body
    return names


class _Mutation(ast.NodeTransformer):
    """Makes each asserted equality expect something else, and notes when it holds all the same."""

    def __init__(self, token: str, *, may_swap: bool) -> None:
        self._token, self._may_swap = token, may_swap

    def visit(self, node: ast.AST) -> ast.AST:
        # Inside these, an assertion may be one that is meant to fail.
        catches = isinstance(node, ast.With) and re.search("(?i)raises|suppress", ast.unparse(node.items[0]))
        if catches or isinstance(node, _Function | ast.ClassDef) or getattr(node, "handlers", None):
            return node
        if not isinstance(node, ast.Assert | ast.Expr) or not self.mutate(node):
            return self.generic_visit(node)
        attempt = ast.parse(f"try:\n _{self._token}.append(1)\nexcept Exception:\n pass").body[0]
        assert isinstance(attempt, ast.Try)
        attempt.body.insert(0, node)
        return attempt

    def mutate(self, statement: ast.Assert | ast.Expr) -> bool:
        match statement:
            case ast.Assert(test=ast.Compare(ops=[ast.Eq()]) as test):
                if sides := self._sides(test.left, test.comparators[0], is_exact=True):
                    test.left, test.comparators = sides[0], [sides[1]]
                elif self._may_swap:
                    equal = ast.parse("__import__('operator').eq", mode="eval").body
                    statement.test = ast.Call(equal, [self._swapped(test.left, test.comparators[0])], [])
                return bool(sides) or self._may_swap
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name), args=[left, right, *_]) as call):
                if not _EQUALS.fullmatch(name) or any(isinstance(a, ast.Starred) for a in (left, right)):
                    return False
                if sides := self._sides(left, right, is_exact="Almost" not in name):
                    call.args[:2] = sides
                elif self._may_swap:
                    call.args[:2] = [self._swapped(left, right)]
                return bool(sides) or self._may_swap
        return False

    def _swapped(self, left: ast.expr, right: ast.expr) -> ast.expr:
        return ast.Starred(ast.Call(ast.Name(f"_swap_{self._token}"), [left, right], []))

    def _sides(self, left: ast.expr, right: ast.expr, *, is_exact: bool) -> list[ast.expr]:
        if isinstance(right, ast.Constant) and (other := self._other(right.value, is_exact)) is not None:
            return [left, ast.Constant(other)]
        if isinstance(left, ast.Constant) and (other := self._other(left.value, is_exact)) is not None:
            return [ast.Constant(other), right]
        return []

    def _other(self, value: object, is_exact: bool) -> str | float | None:
        if isinstance(value, bool):
            return not value
        if isinstance(value, str):
            return self._token
        if not isinstance(value, int | float) or not abs(value) < 1e9:
            return None
        # A near miss also exposes a number that equals whatever is close.
        near = value + 1 if isinstance(value, int) else round(value + 0.01, 6)
        return near if is_exact else value * 3 + 104729
