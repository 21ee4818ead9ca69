# Deciding what to inject
#
# A note stays in every later request of the session, so when in doubt oldhand says nothing.
# docs/recall.md has more examples.
#
# At the start of a context
# -------------------------
# "Write commit messages in English" matters in almost any task, so it is told at the start: it "stands".
# First come the memories marked `always` and those about the user. Standing rules then fill the list up
# to `standing_rules` notes. All these share `tokens_priming` tokens with the common traps below, for
# which up to half is kept.
#
# A rule's "need" is the number of sessions that said it, broke it or were helped by it. A session's
# weight halves with every `standing_half_life` sessions after it. The most needed come first.
#
# - A rule that is not tied to a command, path or act stands if the project has at most `standing_rules`
#   rules, or if its need is over `recurring_weight`.
# - A memory stands if a model found that most sessions need it. That adds `recurring_weight` to its need.
# - Any other memory with cues stands if they keep coming too late. Only the sessions that said it again
#   or broke it count here, and their weight must be over `recurring_weight`.
# - Without a model's brief, the rule must fit in `standing_characters`.
#
# Lessons
# -------
# A note that comes with `go test` is read only after the command has run. So a lesson may come earlier.
#
# 1. Ahead of time, if the trap is common.
#    - Common means that `common_share` of the last `window` sessions in its scope hit the trap, or were
#      told the fix and used it. A new lesson starts out as common.
#    - It comes with the request, the first reading of code or the first edit. oldhand picks the earliest
#      after which a `likely` share of sessions took the risky step. Failing that it picks the likeliest,
#      if that reaches `least_likely`. In `in_time_share` of the sessions that took the step, the moment
#      must have come before it. A session's weight halves with every `half_life` sessions after it.
#    - It stops when `patience` sessions have taken the step unharmed, plus `patience_per_hit` more for
#      each session that hit the trap or used the fix.
#    - These notes share `tokens_ahead` tokens in a context.
#    - A request may not say which part of the project it is about. oldhand then assumes the part where
#      `usual_share` of the work happens. Failing that, it goes by past tasks whose similarity is at least
#      `neighbour`. Failing that too, it waits until a file or a command shows the part.
# 2. With an edit, for a linter's rule that `rule_sessions` sessions broke. If the offending lines had
#    words in common, it comes with the first edit that adds them. Otherwise it comes with the first edit
#    in that language. For that it must be one of the `rules_for_any_edit` rules broken most, and
#    `rule_share` of the sessions that edit the language must have broken it.
# 3. With a plan, a file or a command that matches it, unless that command usually does no harm or already
#    follows the advice.
# 4. With the failure, when its error shows.
#
# When to search
# --------------
# Each kind of event has an `attention` score. An event starts a search only if it brings something new,
# and scores at least as high as anything searched for since the last request.
#
# oldhand first fetches any memory that the request names (direct), then searches once (shallow). It goes
# through the topic tree if the request `asks_for_topic`. It searches deep if the request `looks_back`, or
# if nothing applied and the text is too long for one search.
#
# It makes at most `rounds` searches for an event. While the hook waits it has `local_seconds`, and leaves
# deep and topic searches for afterwards.
#
# What is close enough
# --------------------
# A memory's "fit" is the cosine similarity of its best passage, plus 0.1 for each rare word in common. The
# best memory is told if its fit reaches the `bar`, or `bar_without_embeddings` when searching by words
# only. Another is told too if it passes the bar by `runner_up`, and is at most that far behind the best.
#
# The bar is:
#
# - higher by `question` if the request is a question;
# - higher by `age` for each of a project fact's first two years;
# - higher or lower by up to `effect`, by how often the memory has helped;
# - higher by `cued` for a memory with cues, since they give it more ways to match by chance. It is higher
#   by a further `cued_step` if the search is for a to-do or a failure, not a request or a plan.
#
# A plan that already follows a memory does not get it.
#
# A past task needs a similarity of `similar_task`, which means nearly the same request. A routine request
# brings none. If the user looks back ("like last time"), `similar_task_asked_for` is enough.
#
# When to ask a model
# -------------------
# With a bar of 0.6, a fit of 0.55 is a close call. A model is asked if the best fit is under the bar by
# less than the share `near_miss` of it, or over it by less than the share `sure_hit`. The model has
# `model_seconds` and `model_tokens`. Anything with an attention score under `least_attention` is dropped.
#
# How much is told
# ----------------
# A memory with a brief is told as that brief. But a fact that a search found is told whole, if it has at
# most `whole_characters`. A memory without a brief is cut to the passage that matches, if it is longer
# than `note_characters`. For a learned rule, fact or skill, that limit is `learned_characters`.

window: 40
common_share: 0.05
patience: 3
patience_per_hit: 1
half_life: 6
rule_sessions: 3
rules_for_any_edit: 3
rule_share: 0.1
likely: 0.7
least_likely: 0.35
in_time_share: 0.6
usual_share: 0.8
neighbour: 0.25
tokens_ahead: 200
tokens_priming: 250
standing_rules: 8
standing_characters: 320
standing_half_life: 20
recurring_weight: 1.2
whole_characters: 600
note_characters: 800
learned_characters: 1700
attention: {task: 0.5, plan: 0.6, todo: 0.6, tool_failure: 0.7, task_failed: 0.8}
least_attention: 0.3
rounds: 4
local_seconds: 0.3
model_seconds: 120
model_tokens: 12000
bar: 0.6
bar_without_embeddings: 0.33
near_miss: 0.4
sure_hit: 0.3
question: 0.1
cued: 0.05
cued_step: 0.08
effect: 0.15
age: 0.02
runner_up: 0.35
similar_task: 0.85
similar_task_asked_for: 0.4
looks_back:
  - '\b(like|as|what|how|same way) (we|you) (did|fixed|handled|solved)\b'
  - '\b(last time|the other day|same as (yesterday|last week)|where (we|you) left off)\b'
  - '上次|前回|wie letztes mal|la última vez|la dernière fois'
asks_for_topic:
  - '\bwhat do (we|you) (know|remember) (about|on|of)\b'
  - '\b(what are|list|remind me of|tell me) (all )?(our|the|my) (conventions|rules|guidelines|notes|decisions) (for|on|about|around)\b'
