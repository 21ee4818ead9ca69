# Noticing what recurs
#
# A failure that comes back is worth telling even if nobody has found a fix: say what failed, in how
# many sessions, and give one example. Give no advice.
#
# - Failures have one shape if they break the same rule of a linter in code that the session wrote, or
#   get the same error from a compiler, a program, the shell or the client; or if the user refused the
#   same command, or a tool could not use the same file.
# - A shape has recurred once `sessions` of the last `lately` sessions have hit it. For the very same
#   error message, `sessions_days_apart` will do if they were not all on one day.
# - A linter's rule is counted over the whole `window`, and retired only when it has left that.
# - Anything else must come at one kind of step, and in at least `share` of the sessions that took that step;
#   `refused_share` for a refused command, a file, or one of the `everyday_programs`.
# - It is counted over the last `window` sessions, and retired when
#   `quiet_tries` sessions in a row have taken the step without it.

window: 100
sessions: 3
lately: 20
sessions_days_apart: 2
share: 0.1
refused_share: 0.5
quiet_tries: 25
