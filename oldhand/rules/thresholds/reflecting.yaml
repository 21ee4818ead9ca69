# What a model's reflection may cost
#
# A model that keeps calling tools and never finishes must not spend the day's tokens. So:
#
# - One run reads up to `batch_tokens` of session digests, or less if the model's window is small.
# - If the model has not finished after `rounds` replies or `run_tokens`, none of its changes is kept. The
#   sessions are tried again later.
# - The model gets `corrections` further replies to mend a wrong tool call. After that the call is dropped.
# - A new check is tried on the last `sessions_tried` sessions, to show the model what it would catch.
# - After a session, at most `cue_requests` conversations are spent on writing cues. `oldhand reflect` goes
#   on until every memory has them.
#
# A rule that keeps coming up belongs in the instruction file. It is offered as a line for that file if
# `instruct_share` of the last `instruct_sessions` sessions said it, broke it or were helped by it.

batch_tokens: 14000
rounds: 6
corrections: 2
run_tokens: 120000
sessions_tried: 40
cue_requests: 2
instruct_sessions: 10
instruct_share: 0.6
