"""Recognises the assertions of each test framework, and says what one claims: its kind and its sides."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee, operator
from gema0.proof.source.expressions import FUNCTIONS, LOOPS
from gema0.proof.source.node_types import ASSIGNMENTS, CALLS, OPERATIONS
from gema0.proof.source.syntax import above, bare, below, children, holds, part, text

Claim = tuple[str, list[Node]]

_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "true": "false"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_SIGNS = {
    "is": "==",
    "===": "==",
    "is not": "!=",
    "!==": "!=",
    "not in not in": "not in",
    "is not is not": "!=",
}
# By the name of an assertion, in lower case and without "assert", "to" and "not".
_KINDS = {
    r"(deep|strict|list|dict|tuple|set|sequence|multiline)*(equals?|eql?)|is|be|be(deep)?equal": "==",
    r"ne": "!=",
    r"|ok|(be|is)?(true|truthy)": "true",
    r"(be|is)?(false|falsy)": "false",
    r"in": "in",
    r"(be)?greater(than)?": ">",
    r"(be)?less(than)?": "<",
    r"(be)?greater(thanor)?equal": ">=",
    r"(be)?less(thanor)?equal": "<=",
    r"(raises|throws?)(regexp?|error)?": "raises",
    r"warns(regex)?": "warns",
}
_ASSERTS = re.compile(
    r"(?s)(^|\.|::)_?(debug_)?(assert|expect\(|should\.)|^(require\.[A-Z]|t\.(is|not|deepEqual|true|false|throws))"
    r"|^(pytest\.)?(raises|warns|deprecated_call)$|^(check|verify|expect|must)[\w.]*$|^(deep|strict)\w*Equal$"
)
_FAILS = re.compile(r"^(t|tb|b|self|pytest|assert)\.((Fatal|Error)f?|[Ff]ail(Now)?)$|^(panic|unreachable)_?$")
IFS = {"if_statement", "if_expression", "elif_clause"}
_THROWS = {"raise_statement", "throw_statement"}


def has_check(node: Node) -> bool:
    return any(
        each.type not in CALLS
        or _ASSERTS.search(callee(each))
        or _FAILS.search(callee(each))
        or _is_handed(each)
        for each in below(node, CALLS | _THROWS | {"assert_statement"})
    )


def _is_handed(call: Node) -> bool:
    """True for a call that is given the test's `t`, with which it can fail the test."""
    return _is_statement(call) and any(text(each) == "t" for each in arguments(call)[:1])


def failing_branch(node: Node) -> Node | None:
    """Returns the `if` around a bare failure such as `t.Errorf`, which asserts the opposite of its condition."""
    if node.type in _THROWS or (node.type in CALLS and _FAILS.search(callee(node))):
        branch = above(node, IFS | FUNCTIONS | LOOPS)
        if branch and branch.type in IFS and holds(part(branch, "consequence") or branch, node):
            return branch
    return None


def claims_of(node: Node) -> Iterator[Claim]:
    if node.type == "assert_statement":
        yield from _holding(children(node)[0], True)
    elif (branch := failing_branch(node)) and (condition := part(branch, "condition")):
        yield from _holding(condition, False)
    elif node.type in CALLS and _FAILS.search(callee(node)):
        yield "fails", []
    elif node.type in CALLS and (_ASSERTS.search(callee(node)) or _is_handed(node)):
        yield from _called(node)
    elif node.type == "member_expression" and _is_statement(node) and _ASSERTS.search(text(node)):
        yield from _called(node)  # Chai's `expect(x).to.be.true`


def is_for_effect(call: Node) -> bool:
    """True if its result is dropped, or is only an error to look at."""
    holder = above(call, ASSIGNMENTS | {"let_declaration"})
    target = holder and (part(holder, "right") or part(holder, "value")) == call and children(holder)[0]
    is_awaited = call.parent is not None and "await" in call.parent.type and _is_statement(call.parent)
    return _is_statement(call) or is_awaited or text(target or None) in ("_", "err")


def _is_statement(node: Node) -> bool:
    return node.parent is not None and node.parent.type == "expression_statement"


def _called(call: Node) -> Iterator[Claim]:
    name = callee(call) or text(call)
    given = [each for each in arguments(call) if text(each) != "t" and not text(each).startswith("msg=")]
    subject = next(
        (c for c in below(call, CALLS) if c != call and callee(c) in ("expect", "expect.soft")), None
    )
    if subject:
        name, given = name[len("".join(text(subject).split())) :], arguments(subject)[:1] + given
    elif re.search(r"\.(assert_(not_)?(called|awaited|has|any)|should\b)", name):
        given.insert(0, children(part(call, "function") or call)[0])
        name = name[len("".join(text(given[0]).split())) :]
    elif not re.fullmatch(r"[\w.:]+", name) and (inner := children(part(call, "function") or call)):
        name, given = text(inner[-1]), [inner[0], *given]  # As in `table{...}.check(t)`.
    words = re.sub(r"^.*?(assert|should)|^(self|t|pytest|require)\.|^(\.to)+|[\W_]", "", name.lower())
    words = words.replace("notto", "not")
    holds_true, words = "not" not in words, words.replace("not", "")
    kind = next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, words)), words)
    if kind in ("true", "false") and given:
        yield from _holding(given[0], holds_true == (kind == "true"))
    elif re.fullmatch(r"(is|be)?(none|nil|null)|noerror", kind):
        yield "==" if holds_true else "!=", given[:1]
    elif kind in _OPPOSITES:
        yield kind if holds_true else _OPPOSITES[kind], given[:2]
    else:
        block = above(call, {"with_item"}) and above(call, {"with_statement"})
        inside = children(part(block, "body")) if block else []
        yield kind if holds_true else f"not {kind}", given + inside


def _holding(condition: Node, is_true: bool) -> Iterator[Claim]:
    pending = [(condition, is_true)]
    while pending:
        node, is_true = pending.pop()
        inner, sign = children(node := bare(node)), operator(node)
        sign = _SIGNS.get(sign, sign)
        if sign in ("not", "!") and len(inner) == 1:
            pending.append((inner[0], not is_true))
        elif node.type in OPERATIONS and sign in (("and", "&&") if is_true else ("or", "||")):
            pending += [(each, is_true) for each in inner]
        elif node.type in OPERATIONS and sign in _OPPOSITES and len(inner) == 2:
            yield sign if is_true else _OPPOSITES[sign], inner
        elif node.type in CALLS and re.search(r"\.(Deep)?Equal$", callee(node)) and arguments(node)[1:]:
            yield "==" if is_true else "!=", arguments(node)[:2]
        elif node.type in CALLS and callee(node) == "isinstance":
            yield "isinstance" if is_true else "not isinstance", arguments(node)
        else:
            yield "true" if is_true else "false", [node]
