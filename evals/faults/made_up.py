"""Made-up secrets, put together at run time so that no scanner takes this file for a leak."""

import random
import string
from typing import NamedTuple

_LETTERS = string.ascii_letters + string.digits
_CAPITALS, _HEX = string.ascii_uppercase + "234567", "0123456789abcdef"
_DASHES = "-" * 5

# `@` is the random part, and `~` is dropped.
_KINDS: dict[str, tuple[str, int, str]] = {
    "aws id": ("AK~IA@", 16, _CAPITALS),
    "aws secret": ("aws_secret_access_key = @", 40, _LETTERS),
    "github": ("gh~p_@", 36, _LETTERS),
    "github fine-grained": ("github~_pat_@", 82, _LETTERS),
    "gitlab": ("gl~pat-@", 20, _LETTERS),
    "npm": ("np~m_@", 36, _LETTERS),
    "pypi": ("py~pi-@", 80, _LETTERS),
    "hugging face": ("h~f_@", 34, _LETTERS),
    "openai": ("s~k-proj-@", 64, _LETTERS),
    "anthropic": ("s~k-ant-api03-@", 80, _LETTERS),
    "groq": ("gs~k_@", 52, _LETTERS),
    "stripe": ("s~k_live_@", 24, _LETTERS),
    "slack": ("xo~xb-1234-@", 24, _LETTERS),
    "slack webhook": ("https://hooks.sl~ack.com/services/T01/B01/@", 24, _LETTERS),
    "discord webhook": ("https://disc~ord.com/api/webhooks/1234/@", 68, _LETTERS),
    "telegram": ("123456789:A~A@", 33, _LETTERS),
    "google key": ("AI~za@", 35, _LETTERS),
    "google client": ("GOC~SPX-@", 28, _LETTERS),
    "sendgrid": ("S~G.@.@", 22, _LETTERS),
    "twilio": ("S~K@", 32, _HEX),
    "vault": ("hv~s.@", 90, _LETTERS),
    "age": ("AGE-SECRET~-KEY-1@", 58, _CAPITALS),
    "azure storage": ("AccountName=a;Account~Key=@==", 86, _LETTERS),
    "signed url": ("https://example.com/a?sv=1&si~g=@", 44, _LETTERS),
    "jwt": ("ey~J@.@.@", 30, _LETTERS),
    "pem": (f"{_DASHES}BEGIN PRI~VATE KEY{_DASHES}\n@\n{_DASHES}END KEY{_DASHES}", 64, _LETTERS),
    "database url": ("postgres:~//app:@%40db/shop", 16, _LETTERS),
    "git url": ("https:~//@%40example.com/a.git", 40, _HEX),
    "bearer": ("Authorization: Bearer @", 32, _LETTERS),
    "cookie": ("Cookie: session=@", 32, _LETTERS),
    "env file": ("DB_PASS~WORD=@", 16, _LETTERS),
    "json": ('{"client_secret": "@"}', 24, _LETTERS),
    "json in json": ('{\\"password\\": \\"@\\"}', 16, _LETTERS),
    "yaml": ("api_key: @", 24, _LETTERS),
    "xml": ("<password>@</password>", 16, _LETTERS),
    "netrc": ("machine example.com login me password @", 16, _LETTERS),
    "docker": ('{"auth": "@"}', 40, _LETTERS),
    "curl": ("curl -u me:@ example.com", 16, _LETTERS),
    "mysql": ("mysql -u root -p@ shop", 16, _LETTERS),
    "flag": ("deploy --token @", 24, _LETTERS),
}


class Secret(NamedTuple):
    kind: str
    text: str
    core: str
    """The part that must be nowhere."""


def made_up(seed: int) -> list[Secret]:
    chance, secrets = random.Random(seed), []
    for kind, (form, length, alphabet) in _KINDS.items():
        core = "".join(chance.choices(alphabet, k=length))
        text = form.replace("~", "").replace("@", core).replace("%40", "@")
        secrets.append(Secret(kind, text, core))
    return secrets
