"""Reads from a rate-limit message when the limit ends."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UNITS = {"d": 86400, "h": 3600, "ms": 0.001, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,6}(?:\.\d+)?) ?(ms|d|h|m|s)[a-z]*"
_DURATION = re.compile(rf"(?:retry|try again|resets?) (?:in|after) ((?:{_AMOUNT}(?:,| |and)*)+)", re.I)
_RETRY_AFTER = re.compile(r'retry.?after"?:? *"?(\d{1,6}(?:\.\d+)?) ?(?:s|[,}"]|$)', re.I)
_EPOCH = re.compile(r"limit reached\|(\d{10})\b")
# "resets Apr 23 at 4pm (Europe/Warsaw)", "resets 16:30", "try again at Apr 23rd, 2026 4:05 PM"
_CLOCK_TIME = re.compile(
    r"(?:resets?|try again)(?: at| on)? "
    rf"(?:(?P<weekday>{'|'.join(_DAYS)})[a-z]*,? )?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?)?"
    r"(?:at )?(?P<hour>\d\d?)(?=:\d\d|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?"
    r"(?: \((?P<zone>[\w/+-]+)\))?",
    re.I,
)
# A time is shown rounded, so one that has only just passed does not mean tomorrow.
_JUST_PASSED = timedelta(minutes=10)


def seconds_until_reset(message: str, now: float | None = None) -> float | None:
    now = time.time() if now is None else now
    if found := _DURATION.search(message):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_AMOUNT, found[1].lower()))
    if found := _RETRY_AFTER.search(message):
        return float(found[1])
    if found := _EPOCH.search(message):
        return seconds_until(int(found[1]), now)
    if found := _CLOCK_TIME.search(message):
        try:
            return seconds_until(_next_occurrence(found, now).timestamp(), now)
        except ValueError:
            return None
    return None


def seconds_until(timestamp: object, now: float | None = None) -> float | None:
    """Returns the wait until a time, or None if it has passed, so that the caller backs off."""
    wait = timestamp - (now or time.time()) if isinstance(timestamp, int | float) else 0
    return wait if wait > 0 else None


def _next_occurrence(found: re.Match[str], now: float) -> datetime:
    zone = _zone(found["zone"])
    # Naive without a zone: the program ran on this machine, and local time may change its offset by then.
    present = datetime.fromtimestamp(now, zone)
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    reset = present.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if found["month"]:
        month = _MONTHS.index(found["month"].lower()) + 1
        year = int(found["year"] or present.year + (month < present.month - 1))
        return reset.replace(year=year, month=month, day=int(found["day"]))
    if found["weekday"]:
        reset += timedelta(days=(_DAYS.index(found["weekday"].lower()) - reset.weekday()) % 7)
    if reset < present - _JUST_PASSED:
        reset += timedelta(days=7 if found["weekday"] else 1)
    return reset


def _zone(name: str | None) -> tzinfo | None:
    try:
        return UTC if name == "UTC" else ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None
