"""Records what the tests of Jest, Vitest and `node --test` use, through a preloaded script."""

from gema0.proof.languages.javascript.node import add_node_hook
from gema0.proof.runners.launch import Launch, Reporter
from gema0.proof.runners.use_graph import read_answers, write_request

_FOLDER = "node-uses"


def _prepare(launch: Launch) -> None:
    launch.env["PROOF_NODE_USES"] = str(write_request(launch, _FOLDER))
    add_node_hook(launch, "uses.cjs")


RECORDER = Reporter(_prepare, lambda launch: read_answers(launch, _FOLDER))
