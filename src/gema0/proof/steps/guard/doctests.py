"""Changed doctests. They are in product files, so the replay does not restore them."""

import doctest
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from gema0.proof.results import file_of, short_name
from gema0.proof.source.calls import name_of
from gema0.proof.source.node_types import FUNCTIONS
from gema0.proof.source.syntax import Source, above, text
from gema0.proof.steps.guard.protocol import Match, RuleInput


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    fixed = {test.rpartition(".")[2]: test for test in subject.fixed if file_of(test) == source.path}
    for before in (old for old in subject.before if fixed and old.path == source.path):
        now = dict(_examples(source))
        places = {example[0]: node for example, node in now.items()}
        for (owner, code, output), _ in _examples(before):
            if owner in fixed and (owner, code, output) not in now:
                name = short_name(fixed[owner])
                message = f"{name} failed on the base, and its example `{code}` was changed or removed."
                what = f"{owner} {code} {text(places.get(owner))}"
                yield Match(places.get(owner, source.root), what, message, test=fixed[owner])


def _examples(source: Source) -> Iterator[tuple[tuple[str, str, str], Node]]:
    for string in source.all({"string_content"}):
        if ">>>" in text(string):
            holder = above(string, FUNCTIONS | {"class_definition"})
            with suppress(ValueError):
                for example in doctest.DocTestParser().get_examples(text(string)):
                    yield (
                        (name_of(holder) if holder else "", example.source.strip(), example.want.strip()),
                        string,
                    )
