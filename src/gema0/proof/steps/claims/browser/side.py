"""One page on one version of the code: the application is started, and the page is visited at each width."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gema0.core.text import clip, one_line
from gema0.proof.checks.suite import Suite
from gema0.proof.steps.claims.browser.chromium import Chromium
from gema0.proof.steps.claims.browser.pictures import is_one_colour
from gema0.proof.steps.claims.browser.proxy import Proxy
from gema0.proof.steps.claims.browser.visit import SCREENS, Visit, visit
from gema0.workspace import clock
from gema0.workspace.locks import holding
from gema0.workspace.web_server import START_SECONDS, WebServer, serving
from gema0.workspace.worktree import SetupError

_VISIT_SECONDS = 90.0


@dataclass
class Side:
    # Masks secrets, and leaves out the server's own address and the tree's path.
    clean: Callable[[str], str]
    visits: dict[str, Visit] = field(default_factory=dict)
    problem: str = ""  # Why the page did not load.
    shown: str = ""  # What it showed in that case.
    is_missing: bool = False
    # It is blank, and a script from a host that it may not reach could be the cause.
    lacks_scripts: bool = False
    output: str = ""
    refused: set[tuple[str, int]] = field(default_factory=set)

    def is_refused(self, url: str) -> bool:
        parts = urlsplit(url)
        return (parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)) in self.refused

    def picture(self, screen: str) -> bytes | None:
        return self.visits[screen].picture if screen in self.visits else None


async def photograph(
    suite: Suite, tree: str, command: str, path: str, browser: Chromium, seconds: float
) -> Side:
    """Raises BrowserError or PortTakenError if the fault is not in this version of the code."""
    side = Side(suite.sanitizer())
    try:
        async with suite.environment(tree, command) as exec_env, holding(exec_env.locks):
            deadline, sanitized = clock.now() + seconds, suite.sanitizer()
            async with serving(exec_env, command) as server:
                side.clean = lambda text: sanitized(text).replace(server.origin, "")
                if why := await server.why_not_up(min(START_SECONDS, seconds)):
                    side.problem = f"the preview command {why}"
                else:
                    proxy = Proxy(server, suite.work.policy.check_network is True, side.refused)
                    await _visit_each(side, browser, proxy, path, deadline)
            side.output = clip(_without_library_frames(sanitized(server.process.output)), 4000).strip()
    except SetupError as error:
        side.problem, side.output = "the setup command failed", side.clean(str(error))
    return side


def _without_library_frames(text: str) -> str:
    """A compiler's stack would push the error itself out of a clipped output."""
    return re.sub(r"(?m)^ +at .*\b(node_modules/|node:).*\n?", "", text)


async def _visit_each(side: Side, browser: Chromium, proxy: Proxy, path: str, deadline: float) -> None:
    url = proxy.server.origin + path
    for screen in SCREENS:
        seconds = min(_VISIT_SECONDS, deadline - clock.now())
        side.visits[screen] = seen = await visit(browser, proxy, url, screen, seconds, side.clean)
        if side.problem or not (problem := await _problem(side, seen, proxy.server)):
            continue
        side.problem = problem if screen == "desktop" else f"at {screen} width {problem}"
        side.shown = _without_library_frames(side.clean(seen.overlay or seen.text))[:1500]
        side.is_missing = seen.log.status in (404, 410)
        if seen.picture is None:
            return


async def _problem(side: Side, seen: Visit, server: WebServer) -> str | None:
    log, address = seen.log, urlsplit(seen.log.url)
    if log.url and not (address.hostname in ("127.0.0.1", "localhost") and server.owns(address.port or 0)):
        return f"it leads to another server, {one_line(side.clean(address.netloc))}"
    if (log.status or 0) >= 400:
        return f"the server answers {log.status}"
    if log.failure:
        return f"the server sends no page ({log.failure})"
    if seen.picture is None:
        return "it crashes the browser's tab" if log.has_crashed else "it does not finish loading in time"
    if seen.overlay:
        return f"it shows an error overlay ({one_line(_first_error(side.clean(seen.overlay)), 160)})"
    is_blank = await asyncio.to_thread(is_one_colour, seen.picture)
    if is_blank or (seen.is_empty and log.has_script_failed):
        side.lacks_scripts = any(map(side.is_refused, log.scripts))
        cause = next((one_line(side.clean(error), 160) for error in log.console_errors), None)
        return f"it is blank ({cause})" if cause else "it is blank"
    return None


def _first_error(overlay: str) -> str:
    lines = [line for line in overlay.splitlines() if line.strip()] or [""]
    return next(
        (line for line in lines if re.search(r"(?i)error\b.*:|^\[plugin|unexpected|not found", line)),
        lines[0],
    )
