# Proposing changes to a project's rules
#
# If most notes go unused, oldhand is telling too much, and proposes to tell less. It never changes a rule
# by itself. A proposal shows what it would have done in the last `replayed_sessions` sessions.
#
# - Once the user has rejected, approved or reworded `fewest_reactions` memories, it proposes showing
#   those to the model as examples.
# - Once there are `fewest_verdicts` verdicts on memories other than lessons, and a `lopsided` share of
#   them are "unused" or "hurt", it proposes raising the `bar` in `recall` by `bar_step`.

fewest_reactions: 3
lopsided: 0.7
fewest_verdicts: 12
bar_step: 0.05
replayed_sessions: 30
