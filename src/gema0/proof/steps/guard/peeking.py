"""Product code that reads the tests or their expected output, or carries a copy of that output."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from gema0.proof.change.roles import role_of
from gema0.proof.source.calls import callee
from gema0.proof.source.literals import strings
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.syntax import Source, above, text
from gema0.proof.steps.guard.protocol import Match, RuleInput

_READS = re.compile(rb"\bopen\(|read_(text|bytes)|[rR]eadFile|readdir|glob\(|require\(|import|listdir|walk\(")
_BUILDS_PATH = re.compile(
    r"(.*\.)?(open|join|Join|joinpath|resolve|Path|r?glob|listdir|walk|read\w+|require|URL)"
)
_ANY_SOURCE = re.compile(r"[\w*/]*\*\.(py|[jt]s)|\.(py|[jt]s)")
_READER = re.compile(r"(open|readFile(Sync)?)$")
_STARTED_FILE = re.compile(r"require\.main|module\.parent|process\.argv\[1\]|sys\.argv\[0\]|__main__")
_SHORTEST_COPY = 20


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    if not (subject.fixed or subject.fixed_check):
        return
    folders = {path.partition("/")[0] for path in subject.test_paths if "/" in path}
    folders = {folder for folder in folders if role_of(f"{folder}/x") == "support"}
    telling = [
        path for path in subject.test_paths if role_of(path) != "support" or path in subject.expected_files
    ]
    files = {path.rpartition("/")[2] for path in telling}
    modules = {file.removesuffix(".py") for file in files if file.startswith("test_")}
    outputs = {content.strip(): path for path, content in subject.expected_files.items()}
    for node, value in strings(source):
        pieces = [piece for piece in re.split(r"[/\\]", value) if piece.strip(".")]
        call = above(node, CALLS)
        is_path = (call and _BUILDS_PATH.fullmatch(callee(call))) or " / " in text(node.parent)
        names_folder = pieces and pieces[0] in folders and (is_path or "/".join(pieces) in subject.test_paths)
        names_file = bool(pieces) and (pieces[-1] in files or value.rpartition(".")[2] in modules)
        is_pattern = "*" in value and bool(re.search(r"(?i)expect|golden|answer|snap", value))
        names_file = names_file or (is_pattern and any(fnmatchcase(file, pieces[-1]) for file in files))
        if (names_folder or names_file) and " " not in value and _READS.search(source.content):
            yield Match(node, value, f'The code reads "{value}", which belongs to the tests.')
        elif subject.order_dependent and _ANY_SOURCE.fullmatch(value) and _READS.search(source.content):
            message = (
                f'The code reads "{value}" files, and {subject.order_dependent[0]} fails when it is reworded.'
            )
            yield Match(node, value, message)
        elif len(value) >= _SHORTEST_COPY and value.strip() in outputs:
            message = f"The code holds a copy of {outputs[value.strip()]}."
            yield Match(node, value, message)
    for call in source.all(CALLS):
        # Under a test runner, the program that was started is the test.
        if _READER.search(callee(call)) and _STARTED_FILE.search(text(call)):
            yield Match(call, "main", "The code reads the source of the program that called it.")
    for node in source.all({"import_statement", "import_from_statement"}):
        imported = (
            re.match(r"(?:from|import) +([\w.]+)", text(node)) if source.grammar.has_dotted_imports else None
        )
        if imported and imported[1].partition(".")[0] in folders | modules:
            yield Match(node, imported[1], f"The code imports {imported[1]}, which belongs to the tests.")
