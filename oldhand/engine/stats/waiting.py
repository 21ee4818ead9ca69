"""Whether a model does the learning, and how much waits for one."""

from dataclasses import dataclass

from oldhand.engine.core import Engine
from oldhand.llm.spend import Spend


@dataclass(frozen=True)
class Waiting:
    model: str | None
    model_fails: bool
    candidates: int
    """What plain code was not sure enough of to keep."""
    sessions: int
    """Those in the journal that no model has read to the end."""
    passed_over: int
    """Of those, the ones reflected on while no model was set. Only `reflect --again` reads them."""


def waiting(engine: Engine) -> Waiting:
    model, store = engine.settings.model, engine.store
    return Waiting(
        model.name if model else None,
        bool(model and Spend(engine.settings.home).last_error()),
        len(store.proposals.in_state("waiting")),
        *store.figures.unread_by_model(),
    )
