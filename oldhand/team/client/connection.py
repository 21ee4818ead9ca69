"""Which server a project is connected to. It is kept with the user, never in the repository."""

import ipaddress
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from oldhand.errors import OldhandError
from oldhand.store.disk import write_privately
from oldhand.team.wire import TOKEN

_FORMAT = 1


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)
    origin: str = field(default_factory=lambda: secrets.token_hex(6))
    """Tells this machine's sessions, and the ids that it gives to events, from others'."""

    @classmethod
    def checked(cls, url: str, token: str, *, allow_http: bool) -> Self:
        try:
            parts = urlsplit(url.strip())
            is_plain = parts.port != 0 and not (parts.username or parts.query or parts.fragment)
        except ValueError:
            is_plain = False
        if not (is_plain and parts.scheme in ("http", "https") and parts.hostname):
            raise OldhandError("the server's address must look like https://memory.example.com")
        found = TOKEN.fullmatch(token := token.strip())
        if not found or not found[1]:
            raise OldhandError("that is no project's token; `oldhand token create` makes one")
        connection = cls(parts.geturl().rstrip("/"), token)
        if parts.scheme == "http" and not (connection.is_loopback or allow_http):
            raise OldhandError(
                "over http:// the token and the sessions travel unencrypted; "
                "use https://, or --allow-http on a network that you trust"
            )
        return connection

    @classmethod
    def load(cls, file: Path) -> Self | None:
        try:
            fields = json.loads(file.read_bytes())
            if fields.pop("format") != _FORMAT:
                raise ValueError("its format needs a newer oldhand")
            if not TOKEN.fullmatch(fields["token"]):
                raise ValueError("its token is damaged")
            return cls(**{name: str(value) for name, value in fields.items()})
        except FileNotFoundError:
            return None
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise OldhandError(f"{file} cannot be read ({error}); connect again") from None

    def save(self, file: Path) -> None:
        content = json.dumps({"format": _FORMAT, **asdict(self)}, indent=2)
        write_privately(file, content.encode())

    @property
    def project(self) -> str:
        return self.token.split("_")[1]

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"
