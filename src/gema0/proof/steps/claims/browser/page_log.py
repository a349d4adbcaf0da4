"""What a page did while it loaded, from the browser's events."""

from dataclasses import dataclass, field

from gema0.proof.steps.claims.browser.devtools import Message
from gema0.workspace import clock

_MOST_KEPT = 100
_ENDLESS = ("EventSource", "Media")


@dataclass
class PageLog:
    frame: str
    url: str = ""  # Of the document, after any redirects.
    status: int | None = None
    failure: str = ""  # Why the document got no answer.
    is_loaded: bool = False
    has_crashed: bool = False
    # By URL, the status or the browser's error.
    failed_requests: dict[str, str] = field(default_factory=dict)
    # By first line, the whole text.
    console_errors: dict[str, str] = field(default_factory=dict)
    scripts: set[str] = field(default_factory=set)
    pending: dict[str, str] = field(default_factory=dict)
    last_activity: float = field(default_factory=clock.now)
    _document: str = ""

    @property
    def has_script_failed(self) -> bool:
        return bool(self.console_errors or self.scripts & self.failed_requests.keys())

    def add(self, event: str, data: Message) -> None:
        match event:
            case "Network.requestWillBeSent":
                self._requested(data)
            case "Network.responseReceived":
                self._answered(data["requestId"], data["response"])
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._ended(data)
            case "Page.loadEventFired":
                self.is_loaded, self.last_activity = True, clock.now()
            case "Inspector.targetCrashed":
                self.has_crashed = True
            case "Runtime.exceptionThrown":
                details = data["exceptionDetails"]
                self._error(f"Uncaught {_text(details.get('exception', {})) or details['text']}")
            case "Runtime.consoleAPICalled" if data["type"] in ("error", "assert"):
                self._error(_formatted([_text(each) for each in data["args"]]))
            case "Log.entryAdded" if data["entry"]["level"] == "error":
                if data["entry"]["source"] != "network":  # Those are among the failed requests.
                    self._error(data["entry"]["text"])

    def _requested(self, data: Message) -> None:
        url, kind = data["request"]["url"], data.get("type")
        if kind == "Document" and data.get("frameId") == self.frame:
            # A development server reloads the page once it has prepared its packages.
            self.url, self._document = url, data["requestId"]
            self.status, self.failure, self.is_loaded = None, "", False
            for earlier in (self.failed_requests, self.console_errors, self.pending):
                earlier.clear()
        if kind == "Script":
            self.scripts.add(url)
        # A worker's script has no loader, and its end is reported elsewhere.
        if kind not in _ENDLESS and data.get("loaderId") and url.startswith("http"):
            self.pending[data["requestId"]], self.last_activity = url, clock.now()

    def _answered(self, request: str, response: Message) -> None:
        if request == self._document:
            self.status = response["status"]
        elif response["status"] >= 400:
            self._failed(response["url"], str(response["status"]))
            self.pending.pop(request, None)  # A body that nobody reads never ends.

    def _ended(self, data: Message) -> None:
        url, self.last_activity = self.pending.pop(data["requestId"], None), clock.now()
        error = data.get("errorText", "").removeprefix("net::")
        if data["requestId"] == self._document:
            self.failure = error
        elif url and error and not data.get("canceled"):
            self._failed(url, error)

    def _failed(self, url: str, how: str) -> None:
        # The browser asks for this one by itself.
        if len(self.failed_requests) < _MOST_KEPT and not url.endswith("/favicon.ico"):
            self.failed_requests.setdefault(url, how)

    def _error(self, text: str) -> None:
        if len(self.console_errors) < _MOST_KEPT and text.strip():
            self.console_errors.setdefault(text.strip().partition("\n")[0][:20_000], text[:20_000])


def _text(value: Message) -> str:
    return str(value.get("description", value.get("value", "")))


def _formatted(arguments: list[str]) -> str:
    """Fills in the placeholders of the first argument, as the browser's console does."""
    if not arguments:
        return ""
    first, *parts = arguments[0].replace("%o", "%s").split("%s")
    values = [*arguments[1:], *[""] * len(parts)]
    filled = first + "".join(value + part for value, part in zip(values, parts, strict=False))
    return " ".join([filled, *arguments[1 + len(parts) :]])
