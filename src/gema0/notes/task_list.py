"""Reads a Markdown task list as people type it, and as spec-kit and Kiro write it.

It goes by indentation and not by CommonMark, which reads many typed lists otherwise than they were meant.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from gema0.core.errors import TooLargeError
from gema0.core.text import is_blank, printable

LARGEST_LIST = 1024 * 1024
_DEEPEST = 20
_ITEM = re.compile(
    r"(?:(?:[-*+•·–—]|(?P<number>\d{1,4})[.)])(?:\s++|(?=\[))|^(?:-|(?P<tight>\d{1,4})\.)(?=[^\W\d_]))?"
    r"(?:(?P<box>\[\s*+[xX✓✔~/-]?\s*+\](?![(:])|[☐☑☒✅✓✔]\ufe0f?)(?P<optional>\*(?=\s))?\s*+)?"
)
_ID = re.compile(r"(?:\*\*)?(T\d{3,}[a-z]?|TXXX|\d+(?:\.\d+)+(?!\d)|\d+(?=[.)]))[.):]?(?:\*\*:?)?\s+")
_TAGS = re.compile(r"(?:\[(?:P|US\d+)\]\s*)*")
_HEADING = re.compile(r"(#{1,6})(?:\s+|(?=[^\W\d_]))(.*)")
# A line such as "Bugs:" or "**Bugs**", above a list.
_CAPTION = re.compile(r"\*\*([^*]{1,80}?):?\*\*:?|([^:]{1,80}):")
_RULE = re.compile(r"([-*_=])(?: *\1){2,}")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_FRONT_MATTER = re.compile(r"\A\s*---\n\s*\w[\w-]*:.*?\n---\n", re.DOTALL)
_DONE = re.compile(r"(?i)\W*(?:(?:done(?! when)|completed|finished|shipped)\b(?: \S+){0,3}|complete)\W*")
_NOT_NOW = re.compile(
    r"(?i)\W*(?:\S+ ){0,2}(?:notes?|references|links|later|someday|maybe|ideas|future|icebox|on hold|out of scope"
    r"|non-goals|won.t do|do not do|not doing)\b(?: \S+)?\W*"
)
_RULES = re.compile(r"(?i)\W*(?:\S+ )?(?:rules|constraints|guidelines|conventions|context|background)\W*")
_CRITERIA = re.compile(r"(?i)\W*(?:acceptance(?: criteria)?|done when|definition of done)\W*")
_TICKED = re.compile(r"(?i)\A~~.+~~|\A[✓✔✅]|[✓✔✅]\W*\Z|[(\[]done[)\]]\W*\Z")
_NUMBERED_HEADING = re.compile(r"#{1,6} +(\d{1,4}[.)] +\S+ +\S.*)")

# An `unclear` task may be optional, cancelled or in somebody's hands, so a person decides.
State = Literal["open", "ticked", "unclear"]


@dataclass(eq=False)
class Section:
    headings: tuple[str, ...] = ()
    parent: "Section | None" = None
    level: int = 0
    lines: list[str] = field(default_factory=list)  # What stands between its heading and its first task.

    @cached_property
    def text(self) -> str:
        above = self.parent.text if self.parent else ""
        return "\n\n".join(filter(None, [above, _joined(self.lines)]))


@dataclass(eq=False)
class Task:
    title: str
    section: Section
    indent: int
    state: State
    has_box: bool
    number: str | None  # Such as 3, 2.1 or T004.
    is_parallel: bool = False
    lines: list[str] = field(default_factory=list)
    parts: list["Task"] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return _joined(self.lines)

    @cached_property
    def is_caption(self) -> bool:
        """True for a line that only names the group below it."""
        words = len(self.title.split())
        return (self.title.rstrip("*").endswith(":") and words <= 3) or (words == 1 and not self.number)


@dataclass(frozen=True)
class TaskList:
    tasks: list[Task]
    left_out: list[str]  # Bullets with no checkbox, in parts of the document that have no task.


@dataclass(frozen=True, eq=False)
class _Line:
    text: str
    is_code: bool = False

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @cached_property
    def item(self) -> re.Match[str] | None:
        bare = self.text.strip()
        found = None if self.is_code or _RULE.fullmatch(bare) else _ITEM.match(bare)
        is_option = self.indent and re.match(r"-\w", bare)
        return found if found and found[0] and not is_option else None

    @property
    def has_box(self) -> bool:
        return bool((found := self.item) and found["box"])

    @property
    def title(self) -> str:
        return self.text.strip()[len(found[0]) if (found := self.item) else 0 :]


def parse_task_list(text: str) -> TaskList:
    if len(text) > LARGEST_LIST:
        raise TooLargeError(f"The list is larger than {LARGEST_LIST // 1024} KiB. Import it in parts.")
    plain = printable(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))).replace("\xa0", " ")
    lines = list(_lines(textwrap.dedent(_FRONT_MATTER.sub("", plain).expandtabs(4))))
    return _Reader(lines if any(line.has_box for line in lines) else _headings_as_tasks(lines)).read()


def _headings_as_tasks(lines: list[_Line]) -> list[_Line]:
    """Reads "## 1. Add jitter" as a task, and all that is under it as its text."""
    changed, level = list[_Line](), 0
    for line in lines:
        heading = None if line.is_code else _HEADING.fullmatch(line.text)
        if heading and len(heading[1]) <= (level or 6):
            task = _NUMBERED_HEADING.fullmatch(line.text)
            level = len(heading[1]) if task else 0
            changed.append(_Line(task[1]) if task else line)
        else:
            changed.append(_Line(f"    {line.text}".rstrip(), is_code=True) if level else line)
    return changed


def _lines(text: str) -> Iterator[_Line]:
    """Yields the lines without HTML comments, which a reader of the page does not see."""
    fence, is_comment = "", False
    for whole in text.split("\n"):
        if fence:
            fence = "" if whole.strip().startswith(fence) and not whole.strip(f" {fence[0]}") else fence
            yield _Line(whole, is_code=True)
            continue
        if is_comment and "-->" not in whole:
            continue
        line = whole.partition("-->")[2] if is_comment else whole
        is_comment = line.lstrip().startswith("<!--") and "-->" not in line
        line = "" if is_comment else re.sub(r"(?<!`)<!--(?:(?!<!--).)*?-->", "", line).rstrip()
        fence = found[0] if (found := _FENCE.match(line.lstrip())) else ""
        yield _Line(line, is_code=bool(fence))


class _Reader:
    def __init__(self, lines: list[_Line]) -> None:
        self._lines = lines
        boxed = [line for line in lines if line.has_box]
        titles = [line.title for line in boxed or lines if line.item]
        self._has_boxes = bool(boxed)
        # One title may well begin with a version.
        self._has_ids = sum(bool(_ID.match(title)) for title in titles) * 2 > len(titles)
        self._tasks: list[Task] = []
        self._section = self._whole = Section()
        self._title: Section | None = None
        self._open: list[Task] = []  # The last task, after those that it is a part of.
        self._text_indent: int | None = None  # Of a bullet that is text, like all that is nested in it.
        self._follows_text = self._is_in_criteria = self._had_unindented_text = False

    def read(self) -> TaskList:
        filled = [line for line in self._lines if line.text.strip()]
        following = dict(pairwise(filled))
        loose, with_tasks, before_box = list[tuple[Section, str]](), set[Section](), _before_box(filled)
        last_item = next((line for line in reversed(filled) if line.item), None)
        is_past_the_list = False
        for above, line in pairwise([_Line(""), *self._lines]):
            if self._took_heading(line, following.get(line), is_first=bool(filled) and line is filled[0]):
                continue
            if is_past_the_list and self._is_closing_remark(line, above):
                self._section, self._open = self._whole, []
            is_past_the_list = is_past_the_list or line is last_item
            if line.item and self._is_task(line, leads_to_box=line in before_box):
                self._add(line)
                with_tasks.add(self._section)
            else:
                loose += (
                    [(self._section, line.title)]
                    if line.item and line.title and not (self._open or self._is_about_rules)
                    else []
                )
                self._add_text(line)
        return TaskList(self._tasks, [title for section, title in loose if section not in with_tasks])

    def _is_closing_remark(self, line: _Line, above: _Line) -> bool:
        """True for a paragraph below the whole list. Where tasks have such text, it is the last one's own."""
        is_paragraph = line.text and not (line.indent or line.is_code or above.text)
        return bool(is_paragraph and self._open and not (self._had_unindented_text or self._has_ids))

    def _took_heading(self, line: _Line, below: _Line | None, *, is_first: bool) -> bool:
        if line.is_code or line.item or not line.text or (line.indent and self._open):
            return False
        bare = line.text.strip()
        if _RULE.fullmatch(bare):
            self._open = []
        elif found := _HEADING.fullmatch(bare):
            self._begin(found[2].rstrip(" #"), len(found[1]))
            self._title = self._section if is_first and found[1] == "#" else self._title
        elif (
            below and re.fullmatch(r"={3,}|-{3,}", below.text) and len(bare.split()) <= 5 and bare[-1] != "."
        ):
            self._begin(bare, 2)
        elif is_first and not bare.endswith(".") and len(bare) < 80:
            self._begin(bare.strip("*:"), 7)
        elif (found := _CAPTION.fullmatch(bare)) and below and self._begins_list(bare, below):
            self._begin(found[1] or found[2], 7)
        else:
            return False
        return True

    def _begins_list(self, caption: str, line: _Line) -> bool:
        is_own_list = line.has_box == self._has_boxes or _RULES.fullmatch(caption)
        return bool(line.item and is_own_list and not (line.indent or _CRITERIA.fullmatch(caption)))

    def _begin(self, heading: str, level: int) -> None:
        parent = self._section
        while parent.parent and parent.level >= level:
            parent = parent.parent
        self._section = Section((*parent.headings, heading), parent, level)
        self._open, self._text_indent, self._is_in_criteria = [], None, False

    def _is_task(self, line: _Line, *, leads_to_box: bool) -> bool:
        """Where there are checkboxes, a plain bullet is a task only beside one or above one."""
        if is_blank(line.title):
            return False
        above = next((task for task in reversed(self._open) if task.indent + 1 < line.indent), None)
        if line.has_box:
            return not (self._is_in_criteria and self._open and line.indent > self._open[-1].indent)
        if self._is_about_rules:
            return False
        if self._text_indent is not None and line.indent > self._text_indent:
            return False
        if not self._has_boxes:
            return above is None or (above.is_caption and ":" in above.title and not any(above.lines))
        if above or self._has_ids:
            return False
        return not self._follows_text if self._open else leads_to_box

    @property
    def _is_about_rules(self) -> bool:
        section = self._section
        return section is not self._title and bool(_RULES.fullmatch("".join(section.headings[-1:])))

    def _add(self, line: _Line) -> None:
        task = self._task_of(line)
        while self._open and not _is_part_of(task, self._open[-1]):
            self._open.pop()
        if len(self._open) >= _DEEPEST:
            raise TooLargeError(f"The list is nested more than {_DEEPEST} deep. Flatten it.")
        if self._open and task.state == "open" and (whole := self._open[-1]).state != "open":
            task.state = "unclear" if task.has_box else whole.state
        (self._open[-1].parts if self._open else self._tasks).append(task)
        self._open.append(task)
        self._text_indent, self._follows_text, self._is_in_criteria = None, False, False

    def _task_of(self, line: _Line) -> Task:
        found, title = line.item, line.title
        assert found
        number, mark = found["number"] or found["tight"], (found["box"] or "").strip("[] ☐")
        if self._has_ids and (own := _ID.match(title)):
            number, title = own[1], "**" * (own[0].count("**") == 1) + title[own.end() :]
        tags = _TAGS.match(title)
        assert tags
        title, captions = (
            title[tags.end() :] or title,
            [t.title for t in self._open if t.indent < line.indent and t.is_caption],
        )
        above = [*self._section.headings[self._is_under_title :], *captions]
        is_done = any(map(_DONE.fullmatch, (*self._section.headings, *captions)))
        state: State = "open"
        if mark in ("-", "~", "/"):
            state = "unclear"
        elif mark or _TICKED.search(title) or (is_done and not found["box"]):
            state = "ticked"
        elif found["optional"] or is_done or any(map(_NOT_NOW.fullmatch, above)):
            state = "unclear"
        elif self._has_ids and not (number or (self._open and self._open[0].number)):
            state = "unclear"  # A checklist beside the tasks.
        title = re.sub(r"\A(\*\*|~~)((?:(?!\1).)+)\1\Z", r"\2", title)
        return Task(title, self._section, line.indent, state, bool(found["box"]), number, "[P]" in tags[0])

    @property
    def _is_under_title(self) -> bool:
        return self._title is not None and self._section.headings[:1] == self._title.headings

    def _add_text(self, line: _Line) -> None:
        if line.item and is_blank(line.title):
            return
        if line.text.strip() and not line.is_code:
            if line.item and (self._text_indent is None or line.indent < self._text_indent):
                self._text_indent = line.indent
            self._follows_text = self._follows_text or not line.indent
            self._had_unindented_text |= bool(self._open) and not line.indent
            self._is_in_criteria |= bool(_CRITERIA.fullmatch(line.title))
            # Text that is indented less than a part's own belongs to the whole.
            while len(self._open) > 1 and self._open[-2].indent < line.indent <= self._open[-1].indent:
                if not (line.item or self._open[-1].lines):
                    break
                self._open.pop()
        section = self._whole if self._is_about_rules else self._section
        (self._open[-1] if self._open else section).lines.append(line.text)


def _before_box(filled: list[_Line]) -> set[_Line]:
    """The lines of a list that has a checkbox further down."""
    found, is_box_below = set[_Line](), False
    for line in reversed(filled):
        is_box_below = line.has_box or (is_box_below and bool(line.item or line.indent))
        found.update([line] * is_box_below)
    return found


def _is_part_of(task: Task, other: Task) -> bool:
    # Kiro does not always indent 2.1 below 2. And one space more is a slip of the hand.
    is_numbered_below = bool(task.number and other.number and task.number.startswith(f"{other.number}."))
    return is_numbered_below or task.indent > other.indent + 1


def _joined(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines)).strip("\n")
