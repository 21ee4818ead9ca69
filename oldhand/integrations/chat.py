"""What an agent may do for the user from the chat. Each docstring is read by the agent's model."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import chain
from typing import Annotated

from pydantic import Field

from oldhand.engine import chat
from oldhand.engine.screening import is_off
from oldhand.errors import OldhandError
from oldhand.models.chat import Turn, advice_of
from oldhand.models.memory import Memory, NoteType
from oldhand.service import Service
from oldhand.signals.withholding import is_unsaved
from oldhand.text.trim import shorten
from oldhand.tools import turns

Opener = Callable[[], AbstractContextManager[Service]]
Quote = Annotated[
    str,
    Field(description="The user's request, copied exactly. Without it, nothing is changed."),
]

_SESSIONS_SEARCHED = _CHANGES_LISTED = 5
_LONGEST_BODY = 4_000


class ChatTools:
    def __init__(self, opened: Opener) -> None:
        self._opener = opened

    def search(self, query: str) -> str:
        """Find notes, and their names, by words or meaning."""
        with self._opened() as service:
            return service.use_tool("shallow", query, 5)

    def remember(self, text: str, users_words: Quote = "", type: NoteType = "project") -> str:
        """Keep a note for later sessions, when the user asks. `user` holds in all projects."""
        with self._opened() as service:
            turn = _turn_behind(service, users_words, text=text)
            safe, is_own = service.fit_to_send(text), type == "user"
            return f"oldhand {service.ask_for(is_own, chat.chat_remember, safe, type, turn)}"

    def correct(self, name: str, text: str, users_words: Quote = "") -> str:
        """Replace a note's whole text, when the user says it is wrong. Keep what still holds."""
        with self._opened() as service:
            old = service.details(name).memory
            turn, safe = _turn_behind(service, users_words, old, text), service.fit_to_send(text)
            is_own = old.file is not None
            return f"oldhand {service.ask_for(is_own, chat.chat_correct, old.name, safe, turn)}"

    def retire(self, name: str, users_words: Quote = "") -> str:
        """Stop telling a note, when the user says to forget it. Nothing is erased."""
        with self._opened() as service:
            old = service.details(name).memory
            turn, is_own = _turn_behind(service, users_words, old), old.file is not None
            return f"oldhand {service.ask_for(is_own, chat.chat_retire, old.name, turn)}"

    def undo(self, name: str, users_words: Quote = "") -> str:
        """Reverse the last remember, correct or retire of this note, when the user asks.
        `why` lists the names."""
        with self._opened() as service:
            if not (turn := _turn_behind(service, users_words)):
                raise OldhandError("`users_words` must be what the user typed; nothing was undone")
            asked = name, turns.causes_before(turn, service.store), turn.event.text
            undone = next(filter(None, service.ask_each(chat.chat_undo, *asked)), None)
            if undone is None:
                raise OldhandError(f"no chat has changed {name!r} lately; see `oldhand log`")
            return f"oldhand {undone}"

    def why(self, name: str = "") -> str:
        """A note's whole text, its source and why it came up. No name: the last told or changed."""
        with self._opened() as service:
            if name:
                return _about(service, name)
            by_key = {memory.key: memory for memory in service.memories()}
            told = [
                f"- {m.name}: {advice_of(m)} (from {m.source or 'a file'}; it came up as: {why})"
                for key, why in _last_told(service).items()
                if (m := by_key.get(key))
            ]
            changes = chain.from_iterable(service.ask_each(chat.chat_changes, _CHANGES_LISTED))
            changed = [f"- {change}" for change in dict.fromkeys(changes)]
            parts = {"Last told:": told, "Last changed from a chat:": changed}
            lines = [line for title, found in parts.items() if found for line in (title, *found)]
            return "\n".join(lines) or "No note was told or changed lately."

    @contextmanager
    def _opened(self) -> Iterator[Service]:
        with self._opener() as service:
            if is_off(service.settings.home, service.project.root):
                raise OldhandError("oldhand is paused, or ignores this project")
            yield service


def _turn_behind(
    service: Service, quote: str, old: Memory | None = None, text: str = ""
) -> Turn | None:
    """None unless the user typed the quote, and the change follows from what they said."""
    store, rules = service.store, service.engine.rules
    recent = turns.recent(store)
    if text and recent and is_unsaved(recent[0].event.text):
        raise OldhandError("the user asked for this not to be saved")
    turn = turns.quoted(recent, quote, rules)
    if turn is None or (old and not turns.may_be_about(turn, old, store, rules)):
        return None
    known = f"{old.description} {old.body}" if old else ""
    if text and not turns.gives_wording(turn, text, known, store, rules):
        return None
    return replace(turn, asked="")


def _last_told(service: Service) -> dict[str, str]:
    """Why, by key, for the latest session that was told anything."""
    store = service.store
    for session, _ in store.journal.last_active(_SESSIONS_SEARCHED):
        if told := store.injections.since(session, 1):
            return {key: why for key, why, *_ in told}
    return {}


def _about(service: Service, name: str) -> str:
    found = service.details(name)
    memory, why = found.memory, _last_told(service).get(found.memory.key)
    lines = [
        f"{memory.name} ({memory.type}): {memory.description}",
        shorten(memory.body, _LONGEST_BODY),
        f"Source: {memory.source or memory.file or 'the team'}",
        *(f"The user said: {saying.quote}" for saying in found.sayings[-3:] if saying.quote),
        f"Sessions that were told it: {found.sessions_told}; that hit its trap: {found.record.hit}",
        f"It last came up as: {why}" if why else "",
        f"It is held back: {found.held}" if found.held else "",
    ]
    return "\n".join(filter(None, lines))
