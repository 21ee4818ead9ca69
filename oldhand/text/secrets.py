"""Replace credentials with a marker, before anything is written.

A secret is known by its own shape, or by being given to a secret's name. The name and the way of
giving each set a bar, and a value is a secret if it clears the higher one.

Time is linear in the text: shapes run on RE2, and only a short stretch around each name is read.
The hook keeps a copy of this file, so it imports nothing of ours.
"""

import functools
import hashlib
import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice

try:
    import re2 as engine
except ImportError:  # a hook that outlives an uninstall still redacts what it spools
    import re as engine

REDACTED = "[redacted]"

_Span = tuple[int, int]

# Each costs time, and a text with more teaches nothing: the rest of it goes.
_MOST_MATCHES, _MOST_WEIGHED = 2_000, 400_000
_MOST_PASSES = 4
_BEFORE, _JUDGED = 60, 200
"""How much is read before a name, and of a value."""


class _Bar(IntEnum):
    ANY = 0
    """Whatever is no placeholder or reference."""
    WORD = 1
    """Also not a name from the code, nor a short word."""
    MIXED = 2
    """Letters with digits or signs, as people make passwords."""
    RANDOM = 3
    """As a machine makes them."""


def redact(text: str) -> str:
    """The text must hold no lone surrogates: see `trim.clean`."""
    for _ in range(_MOST_PASSES):  # a marker can bring a name and a value within reach
        if not (spans := find(text)):
            break
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        text = REDACTED.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    return text


def find(text: str) -> list[_Span]:
    """Where each secret starts and ends, in order."""
    spans: list[_Span] = []
    for start, end in sorted([*_shaped(text), *_named(text)]):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        elif text[start:end] != REDACTED:
            spans.append((start, end))
    return spans


def redact_name(name: str) -> str:
    """For a session or an id: two that hold different secrets must stay different."""
    if redact(name) == name:
        return name
    return f"redacted-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


# Shapes

_ISSUERS = (
    r"gh[pousr]_|github_pat_|pypi-|hf_|do[por]_v1_|shp(?:at|ss|ca)_|whsec_|gsk_|xai-|glsa_|"
    r"lin_api_|ntn_|sbp_|pplx-|PMAK-|ATATT|dckr_pat_|rubygems_|tskey-|AGE-SECRET-KEY-"
)
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2})"
"""In JSON or a URL, a key follows something that looks like a letter."""

# A pattern's first group, if it has one, is the secret; the rest is context and is kept.
_SHAPES = (
    r"(?is)<private>.*?(?:</private>|$)",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----|.*)",
    r"(?m)(?:^[A-Za-z0-9+/=]{16,}\n)+(?:[A-Za-z0-9+/=]*\n)*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
    rf"{_START}((?:AKIA|ASIA)[0-9A-Z]{{16}})\b",
    rf"{_START}((?:{_ISSUERS})[\w-]{{30,}})",
    rf"{_START}((?:glpat-|GOCSPX-|sq0atp-|sq0csp-|ya29\.|hv[sb]\.|sk-)[\w-]{{20,}})",
    rf"{_START}([sr]k_(?:live|test)_\w{{16,}}|(?:xox[abeprs]|xapp)-[\w-]{{10,}})",
    rf"{_START}(AIza[\w-]{{35}}|SG\.[\w-]{{16,}}\.[\w-]{{16,}}|(?:SK|dapi|key-)[0-9a-f]{{32}}\b)",
    rf"{_START}(eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]{{8,}})",
    rf"{_START}(npm_[A-Za-z0-9]{{30,}})",
    r"(oldhand_[a-z0-9-]*_[0-9a-f]{48})",
    r"\d{8,10}:(AA[\w-]{33})",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)",
    r"(?i)[?&](?:sig|signature|x-amz-signature)=([\w%+/=-]{16,})",
    r"https?://([\w-]{32,})@",
    r"""(?:"auth"|client-key-data): *"?([\w+/=]{16,})""",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"""(?i)\bauthorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) ([\w.~+/=-]{8,})""",
    r"(?i)\bbearer ([\w.~+/=-]{16,})",
    r"(?im)\b(?:set-)?cookie: *([^\s=]+=[^\n'\"]+)",
)

