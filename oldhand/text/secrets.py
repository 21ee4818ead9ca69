"""Replace credentials with a marker, before anything is written.

The patterns run on RE2, whose time is linear in the text: tool output is long and repetitive.
"""

import hashlib
from collections.abc import Iterable

try:
    import re2 as engine
except ImportError:  # a hook that outlives an uninstall still redacts what it spools
    import re as engine

REDACTED = "[redacted]"
_MOST_MATCHES = 2_000

_SECRET_WORD = (
    r"(?:passw(?:or)?d|passphrase|[_.-]pass|[_.-]pwd|secret|token|credentials?|"
    r"(?:api|access|secret|private|signing|encryption|account|license|master|client|app)[_.-]?key|"
    r"secret[_.-]key[_.-]base|[_.-]auth)"
)
_ISSUERS = (
    r"gh[pousr]_|github_pat_|npm_|pypi-|hf_|do[por]_v1_|shp(?:at|ss|ca)_|whsec_|gsk_|xai-|glsa_|"
    r"lin_api_|ntn_|sbp_|pplx-|PMAK-|ATATT|dckr_pat_|rubygems_|tskey-|AGE-SECRET-KEY-"
)
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2})"
"""In JSON or a URL, a key follows something that looks like a letter."""
_QUOTED = r"""(?:"[^"$\n][^"\n]*"|'[^'$\n][^'\n]*')"""

# A pattern's first group, if it has one, is the secret; the rest is context and is kept.
_PATTERNS = (
    r"(?is)<private>.*?(?:</private>|$)",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|.*)",
    r"(?m)(?:^[A-Za-z0-9+/=]{16,}\n)+(?:[A-Za-z0-9+/=]*\n)*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
    rf"{_START}((?:AKIA|ASIA)[0-9A-Z]{{16}})\b",
    rf"{_START}((?:{_ISSUERS})[\w-]{{30,}})",
    rf"{_START}((?:glpat-|GOCSPX-|sq0atp-|sq0csp-|ya29\.|hv[sb]\.|sk-)[\w-]{{20,}})",
    rf"{_START}([sr]k_(?:live|test)_\w{{16,}}|(?:xox[abeprs]|xapp)-[\w-]{{10,}})",
    rf"{_START}(AIza[\w-]{{35}}|SG\.[\w-]{{16,}}\.[\w-]{{16,}}|(?:SK|dapi|key-)[0-9a-f]{{32}}\b)",
    rf"{_START}(eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]{{8,}})",
    r"(oldhand_[a-z0-9-]*_[0-9a-f]{48})",
    r"\d{8,10}:(AA[\w-]{33})",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)",
    r"(?i)[?&](?:sig|signature|x-amz-signature)=([\w%+/=-]{16,})",
    r"https?://([\w-]{32,})@",
    r"\bsshpass +-p *(\S+)",
    r"\blogin +\S+\s+password +(\S+)",
    r"""(?:"auth"|client-key-data): *"?([\w+/=]{16,})""",
    rf"(?i)<[\w.-]*{_SECRET_WORD}>([^\s<$][^<\n]*)</",
    rf"""(?i){_SECRET_WORD}\\+" *: *\\+"([^"\\\n]+)""",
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
        pattern, pieces, done = _EACH[index], list[str](), 0
        for match in pattern.finditer(text):
            start, end = match.span(pattern.groups)
            if len(pieces) > 2 * _MOST_MATCHES:  # each costs time, and such a text teaches nothing
                pieces, done = [*pieces, text[done:start], REDACTED], len(text)
                break
            quoted = text[start] in "\"'" and text[end - 1] == text[start] and end - start > 1
            pieces += [text[done : start + quoted], REDACTED]
            done = end - quoted
        text = "".join([*pieces, text[done:]])
    return text


def redact_name(name: str) -> str:
    """For a session or an id: two that hold different secrets must stay different."""
    if redact(name) == name:
        return name
    return f"redacted-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _worth_trying(text: str) -> Iterable[int]:
    return sorted(_WHICH.Match(text) or ()) if _WHICH else range(len(_EACH))
