"""The `/oldhand` command, in the forms that clients read."""

import json

MARK = "<oldhand-command>"
"""A file with it is ours. What it encloses is never taken for the user's words."""
IN_WORKSPACE = ("-C", "${workspaceFolder}")
"""For an editor, which starts the server in a folder of its own."""

_DESCRIPTION = "Remember, correct, forget or explain one of oldhand's notes"
_INSTRUCTIONS = f"""{MARK}
The user's request is about the notes that oldhand keeps from earlier sessions. If oldhand has just
said that it did it, only confirm that. Otherwise use the tools of the `oldhand` MCP server:

- `why`: a note's whole text and its source. With no name, the notes last told or changed.
- `search`: find a note's name.
- `remember`, `correct`, `retire` (to forget) and `undo`. Copy the user's request into
  `users_words`, letter for letter.

If there is no request, call `why`. If it is unclear which note is meant, ask. Answer in a line or
two with what the tool said. Do not edit memory files yourself.
</oldhand-command>
"""


def markdown(arguments: str = "") -> str:
    """`arguments` is what the client replaces by the user's words, if it does not append them."""
    return f"---\ndescription: {_DESCRIPTION}\n---\n{_INSTRUCTIONS}{arguments}\n"


def toml(arguments: str) -> str:
    prompt = f"'''\n{_INSTRUCTIONS}{arguments}\n'''"
    return f"description = {json.dumps(_DESCRIPTION)}\nprompt = {prompt}\n"


def skill() -> str:
    return markdown().replace("---\n", "---\nname: oldhand\n", 1)
