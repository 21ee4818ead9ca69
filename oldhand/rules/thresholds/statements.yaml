# Keeping what the user said outright
#
# Without a model, a turn is kept only if, after at most `lead_in_words`, it opens with "remember",
# "always", "never", "from now on" or "I prefer". That list is closed.
#
# - The sentence is kept in the user's words, with those after it that give its exception, its reason or
#   what to do instead.
# - It waits for the user (`oldhand review --waiting`) if it may mean something else: it has a subject
#   ("we always…"), points at something ("never do that"), is for once, answers the agent's question,
#   follows a colon or a request, stands later in the turn, or is longer than `characters`. Saying it
#   again does not make it surer.
# - It stays in its project unless it says that it holds in all of them. With an end date, it is not
#   told after that day.
# - A turn that says "don't save this" is in no memory. "Forget the rule about X" retires the one memory
#   that has those words, and none if several do.

lead_in_words: 4
characters: 500
