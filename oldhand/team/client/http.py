"""Requests to the team's server."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from oldhand.engine.registry import OPERATIONS
from oldhand.errors import OldhandError, ServerAway
from oldhand.team.client.connection import Connection
from oldhand.team.wire import PREFIX, Answer, Awaited, Batch, Progress
from oldhand.text.trim import clean, one_line

_CONNECT_SECONDS = 2
_IDLE_SECONDS = 60

P = ParamSpec("P")
T = TypeVar("T")


class _Patience(NamedTuple):
    seconds: float
    tries: int = 4
    waits_for_rate: bool = True


# A second try finds another replica, or a new connection.
_HURRIED = _Patience(3, tries=2, waits_for_rate=False)
_BRIEF, _PATIENT, _COMMAND = _Patience(30), _Patience(150), _Patience(600)


class _Passing(ServerAway):
    """Another try may go better."""

    def __init__(self, message: str, *, may_have_run: bool, pause: float = 0) -> None:
        super().__init__(message)
        self.may_have_run, self.pause = may_have_run, pause


class Client:
    """Raises `ServerAway` if there is no answer, and `OldhandError` for a refusal."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._http = httpx.Client(
            base_url=f"{connection.url}{PREFIX}/{connection.project}",
            headers={
                "Authorization": f"Bearer {connection.token}",
                "Content-Type": "application/json",
            },
            limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
            trust_env=not connection.is_loopback,
        )

    def send(self, batch: Batch, *, hurried: bool) -> Answer:
        return self._post(
            "events", batch, Answer.model_validate_json, _HURRIED if hurried else _PATIENT
        )

    def progress(self, awaited: Awaited | None = None) -> Progress:
        """It also has the server reflect on these sessions now."""
        return self._post("reflection", awaited or Awaited(), Progress.model_validate_json, _BRIEF)

    def call(
        self, function: Callable[Concatenate[Any, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Have the server run an operation on its store."""
        operation = OPERATIONS[function.__name__]
        given = list(inspect.signature(function).bind(None, *args, **kwargs).arguments.items())[1:]
        try:
            arguments = operation.arguments(**dict(given))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise OldhandError(f"`{error['loc'][0]}`: {error['msg']}") from None
        route, read = f"operations/{function.__name__}", operation.result.validate_json
        result: T = self._post(route, arguments, read, _COMMAND, repeatable=not operation.writes)
        return result

    def close(self) -> None:
        self._http.close()

    def _post(
        self,
        route: str,
        message: BaseModel,
        read: Callable[[bytes], T],
        patience: _Patience,
        *,
        repeatable: bool = True,
    ) -> T:
        def is_worth_a_try(error: BaseException) -> bool:
            if not isinstance(error, _Passing) or (error.pause and not patience.waits_for_rate):
                return False
            return repeatable or not error.may_have_run

        def pause(state: RetryCallState) -> float:
            asked = getattr(state.outcome and state.outcome.exception(), "pause", 0)
            return asked or 0.2 * (state.attempt_number - 1)

        retrying = Retrying(
            retry=retry_if_exception(is_worth_a_try),
            stop=stop_after_attempt(patience.tries),
            wait=pause,
            reraise=True,
        )
        try:
            content = message.model_dump_json(exclude_defaults=True)
        except ValueError:
            raise OldhandError("the text is not valid Unicode") from None
        try:
            return read(retrying(self._once, route, content, patience.seconds))
        except ValidationError:
            raise ServerAway(f"{self.connection.url} does not answer as oldhand does") from None

    def _once(self, route: str, content: str, seconds: float) -> bytes:
        url, timeout = self.connection.url, httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            response = self._http.post(route, content=content, timeout=timeout)
        except httpx.TimeoutException:
            raise ServerAway(f"{url} does not answer in time") from None
        except httpx.HTTPError as error:
            is_sent = not isinstance(error, httpx.ConnectError)
            raise _Passing(f"cannot reach {url}: {error}", may_have_run=is_sent) from None
        if response.status_code == 200:
            return response.content
        cause = _cause(response)
        if response.status_code == 429:
            asked = response.headers.get("retry-after", "")
            pause = min(int(asked[:4]), 60) if asked.isdecimal() else 1
            raise _Passing(f"{url}: {cause}", may_have_run=False, pause=pause)
        if response.status_code >= 500:
            raise _Passing(f"{url}: {cause}", may_have_run=True)
        raise OldhandError(cause if response.status_code == 409 else f"{url}: {cause}")


def _cause(response: httpx.Response) -> str:
    try:
        return one_line(clean(str(response.json()["detail"])), 1_000)
    except (ValueError, KeyError, TypeError):
        return f"status {response.status_code}; is this an oldhand server?"
