"""The expressions of a test with its own names resolved, so that a rename or a new variable changes nothing."""

import builtins
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from gema0.proof.source import node_types
from gema0.proof.source.calls import arguments, callee, name_of, operator
from gema0.proof.source.literals import plain_value
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.syntax import Source, above, ancestors, bare, below, children, holds, part, text

FUNCTIONS = node_types.FUNCTIONS | {"function_item", "closure_expression"}
LOOPS = {"for_statement", "for_in_statement", "for_expression", "while_statement", "while_expression"}
_MEMBERS = node_types.MEMBERS | {"field_expression", "scoped_identifier"}
_SCOPES = FUNCTIONS | {"class_definition", "mod_item"}
_NAMES = {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
_LISTS = {"list", "tuple", "set", "dictionary", "array", "object", "literal_value"}
_LISTS |= {"array_expression", "tuple_expression"}
_PAIRS = {"pair", "keyed_element", "keyword_argument", "field_initializer"}
_TRANSPARENT = {"await", "await_expression", "as_expression", "non_null_expression", "satisfies_expression"}
_TRANSPARENT |= {"reference_expression", "try_expression"}
_BINDINGS = {
    **dict.fromkeys((*node_types.ASSIGNMENTS, "range_clause", "for_in_clause", *LOOPS), ("left", "right")),
    **dict.fromkeys((*node_types.DECLARATIONS, "named_expression", "const_item"), ("name", "value")),
    **dict.fromkeys(("let_declaration", "for_expression"), ("pattern", "value")),
}
_ITERATIONS = LOOPS | {"range_clause", "for_in_clause"}
_WHOLE = re.compile(r"enumerate|items|entries|values|keys|iter|into_iter|sorted|list|tuple|reversed")
_EACH = re.compile(r"(?s).*\.(forEach|map|for_each|each|for)")
_OF_THE_LANGUAGE = {name for name in dir(builtins) if name.islower()}
_OF_THE_LANGUAGE |= {"self", "cls", "this", "t", "Object", "Array", "String", "length"}
_DESCRIBES = re.compile(r"desc(ription)?|title|comment|testName")
_DEEPEST = 60


@dataclass(frozen=True, eq=False)
class Expression:
    """An expression with its names resolved. `label` is the outermost operation, and is empty for plain data."""

    label: str
    # The constants and the names from outside the tests that it is made of.
    terms: frozenset[str] = frozenset()
    parts: tuple["Expression", ...] = ()
    # The rows of each table of cases that it takes a value from.
    rows: frozenset[frozenset[str]] = frozenset()
    is_list: bool = False

    @classmethod
    def of(cls, label: str, parts: Sequence["Expression"], *own: str) -> "Expression":
        terms = frozenset(own).union(*(each.terms for each in parts))
        return cls(label, terms, tuple(parts), frozenset().union(*(each.rows for each in parts)))

    @cached_property
    def identity(self) -> int:
        return hash((self.label, self.terms, *(each.identity for each in self.parts)))

    def only_inspects(self, value: "Expression") -> bool:
        """True if this expression calls nothing of the product's, apart from what `value` does."""
        is_call = self.label.endswith("()") and self.label[:-2] not in _OF_THE_LANGUAGE
        return self.identity == value.identity or (
            not is_call and all(each.only_inspects(value) for each in self.parts)
        )

    def contains(self, value: "Expression") -> bool:
        return self.identity == value.identity or (
            value.terms <= self.terms and any(each.contains(value) for each in self.parts)
        )


@dataclass(eq=False)
class Definitions:
    """The names that one test file defines. `others` are the files whose helpers and fixtures it may use."""

    source: Source
    others: list["Definitions"] = field(default_factory=list)

    @cached_property
    def bound(self) -> dict[str, list[tuple[Node | None, Node, Node]]]:
        """By name: the scope, the statement and the value of each binding."""
        found: dict[str, list[tuple[Node | None, Node, Node]]] = {}
        for node in self.source.all({*_BINDINGS, *FUNCTIONS, "as_pattern"}):
            for name, value in _bindings(node):
                scope = above(node, _SCOPES)
                if name.startswith(("self.", "cls.", "this.")):
                    name, scope = name.partition(".")[2], above(node, {"class_definition"})
                elif node.type == "assignment_expression" and name in found:
                    scope = found[name][-1][0]  # As `beforeEach` sets a variable of its suite.
                found.setdefault(name, []).append((scope, node, value))
        return found

    @cached_property
    def imported(self) -> dict[str, tuple[str, str]]:
        """By local name, the module and the name in it, which is empty for the module itself."""
        found = {}
        for node in self.source.all({"import_statement", "import_from_statement", "import_spec"}):
            module = text(part(node, "module_name") or part(node, "source") or part(node, "path"))
            for named in node.children_by_field_name("name"):
                original = text(part(named, "name") or named)
                is_member = node.type == "import_from_statement"
                local = text(part(named, "alias")) or original.partition(".")[0]
                found[local] = (module, original) if is_member else (module or original, "")
            for named in below(node, {"import_specifier"}):
                found[text(part(named, "alias") or part(named, "name"))] = module, text(part(named, "name"))
            for named in below(node, {"namespace_import"}):
                found[text(children(named)[0])] = module, ""
            if node.type == "import_spec":
                found[module.strip('"').rpartition("/")[2]] = module, ""
        return found

    def lookup(self, name: str, at: Node) -> tuple["Definitions", Node, Node] | None:
        """Returns the file, the statement and the value of the binding that a name has at this place."""
        visible = [
            (scope.start_byte if scope else -1, statement, value)
            for scope, statement, value in self.bound.get(name, ())
            if (scope is None or holds(scope, at)) and (statement.type in FUNCTIONS or not holds(value, at))
        ]
        if visible:
            innermost = max(start for start, _, _ in visible)
            own = [(statement, value) for start, statement, value in visible if start == innermost]
            earlier = [each for each in own if each[0].start_byte <= at.start_byte]
            return self, *(earlier or own)[-1]
        module, original = self.imported.get(name, ("", name))
        for other in self.others:
            if self.source.grammar.may_define(self.source.path, module, other.source.path):
                for scope, statement, value in other.bound.get(original, ()):
                    if scope is None:
                        return other, statement, value
        return None


@dataclass
class Resolver:
    """Reads expressions in one file. `given` has the arguments of the helper that is being read."""

    definitions: Definitions
    given: Mapping[str, Expression] = field(default_factory=dict)
    # The helpers that led here, which guards against recursion.
    callers: tuple[Node, ...] = ()
    _known: dict[int, Expression] = field(default_factory=dict)

    def read(self, node: Node, depth: int = 0) -> Expression:
        if node.id not in self._known:
            self._known[node.id] = Expression("")  # For a name that is defined by itself.
            if depth < _DEEPEST:
                self._known[node.id] = self._read(bare(node), depth + 1)
        return self._known[node.id]

    def helper(self, call: Node, depth: int = 0) -> tuple[Node, "Resolver"] | None:
        """Returns the test helper that this call runs, and a resolver for the helper's body."""
        function = part(call, "function")
        name = re.sub(r"^(self|cls|this)\.", "", text(function))
        found = name.isidentifier() and self.definitions.lookup(name, call)
        if not found or found[2].type not in FUNCTIONS or found[2] in self.callers or self.callers[3:]:
            return None
        given = arguments(call)
        named = {text(part(a, "name")): a for a in given if a.type == "keyword_argument"}
        placed = zip(_parameters(found[2]), (a for a in given if a.type != "keyword_argument"), strict=False)
        values = {name: self.read(value, depth) for name, value in (*placed, *named.items())}
        return found[2], Resolver(found[0], values, (*self.callers, found[2]))

    def cases(self, table: Node, depth: int = 0) -> Expression:
        """Returns an expression that stands for any one row of a table."""
        whole = self.read(table, depth)
        while _WHOLE.fullmatch(whole.label.removesuffix("()")) and whole.parts:
            whole = whole.parts[-1]
        if not whole.is_list:
            return Expression.of("" if whole.rows and not whole.label else "each", [whole])
        rows = (row.terms.union(*(cell.terms for cell in row.parts)) for row in whole.parts)
        return Expression("", rows=whole.rows.union(rows))

    def _read(self, node: Node, depth: int) -> Expression:
        kind, inner = node.type, children(node)
        if (value := plain_value(node)) is not None:
            return Expression("", frozenset({repr(value)}))
        if kind in _NAMES:
            return self._named(text(node), node, depth)
        if kind in CALLS:
            return self._call(node, depth)
        if kind in _MEMBERS:
            return self._member(node, depth)
        if kind in _TRANSPARENT and inner:
            return self.read(part(node, "value") or inner[0], depth)
        if kind in _PAIRS and _DESCRIBES.fullmatch(text(inner[0])) and _is_in_a_table(node):
            return Expression("")
        if kind == "composite_literal" or kind in _PAIRS:
            key = (
                [self.read(inner[0], depth)] if kind == "pair" and inner[0].type in node_types.STRINGS else []
            )
            last = self.read(inner[-1], depth)
            return Expression.of("", [*key, last]) if key else last
        parts = [self.read(each, depth) for each in inner if not re.search(r"type|parameters", each.type)]
        if kind in _LISTS:
            return _listed(parts, is_ordered=kind != "set" and not any(n.type in _PAIRS for n in inner))
        if kind in node_types.SUBSCRIPTS and parts and parts[0].rows and not parts[0].label:
            return parts[0] if not parts[0].is_list else Expression.of("[]", parts)
        if kind in node_types.OPERATIONS or kind.startswith("unary"):
            sign = operator(node)
            if not any(each.label or each.rows for each in parts):
                folded = f"{sign}{[sorted(each.terms) for each in parts]}"
                # Each operation of a long chain quotes all those before it, which would grow exponentially.
                return Expression.of("", parts, folded if len(folded) < 1000 else f"{sign}{hash(folded)}")
            return parts[0] if sign in ("&", "*") and len(parts) == 1 else Expression.of(sign, parts)
        return Expression.of("function" if kind in FUNCTIONS else kind, parts)

    def _named(self, name: str, at: Node, depth: int) -> Expression:
        found = self.definitions.lookup(name, at)
        owner = next((f for f in ancestors(at) if f.type in FUNCTIONS and name in _parameters(f)), None)
        if owner and not (
            found and found[0] is self.definitions and holds(owner, found[1]) and found[1] != owner
        ):
            if name in self.given and owner in self.callers:
                return self.given[name]
            if table := next((t for names, t in tables_of(owner) if names is None or name in names), None):
                return self.cases(table, depth)
            if not (found and "fixture" in text(found[1].prev_named_sibling)):
                return Expression("")
        if not found:
            original = self.definitions.imported.get(name, ("", ""))
            is_term = name not in _OF_THE_LANGUAGE and (original[1] or not original[0])
            return Expression("", frozenset({original[1] or name} if is_term else ()))
        definitions, statement, value = found
        reader = self if definitions is self.definitions else Resolver(definitions, callers=self.callers)
        if statement.type in _ITERATIONS:
            return reader.cases(value, depth)
        return reader.result(value, depth) if value.type in FUNCTIONS else reader.read(value, depth)

    def result(self, function: Node, depth: int) -> Expression:
        """Returns the expression that a helper or a fixture returns."""
        body = part(function, "body") or function
        returned = [
            each
            for node in below(body, {"return_statement", "yield", "return_expression"})
            if above(node, FUNCTIONS) == function
            for each in children(node)
        ]
        if function.type == "function_item":
            returned += children(body)[-1:]
        elif "block" not in body.type:
            returned = [body]
        parts = [self.read(each, depth) for each in returned]
        return parts[0] if len(parts) == 1 else Expression.of("function", parts)

    def _member(self, node: Node, depth: int) -> Expression:
        inner = children(node)
        name = text(inner[-1])
        if text(inner[0]) in ("self", "cls", "this"):
            return self._named(name, node, depth)
        holder = self.read(inner[0], depth)
        if not holder.label and (holder.rows or not holder.terms):
            is_module = text(inner[0]) in self.definitions.imported
            return Expression.of("", [], name) if is_module else holder
        return Expression.of(f".{name}", [holder], *{name} - _OF_THE_LANGUAGE)

    def _call(self, call: Node, depth: int) -> Expression:
        if helper := self.helper(call, depth):
            result = helper[1].result(helper[0], depth)
            given = Expression.of("", list(helper[1].given.values()))
            return Expression(
                result.label, result.terms | given.terms, result.parts, result.rows | given.rows
            )
        function = part(call, "function") or part(call, "constructor") or call
        while function.type in _TRANSPARENT:
            function = bare(children(function)[0])
        given_values = [self.read(each, depth) for each in arguments(call)]
        inner = children(function) if function.type in _MEMBERS else [function]
        module, original = self.definitions.imported.get(text(inner[0]), ("", ""))
        name = text(inner[-1]) if inner[1:] else original or text(function)
        if name in ("require", "import"):
            return Expression("")
        found = None if inner[1:] else self.definitions.lookup(name, call)
        if not name.isidentifier() or (
            found and not re.match(r"(await )?(require|import)\(", text(found[2]))
        ):
            target = self.read(function, depth)
            name = min(target.terms) if len(target.terms) == 1 else target.label.lstrip(".")
            return Expression.of(f"{name}()", [target, *given_values])
        standard = self.definitions.source.grammar.standard_function(module, name)
        is_term = standard is None and name not in _OF_THE_LANGUAGE
        name = standard or name
        holder = [self.read(inner[0], depth)] if inner[1:] else []
        parts = [each for each in holder if each.terms or each.rows] + given_values
        return Expression.of(f"{name}()", parts, *[name] * is_term)


def tables_of(function: Node) -> Iterator[tuple[list[str] | None, Node]]:
    """Yields each table of cases that a function is called with, and the parameters that it fills (None is all)."""
    holder = function.parent
    if holder and holder.type == "arguments" and holder.parent:
        called = part(holder.parent, "function")
        if called and called.type in CALLS and _EACH.fullmatch(callee(called)):
            yield from ((None, table) for table in arguments(called)[:1])
        elif called and called.type in _MEMBERS and _EACH.fullmatch(text(called)):
            yield None, children(called)[0]
    for decorator in decorators(function):
        for call in below(decorator, CALLS):
            given = arguments(call)
            if callee(call).endswith("parametrize") and given[1:]:
                yield re.findall(r"\w+", text(given[0])), given[1]


def decorators(function: Node) -> Iterator[Node]:
    """Yields the decorators or attributes of a function, and of the classes or modules around it."""
    holder: Node | None = function
    while holder:
        sibling = holder.prev_named_sibling
        while sibling and re.search("decorator$|attribute_item|comment", sibling.type):
            if "comment" not in sibling.type:
                yield sibling
            sibling = sibling.prev_named_sibling
        holder = above(holder, {"class_definition", "mod_item"})


def _is_in_a_table(cell: Node) -> bool:
    """True for a field of one row of a list that no call is given."""
    row = cell.parent
    table = row and above(row, _LISTS)
    return bool(table and table.parent and "argument" not in table.parent.type)


def _listed(parts: list[Expression], *, is_ordered: bool) -> Expression:
    """Builds a list. The order of its constants is a term too, so that a reordered input counts as another."""
    is_flat = is_ordered and len(parts) > 1 and all(len(each.terms) == 1 and not each.label for each in parts)
    whole = Expression.of("", parts, *[f"[{','.join(min(each.terms) for each in parts)}]"] if is_flat else ())
    return Expression("", whole.terms, whole.parts, whole.rows, is_list=True)


def _parameters(function: Node) -> list[str]:
    declared = function.child_by_field_name("parameters") or part(function, "parameter")
    names = []
    for one in (children(declared) or [declared]) if declared else ():
        is_group = one.type in ("parameter_declaration", "object_pattern", "array_pattern")
        names += [text(name) for name in below(one, _NAMES)][: None if is_group else 1]
    return [name for name in names if name not in ("self", "cls")]


def _bindings(node: Node) -> Iterator[tuple[str, Node]]:
    if node.type in FUNCTIONS:
        if part(node, "name") and not node.type.startswith("method"):
            yield name_of(node), node
        return
    if node.type == "as_pattern":
        target, value = part(node, "alias"), next(iter(children(node)), None)
    else:
        target, value = (part(node, name) for name in _BINDINGS[node.type])
    if not (target and value) or target.type in node_types.SUBSCRIPTS:
        return
    if target.type in _MEMBERS:
        yield text(target), value
        return
    names = [text(name) for name in below(target, _NAMES)]
    is_parallel = value.type == "expression_list" and len(children(value)) == len(names)
    yield from zip(names, children(value) if is_parallel else [value] * len(names), strict=True)
