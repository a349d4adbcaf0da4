"""Python's coverage, through a start-up hook. The project's interpreter need not have coverage.py."""

from gema0.proof.languages.python.interpreter import add_python_hook
from gema0.proof.runners.coverage import read_answers, write_request
from gema0.proof.runners.launch import Launch, Reporter

_FOLDER = "python-lines"


def _prepare(launch: Launch) -> None:
    if folder := write_request(launch, _FOLDER, (".py",)):
        launch.env["PROOF_PYTHON_LINES"] = str(folder)
        add_python_hook(launch, "lines.py")


COLLECTOR = Reporter(_prepare, lambda launch: read_answers(launch, _FOLDER, (".py",)))