_ON = r"(?:(?:[^\n|;&]|\\\n)*?\s)??"
"""Further on in one command."""
_ARGUMENT = r"""("[^"\n]+"|'[^'\n]+'|[^\s"'`-][^\s"'`]*)"""
# Places that take a secret without naming it. A one-letter option means this in few programs.
_PLACES = {
    rf"""\b(?:curl|https?|xh) {_ON}(?:-[a-zA-Z]*u|-a|--(?:proxy-)?user|--auth)[ =]*["']?"""
    r"""[^\s:]+:([^\s"']+)""": _Bar.ANY,
    rf"\b(?:mysql|mariadb)[\w-]* {_ON}-p{_ARGUMENT}": _Bar.ANY,
    rf"\b(?:7z[az]?|unrar|rar) {_ON}-p{_ARGUMENT}": _Bar.ANY,
    rf"\bsshpass +-p *{_ARGUMENT}": _Bar.ANY,
    rf"(?:\w login|\bmongo(?:sh|dump|restore|export|import)?) {_ON}-p[ =]+{_ARGUMENT}": _Bar.ANY,
    rf"\b(?:redis|valkey)-cli {_ON}(?:-a|AUTH|auth) +{_ARGUMENT}": _Bar.ANY,
    rf"\b(?:sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool) {_ON}-P *{_ARGUMENT}": _Bar.ANY,
    r"""\s-pass(?:in|out|word)? ["']?pass:([^\s"']+)""": _Bar.ANY,
    r"""(?i)\bauthorization["']?\s*[:=]\s*["']?(?:[\w-]+ )?([\w.~+/=-]{8,})""": _Bar.MIXED,
    r"""(?im)\bauthorization: *([\w.~+/=-]{8,})(?:["'\r]|$)""": _Bar.WORD,
    r"\w (?:login|push [^\n|;&]*-k) +([\w.+/=-]+)": _Bar.RANDOM,
    r"""\b(?:smb|rpc)client [^\n|;&]*-U *["']?[^\s%]+%([^\s"']+)""": _Bar.ANY,
    rf"\b(?:sqlplus|expdp|impdp) {_ON}\w+/([^\s@/]+)@": _Bar.ANY,
    r"\w:([^\s:@]+)@(?:tcp|unix)\(": _Bar.ANY,
    rf"\bldap[a-z]+ {_ON}-w +{_ARGUMENT}": _Bar.ANY,
    rf"\bssh-keygen {_ON}-[NP] +{_ARGUMENT}": _Bar.ANY,
    rf"\bhtpasswd +-[a-zA-Z]*b[a-zA-Z]* +\S+ +\S+ +{_ARGUMENT}": _Bar.ANY,
    rf"\b(?:echo|printf) +(?:-n +)?{_ARGUMENT} *\| *(?:sudo -S|chpasswd|[^\n|;&]*"
    r"--(?:password-stdin|with-token))": _Bar.ANY,
    rf"\s(?:-[uU]|--user(?:name)?)[ =]\S+ +-[pP] +{_ARGUMENT}": _Bar.MIXED,
    rf"\blogin +\S+\s+password +{_ARGUMENT}": _Bar.ANY,
    r"""(?i)\bidentified (?:with \w+ )?by ("[^"\n]+"|'[^'\n]+')""": _Bar.ANY,
    rf"(?i)\bConvertTo-SecureString +(?:-String +)?{_ARGUMENT}": _Bar.ANY,
    r"""(?:[aA]uth|Credentials?|[lL]ogin|Connection)[ =:]*[(\[](?:[^\n,()]+, *){1,2}"""
    r"""("[^"\n]+"|'[^'\n]+') *[)\]]""": _Bar.MIXED,
}

_PATTERNS = [*((shape, None) for shape in _SHAPES), *_PLACES.items()]
_compiled = functools.cache(engine.compile)
_WHICH = engine.Set.SearchSet() if hasattr(engine, "Set") else None
if _WHICH:
    for _pattern, _ in _PATTERNS:
        _WHICH.Add(_pattern)
    _WHICH.Compile()


def _shaped(text: str) -> Iterator[_Span]:
    for index in (_WHICH.Match(text) or ()) if _WHICH else range(len(_PATTERNS)):
        pattern, bar = _compiled(_PATTERNS[index][0]), _PATTERNS[index][1]
        for count, match in enumerate(islice(pattern.finditer(text), _MOST_MATCHES + 1)):
            start, end = match.span(pattern.groups)
            quoted = text[start] in "\"'" and text[end - 1] == text[start] and end - start > 1
            start, end = start + quoted, end - quoted
            if count == _MOST_MATCHES:
                yield start, len(text)
            elif bar is None or _clears(text[start:end][:_JUDGED], bar):
                yield start, end


