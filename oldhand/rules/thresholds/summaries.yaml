# Summarising a task
#
# Each session gets one summary, so that a later "do it like last time" can be answered. It has:
#
# - The goal: the opening of the user's request, up to `request_characters`. A greeting such as "hi" is
#   skipped: a request must have at least `fewest_terms` meaningful words, or lead to an edit.
# - The outcome: the last exchange that says something, and the short ones after it. It quotes up to
#   `turn_characters` of the user's words and `outcome_characters` of the agent's. What the agent said
#   before doing more work does not count as its report. The outcome also names any refused call, and says
#   how the last test run ended if nothing was edited after it. It claims no success that the events do
#   not show.
# - The user's later requests.
# - The process: up to `items` things read and commands run, in order.
# - The files that were changed, except scripts that the agent wrote and removed again.
#
# It leaves out a rule that was kept as a memory of its own, and any turn that the user asked not to save,
# with its answer. On a team's server it also leaves out the user's `personal` sentences: those in the
# first person.

fewest_terms: 3
request_characters: 400
outcome_characters: 400
items: 8
turn_characters: 240
personal:
  - '(?<![\w./`-])(i|my|mine|myself|call me|ich|mein\w*|je|mon|yo|soy|eu|я)(?![\w./`-])|\bj[''’]|我|私'
