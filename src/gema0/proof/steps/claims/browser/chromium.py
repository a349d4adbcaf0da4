"""Finds and starts the browser. It has a sandbox of its own, so the application's code cannot reach it."""

import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from gema0.core.text import telling_line
from gema0.proof.steps.claims.browser.devtools import BrowserError, DevTools, connected
from gema0.workspace import browsers, clock, environment, platform
from gema0.workspace.process import ExecEnv
from gema0.workspace.reachable import Reachable, spawn_reachable
from gema0.workspace.sandbox import Sandbox

_START_SECONDS = 60
_FLAGS = """--headless --remote-debugging-port=0 --no-first-run --no-default-browser-check --disable-gpu
--disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-extensions
--disable-default-apps --disable-breakpad --disable-domain-reliability --disable-client-side-phishing-detection
--disable-features=Translate,OptimizationHints,MediaRouter,AutofillServerCommunication --metrics-recording-only
--password-store=basic --use-mock-keychain --mute-audio --disable-dev-shm-usage --hide-scrollbars
--force-webrtc-ip-handling-policy=disable_non_proxied_udp --webrtc-ip-handling-policy=disable_non_proxied_udp
--force-color-profile=srgb --font-render-hinting=none --disable-lcd-text --disable-partial-raster
--blink-settings=imageAnimationPolicy=2 --disable-renderer-backgrounding --disable-background-timer-throttling"""
# The browser looks up no name itself, so whatever is not a page's request to its proxy goes nowhere.
_NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_FONTS = ("~/.fonts", "~/.local/share/fonts", "~/.config/fontconfig")


@dataclass(frozen=True)
class Chromium:
    process: Reachable
    devtools: DevTools


def installed() -> list[Path]:
    """Returns the browsers that this machine has, the best first."""
    found = [*map(Path, filter(None, map(shutil.which, browsers.PROGRAMS))), *browsers.in_usual_places()]
    return list({path.resolve(): path for path in found}.values())


@asynccontextmanager
async def launch(programs: Sequence[Path], like: Sandbox | None) -> AsyncIterator[Chromium]:
    """Starts the first of the programs that works, confined if `like` is a sandbox. Raises BrowserError."""
    # On a Mac it needs the window server, so there its own sandbox must do.
    problems, like = [], like if platform.IS_LINUX else None
    for program in programs:
        for flags in _own_sandbox_choices(is_confined=like is not None):
            async with AsyncExitStack() as stack:
                try:
                    browser = await stack.enter_async_context(_started(program, flags, like))
                except BrowserError as error:
                    problems.append(f"{program} did not start: {error}")
                    continue
                yield browser
                return
    raise BrowserError(problems[-1])


def _own_sandbox_choices(*, is_confined: bool) -> list[list[str]]:
    """Chromium's own sandbox refuses root, and some kernels forbid it within Gema0's, which then must do."""
    if getattr(os, "geteuid", lambda: None)() == 0:
        return [["--no-sandbox"]]
    return [[], ["--no-sandbox"]] if is_confined else [[]]


@asynccontextmanager
async def _started(program: Path, flags: Sequence[str], like: Sandbox | None) -> AsyncIterator[Chromium]:
    with tempfile.TemporaryDirectory(prefix="gema0-browser-", ignore_cleanup_errors=True) as profile:
        shown = (program.resolve().parent, program, *(Path(each).expanduser() for each in _FONTS))
        sandbox = like and Sandbox(like.hidden, shown, (Path(profile),), network=False)
        exec_env = ExecEnv(Path(profile), environment.without_mirror_logins(environment.inherited()), sandbox)
        argv = [str(program), *flags, *_FLAGS.split(), _NO_NAMES, f"--user-data-dir={profile}", "about:blank"]
        async with AsyncExitStack() as stack:
            try:
                process = await stack.enter_async_context(spawn_reachable(exec_env, argv))
                address = await _address(process)
                through = await process.connect(int(address[1]))
            except OSError as error:
                raise BrowserError(str(error)) from None
            yield Chromium(process, await stack.enter_async_context(connected(address[0], through)))


async def _address(process: Reachable) -> re.Match[str]:
    deadline = clock.now() + _START_SECONDS
    while not (address := re.search(r"ws://127\.0\.0\.1:(\d+)/devtools/\S+(?=\s)", process.output)):
        if await clock.wait([process.child.exit_code], 0.02) or clock.now() > deadline:
            await clock.wait([process.child.exit_code], 0.1)
            raise BrowserError(telling_line(process.output, 300) or "it printed nothing")
    return address
