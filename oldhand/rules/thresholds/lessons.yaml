# Extracting lessons
#
# `pytest` fails, and then `uv run pytest` passes. That makes a lesson: a failure that another task would
# hit again, with a fix that was proven.
#
# 1. It is proof when a command fails, something changes, and the same job passes within `look_ahead`
#    steps. A different command counts as the fix only if the first does not exist in this project.
# 2. The fix is whatever differs from the last try that showed the error: a wrapper, a flag, a variable,
#    the directory, or up to `setup_steps` steps in between. A step whose output says `nothing_done` does
#    not count.
# 3. If something else changed too, such as a file, the lesson waits until `recurrences` sessions have
#    cured the same error in the same way.
# 4. These are not fixes: running fewer tests, looking at the problem, correcting a typo, switching a
#    check off, editing the code, or anything over `longest_fix` characters. An error that looks like the
#    agent's `own_mistake` is not a trap.
# 5. A lesson never advises a destructive step, or one that the user refused. It never advises against a
#    command that usually works here, or that the instruction files prescribe.
# 6. Each cause gets one lesson, with up to `symptoms_kept` error messages and the fix that was seen most
#    often. If the cause showed in several commands, the lesson names only what they have in common.

look_ahead: 12
recurrences: 2
setup_steps: 3
longest_fix: 280
symptoms_kept: 8
nothing_done:
  - '\balready (satisfied|installed)\b'
own_mistake:
  - '\b(syntax|indentation|tab|name|type|attribute|value|key|index|reference|unboundlocal)error\b'
  - '\b(nomethod|argument)error\b'
  - '\b(syntax error|cannot import name|undefined|unresolved|undeclared|cannot find symbol)\b'
  - '\b(mismatched types|not used|unused|expected)\b'
