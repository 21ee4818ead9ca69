# Noticing a workflow
#
# When `sessions` sessions each run the same `fewest_steps` to `most_steps` commands with success and in
# one order, that may be a skill, and it waits for the user or a model. At least two of the steps must be more than everyday work: tests, builds,
# linters, installs and the `everyday_programs` of `commands` recur in any project without being a procedure.

sessions: 3
fewest_steps: 3
most_steps: 8
