# Changing a project's rules
#
# Only ever as a proposal, shown with what it does to a replay of the last `replayed_sessions`.
#
# - Once the user has rejected, approved or reworded `fewest_reactions` memories, show those to a model
#   judge.
# - If `fewest_verdicts` verdicts have come in on memories other than lessons, and a `lopsided` share was
#   unused or hurt, raise the `bar` in `recall` by `bar_step`.

fewest_reactions: 3
lopsided: 0.7
fewest_verdicts: 12
bar_step: 0.05
replayed_sessions: 30
