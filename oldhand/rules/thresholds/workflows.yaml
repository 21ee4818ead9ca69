# Noticing a workflow
#
# Three sessions each bump the version, tag it and upload it, in that order. That may be a skill worth
# keeping. It waits until the user or a model accepts it.
#
# For this, `sessions` sessions must each run the same commands successfully, in the same order. There must
# be from `fewest_steps` to `most_steps` of them, and at least two must be more than everyday work. Tests,
# builds, linters, installs and the `everyday_programs` in `commands` are everyday work: they recur in any
# project without being a procedure.

sessions: 3
fewest_steps: 3
most_steps: 8
