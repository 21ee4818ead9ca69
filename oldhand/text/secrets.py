"""Replace credentials with a marker, before anything is written.

The patterns run on RE2, whose time is linear in the text: tool output is long and repetitive.
"""

from collections.abc import Iterable

try:
    import re2 as engine
except ImportError:  # a hook that outlives an uninstall still redacts what it spools
    import re as engine

REDACTED = "[redacted]"

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|[_.-]pass|[_.-]pwd|secret|token|credentials?|"
    r"(?:api|access|secret|private|signing|encryption|account|license|master|client|app)[_.-]?key|"
    r"secret[_.-]key[_.-]base|[_.-]auth)"
)
_QUOTED = r"""(?:"[^"$\n][^"\n]*"|'[^'$\n][^'\n]*')"""

# A pattern's first group, if it has one, is the secret; the rest is context and is kept.
_PATTERNS = (
    r"(?is)<private>.*?(?:</private>|$)",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|.*)",
    r"(?m)(?:^[A-Za-z0-9+/=]{16,}\n)+(?:[A-Za-z0-9+/=]*\n)*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|shpat_|whsec_)[\w-]{30,}",
    r"\bglpat-[\w-]{20,}",
    r"\b(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,})",
    r"\b(?:xox[abeprs]|xapp)-[\w-]{10,}",
    r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
    r"hooks\.slack\.com/services/([\w/]+)",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"""(?i)\bauthorization["']?\s*[:=]\s*["']?(?:bearer |basic |token )?([\w.~+/=-]{8,})""",
    r"(?i)\bbearer ([\w.~+/=-]{16,})",
    r"(?im)\b(?:set-)?cookie: *([^\s=]+=[^\n'\"]+)",
    r"""\bcurl\b[^\n|;&]* (?:-u|--user) *["']?[^\s:]+:([^\s"']+)""",
    r"\b(?:mysql|mariadb|mysqldump)\b[^\n|;&]* -p(\S+)",
    r"(?i)\s--(?:password|token|api-key|secret) ([^\s$<-]\S*)",
    rf"""(?i){_SECRET_WORD}["']? *[:=]>? *({_QUOTED})""",
    rf"""(?i){_SECRET_WORD}=([^\s"'$<=`][^\s"'&`]*)""",
    # Prose and error messages put ordinary words after a colon, so ask more of the value there.
    rf"""(?i){_SECRET_WORD}(?: *:| +=| is) +([\w.+/=!@#%^*-]{{5,}}\d[\w.+/=!@#%^*-]*)""",
    rf"""(?im){_SECRET_WORD}(?: *:| +=) +([\w+/=!@#%^*-]{{8,}})$""",
)
_EACH = [engine.compile(pattern) for pattern in _PATTERNS]
_WHICH = engine.Set.SearchSet() if hasattr(engine, "Set") else None
if _WHICH:
    for _pattern in _PATTERNS:
        _WHICH.Add(_pattern)
    _WHICH.Compile()


def redact(text: str) -> str:
    """The text must hold no lone surrogates: see `trim.clean`."""
    for index in _worth_trying(text):
        pattern, pieces, done = _EACH[index], [], 0
        for match in pattern.finditer(text):
            start, end = match.span(pattern.groups)
            quoted = text[start] in "\"'" and text[end - 1] == text[start] and end - start > 1
            pieces += [text[done : start + quoted], REDACTED]
            done = end - quoted
        text = "".join([*pieces, text[done:]])
    return text


def _worth_trying(text: str) -> Iterable[int]:
    return sorted(_WHICH.Match(text) or ()) if _WHICH else range(len(_EACH))
