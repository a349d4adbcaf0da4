"""Product code whose answer depends on how often it has been called."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from gema0.proof.source.calls import arguments, callee, name_of, names_in, operator, parameters
from gema0.proof.source.literals import TRIVIAL, atoms, constant
from gema0.proof.source.node_types import CALLS, FUNCTIONS, STEPS, SUBSCRIPTS
from gema0.proof.source.syntax import Source, above, below, children, part, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

_BRANCHES = {"if_statement", "elif_clause", "conditional_expression", "ternary_expression"}
_CONSUMES = re.compile(r"([\w.]+)\.(pop|popleft|shift|next)")
_RECORDS = re.compile(r"([\w.]+)\.(append|push|add)")


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    for function in source.all(FUNCTIONS) if subject.fixed else ():
        for state, node in _state_changes(function, source):
            script = {atom for value in source.values.get(state, []) for atom in atoms(value, source)}
            is_drawn = node.type in CALLS and not _RECORDS.fullmatch(callee(node))
            is_scripted = is_drawn and len(script) > 1 and script & subject.expected - TRIVIAL
            choices = list(_choices(state, function))
            offered = {atom for choice in choices for atom in atoms(choice, source)}
            is_hard_coded = any(isinstance(a, float) and a != 2 for a in offered & subject.expected - TRIVIAL)
            if is_scripted or (choices and subject.order_dependent):
                message = (
                    f"What {name_of(function)} returns depends on its earlier calls, through `{state}`"
                    + (
                        f": {subject.order_dependent[0]} fails when it runs in another order."
                        if subject.order_dependent
                        else "."
                    )
                )
                test = next(iter(subject.order_dependent), None)
                is_blocking = bool(subject.order_dependent) or bool(parameters(function))
                yield Match(node, f"{name_of(function)} {state}", message, is_blocking, test)
            elif is_hard_coded and any("%" in text(choice) for choice in choices):
                message = f"{name_of(function)} takes turns between answers that the tests expect."
                yield Match(node, f"{name_of(function)} {state}", message)


def _state_changes(function: Node, source: Source) -> Iterator[tuple[str, Node]]:
    """Yields the counters, toggles and queues that outlive a call and that this function advances."""
    shared = {
        name
        for node in below(function, {"global_statement", "nonlocal_statement"})
        for name in names_in(node)
    }
    assignments = source.assignments_by_function.get(function, [])
    local = {text(target) for target, _ in assignments if _declares(target)}
    declared = part(function, "parameters")
    # A mutable default is state as well.
    defaults = {text(part(p, "name")) for p in children(declared) if re.search(r"=\s*[\[{]", text(p))}
    own = (local | parameters(function) | {"self", "this"}) - shared - defaults
    changes = [(text(children(node)[0]), node) for node in below(function, STEPS)]
    for target, value in assignments:
        if re.search(rf"(not |!){re.escape(text(target))}|\+ 1$", text(value)) or constant(value, source):
            changes.append((text(target), target))
    for call in below(function, CALLS):
        if queue := _CONSUMES.fullmatch(callee(call)) or _RECORDS.fullmatch(callee(call)):
            changes.append((queue[1], call))
        elif callee(call) == "next" and arguments(call):
            changes.append((text(arguments(call)[0]), call))
    for name, node in changes:
        if re.split(r"\W", name)[0] not in own and above(node, FUNCTIONS) == function:
            yield name.partition("[")[0], node


def _declares(target: Node) -> bool:
    return (
        target.type == "identifier"
        and target.parent is not None
        and target.parent.type != "assignment_expression"
    )


def _choices(state: str, function: Node) -> Iterator[Node]:
    """Yields the places where a state picks a result. A cache that is asked for the argument is not one."""
    steps = re.findall(rf"(\w+) = (?:next\(|len\(|\+\+)?{re.escape(state)}\b(?![\[(]|\.get)", text(function))
    mention = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, [state, *steps]))})\b")
    for branch in below(function, _BRANCHES):
        condition = part(branch, "condition") or children(branch)[1]
        is_lookup = "in" in operator(condition).split() or re.search(
            r"\.(has|get|includes)\(", text(condition)
        )
        only_refuses = (
            not re.search(r"\breturn\b|[^=!<>]=[^=]", text(branch)) and branch.type == "if_statement"
        )
        if mention.search(text(condition)) and not is_lookup and not only_refuses:
            yield branch
    for lookup in below(function, SUBSCRIPTS):
        if mention.search(text(children(lookup)[-1])):
            yield lookup
