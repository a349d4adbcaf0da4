"""The claim `page: URL-PATH`: the page loads from the `preview` command, and is photographed on both sides."""

import asyncio
import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from gema0.core.sections import Item
from gema0.core.text import clip, counted, listed, one_line, telling_line
from gema0.proof.languages import detection
from gema0.proof.steps.claims.browser import chromium, pictures
from gema0.proof.steps.claims.browser.devtools import BrowserError
from gema0.proof.steps.claims.browser.side import Side, photograph
from gema0.proof.steps.claims.browser.visit import SCREENS, TALLEST
from gema0.proof.steps.claims.protocol import Ruling, Trial
from gema0.workspace.web_server import PortTakenError

_MOST_LISTED = 10  # Of failed requests, and of console errors.
_LEAST_SECONDS = 15  # With less, a server that does not listen yet may only be slow.
_NO_PREVIEW = (
    'nothing starts the application. Set `preview` in gema0.toml, such as "npm run dev -- --port $GEMA0_PORT"'
)
_NO_BROWSER = "no browser was found. Install Chromium or Chrome, and put it on PATH"
_OPEN_NETWORK = "Set `check_network = true` to let the page reach other hosts"


async def check(trial: Trial) -> Ruling:
    if (path := _path(trial.subject)) is None:
        return Ruling(False, "that is not a path on the application's own server, such as /about")
    if not (command := trial.checker.policy.preview or await _preview_of_new_application(trial)):
        return Ruling(None, _NO_PREVIEW)
    if not (programs := chromium.installed()):
        return Ruling(None, _NO_BROWSER)
    suite, delta = trial.suite, trial.delta
    try:
        async with chromium.launch(programs, suite.work.sandbox) as browser:
            # The base goes first, so that it meets nothing that the head has left behind.
            with suite.with_old_packages():
                base = await photograph(suite, delta.base, command, path, browser, trial.time_left / 2)
            seconds = trial.time_left
            head = await photograph(suite, delta.head, command, path, browser, seconds)
    except (BrowserError, PortTakenError) as error:
        return Ruling(None, one_line(suite.sanitizer()(str(error)), 400).rstrip("."))
    if head.problem and trial.time_left <= 0 and (head.visits or seconds < _LEAST_SECONDS):
        return Ruling(None, f"the time ran out before the page had loaded. {trial.more_time}")
    return await asyncio.to_thread(_ruling, path, command, base, head)


def _path(subject: str) -> str | None:
    """Returns the subject as a path from the root, or None if it could name another server."""
    if re.match(r"[\w+.-]+:|//", subject) or re.search(r"[\\\s]", subject.replace(" ", "")):
        return None
    return "/" + subject.removeprefix("/")


async def _preview_of_new_application(trial: Trial) -> str | None:
    """Detects the command for an application that the change itself makes, which nobody could configure before."""
    before, after = [
        await detection.project_at(trial.checker.private_git, commit, trial.checker.policy.workdir)
        for commit in (trial.delta.base, trial.delta.head)
    ]
    return None if await detection.preview(before) else await detection.preview(after)


def _ruling(path: str, command: str, base: Side, head: Side) -> Ruling:
    files, shares = dict[str, bytes](), dict[str, float]()
    for screen in SCREENS:
        before, after = base.picture(screen), head.picture(screen)
        files |= {f"{name}-{screen}.png": each for name, each in (("base", before), ("head", after)) if each}
        if before and after:
            difference = pictures.compare(before, after)
            files[f"difference-{screen}.png"], shares[screen] = difference.picture, difference.share
    errors, new_errors = _errors(base, head)
    if head.lacks_scripts:
        summary = f"the page is blank without its scripts from {_hosts(head)}. {_OPEN_NETWORK}"
        return Ruling(None, summary, details=errors, files=files)
    if head.problem:
        before_too = f"; on the base, {base.problem}" if base.problem else "; on the base it loads"
        details = [*_failure(command, head), *errors]
        return Ruling(False, f"{head.problem}{before_too}", details=details, files=files)
    summary = _what_changed(base, shares) + f"; {counted(new_errors, 'new error')}" * bool(new_errors)
    unproven = [f"Whether {one_line(path)} looks right is for a person to judge, from its pictures."]
    details = [*errors, *_remarks(path, command, base, head)]
    return Ruling(True, summary, details=details, files=files, unproven=unproven)


