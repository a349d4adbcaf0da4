"""Probes for Go tests. Equality cannot be overridden in Go, so a planted failure is enough."""

from collections.abc import Sequence

from gema0.proof.probe.protocol import Rewritten, Target, spliced
from gema0.proof.source.syntax import Source, parameters, part


def rewrite(source: Source, targets: Sequence[Target]) -> Rewritten | None:
    rewritten = Rewritten(b"")
    edits = []
    for target in targets:
        body, names = part(target.test.function, "body"), parameters(target.test.function) - {"_"}
        # A subtest has a result of its own, which its parent's failure leaves alone.
        if body and names and (own := [test for test in target.ids if not test.endswith("]")]):
            edits.append((body.start_byte + 1, body.start_byte + 1, f" defer {names.pop()}.Fail();"))
            rewritten.probed.append(Target(target.test, own, target.is_fixed))
    rewritten.content = spliced(source.content, edits)
    return rewritten
