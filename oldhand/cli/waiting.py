"""How `doctor` and `stats` say that learning goes without a model."""

from oldhand.engine.stats.waiting import Waiting
from oldhand.text.counting import count


def notice(found: Waiting, *, on_server: bool = False) -> list[str]:
    """Sentences; none while a model keeps up."""
    where, said = " on the team's server" * on_server, []
    if found.model is None:
        mend = "set `model` there" if on_server else "run `oldhand setup --model NAME`"
        said += [f"Learning{where} goes without a model, and misses most; to add one, {mend}."]
    elif found.model_fails:
        said += [f"Learning{where} goes without a model while {found.model} fails."]
    elif not found.passed_over:
        return []
    if found.sessions or found.candidates:
        sessions = count(found.sessions, "unread session")
        said += [f"Waiting for a model: {sessions} and {count(found.candidates, 'candidate')}."]
    if found.sessions and not on_server:
        command = "oldhand reflect" + " --again" * bool(found.passed_over)
        said += [f"`{command}` has a model read the sessions."]
    if found.candidates:
        said += ["`oldhand review --waiting` lists the candidates."]
    return said