def _what_changed(base: Side, shares: dict[str, float]) -> str:
    if base.is_missing:
        return "the page is new, and loads"
    if base.problem:
        return f"the page loads; on the base, {base.problem}"
    if not any(shares.values()):
        return "the page loads, and looks the same at both widths"
    desktop, phone = (_percent(shares[screen]) for screen in SCREENS)
    return f"the page loads; {desktop} of its pixels differ on a desktop, and {phone} on a phone"


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{round(share * 100, 1):g}%"


def _failure(command: str, head: Side) -> Iterator[Item]:
    said = f"printed: {telling_line(head.output)}" if head.output else "printed nothing"
    yield Item(code=head.clean(command), text=said, detail=head.output, tone="bad")
    if head.shown:
        yield Item(text=f"The page shows: {one_line(head.shown)}", detail=head.shown, tone="bad")


def _errors(base: Side, head: Side) -> tuple[list[Item], int]:
    """Returns the head's failed requests and console errors, the new ones first, and how many are new."""
    items, count = list[Item](), 0
    for read, noun in ((_failed_requests, "failed request"), (_console_errors, "console error")):
        earlier = set(map(_without_noise, read(base)))
        found = [(_without_noise(each) not in earlier, each) for each in read(head)]
        found.sort(key=lambda pair: not pair[0])
        count += sum(is_new for is_new, _ in found)
        for is_new, item in found[:_MOST_LISTED]:
            text = f"new {noun}: {item.text}" if is_new else f"{noun}, as before: {item.text}"
            tone = "plain" if not is_new else "bad" if head.problem and not head.lacks_scripts else "warn"
            items.append(item.replace(text=text, tone=tone))
        if more := len(found[_MOST_LISTED:]):
            items.append(Item(text=f"and {counted(more, f'more {noun}')}"))
    return items, count


def _failed_requests(side: Side) -> list[Item]:
    found = {url: how for seen in side.visits.values() for url, how in seen.log.failed_requests.items()}
    return [
        Item(code=one_line(side.clean(url), 200), text=how)
        for url, how in found.items()
        if not side.is_refused(url)
    ]


def _console_errors(side: Side) -> list[Item]:
    found = {line: text for seen in side.visits.values() for line, text in seen.log.console_errors.items()}
    return [
        Item(text=one_line(side.clean(line), 300), detail=clip(side.clean(text), 1000) * (text != line))
        for line, text in found.items()
    ]


def _without_noise(item: Item) -> str:
    """Leaves out what differs from one load or build to the next: queries, hashes, line numbers and times."""
    return re.sub(r"\?\S*|\b[0-9a-f]{8,}\b|:\d+|\d{4,}", "", item.sentence)


def _hosts(side: Side) -> str:
    hosts = {host if port in (80, 443) else f"{host}:{port}" for host, port in side.refused}
    return one_line(side.clean(listed(sorted(hosts))), 300)


def _remarks(path: str, command: str, base: Side, head: Side) -> Iterator[Item]:
    """Yields what a person should know when they look at the pictures."""
    if head.refused:
        yield Item(
            text=f"The pictures lack what the page loads from {_hosts(head)}. {_OPEN_NETWORK}", tone="info"
        )
    final = urlsplit(head.visits["desktop"].log.url).path
    if unquote(final).rstrip("/") != unquote(urlsplit(path).path).rstrip("/"):
        yield Item(text=f"It redirects, so the pictures are of {one_line(head.clean(final))}", tone="warn")
    for screen, seen in head.visits.items():
        was_wide = screen in base.visits and base.visits[screen].width > SCREENS[screen][0]
        if seen.width > SCREENS[screen][0] and not was_wide:
            yield Item(
                text=f"On a {screen} it now scrolls sideways: it is {seen.width} pixels wide", tone="warn"
            )
        if seen.height > TALLEST:
            yield Item(
                text=f"The {screen} pictures show the first {TALLEST} of {seen.height} pixels", tone="info"
            )
    if any(seen.is_moving for side in (base, head) for seen in side.visits.values()):
        yield Item(text="The page keeps moving, so some of the difference is not the change's", tone="info")
    if base.problem and not base.is_missing and base.output:
        yield Item(code=base.clean(command), text="its output on the base", detail=base.output)