# What is a secret's name

_ROOTS = (b"pass", b"pw", b"psk", b"secret", b"token", b"key", b"cred", b"auth", b"salt", b"dsn")
_NAME_ENDS = [re.compile(root + rb"[\w-]*+") for root in _ROOTS]  # far quicker than one pattern
_NAME_START = re.compile(r"[\w.-]*+")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PASSWORD = re.compile(
    r"\w*(?:passw(?:or)?d|passphrase)|(?:store|key|require|ssh|db|user)pass|(?:db|my)pwd?"
)
_KINDS_OF_KEY = (
    "api|access|secret|private|signing|encryption|account|license|master|client|app|auth"
)
_CREDENTIAL = re.compile(rf"\w*(?:secret|token)|credentials?|\w*(?:{_KINDS_OF_KEY})key")
_DOUBTFUL = re.compile(
    r"(?:api)?keys?|secrets|tokens|passwords|creds?|(?:master)?auth|pass|pwd?|psk|salt|dsn"
)
_VARIANT = re.compile(
    r"\d+|v|prod|production|stag(?:e|ing)|dev|development|test|qa|uat|local|live|sandbox|ci|"
    r"old|new|admin|root|ro|rw|value|base|b|hex|plain|confirm(?:ation)?"
)
"""After the secret's word, these say which one it is."""
_ABOUT = re.compile(
    r"(?:file|path|dir|url|uri|endpoint|name|id|arn|ref|type|kind|header|prefix|field|env|var|"
    r"length|len|size|count|limit|pattern|regex|format|version|code|fingerprint|hash|digest)s?"
)
"""These make it the name of something else."""
_NO_SECRET_KEY = re.compile(
    r"cache|primary|foreign|sort|partition|row|object|public|pub|publishable|idempotency|host|"
    r"storage|lookup|map|index|unique|group|query|page|next|continuation|cancellation|"
    r"[bep]os|pad|unk|sep|cls|mask"
)


@functools.lru_cache(maxsize=4_096)
def _bar_of_name(name: str) -> _Bar | None:
    words = [piece.lower() for piece in _PIECE.findall(name)]
    while words and _VARIANT.fullmatch(words[-1]):
        words.pop()
    if not words or _ABOUT.fullmatch(words[-1]):
        return None
    for at in reversed(range(len(words))):
        word, earlier = words[at], words[at - 1] if at else ""
        if word in ("key", "token") and _NO_SECRET_KEY.fullmatch(earlier):
            return None
        is_sure = (
            _PASSWORD.fullmatch(word)
            or _CREDENTIAL.fullmatch(earlier + word if word == "key" else word)
            or (word in ("pass", "pwd", "pw") and (earlier or name in ("Pwd", "pwd")))
            or (word == "auth" and name.lower().endswith("_auth"))
        )
        if is_sure and at == len(words) - 1:
            return _Bar.ANY
        if is_sure:
            return _Bar.MIXED if name.isupper() else _Bar.RANDOM
        if word in ("pass", "pwd", "pw") and len(words) == 1 and name != "PASS":
            return _Bar.MIXED
        if _DOUBTFUL.fullmatch(word) and at == len(words) - 1:
            return _Bar.RANDOM
        if word == "key" and name.isupper() and not _CREDENTIAL.search("".join(words[:at])):
            return _Bar.RANDOM
    return None


# How a value is given

