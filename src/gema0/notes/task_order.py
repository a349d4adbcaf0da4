"""Turns a task list into jobs: each with all that its agent must know, and the jobs that it waits for."""

import re
from dataclasses import dataclass
from itertools import groupby

from gema0.core.errors import TooLargeError
from gema0.core.text import clip, one_line
from gema0.notes.task_list import Section, State, Task

MOST_JOBS = 500
_LONGEST_TITLE, _LONGEST_TEXT, _LONGEST_CONTEXT = 300, 40_000, 3000
_PHASE = re.compile(r"\W*(phase|step|stage|milestone) +(\d+|[A-Z])\b", re.IGNORECASE)
_DEPENDS = re.compile(r"(?i:depends on|after|requires):? ((?:T\d{3,}[a-z]?(?:,? and |, ?| ?& ?)?)+)")


@dataclass(frozen=True, eq=False)
class Job:
    title: str
    description: str
    state: State
    after: list["Job"]
    # What it is known by when the list is imported again, whatever its number and its place are by then.
    name: str
    heading: str


def jobs_of(tasks: list[Task], source: str | None) -> list[Job]:
    """Returns the jobs, each after those that it waits for. `source` is the list's path in the repository."""
    order = _Order(source, _shared_headings(tasks))
    sections = _tests_last([list(each) for _, each in groupby(tasks, lambda task: task.section)])
    before = list[Job]()
    for phase, group in groupby((task for section in sections for task in section), _phase_of):
        last = order.walk(list(group), before if phase else [], ())
        before = last if phase else before
    return order.jobs


def are_written_to_fail(section: Section) -> bool:
    """True for spec-kit's tests that come first. Nothing red is ever verified, so they follow their code."""
    heading = "".join(section.headings[-1:])
    is_about_tests = re.match(r"(?:Phase [\d.]+)?[\W\d]*Tests\b", heading)
    return bool(
        is_about_tests and re.search(r"(?i)\bfail\b|\bTDD\b", "\n".join([heading, *section.lines[:20]]))
    )


def _tests_last(sections: list[list[Task]]) -> list[list[Task]]:
    ordered, held = list[list[Task]](), list[list[Task]]()
    for tasks in sections:
        if are_written_to_fail(tasks[0].section):
            held.append(tasks)
        else:
            ordered, held = [*ordered, tasks, *held], []
    return ordered + held


def _phase_of(task: Task) -> str | None:
    """Bullets wait for nothing, unless their headings count phases. Numbers go on across headings by themselves."""
    headings = task.section.headings
    return "numbered" if task.number else next(filter(_PHASE.match, reversed(headings)), None)


def _shared_headings(tasks: list[Task]) -> int:
    """How many headings stand above every task. Those are the document's title, and say nothing about a task."""
    paths = zip(*(task.section.headings for task in tasks), strict=False)
    return sum(len(set(level)) == 1 for level in paths)


class _Order:
    def __init__(self, source: str | None, shared_headings: int) -> None:
        self.jobs: list[Job] = []
        self._source, self._shared_headings = source, shared_headings
        self._is_of_spec = (source or "").endswith(
            "tasks.md"
        )  # Its folder has the design, and numbers are names.
        self._by_number: dict[str, Job] = {}

    def walk(self, tasks: list[Task], before: list[Job], wholes: tuple[Task, ...]) -> list[Job]:
        """Adds tasks of one level. Returns the jobs that must be done for all of them to be."""
        last, free = before, list[Job]()
        for _, side_by_side in groupby(tasks, lambda task: task.section if task.is_parallel else task):
            group = list(side_by_side)
            ends = [job for task in group for job in self._add(task, last if task.number else before, wholes)]
            if group[0].number:
                last = _without(ends, last) or last
            else:
                free += _without(ends, before)
        return [*_without(last, before), *free] or before

    def _add(self, task: Task, before: list[Job], wholes: tuple[Task, ...]) -> list[Job]:
        within = (*wholes, task)
        has_steps = any(part.number and "." in part.number for part in task.parts)
        # As Kiro heads its steps. With fewer, or further down, the line is work of its own, and a step tests it.
        steps = sum(part.state != "unclear" for part in task.parts)
        is_heading = has_steps and steps > 1 and "." not in (task.number or "")
        if task.parts and not task.text and (is_heading or task.is_caption):
            return self.walk(task.parts, before, within)
        if has_steps:
            own = self._job(task, before, wholes, "Later items do these steps, so leave them:")
            return self.walk(task.parts, own, within)
        parts = self.walk(task.parts, before, within)
        rest = "Earlier items have done these parts. Do what is left, and if nothing is, answer so:"
        return self._job(task, parts, wholes, rest)

    def _job(self, task: Task, before: list[Job], wholes: tuple[Task, ...], about_parts: str) -> list[Job]:
        if len(self.jobs) >= MOST_JOBS:
            raise TooLargeError(f"The list has more than {MOST_JOBS} tasks. Import it in parts.")
        title = one_line(task.title, _LONGEST_TITLE)
        own = "\n\n".join(filter(None, [task.title * (len(task.title) > _LONGEST_TITLE), task.text]))
        parts = "".join(f"\n- {one_line(part.title, 200)}" for part in task.parts[:30])
        blocks = [clip(own, _LONGEST_TEXT), parts and about_parts + parts, self._context(task, wholes)]
        named = re.findall(r"T\d+[a-z]?", " ".join(_DEPENDS.findall(f"{task.title}\n{task.text}")))
        after = [*before, *filter(None, map(self._by_number.get, named))]
        name = "\n".join(name_of(each.title) for each in (*wholes, task))
        heading = name_of("".join(task.section.headings[-1:]))
        job = Job(title, "\n\n".join(filter(None, blocks)), task.state, after, name, heading)
        self.jobs.append(job)
        if task.number and job.state == "open":
            self._by_number[task.number] = job
        return [job] if job.state == "open" else before

    def _context(self, task: Task, wholes: tuple[Task, ...]) -> str:
        section = task.section
        if are_written_to_fail(section) and section.parent:
            section = section.parent
        place = " > ".join([*section.headings[self._shared_headings :], *(each.title for each in wholes)])
        said = [
            f"This is task {task.number} of {self._source}." if task.number and self._is_of_spec else "",
            f"It stands under: {one_line(place, 1000)}" if place else "",
        ]
        around = "\n\n".join(filter(None, [section.text, *(each.text for each in wholes)]))
        more = f"The list also says this, about this task and others:\n\n{clip(around, _LONGEST_CONTEXT)}"
        return "\n\n".join(filter(None, [" ".join(filter(None, said)), around and more]))


def _without(jobs: list[Job], others: list[Job]) -> list[Job]:
    known = set(others)
    return [job for job in dict.fromkeys(jobs) if job not in known]


def name_of(title: str) -> str:
    return " ".join(re.sub(r"[*`~]", "", title[:1000]).casefold().split()).rstrip(".:")
