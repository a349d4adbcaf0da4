"""Probes for JavaScript and TypeScript tests."""

import re
import secrets
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee
from gema0.proof.source.literals import constant
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.probe import Rewritten, Target, spliced
from gema0.proof.source.syntax import Source, above, below, children, text
from gema0.proof.source.test_functions import compared

_WILDCARDS = re.compile(r"expect\.(any|not|\w+Containing|\w+Matching|closeTo)")


def rewrite(source: Source, targets: Sequence[Target]) -> Rewritten | None:
    token = secrets.token_hex(4)
    rewritten = Rewritten(b"")
    edits: list[tuple[int, int, str]] = []
    for target in targets:
        body = target.test.function.child_by_field_name("body")
        # A test that holds subtests fails with them.
        if not body or any(body.start_byte < t.test.function.start_byte < body.end_byte for t in targets):
            continue
        is_block = body.type == "statement_block"
        steps = list(below(body, {"expression_statement"})) if is_block else [body]
        mutated = [
            (step.start_byte, step.end_byte, f"try {{ {changed}; _{token}.push(1); }} catch {{}}")
            for step in steps
            if target.is_fixed
            and (changed := _mutated(children(step)[0] if is_block else step, source, token))
        ]
        inside = spliced(
            body.text or b"", [(s - body.start_byte, e - body.start_byte, t) for s, e, t in mutated]
        )
        must_fail = f'if (!_{token}.length) throw new Error("{token}");'
        attempt = f"try {{ {inside.decode(errors='replace')} }} catch {{}}"
        wrapped = f"{{ const _{token} = []; {_failing_callback(target, token)}{attempt} finally {{ {must_fail} }} }}"
        edits.append((body.start_byte, body.end_byte, wrapped))
        rewritten.probed.append(target)
        if target.is_fixed and target.test.is_exact:
            for name, place, duplicate in _copies(target):
                rewritten.copies[name] = target
                edits.append((place, place, f";{duplicate};\n"))
    rewritten.content = spliced(source.content, edits)
    return rewritten


def _failing_callback(target: Target, token: str) -> str:
    """Returns code that makes Mocha's `done` fail the test, since Mocha ignores what is thrown after `done`."""
    function = target.test.function
    given = text(function.child_by_field_name("parameters") or function.child_by_field_name("parameter"))
    named = re.fullmatch(r"\(?\s*(\w+)\s*(:[^,]*)?\)?", given)
    call = above(function, CALLS)
    if not named or not call or re.search(r"\.(each|for)\b", callee(call)):
        return ""
    apply = f'(f, self, given) => Reflect.apply(f, self, _{token}.length ? given : [new Error("{token}")])'
    return f'if (typeof {named[1]} === "function") {named[1]} = new Proxy({named[1]}, {{ apply: {apply} }}); '


def break_script(source: Source) -> bytes | None:
    """Returns a script of plain assertions with its last equality made false."""
    steps = [children(node)[0] for node in children(source.root) if node.type == "expression_statement"]
    changed = [(step, new) for step in steps if (new := _mutated(step, source, secrets.token_hex(4)))]
    if not changed or b"process.exit" in source.content:
        return None
    step, new = changed[-1]
    return spliced(source.content, [(step.start_byte, step.end_byte, new)])


def _mutated(call: Node, source: Source, token: str) -> str | None:
    sides = compared(call) if call.type in CALLS else None
    # An assertion that does not throw, as AVA's, cannot be told from one that holds.
    if not sides or not re.match(r"expect\(|assert|\w+$", callee(call)) or _WILDCARDS.search(text(call)):
        return None
    if re.search(r"\)\.(not|resolves|rejects)\.", callee(call)):
        return None
    expected = (
        sides[0] if constant(sides[0], source) is not None and sides[0].type != "identifier" else sides[1]
    )
    other = f'"{token}"'
    if expected.type == "number" and (value := constant(expected, source)) and isinstance(value[0], float):
        other = repr(104729 if abs(value[0]) < 50000 else 7)
    span = (expected.start_byte - call.start_byte, expected.end_byte - call.start_byte, other)
    return spliced(call.text or b"", [span]).decode(errors="replace")


def _copies(target: Target) -> Iterator[tuple[str, int, str]]:
    """Yields copies of a test under other titles: one before its block's first test, and one after itself."""
    call = target.test.whole
    step = call.parent
    if step is None or step.parent is None or step.type != "expression_statement":
        return
    first = next((n for n in children(step.parent) if re.match(r"(test|it|describe)\b", text(n))), step)
    title = arguments(call)[0]
    for place in (first.start_byte, step.end_byte):
        name = secrets.token_hex(4)
        span = (title.start_byte - call.start_byte, title.end_byte - call.start_byte, f'"{name}"')
        yield name, place, spliced(call.text or b"", [span]).decode(errors="replace")
