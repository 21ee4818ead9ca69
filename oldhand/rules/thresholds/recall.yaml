# Deciding what to inject
#
# Silence is the default: injected text stays in every later request.
#
# Priming. A context opens with the memories marked `always` and those about the user, and then with
# standing rules until there are `standing_rules` in all. With the common traps below, these have
# `tokens_priming`; up to half of that is kept for the traps.
#
# A rule stands if the project has no more rules than that, if a model found that most sessions need it,
# or if its *need* is over `recurring_weight`. Its need is the number of sessions that said it, broke it or
# were helped by it, each counting half as much as one `standing_half_life` sessions later. The model's
# word adds `recurring_weight`. Without a brief, the rule must be stated in `standing_characters`.
#
# Lessons come at one of three moments.
#
# - *Ahead*, if the trap is common: in at least `common_share` of the last `window` sessions in its
#   scope, the agent hit it, or was told and used the fix. A new lesson starts out common. It stops
#   being told once `patience` sessions, and `patience_per_hit` more for each that met it, have come
#   near it unharmed. It comes with the request, the first reading of code or the first edit: the
#   earliest after which a `likely` share of sessions took its step, or else the likeliest, if that
#   reaches `least_likely`. That moment must precede the step in `in_time_share` of the sessions, each
#   of which counts half as much as one `half_life` sessions later. These notes share `tokens_ahead`
#   a context. If the request does not say which part of the project it is about,
#   go by where `usual_share` of the work happens, then by past tasks at least as similar as
#   `neighbour`; failing that, wait until a file or a command shows it.
# - *With an edit*, for a linter's rule that `rule_sessions` sessions broke: the first edit that adds
#   the words which the offending lines shared. If they shared none, the first edit in that language,
#   but only for the `rules_for_any_edit` that were broken most, by `rule_share` of such sessions or more.
# - *When a plan, a file or a command comes near*, unless that command usually does no harm, or
#   already follows the advice.
# - *With the failure*, when its symptom shows.
#
# Other memories are searched for when an event's `attention` reaches the task's high mark with
# something new. The local judge fetches a memory that the request names (direct), then searches once
# (shallow). It walks the tree if the request `asks_for_topic`. It searches deep if the request
# `looks_back`, or if nothing applied and the text is longer than one search reads.
#
# A memory's *fit* is the cosine of its best passage plus 0.1 for each rare word in common. The best one
# is injected if it reaches the `bar` (or `bar_without_embeddings`), and others if they pass it by
# `runner_up` and are no further than that behind the best. The bar is higher by `question` for a question, and by `age` for each of a project fact's
# first two years. It moves by up to `effect` with how often the memory has helped. A plan that already
# follows a memory does not get it. Cues give a memory more ways to look near, so its bar is higher by `cued`,
# and by `cued_step` more when the search is for a to-do or a failure and not for a request or a plan.
#
# A past task must be as similar as `similar_task`: all but the same request, and no routine one. If the user looks back,
# `similar_task_asked_for` will do.
#
# A pass makes at most `rounds` searches. Inside a hook it has `local_seconds`, and leaves deep and topics
# for afterwards. A model is asked if the best fit is under the bar by less than the share `near_miss`
# of it, or over it by less than `sure_hit`. Its pass has `model_seconds` and `model_tokens`, and drops attention under
# `least_attention`.
#
# A memory with a brief is told by that, unless a search or its error brought it up and it has no more than
# `whole_characters`. Without one, a memory longer than `note_characters` is cut to the passage that fits;
# for a learned one the limit is `learned_characters`.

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
