"""Know a secret again where nothing gives it away: echoed, in a file's name, as a search term."""

import hashlib
import re

from oldhand.text.secrets import REDACTED, find

_OPENING = 10
"""Copies are cut short and lose their capitals, so a secret is known by how it begins."""
_LONGEST = 500
_STRETCH = re.compile(r"[A-Za-z0-9]{6,}")
_UNLIKE_A_WORD = re.compile(r"\d[A-Za-z]")


class SeenSecrets:
    def __init__(self) -> None:
        self.has_seen_any = False
        self._keys: set[str] = set()
        self._passwords: set[str] = set()
        """Such as `hunter2`, which may mean something else: these go from names only."""

    def learn(self, text: str) -> str:
        """Returns the text as it is."""
        spans = find(text)
        self.has_seen_any |= bool(spans)
        for value in (text[start:end] for start, end in spans if end - start <= _LONGEST):
            for stretch in _STRETCH.findall(value.lower()):
                if len(stretch) >= _OPENING and _UNLIKE_A_WORD.search(stretch):
                    self._keys.add(stretch[:_OPENING])
                elif not (stretch.isalpha() or stretch.isdigit()):
                    self._passwords.add(stretch[:_OPENING])
        return text

    def remove(self, text: str) -> str:
        return _STRETCH.sub(self._replaced, text) if self._keys or self._passwords else text

    def _replaced(self, found: re.Match[str]) -> str:
        opening = found[0][:_OPENING].lower()
        is_key = opening in self._keys
        if not (is_key or opening in self._passwords):
            return found[0]
        before, after = (found.string[at : at + 1] for at in (found.start() - 1, found.end()))
        if found[0].islower() and {before, after} & {"-", "_"}:  # two names must stay different
            return f"redacted{hashlib.sha256(opening.encode()).hexdigest()[:4]}"
        return REDACTED if is_key else found[0]