_CLOSE = r"""(?:\\{0,7}["'`])?"""
_GAP = r"[ \t]{0,40}+"
_BREAK = r"(?:\s|\\n){0,80}+"
_OPENS = r"""(?=(?:[bBrRuUfLN@]|u8|r[#])?\\{0,7}["'`])"""
_TYPE = (
    r"(?:\??:[\w&'.\[\]<>|?, ]{1,40}?|[ ](?i:(?:as[ ])?string)|\[\w{0,20}\]|[ ]\{[ \w;]{1,24}\})"
)
# What stands between a name and its value. In order: `", "value": `; `:-` and `") || `; YAML's
# `: |`; `: str = `; `=`; `"] = ` and `: `; XML's `>`; `", ` and `(`; ` for staging is `; a space.
_GIVING = re.compile(
    rf"""
      (?P<record> {_CLOSE} (?:</\w{{1,12}}>)? (?:,|[ ]?\{{)? {_BREAK}
          (?: {_CLOSE} (?:Parameter)? (?i:value|default) {_CLOSE} {_GAP} [:=] {_GAP}
            | <(?:value|string)> | (?:--value|--body|--secret-string|-b) [ =] ))
    | (?P<fallback> :-(?=\S)
          | {_CLOSE} [)\]]? {_GAP} (?:\|\||\?\?|\?:|or\b|[=!]==?) {_GAP} {_OPENS} )
    | (?P<block> :[ ][|>][+-]? \n {_GAP} )
    | (?P<typed> {_TYPE} {_GAP} = {_GAP} {_OPENS} )
    | (?P<tight> =(?![=>~\s]) )
    | (?P<assigned> {_CLOSE} \]? \*{{0,2}} {_GAP}
          (?:=>|<-|(?:::?|\?|\|\|)?=(?!=)|:(?!:)|：) (?:\*\*\s)?
          (?: {_BREAK} (?!\"{{3}}|'{{3}}) {_OPENS} | {_GAP} ))
    | (?P<element> >(?=[^<\n]{{1,{_JUDGED}}}+</) )
    | (?P<argument> (?: \\{{0,7}}["'] , | \( ) {_BREAK} {_OPENS} )
    | (?P<told> {_CLOSE} (?:[ ](?:for|of|to)(?:[ ][\w.@-]{{1,30}}){{1,3}}?)?
          (?:[ ](?:is|was|to):?|:)[ ] )
    | (?P<beside> {_CLOSE} (?=[ \t]) {_GAP} (?:(?:\||->|→|\\\n) {_GAP})? )
    """,
    re.X,
)
_SETTER = re.compile(
    r"""(?:(?:^|\n|\bRUN )\s*(?:ENV|ARG|setx?|\#\s*define)|\bset(?: +-\w+)+|\b(?i:setenv)"""
    r"""|(?:config|configure|secrets?|vars?|env)[ :]set)[ \t]+["']?[\w./:@-]*\Z"""
)
_SETTING_CALL = re.compile(r"""(?i)(?:define|\bset\w*|\bput\w*|EnvironmentVariable)\(\s*["']\Z""")
_UNBROKEN = re.compile(r"\W{0,8}\S*")
_KEY_LIKE = re.compile(
    r"""(?<=[\s"'`>\[{=:])(?:[A-Za-z0-9+/]{16}|[0-9a-f]{8}-)[\w+/-]*+=*+""", re.A
)
_SQL = re.compile(r"(?i)\b(?:with|encrypted|login|(?:user|role) \S+) \Z")


def _named(text: str) -> Iterator[_Span]:
    done = weighed = 0
    lowered = text.encode("ascii", "replace").lower()
    roots = {found.end(): found.start() for name in _NAME_ENDS for found in name.finditer(lowered)}
    for end, root in sorted(roots.items()):
        if root < done or end - root > _BEFORE:
            continue
        start = root - _length(_NAME_START, text[max(root - _BEFORE, 0) : root][::-1])
        name, before = text[start:end], text[max(start - _BEFORE, 0) : start]
        if before.endswith("\\") and name[0] in "nrt":
            name, before = name[1:], "\n"
        is_api_key = name.lower() == "key" and before[-4:].lower() == "api "
        bar = _bar_of_name("api_key" if is_api_key else name)
        if bar is None:
            continue
        weighed += 20 + _length(_UNBROKEN, text[end : end + _JUDGED])
        if weighed > _MOST_WEIGHED and len(text) - end > 2 * _JUDGED:
            yield end, len(text)
            return
        giving = _GIVING.match(text, end)
        span = giving and _value(text, giving, name, before, bar)
        if span := span or (_near(text, end) if bar == _Bar.ANY else None):
            done = span[1]
            yield span


def _near(text: str, end: int) -> _Span | None:
    """In a syntax that we do not know, a key is still close behind its name."""
    found = _KEY_LIKE.search(text[end : end + _JUDGED])
    if not found or found.start() > _BEFORE or text.count("\n", end, end + found.start()) > 2:
        return None
    start = end + found.start()
    # In hex it could be a commit, unless it is the first literal after the name.
    is_literal = text[start - 1] in "\"'>[" and "," not in text[end + 2 : start]
    is_key = (is_literal or _is_varied(found[0])) and _is_random(found[0])
    is_key = is_key and not _PATH.fullmatch(found[0])
    return (start, start + _length(_KEY_LIKE, text, start)) if is_key else None


