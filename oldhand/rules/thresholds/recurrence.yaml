# Noticing what recurs
#
# Four sessions have failed the linter's `errcheck` rule. That is worth telling, even with no fix. The
# lesson says what failed and in how many sessions, with one example. It gives no advice.
#
# - Failures count as the same if they break the same linter rule in code that the session wrote, or get
#   the same error from a compiler, a program, the shell or the client. So do refusals of the same command,
#   and a tool's failures to use the same file.
# - A failure has recurred once `sessions` of the last `lately` sessions have hit it. For the very same
#   error message, `sessions_days_apart` sessions are enough, if they were not all on one day.
# - It must also come at one kind of step, and in at least the `share` of the sessions that took that step.
#   That rises to `refused_share` for a refused command, a file, or one of the `everyday_programs` in
#   `commands`.
# - Only the last `window` sessions are counted. The lesson is retired when `quiet_tries` sessions in a
#   row have taken the step without failing.
# - A linter's rule is different, because it stays in force however many sessions obey it. It needs no
#   `share`, is counted over the whole `window`, and is retired only when no session in that broke it.

window: 100
sessions: 3
lately: 20
sessions_days_apart: 2
share: 0.1
refused_share: 0.5
quiet_tries: 25
