"""Records what Python's tests use, through a start-up hook."""

from gema0.proof.languages.python.interpreter import add_python_hook
from gema0.proof.runners.launch import Launch, Reporter
from gema0.proof.runners.use_graph import read_answers, write_request

_FOLDER = "python-uses"


def _prepare(launch: Launch) -> None:
    launch.env["PROOF_PYTHON_USES"] = str(write_request(launch, _FOLDER))
    add_python_hook(launch, "uses.py")


RECORDER = Reporter(_prepare, lambda launch: read_answers(launch, _FOLDER))
