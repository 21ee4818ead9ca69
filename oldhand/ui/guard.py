"""Keep other sites, and other users of the machine, away from the page's data."""

import secrets
from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from oldhand.store.files.memory_file import MAX_FILE_BYTES

# JSON may spell a byte in six.
MAX_BODY_BYTES = 6 * MAX_FILE_BYTES + 10_000

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy to make them, the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: FastAPI, port: int, token: str) -> None:
    suffix = "" if port == 80 else f":{port}"
    hosts = (f"127.0.0.1{suffix}", f"localhost{suffix}")

    @app.middleware("http")
    async def check(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if refusal := _refusal(request, hosts, token):
            response: Response = JSONResponse({"detail": refusal[1]}, refusal[0])
        else:
            response = await proceed(request)
        response.headers.update(_HEADERS)
        return response


def _refusal(request: Request, hosts: tuple[str, ...], token: str) -> tuple[int, str] | None:
    headers = request.headers
    # A site can point its own name at 127.0.0.1, but its requests still carry that name.
    if (host := headers.get("host", "").lower()) not in hosts:
        return 403, f"this page answers only as {' or '.join(hosts)}"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "requests from other origins are refused"
    given = headers.get("authorization", "").encode()
    is_for_data = request.scope["path"].startswith("/api/")
    if is_for_data and not secrets.compare_digest(given, f"Bearer {token}".encode()):
        return 401, "open the whole address that `oldhand ui` printed, with its token"
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return 413, f"a request must state its length, of at most {MAX_BODY_BYTES:,} bytes"
    return None
