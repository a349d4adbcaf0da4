"""Opens one page at one width, waits until it is at rest, and photographs it."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files

from gema0.core.masking import MASK
from gema0.proof.steps.claims.browser.chromium import Chromium
from gema0.proof.steps.claims.browser.devtools import BrowserError, Message
from gema0.proof.steps.claims.browser.page_log import PageLog
from gema0.proof.steps.claims.browser.proxy import Proxy
from gema0.workspace import clock
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.reachable import LOOPBACK, accepting

SCREENS = {"desktop": (1280, 800), "phone": (390, 844)}
TALLEST = 6000
_QUIET_SECONDS = 0.5
_BUSY_SECONDS = 10  # A page that polls is never quiet.
_EMPTY_SECONDS = 3  # An application may draw itself a while after its last request.
_MOST_TAKES = 4
# Both sides draw the same "random" numbers.
_SEEDED = "{ let seed = 1234567; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647; }"

Call = Callable[..., Awaitable[Message]]
Mask = Callable[[str], str]


@dataclass(frozen=True)
class Visit:
    log: PageLog
    picture: bytes | None = None  # None if the page never came to rest.
    text: str = ""
    overlay: str = ""  # The text of a development server's error overlay.
    is_empty: bool = False
    is_moving: bool = False
    width: int = 0
    height: int = 0


async def visit(browser: Chromium, proxy: Proxy, url: str, screen: str, seconds: float, mask: Mask) -> Visit:
    """Raises BrowserError if the fault is the browser's, and not the page's."""
    async with _new_tab(browser, proxy) as (call, log):
        width, height = SCREENS[screen]
        await asyncio.gather(
            *(call(f"{domain}.enable") for domain in ("Page", "Network", "Runtime", "Log", "Inspector")),
            call(
                "Emulation.setDeviceMetricsOverride",
                width=width,
                height=height,
                deviceScaleFactor=1,
                mobile=False,
            ),
            call("Emulation.setTouchEmulationEnabled", enabled=screen == "phone"),
            call("Emulation.setEmulatedMedia", features=_PREFERENCES),
            call("Page.addScriptToEvaluateOnNewDocument", source=_SEEDED),
        )
        with suppress(TimeoutError):
            async with clock.timeout(seconds):
                navigated = await call("Page.navigate", url=url)
                if navigated.get("errorText") and not (log.status or 0) >= 400:
                    log.failure = navigated["errorText"].removeprefix("net::")
                    return Visit(log)
                return await _photograph(call, log, partial(_take, call, log, screen, mask))
        return Visit(log)


_PREFERENCES = [
    {"name": "prefers-reduced-motion", "value": "reduce"},
    {"name": "prefers-color-scheme", "value": "light"},
]


@asynccontextmanager
async def _new_tab(browser: Chromium, proxy: Proxy) -> AsyncIterator[tuple[Call, PageLog]]:
    """Opens a tab that shares no cookie, cache or storage with any other."""
    devtools, dismissing = browser.devtools, list[asyncio.Task[Message]]()
    async with accepting(await browser.process.new_socket(), proxy.handle) as port:
        context = await devtools.call(
            "Target.createBrowserContext",
            proxyServer=f"socks5://{LOOPBACK}:{port}",
            proxyBypassList="<-loopback>",
        )
        await devtools.call("Browser.setDownloadBehavior", behavior="deny", **context)
        target = await devtools.call("Target.createTarget", url="about:blank", **context)
        session = (await devtools.call("Target.attachToTarget", flatten=True, **target))["sessionId"]
        call, log = partial(devtools.call, session=session), PageLog(target["targetId"])

        def listen(event: str, data: Message) -> None:
            if event == "Page.javascriptDialogOpening":  # An alert would stop the page for ever.
                dismissing.append(asyncio.create_task(call("Page.handleJavaScriptDialog", accept=False)))
            log.add(event, data)

        devtools.listeners[session] = listen
        try:
            yield call, log
        finally:
            del devtools.listeners[session]
            await cancel_all(dismissing)
        await devtools.call("Target.disposeBrowserContext", **context)


async def _photograph(call: Call, log: PageLog, take: Callable[[], Awaitable[Visit]]) -> Visit:
    last, takes = Visit(log), 0
    await _until_quiet(log)
    empty_until = clock.now() + _EMPTY_SECONDS
    while not log.has_crashed:
        try:
            taken = await take()
        except BrowserError:  # The page has moved on to another document.
            await call("Page.getFrameTree")
            await asyncio.sleep(0.1)
            await _until_quiet(log)
            continue
        if taken.is_empty and not log.has_script_failed and clock.now() < empty_until:
            await asyncio.sleep(_QUIET_SECONDS)
            await _until_quiet(log)
        elif taken.picture == last.picture or (takes := takes + 1) == _MOST_TAKES:
            return replace(taken, is_moving=taken.picture != last.picture)
        last = taken
    return Visit(log)


async def _until_quiet(log: PageLog) -> None:
    busy_until = clock.now() + _BUSY_SECONDS
    while not log.has_crashed:
        now = clock.now()
        if not log.is_loaded:
            busy_until = now + _BUSY_SECONDS
        elif now > busy_until or (not log.pending and now - log.last_activity >= _QUIET_SECONDS):
            return
        await asyncio.sleep(0.05)


async def _take(call: Call, log: PageLog, screen: str, mask: Mask) -> Visit:
    width, height = SCREENS[screen]
    world = await call("Page.createIsolatedWorld", frameId=log.frame, worldName="gema0")
    script = files(__package__).joinpath("still.js").read_text(encoding="utf-8").strip().removesuffix(";")
    answer = await call(
        "Runtime.evaluate",
        expression=f"({script})()",
        contextId=world["executionContextId"],
        awaitPromise=True,
        returnByValue=True,
    )
    if "exceptionDetails" in answer:
        raise BrowserError("the page could not be examined")
    seen = answer["result"]["value"]
    if masked := await asyncio.to_thread(_with_secrets, seen["texts"], mask):
        replacing = f"for (const [n, text] of {json.dumps(masked)}) texts[n][0][texts[n][1]] = text"
        await call("Runtime.evaluate", expression=replacing, contextId=world["executionContextId"])
    clip = {"x": 0, "y": 0, "width": width, "height": min(max(seen["height"], height), TALLEST), "scale": 1}
    shot = await call("Page.captureScreenshot", clip=clip, captureBeyondViewport=seen["height"] > height)
    return Visit(
        log,
        base64.b64decode(shot["data"]),
        text=seen["text"],
        overlay=seen["overlay"],
        is_empty=not (seen["text"] or seen["hasMedia"] or seen["overlay"]),
        width=seen["width"],
        height=seen["height"],
    )


def _with_secrets(texts: list[str], mask: Mask) -> list[tuple[int, str]]:
    """Returns the place and the masked form of each text that holds a secret."""
    if MASK not in mask("\n".join(texts)):
        return []
    return [(number, masked) for number, masked in enumerate(map(mask, texts)) if MASK in masked]
