"""When a client that has hit its usage limit will answer again."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_AT_LIMIT = re.compile(r"hit your [\w -]{0,30}limit|limit (?:has been )?reached", re.I)
_CLOCK = re.compile(r"\b(1[0-2]|0?[1-9])(?::([0-5]\d))? ?([ap])m\b(?: \(([\w/+-]+)\))?", re.I)
_UNTOLD_SECONDS = 3_600


def seconds_to_reset(error: str, now: float) -> float:
    """0 for any other error. A date is passed over: that costs one vain try a day."""
    if not _AT_LIMIT.search(error):
        return 0
    if not (clock := _CLOCK.search(error)):
        return _UNTOLD_SECONDS
    zone: tzinfo | None = None
    with suppress(KeyError, ValueError, OSError):
        zone = ZoneInfo(clock[4]) if clock[4] else None
    hour, today = int(clock[1]) % 12 + 12 * (clock[3] in "pP"), datetime.fromtimestamp(now, zone)
    # Its seconds are not shown, so wait for the minute to end.
    reset = today.replace(hour=hour, minute=int(clock[2] or 0), second=59, microsecond=0)
    return (reset + timedelta(days=reset <= today)).timestamp() - now
