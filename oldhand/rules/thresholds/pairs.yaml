# Comparing two memories
#
# Without a model, only the words are compared. "Use SQLite" is seen to contradict "no longer use SQLite",
# but not "use Postgres".
#
# - Two memories are duplicates if one says all that the other does, in the same order and with the same
#   negations and figures. The shared words must be at least the share `same_words` of the longer one.
# - They conflict if their words are the same except for a negation or a figure.
# - Two rules that the user stated outright also conflict if the share `same_words` of their words is the
#   same, or one has all the other's words. Only the newer is told, and the pair goes to review.
# - Any other two are distinct. A model decides whether different wordings mean the same (see `relating`).

same_words: 0.7
