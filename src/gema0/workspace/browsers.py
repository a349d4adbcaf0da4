"""Where Chromium and Chrome are installed, by the user or by a tool for browser tests."""

import os
from collections.abc import Iterator
from pathlib import Path

from gema0.workspace import platform

# The shell has no user interface, and starts far quicker.
PROGRAMS = (
    *("chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser"),
    *("google-chrome", "google-chrome-stable", "chrome"),
)
_APPLICATIONS = ("Google Chrome.app/Contents/MacOS/Google Chrome", "Chromium.app/Contents/MacOS/Chromium")
_DOWNLOADED = ("chrome-headless-shell", "headless_shell", "chrome", "chrome.exe")


def download_folders() -> list[Path]:
    """The folders in the home folder to which Puppeteer and Selenium download, whatever XDG_CACHE_HOME says."""
    return [Path.home() / ".cache" / "puppeteer", Path.home() / ".cache" / "selenium"]


def in_usual_places() -> Iterator[Path]:
    """Yields the browsers that need not be on PATH."""
    places = [Path("/opt/google/chrome/chrome")]
    places += [
        root / name
        for root in (Path("/Applications"), Path.home() / "Applications")
        for name in _APPLICATIONS
    ]
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    places += [Path(root, "Google/Chrome/Application/chrome.exe") for root in roots]
    playwright = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or platform.user_cache() / "ms-playwright")
    for folder in (playwright, *download_folders()):
        for pattern in (f"chrom*/*/{'*/' * depth}{name}" for name in _DOWNLOADED for depth in (0, 1)):
            places += sorted(folder.glob(pattern), reverse=True)[:1]
    return (place for place in places if place.is_file() and os.access(place, os.X_OK))
