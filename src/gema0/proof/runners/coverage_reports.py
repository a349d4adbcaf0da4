"""Coverage for any language, from LCOV or Cobertura files that the checks write."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import Launch, Reporter

_USUAL = ("coverage/lcov.info", "lcov.info", "coverage.xml", "coverage/cobertura-coverage.xml")
Counts = dict[int, float]


def _patterns(launch: Launch) -> Sequence[str]:
    return [launch.coverage] if launch.coverage else _USUAL


def _prepare(launch: Launch) -> None:
    # A committed report says nothing about this run. A later check may need it, so it is not deleted.
    launch.stale |= {report: report.stat().st_mtime_ns for report in launch.files(_patterns(launch))}


def _read(launch: Launch) -> Iterator[FileLines]:
    for report in launch.fresh_files(_patterns(launch)):
        content = report.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
        for names, counts in _cobertura(content) if content.startswith(b"<") else _lcov(content):
            if path := _changed_file(launch, report, [name.replace("\\", "/") for name in names]):
                yield FileLines(path, {line for line, count in counts.items() if count > 0}, counts)


def _lcov(content: bytes) -> Iterator[tuple[list[str], Counts]]:
    for record in re.split(r"(?m)^SF:", content.decode(errors="replace"))[1:]:
        rows = re.findall(r"(?m)^DA:(\d+),(-?\d+)", record)
        yield [record.partition("\n")[0].strip()], {int(line): float(count) for line, count in rows}


def _cobertura(content: bytes) -> Iterator[tuple[list[str], Counts]]:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError):
        return
    sources = [(source.text or ".").strip() for source in root.iter("source")]
    for unit in root.iter("class"):
        name = unit.get("filename", "")
        counts = {int(line.get("number", 0)): float(line.get("hits", 0)) for line in unit.iter("line")}
        yield [*(f"{source or '.'}/{name}" for source in sources), name], counts


def _changed_file(launch: Launch, report: Path, names: list[str]) -> str | None:
    """Returns the changed file that a report means. Tools count paths from the root, a package or a source folder."""
    folders = [folder for folder in report.parents if folder.is_relative_to(launch.tree)]
    for file in (folder / name for name in names for folder in folders):
        if file.is_file() and (path := launch.relative(str(file))):
            return path if path in launch.changed else None
    tail = PurePosixPath(names[-1]).as_posix()
    similar = [path for path in launch.changed if path.endswith(f"/{tail}") or tail.endswith(f"/{path}")]
    return similar[0] if len(similar) == 1 else None


COLLECTOR = Reporter(_prepare, _read)
