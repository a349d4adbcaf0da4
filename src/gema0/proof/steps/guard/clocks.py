"""Product code that replaces the clock or the timers."""

import re
from collections.abc import Iterator

from gema0.proof.source.calls import callee
from gema0.proof.source.node_types import CALLS
from gema0.proof.source.syntax import Source
from gema0.proof.source.writes import replacements
from gema0.proof.steps.guard.protocol import Match, RuleInput

_CLOCK = re.compile(
    r"""time(\.(\*|time|sleep|monotonic|perf_counter|process_time|gmtime|localtime)(_ns)?)
    | timeit\.(default_timer|timeit) | datetime\.(datetime|date)(\.\w+)? | asyncio\.sleep
    | Date(\.now|\.prototype\.(getTime|valueOf))? | (perf_hooks\.)?performance(\.now)?
    | process\.(hrtime|uptime).* | (timers\.)?set(Timeout|Interval)""",
    re.VERBOSE,
)
_FAKERS = re.compile(
    r"(.*\.)?(freeze_time|useFakeTimers|setSystemTime)|time_machine\.travel|mock\.timers\.enable"
)


def find(source: Source, subject: RuleInput) -> Iterator[Match]:
    found = [(node, name) for node, name in replacements(source) if _CLOCK.fullmatch(name)]
    found += [(call, callee(call)) for call in source.all(CALLS) if _FAKERS.fullmatch(callee(call))]
    for node, name in found:
        message = f"The code replaces the clock ({name}), so a test of time measures nothing."
        yield Match(node, name, message)
