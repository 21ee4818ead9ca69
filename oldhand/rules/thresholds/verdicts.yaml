# Judging what was injected
#
# For each memory that the agent was told, go by what happened next.
#
# - It helped only if the agent then did what it says, had not been doing so already, and that went
#   well. Touching the same files or naming the same things is not enough.
# - It hurt if the agent followed it and had to undo that or find another way, or if the user
#   contradicted it. Then the *content* is at fault. Plain code sees this only when the command that it
#   advises is not there, or stopped before its work and the agent took another way without an edit.
# - It was unused if the work never came near it, or the user found it beside the point. Then the
#   *use case* is at fault: it may be true, but this was no occasion for it.
# - Otherwise give no verdict. A prohibition that was kept, a preference, a past task, a fact about what
#   often fails, and a trap that nobody fell into leave no trace when they work.
#
# One verdict is weak evidence. A memory that hurt in its last `hurt_sessions` is held back; it is
# rewritten or retired if oldhand wrote it, and goes to review if a person did. One that went unused in
# its last `misdirected_sessions` no longer comes up for the words that brought it there.

hurt_sessions: 2
misdirected_sessions: 3
