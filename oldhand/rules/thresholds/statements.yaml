# Keeping what the user said outright
#
# "OK, never edit generated files" is kept as a rule. Without a model, a message is kept only if it opens
# with "remember", "always", "never", "from now on" or "I prefer". Up to `lead_in_words` words may come
# first. The list of openings cannot be added to.
#
# - The sentence is kept in the user's words. So are those after it that give an exception, a reason, or
#   what to do instead.
# - It waits for the user (`oldhand review --waiting`) if it may mean something else. Saying it again does
#   not settle that. It waits if it:
#   - has a subject ("we always…"), or points at something ("never do that");
#   - is meant for one time only, or answers the agent's question;
#   - follows a colon or a request, or comes later in the message;
#   - is longer than `characters`.
# - It applies to this project, unless it says that it holds in all of them. If it has an end date, it is
#   not told after that day.
# - A message that says "don't save this" goes into no memory.
# - "Forget the rule about X" retires the memory that has those words. If several do, none is retired.

lead_in_words: 4
characters: 500
