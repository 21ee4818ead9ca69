"""Changes that wait for a decision, and those that were made."""

from oldhand.errors import OldhandError
from oldhand.models.review import State
from oldhand.store.store import Store
from oldhand.tools import review


def to_review(store: Store, limit: int) -> dict[str, object]:
    runs = store.changes.runs(limit + 1)
    # An undo comes after its run, so the newest runs hold all that concern them.
    undone: set[str] = set()
    for run in runs:
        if f"undo {run.id}" not in undone:
            undone.add(run.cause)
    return {
        "open": _proposals(store, "open"),
        "waiting": _proposals(store, "waiting"),
        "has_more": len(runs) > limit,
        "runs": [
            {
                "id": run.id,
                "time": run.time.timestamp(),
                "cause": run.cause,
                "files": list(
                    dict.fromkeys(c.file.name for c in run.changes if c.action != "list")
                ),
                "is_undone": f"undo {run.id}" in undone,
                "is_final": any(c.action == "forget" or c.is_erased for c in run.changes),
                "is_empty_undo": not run.changes and run.cause.startswith("undo "),
            }
            for run in runs[:limit]
        ],
    }


def stamp(store: Store) -> list[int]:
    """Changes with all that `to_review` shows, and takes no lock."""
    query = """SELECT (SELECT coalesce(max(id), 0) FROM runs), coalesce(sum(id), 0), count(*)
               FROM proposals WHERE state IN ('open', 'waiting')"""
    return [int(number) for number in store.evidence_database.execute(query).fetchone()]


def diff_of(store: Store, number: int) -> str:
    if (run := store.changes.run(number)) is None:
        raise OldhandError(f"there is no run {number}")
    return review.diff(run.changes)


def _proposals(store: Store, state: State) -> list[dict[str, object]]:
    # Working out diffs takes the write lock, which a long reflection may hold.
    may_have_any = store.proposals.in_state(state, 1) or store.ledger.user_holds.read()
    pending = review.pending(store, state) if may_have_any else []
    return [
        {**proposal.model_dump(include={"id", "kind", "summary", "saying"}), "diff": diff}
        for proposal, diff in pending
    ]
