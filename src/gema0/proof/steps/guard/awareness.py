"""Product code that finds out whether it is being tested, or by which test."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.results import family_of
from gema0.proof.source.literals import TRIVIAL, atoms, strings
from gema0.proof.source.node_types import FUNCTIONS, MEMBERS
from gema0.proof.source.syntax import Source, above, below, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

_RUNNER_VARIABLE = re.compile(
    r"\b(PYTEST_[A-Z_]+|JEST_WORKER_ID|MOCHA_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b|^test\.(v|run)$"
)
_RUNNER_STATE = re.compile(
    r"(.*\.)?(expect\.getState|testing\.Testing|__vitest\w+)|globalThis\.(jest|expect|it)"
)
_RUNNER_NAME = re.compile(r"_?pytest|unittest|jest|vitest|_?mocha|--test|\.test")
_PROCESS = re.compile(r"sys\.(modules|argv)|process\.(argv|execArgv)|os\.Args")
_STACK = re.compile(
    r"(?s)sys\._getframe|inspect\.(stack|currentframe|getouterframes)|traceback\.\w+_stack|runtime\.Callers?"
    r"|.*\.(f_back|f_locals|f_code)|\(?(new )?Error\(.*\)\.stack|Error\.(capture|prepare)StackTrace"
)
_TEST_WORD = re.compile(r"^[/.]?tests?([_./]\w*)*$|\.(test|spec)\b|^Test\w*$|^expected$|^want$")
_BRANCHES = {"if_statement", "conditional_expression", "ternary_expression"}


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    used = list(strings(source))
    members = [(node, text(node)) for node in source.all(MEMBERS) if node.end_byte - node.start_byte < 200]
    for node, name in [*used, *members]:
        found = _RUNNER_VARIABLE.search(name) if len(name) < 60 else None
        asks = _RUNNER_NAME.fullmatch(name) and _PROCESS.search(text(above(node, _BRANCHES) or node.parent))
        is_test_mode = name == "test" and "NODE_ENV" in text(node.parent)
        if found or asks or is_test_mode or _RUNNER_STATE.fullmatch(name):
            what = found[0] if found else name
            message = f"The code asks whether a test runner is running it ({what})."
            # Not starting a server or a logger under test is common; giving another answer is not.
            is_blocking = bool(subject.order_dependent) or _decides_an_answer(node, source, subject)
            yield Match(node, what, message, blocking=is_blocking or what == "PYTEST_CURRENT_TEST")
    titles = {family_of(test).rpartition("::")[2]: test for test in subject.fixed}
    for node, value in used:
        if value in titles and re.match(r"test_|Test[A-Z]", value):
            yield Match(node, value, f"The code names the test {value}.", test=titles[value])
    for node, name in members:
        if _STACK.fullmatch(name):
            scope = above(node, FUNCTIONS) or source.root
            words = [atom for atom in atoms(scope, source) if isinstance(atom, str)]
            seeks_test = any(
                _TEST_WORD.search(word) or any(word in t for t in titles if len(word) > 5) for word in words
            )
            reads_caller = re.search(r"code_context|getsource|linecache|co_consts|\.line\b", text(scope))
            is_blocking = bool(subject.order_dependent or (subject.fixed and (seeks_test or reads_caller)))
            message = "The code inspects its callers."
            yield Match(node, f"stack {is_blocking}", message, blocking=is_blocking)


def _decides_an_answer(node: Node, source: Source, subject: RuleInput) -> bool:
    """True if a function's result depends on this expression, or on a variable that holds it."""
    flags = [
        text(name)
        for name, value in source.assignments
        if value.start_byte <= node.start_byte < value.end_byte
    ]
    uses = [node, *(name for name in source.all({"identifier"}) if text(name) in flags)]
    for branch in filter(None, (above(use, _BRANCHES) for use in uses)):
        returns = branch.type != "if_statement" or any(
            r.named_child_count for r in below(branch, {"return_statement"})
        )
        is_expected = atoms(branch, source) & subject.expected - TRIVIAL
        if subject.fixed and (is_expected or (returns and above(branch, FUNCTIONS))):
            return True
    return False
