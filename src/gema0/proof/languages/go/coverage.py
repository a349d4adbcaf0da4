"""Go's coverage, from the cover profile that the wrapper for `go test` asks for."""

import re
from collections.abc import Iterator

from gema0.proof.languages.go.runners import import_paths
from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import Launch, Reporter

_BLOCK = re.compile(r"^(.+):(\d+)\.\d+,(\d+)\.\d+ [1-9]\d* (\d+)$", re.MULTILINE)


def _prepare(launch: Launch) -> None:
    if packages := {name.rpartition("/")[0] for name in _import_paths(launch)}:
        launch.env["PROOF_COVERPKG"] = ",".join(sorted(packages))


def _read(launch: Launch) -> Iterator[FileLines]:
    own = re.findall(r"""-coverprofile[= ]["']?([\w./-]+)""", launch.recipe)
    profiles = [
        *launch.results.glob("cover-*"),
        *(launch.tree / name for name in own if launch.relative(name)),
    ]
    paths = _import_paths(launch)
    texts = [profile.read_text(errors="replace") for profile in profiles if paths and profile.is_file()]
    blocks: dict[str, list[tuple[range, int]]] = {}
    for name, first, last, count in _BLOCK.findall("\n".join(texts)):
        blocks.setdefault(name, []).append((range(int(first), int(last) + 1), int(count)))
    for name, path in paths.items() if texts else ():
        changed, own_blocks = launch.changed[path], blocks.get(name, [])
        run = {line for line in changed if any(count and line in lines for lines, count in own_blocks)}
        executable = {line for line in changed if any(line in lines for lines, _ in own_blocks)}
        # A package that no test imports is in no profile.
        yield FileLines(path, run, executable if own_blocks else None)


def _import_paths(launch: Launch) -> dict[str, str]:
    """Returns each changed Go file by the name that a cover profile gives it."""
    return import_paths(launch, (path for path in launch.changed if path.endswith(".go")))


COLLECTOR = Reporter(_prepare, _read)
