# Summarising a task
#
# Each session gets one summary: the goal, the outcome, the later requests, the process and the files.
#
# - The goal is the user's request in their own opening words, up to `request_characters`. Skip a
#   greeting: a request has at least `fewest_terms` telling words, or led to an edit.
# - The process names up to `items` things read and commands run, in order.
# - The files are those changed, without the scripts that the agent wrote and removed again.
# - The outcome quotes the last exchange that says something, and the short ones after it: up to
#   `turn_characters` of the user's words and `outcome_characters` of the agent's. Words that the agent
#   said before more work are no report. It names a refused call, and how the last test run ended if
#   nothing was edited after it. Claim no success that the events do not show.
# - Leave out a rule that was kept as a memory, and a turn that is not to be saved, with its answer.
# - On a team's server, leave out each sentence of the user's that is `personal`: in the first person.

fewest_terms: 3
request_characters: 400
outcome_characters: 400
items: 8
turn_characters: 240
personal:
  - '(?<![\w./`-])(i|my|mine|myself|call me|ich|mein\w*|je|mon|yo|soy|eu|я)(?![\w./`-])|\bj[''’]|我|私'
