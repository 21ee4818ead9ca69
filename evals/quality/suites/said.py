"""Generation: which of a developer's turns become memories."""

from pathlib import Path

from evals.quality.data import Record, records
from evals.quality.events import agent, mentions, user, whole_session, wording
from evals.quality.figures import Figures, share, wilson
from evals.quality.systems import System

# Each turn is scored as a reply in mid-session, since an opening request is read differently.
_OPENING = user("Let's carry on with the work.")


def score(system: System, data: Path) -> Figures:
    turns = records(data / "said.jsonl")
    lasting = [turn for turn in turns if turn["label"] == "lasting"]
    passing = [turn for turn in turns if turn["label"] == "passing"]
    # Two stores, so that whatever is in the second is junk.
    kept, junk = _memories_from(lasting, system), _memories_from(passing, system)
    facts = [turn["fact"] for turn in lasting]
    useful = sum(any(mentions(memory, fact) for fact in facts) for memory in kept)
    return {
        "kept": share([any(mentions(memory, fact) for memory in kept) for fact in facts]),
        "junk_per_100_passing": wilson(len(junk), len(passing)).times(100),
        "useful_share": wilson(useful, len(kept) + len(junk)),
    }


def _memories_from(turns: list[Record], system: System) -> list[str]:
    with system.project() as project:
        project.replay(
            [
                whole_session(f"s{n}", _OPENING, agent(t["before"] or "Ready."), user(t["text"]))
                for n, t in enumerate(turns)
            ]
        )
        return [wording(memory) for memory in project.ask("list") if memory["type"] != "task"]
