"""Checks that a store holds all that the release said it held, on either back end."""

from tests.released import story

_KEPT = ("name", "type", "description", "body")


def includes(today, released):
    """Fields and items may have been added."""
    if isinstance(released, dict):
        return all(key in today and includes(today[key], inner) for key, inner in released.items())
    if isinstance(released, list):
        return all(any(includes(item, wanted) for item in today) for wanted in released)
    return today == released


def missing(today, released, fields):
    wanted = ({field: item[field] for field in fields} for item in released)
    return [item for item in wanted if not includes(today, [item])]


def check_memories(machine, contents):
    """What patterns learned is listed, but need not be told."""
    assert missing(machine.json("list"), contents["memories"], _KEPT) == []
    for name in (story.STATED, story.DECISION, story.PROVEN_LESSON):
        evidence = contents["evidence"][name]
        assert evidence and includes(machine.json("show", name)["evidence"], evidence), name
    for name in story.TOLD.keys() & contents["evidence"].keys():
        request, words = story.TOLD[name]
        assert words in machine.told(request, session=name), name


def check_history(machine, contents):
    """The proposals can be decided, and the old runs undone."""

    def names():
        return {memory["name"] for memory in machine.json("list")}

    log = machine.json("log", "-n", 100)
    assert missing(log, contents["log"], ("id", "time", "cause", "changes")) == []
    for state, flags in (("open", ()), ("waiting", ("--waiting",))):
        today = machine.json("review", *flags)
        assert missing(today, contents[state], ("id", "kind", "summary", "state")) == []
    before = names()
    machine.run("review", "--accept", contents["open"][0]["id"])
    machine.run("review", "--accept", contents["waiting"][0]["id"])
    machine.run("undo", contents["remembering"])
    machine.run("undo", next(run["id"] for run in contents["log"] if "undo" in run["cause"]))
    after = names()
    assert before - after == {"no-print-again", story.REMEMBERED}
    assert after - before == {story.UNDONE, story.WAITING}
