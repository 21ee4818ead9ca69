# Judging what was injected
#
# The agent is told to use `npm run spec`. It does, and the tests run, so the note helped. Each note is
# judged like this, by what happened next.
#
# - It helped only if the agent then did what it says, had not been doing so already, and that went well.
#   Touching the same files or naming the same things is not enough.
# - It hurt if the agent followed it and had to undo that or find another way, or if the user contradicted
#   it. Then what it says is at fault. Without a model, this is seen in two cases only: the advised command
#   does not exist, or it stopped early and the agent took another way without editing anything.
# - It was unused if the work never came near it, or the user found it beside the point. It may be true,
#   but it was told at the wrong time.
# - Otherwise there is no verdict. Some notes leave no trace when they work: a prohibition that was obeyed,
#   a preference, a past task, a fact about what often fails, a trap that nobody fell into.
#
# One verdict is weak evidence, so oldhand acts only on several:
#
# - A memory that hurt in its last `hurt_sessions` sessions is held back. If oldhand wrote it, it is
#   rewritten or retired. If a person did, it goes to review.
# - A memory that went unused in its last `misdirected_sessions` sessions no longer comes up for the words
#   that brought it up there.

hurt_sessions: 2
misdirected_sessions: 3
