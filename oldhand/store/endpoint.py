"""One request to an OpenAI-compatible server. The embedder and the model judge share this."""

import email.utils
import json
import logging
import os
import re
import ssl
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from oldhand.errors import OldhandError
from oldhand.text.json_fields import json_object
from oldhand.text.secrets import REDACTED, redact
from oldhand.text.trim import clean, one_line

_CONNECT_SECONDS = 5
_DAILY_QUOTA_SECONDS = 3_600
_MAX_BYTES = 32_000_000
_SHORTEST_SECRET = 8
"""Local servers take placeholders such as `x` or `ollama`, which are also ordinary text."""


class RequestFailed(OldhandError):
    def __init__(
        self, cause: str, status: int = 0, retry_after: float = 0, *, may_be_billed: bool = False
    ) -> None:
        super().__init__(cause)
        self.status = status
        """0 if no whole response came."""
        self.retry_after = retry_after
        self.may_be_billed = may_be_billed


class Server:
    def __init__(self, url: str, key: str) -> None:
        import openai

        logging.getLogger("httpx2").setLevel(logging.WARNING)  # else a line for each request
        # The package fills whatever we leave out from OPENAI_* variables meant for other programs.
        ambient = re.findall(r"(?m)^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
        self._headers: dict[str, Any] = {
            **dict.fromkeys([*ambient, "OpenAI-Organization", "OpenAI-Project"], openai.omit),
            "Authorization": f"Bearer {key}" if key else openai.omit,
        }
        self._key = key
        try:
            self.host = urlsplit(url).netloc.rpartition("@")[2]
            trust = _company_trust()
            self._client = openai.OpenAI(
                base_url=url,
                api_key=key or "none",
                admin_api_key="",
                max_retries=0,
                http_client=openai.DefaultHttpx2Client(verify=trust) if trust else None,
            )
        except Exception as error:  # a bad port, proxy or certificate file, each its own class
            raise RequestFailed(f"cannot use the endpoint: {self._safe(error)}") from None

    def chat(self, request: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        return self._post(self._client.chat.completions, request, seconds)

    def embeddings(self, request: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        return self._post(self._client.embeddings, request, seconds)

    def _post(self, route: Any, request: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        """The body is read raw: the package's own parsing trips on replies that servers do send."""
        content = self._receive(route, request, seconds)
        if (body := json_object(content)) is None:
            opening = self._safe(content[:300].decode(errors="replace"))
            raise RequestFailed(f"{self.host} sent no JSON object; check the URL: {opening}", 200)
        if error := body.get("error"):
            # Gateways commit to 200 before the provider behind them has answered.
            code = str(error.get("code")) if isinstance(error, dict) else ""
            raise self._refusal(int(code) if re.fullmatch(r"[45]\d\d", code) else 200, error, {})
        return body

    def _receive(self, route: Any, request: Mapping[str, Any], seconds: float) -> bytes:
        import openai

        deadline, content = time.monotonic() + seconds, bytearray()
        timeout = openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        send = route.with_streaming_response.create
        try:
            with send(**request, extra_headers=self._headers, timeout=timeout) as response:
                # The timeout is for each read, and some servers send blanks while they work.
                for piece in response.iter_bytes():
                    content += piece
                    if time.monotonic() > deadline or len(content) > _MAX_BYTES:
                        raise TimeoutError("the reply does not end")
        except openai.APIStatusError as error:
            raise self._refusal(error.status_code, error.body, error.response.headers) from None
        except Exception as error:  # while streaming, the transport's own errors come unwrapped
            cause = error.__cause__ if isinstance(error, openai.OpenAIError) else error
            kind = type(cause or error).__name__
            raise RequestFailed(
                f"no answer from {self.host} ({kind}: {self._safe(cause or error)})",
                may_be_billed=not kind.startswith("Connect"),
            ) from None
        return bytes(content)

    def _refusal(self, status: int, error: object, headers: Mapping[str, str]) -> RequestFailed:
        if isinstance(error, list) and error and isinstance(error[0], dict):  # Gemini's
            error = error[0].get("error", error[0])
        wait = _seconds_until(headers.get("retry-after", "")) or _googles_wait(error)
        if isinstance(error, dict) and error.get("message"):
            error = f"{error.get('code') or error.get('type') or 'error'}: {error['message']}"
        cause = f"{self.host} answered {status}: {self._safe(error or 'no reason given')}"
        return RequestFailed(cause, status, wait)

    def _safe(self, said: object) -> str:
        """Servers quote the key that they reject."""
        return one_line(without_secrets(str(said), self._key), 300)


def without_secrets(text: str, key: str) -> str:
    text = clean(text)
    return redact(text.replace(key, REDACTED) if len(key) >= _SHORTEST_SECRET else text)


def _googles_wait(error: object) -> float:
    """A spent daily quota comes with the same few seconds of delay as a minute's."""
    details = json.dumps(error.get("details")) if isinstance(error, dict) else ""
    if re.search(r'"quotaId": "[^"]*(?:PerDay|Daily)', details):
        return _DAILY_QUOTA_SECONDS
    delay = re.search(r'"retryDelay": "([0-9]{1,9}(?:\.[0-9]+)?)s"', details)
    return float(delay[1]) if delay else 0


def _company_trust() -> ssl.SSLContext | None:
    """The transport heeds only `SSL_CERT_FILE` and `SSL_CERT_DIR`."""
    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    if not bundle or not Path(bundle).is_file():
        return None
    trust = ssl.create_default_context()
    trust.load_verify_locations(bundle)
    return trust


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0
