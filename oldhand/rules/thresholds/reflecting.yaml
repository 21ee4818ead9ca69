# What a model's reflection may cost
#
# One run reads digests of up to `batch_tokens`, or as much as the model's window allows. If the model
# has not finished after `rounds` replies or `run_tokens`, nothing of the run is kept and its sessions
# stay due. Calls that are still wrong after `corrections` further replies are dropped.
#
# A check is tried on the last `sessions_tried`. After a session, cues are written for as many memories as
# `cue_requests` hold; `oldhand reflect` writes them all.
#
# A rule that `instruct_share` of the last `instruct_sessions` said, broke or were helped by is offered as a
# line for the instruction file.

batch_tokens: 14000
rounds: 6
corrections: 2
run_tokens: 120000
sessions_tried: 40
cue_requests: 2
instruct_sessions: 10
instruct_share: 0.6
