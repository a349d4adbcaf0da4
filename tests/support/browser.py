"""Real Chromium on the built panel."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from pathlib import Path

from playwright.async_api import async_playwright, expect

from gema0.api.context import COOKIE
from gema0.api.routes.panel import STATIC
from tests.support.programs import require

AXE = Path(__file__).parents[2] / "panel/node_modules/axe-core/axe.min.js"
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
PATIENCE_MS = 60_000  # It only keeps a broken test from hanging.
_FLAGS = (
    *("--headless", "--no-sandbox", "--remote-debugging-port=0", "--hide-scrollbars", "--no-first-run"),
    *("--disable-gpu", "--disable-background-networking", "--disable-component-update"),
    # Tests find a desktop's pointer, and no window is slowed for being behind another.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    *("--disable-background-timer-throttling", "--disable-renderer-backgrounding"),
)
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => impact === "serious" || impact === "critical")
    .flatMap(({id, nodes}) => nodes.map(({html, failureSummary}) => `${id}: ${html} ${failureSummary}`))"""

# A box that is ticked is as large as its label. A link in a written text is part of its line.
_TOO_SMALL = """() => [...document.querySelectorAll(
        "a[href], button, input, select, summary, textarea, [role=menuitem], [role=option]")]
    .filter((control) => control.checkVisibility() && !control.matches(".markdown a"))
    .map((control) => control.matches("[type=checkbox], [type=radio]") && control.closest("label") || control)
    .map((control) => [control, control.getBoundingClientRect()])
    .filter(([, {width, height}]) => Math.min(width, height) < 43.99)
    .map(([control, {width, height}]) => `${width} by ${height}: ${control.outerHTML.slice(0, 200)}`)"""

expect.set_options(timeout=PATIENCE_MS)


def require_panel():
    require("npm", "install Node 20.19 or later")
    assert (STATIC / "index.html").exists(), (
        "The panel is not built. `./dev test` builds it with Node 20.19+."
    )


@contextmanager
def chromium_process():
    """Starts a browser that many tests may share, and yields its address."""
    require_panel()
    # The shell has no user interface of its own, and takes far less CPU.
    program = shutil.which("chromium-headless-shell") or require(
        "chromium", "apt install chromium-headless-shell"
    )
    with tempfile.TemporaryDirectory(prefix="gema0-chromium-", ignore_cleanup_errors=True) as profile:
        log = Path(profile, "log")
        with log.open("w") as stream:
            command = [program, *_FLAGS, f"--user-data-dir={profile}", "about:blank"]
            process = subprocess.Popen(command, stdout=stream, stderr=stream, start_new_session=True)
        try:
            while not (address := re.search(r"listening on (ws:\S+)\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield address[1]
        finally:
            with suppress(ProcessLookupError):  # Debian's program is a script, and the browser is its child.
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()


@asynccontextmanager
async def chromium(address=None):
    """Connects to the browser at `address`, or else to a new one. The windows that the block opens close with it."""
    with nullcontext(address) if address else chromium_process() as address:
        async with async_playwright() as playwright:
            browser = await playwright.chromium.connect_over_cdp(address)
            try:
                yield browser
            finally:
                await browser.close()


class Panel:
    """One window. It notes every console error, and every request to another host."""

    def __init__(self, page, url):
        self.page, self.url, self.errors = page, url, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda sent: url in sent.url or self.errors.append(f"A request to {sent.url}"))

    @classmethod
    async def open(cls, browser, client, *, logged_in=True, **options):
        # With no GPU, a spinner alone would keep a core busy.
        options = {"viewport": DESK, "reduced_motion": "reduce"} | options
        context = await browser.new_context(base_url=client.url, **options)
        if logged_in:
            await context.add_cookies([{"name": COOKIE, "value": client.token, "url": client.url}])
        return cls(await context.new_page(), client.url)

    async def visit(self, path):
        await self.page.goto(path)
        await self.settled()

    async def settled(self):
        await expect(self.page.locator("main")).to_be_visible()
        for _ in range(2):  # What has loaded may start loading more.
            await expect(self.page.locator(".loading")).to_have_count(0)
            await self.page.evaluate(
                "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))"
            )

    @property
    def front(self):
        """The uppermost dialog, or else the page."""
        return self.page.locator("body, [role=dialog]").last

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.front.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.front.get_by_label(label, exact=True)

    async def press(self, name):
        await self.button(name).click()

    async def choose(self, menu, item):
        await self.press(menu)
        await self.page.get_by_role("menuitem", name=item).click()

    async def submit(self, button, **fields):
        """Fills in a dialog, and waits for it to close."""
        dialog = await self.page.get_by_role("dialog").last.element_handle()
        for label, text in fields.items():
            await self.field(label).fill(text)
        await self.press(button)
        await dialog.wait_for_element_state("hidden")

    async def sees(self, text):
        await expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    async def violations(self):
        await self.settled()
        if not await self.page.evaluate("'axe' in window"):
            await self.page.evaluate(AXE.read_text())
        return await self.page.evaluate(_SERIOUS)

    async def small_targets(self):
        """The controls that are under 44 px wide or high."""
        await self.settled()
        return await self.page.evaluate(_TOO_SMALL)

    @asynccontextmanager
    async def holding(self, address):
        """The server gets the request, but its answer reaches the page only after the block."""
        released = asyncio.Event()

        async def hold(route):
            response = await route.fetch()
            await released.wait()
            await route.fulfill(response=response)

        await self.page.route(address, hold, times=1)
        yield
        released.set()

    def forgive(self, *texts):
        """Chromium itself logs each request that fails. A test that causes one names it here."""
        self.errors[:] = [error for error in self.errors if not any(text in error for text in texts)]