def _bars_of_giving(way: str, name: str, before: str) -> tuple[_Bar, _Bar]:
    """For a quoted value, and for a bare one, which could be code or prose."""
    if way == "beside":
        if _SETTER.search(before):
            return _Bar.ANY, _Bar.WORD
        if name.startswith("-") and not before.endswith("`"):
            return _Bar.ANY, _Bar.MIXED if "token" in name or "key" in name[-3:] else _Bar.WORD
        if name.lower() == "password" and _SQL.search(before):
            return _Bar.ANY, _Bar.RANDOM
        return _Bar.MIXED, _Bar.MIXED if "pass" in name.lower() else _Bar.RANDOM
    if way == "argument" and _SETTING_CALL.search(before):
        return _Bar.ANY, _Bar.ANY
    if way in ("argument", "fallback", "told"):
        return _Bar.MIXED, _Bar.MIXED
    return _Bar.ANY, _Bar.ANY if way in ("tight", "element") else _Bar.WORD


# What is a value, rather than code

_QUOTE = re.compile(r"""(?:[bBrRuUfLN@]|u8|r#)?(\"{3}|'{3}|\\{0,7}["'`])""")
_WRAPPER = re.compile(rf"(?:new )?[\w.:&\[\]]{{0,60}}?[(\[]{_BREAK}{_OPENS}")
# A sign ends a bare value only where it ends it in a shell, a URL or a connection string.
_BARE = re.compile(
    r"""(?:[^\s"'`\\&;,<]|\\(?![nrt\s"'\\])|<(?!/)"""
    r"""|[&;,](?![\s&"'`]|\Z|[A-Za-z][A-Za-z_. ]{0,30}=(?!=)))++"""
)
_OPTION = re.compile(r"""["'`]?--?[A-Za-z]""")
_ELEMENT = re.compile(r"[^<\n]++")
_LINE_END = re.compile(r"""[ \t]{0,40}(?:[\r\n]|\\[rn]|\Z|[ \t]\#)|["'`]""")
_REFERENCE = re.compile(
    r"\$[({].*|\{\{.*|<%.*|[#%]?\{(?:[\w.]*\}|[a-z_.]+[\[(].*)|\$[A-Z_]{2}\w*"
    r"|^\$[\w:.>-]+$|%\w+%|%\(?\w*\)?s$|^<[\w .:/|-]*>?$|\[redac[\w\]…]*"
)
_NO_VALUE = re.compile(
    r"(?i)[\W_]*|x{3,}|true|false|yes|no|on|off|none|null|nil|undefined|required|optional|"
    r"string|str|bytes|number|int|bool(?:ean)?|any|object|unknown|read|write|inherit|"
    r"include|omit|same-origin|your[\W_].*"
)
_PATH = re.compile(r"(?:~|\.{1,2}|[A-Z]:)?[/\\][\w./\\ -]*|[a-z]+://.*|[\w/.-]+\.[a-z]{2,4}")
_EXPRESSION = re.compile(
    r"[$@&*!:+-]*[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[#$]?[A-Za-z_]\w*)*(?:[(\[<{].*|[!?*]?)|[(\[{/].*"
)
_SECRET_WORD = re.compile(r"(?i)(?:passw(?:or)?d|passphrase|secret|token|key|credential)s?")
_NUMBERED = re.compile(r"\w+|(?:[\w.]*?\d\d\.)[\w.]+")
"""A name, or a dotted one with numbers that code seldom has."""
_SYLLABLES = re.compile(r"(?i)(?!.*[^aeiouy]{5}).*[aeiouy]")
_STRETCH = re.compile(r"[A-Za-z0-9]{12,}")
_CHOSEN = re.compile(r"(?i)(?:pass[a-z]*|pwd?|secret)\Z")
_LONE_WORD = re.compile(r"(?!-)[\w+/=!@#%^*-]+")
_CLOSING = re.compile(r",?\s*[)}]")
_NEXT_IN_COMMAND = re.compile(r" +[-|&>\\]|;")
_DECLARED = re.compile(r"\b(?:(?:self|this|cls)\.|(?:const|let|var|val) )\w+\Z")
_TYPE_ENDING = re.compile(r"str|string|bytes|type")


