# Comparing two memories
#
# Without a model, only the words are compared.
#
# - Two memories are duplicates if one says all that the other does, in the same order, with the same
#   negations and figures, and that is `same_words` of what it says. They conflict if their words are
#   the same but for a negation or a figure.
# - Two rules that the user stated outright are also taken to conflict if they share `same_words` of
#   their words, or one has all the other's. Only the newer is told, and the pair goes to review.
# - All else is distinct. Whether other wordings mean the same is for a model (see `relating`).

same_words: 0.7