def _value(text: str, giving: re.Match[str], name: str, before: str, bar: _Bar) -> _Span | None:
    way, start = giving.lastgroup or "", giving.end()
    if_quoted, if_bare = (max(bar, other) for other in _bars_of_giving(way, name, before))
    if giving[0].startswith("]") and not before.endswith(("[", ":")):  # the end of a type
        return None
    if way == "beside" and name.lower() == "pass" and _OPTION.match(text, start):  # the verb
        return None
    if way != "beside" and (wrapper := _WRAPPER.match(text, start)):
        start, if_quoted = wrapper.end(), _Bar.RANDOM
    if quote := _QUOTE.match(text, start):
        start, shape = quote.end(), _up_to(quote[1])
        value = text[start : start + _length(shape, text[start : start + _JUDGED])]
        if value[:1] in " +,.;)]}" or _is_label(value, name):  # `"token=" + token` closes a string
            if_quoted = _Bar.RANDOM
        elif quote[1] == "`":  # more often Markdown than a string
            if_quoted = max(if_quoted, _Bar.WORD)
        is_secret = _clears(value, if_quoted)
        return (start, start + _length(shape, text, start)) if is_secret else None

    is_element = giving[0].endswith(">") and way != "assigned"
    shape = _ELEMENT if is_element else _BARE
    value = _without_ending(text[start : start + _length(shape, text[start : start + _JUDGED])])
    as_code = _Bar.MIXED if _NUMBERED.fullmatch(value) and not _restates(value) else _Bar.RANDOM
    if way == "tight" and not (
        name.isupper() or name[0] == "-" or before.endswith(("?", "&", ";"))
    ):
        is_argument = text.startswith((", ", ",\n", ")"), start + len(value))
        is_code = is_argument or _restates(value) or not value.replace("-", "").isalnum()
        if is_code and _EXPRESSION.fullmatch(value):
            if_bare = max(if_bare, as_code)
    elif way != "tight" and not is_element:
        is_last = way == "beside" or _LINE_END.match(text, start + len(value))
        is_prose = way == "assigned" and before[-2:-1].isalpha() and before.endswith(" ")
        # People choose words for passwords, but `token = current` is code.
        may_be_word = way != "assigned" or name.isupper() or "pass" in name.lower()
        if _restates(value) and (value.isupper() or not name.isupper()):
            if_bare = _Bar.RANDOM
        elif _EXPRESSION.fullmatch(value) and not value.isalnum():
            if_bare = max(if_bare, as_code if is_last else _Bar.RANDOM)
        elif is_prose or not is_last or not (may_be_word or len(value) >= 12):
            if_bare = max(if_bare, _Bar.MIXED)
    if _is_path(value, name):
        if_bare = _Bar.RANDOM
    elif bar == _Bar.ANY and _is_setting(value, giving, name, before):
        if_bare = _Bar.ANY
    if not _clears(value, if_bare):
        return None
    return start, start + len(_without_ending(text[start : start + _length(shape, text, start)]))


def _is_path(value: str, name: str) -> bool:
    """`john.doe` could be a key's file, but hardly a password's."""
    return bool(_PATH.fullmatch(value)) and ("/" in value or "\\" in value or not _is_chosen(name))


def _is_chosen(name: str) -> bool:
    """People make these up, from any words. Machines make tokens and keys."""
    return bool(_CHOSEN.search(name))


def _is_setting(value: str, giving: re.Match[str], name: str, before: str) -> bool:
    """A lone word could be a variable or a type. It is a secret unless something shows that."""
    way, sign, end = giving.lastgroup, giving[0].strip(), giving.end() + len(value)
    after, is_option = giving.string[end : end + _BEFORE], way == "beside" and name[0] == "-"
    if not (is_option or way in ("tight", "assigned", "told")) or len(value) < 6:
        return False
    if not _LONE_WORD.fullmatch(value.replace(".", "") if is_option else value):
        return False
    if _is_variable_or_type(value, sign, name, before):
        return False
    if any(map(str.isdigit, value)):
        return True
    if way == "told" or sign not in ("", ":", "=") or value[0] == "*" or _CLOSING.match(after):
        return False
    if way == "tight":
        return not after.startswith(",") or not ("(" in before or before.endswith(("  ", "\t")))
    is_plain = value.isalpha() and value[1:].islower()
    if is_option:
        return not is_plain or bool(_LINE_END.match(after) or _NEXT_IN_COMMAND.match(after))
    if is_plain and len(value) < 8:
        return False
    is_lexed = (
        is_plain and name.lower() == "token" and before[-2:-1].isalpha() and before[-1] == " "
    )
    return bool(_LINE_END.match(after)) and not is_lexed


def _is_variable_or_type(value: str, sign: str, name: str, before: str) -> bool:
    words, own = ([piece.lower() for piece in _PIECE.findall(each)] for each in (value, name))
    if not words or not value.lstrip("@*").isidentifier() or value[-1].isdigit():
        return False
    if "".join(own).endswith("".join(words)) or _DECLARED.search(before + name):
        return True
    if sign == ":" and value[0].isupper() and _TYPE_ENDING.fullmatch(words[-1]):
        return True
    # `myPassword` is a likely password, except where it is indented as a statement is.
    is_statement = sign == "=" and before.endswith("  ")
    return own[-1] in "".join(words) and (is_statement or value.isupper() or not _is_chosen(name))


def _clears(value: str, bar: _Bar) -> bool:
    own = _REFERENCE.sub("", value)
    if own != value:
        bare = value.strip("${}")
        is_chance = not _REFERENCE.match(value) and "${" not in value  # a password with a `$` in it
        return _is_random(bare if bare.isalnum() or (is_chance and _is_varied(bare)) else own)
    if _NO_VALUE.fullmatch(value):
        return False
    if bar == _Bar.ANY or _is_random(value):
        return True
    if bar == _Bar.RANDOM or len(value) < 6 or " " in value or _PATH.fullmatch(value):
        return False
    pieces = _PIECE.findall(value)
    has_letters, has_digits = any(map(str.isalpha, pieces)), any(map(str.isdigit, pieces))
    if has_letters and (has_digits or any(sign in value.rstrip("!") for sign in "!@#%^$")):
        return True
    return bar == _Bar.WORD and (len(pieces) == 1 or "-" in value or value[0].isupper())


def _is_random(value: str) -> bool:
    if len(value) < 12 or " " in value or "://" in value:
        return False
    if any(map(_is_scrambled, _STRETCH.findall(value))):
        return True
    is_code = _EXPRESSION.fullmatch(value) and value.endswith((")", "]", "(", "["))
    return _is_varied(value) and not is_code and _is_scrambled(value)


def _is_varied(value: str) -> bool:
    """Unlike a hash or a UUID."""
    return all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", "[0-9]"))


def _is_scrambled(value: str) -> bool:
    """Little of it reads as words, or digits keep breaking in."""
    pieces = _PIECE.findall(value)
    numbers, total = sum(map(str.isdigit, pieces)), sum(map(len, pieces))
    if total < 10 or any(map(_SECRET_WORD.fullmatch, pieces)):
        return False
    if value.islower() or value.isupper():
        return numbers >= (1 if total >= 20 else 2)
    if not numbers:
        return sum(not _SYLLABLES.match(piece) for piece in pieces) >= max(3, len(pieces) / 4)
    readable = sum(len(piece) for piece in pieces if piece[2:] and _SYLLABLES.match(piece)) / total
    return len(pieces) >= 4 and (total < 3 * len(pieces) or readable < 0.4 + 0.15 * numbers)


def _restates(value: str) -> bool:
    """`accessToken` speaks of a secret, where `secret123` is one."""
    return value[-1:].isalpha() and any(map(_SECRET_WORD.fullmatch, _PIECE.findall(value)))


def _is_label(value: str, name: str) -> bool:
    """`"Password is required"`, another variable's name, or the name once more."""
    is_name = "".join(_PIECE.findall(name)).lower().endswith(re.sub(r"[\W_]", "", value).lower())
    is_sentence = " " in value and value[0].isupper()
    return _restates(value.rstrip(".!?: ")) and (is_name or is_sentence or value.isupper())


def _without_ending(value: str) -> str:
    """Less the brackets and stops of what stands around it."""
    for opening, closing in ("()", "[]", "{}"):
        value = value if opening in value else value.rstrip(f"{closing}.:")
    return value


@functools.cache
def _up_to(quote: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|.))++")


def _length(shape: re.Pattern[str], text: str, start: int = 0) -> int:
    found = shape.match(text, start)
    return found.end() - start if found else 0
