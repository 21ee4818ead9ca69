# Extracting lessons
#
# A lesson is a failure that another task would hit again, with a fix that was proven.
#
# 1. Proof is that a check fails, something changes, and the same check passes within `look_ahead`
#    steps. Another command is the fix only if the first does not exist here.
# 2. The fix is what differs from the last try that showed the symptom: a wrapper, a flag, a variable,
#    the directory, or up to `setup_steps` steps in between (not those that report `nothing_done`).
# 3. If something else changed too, such as a file, it waits until `recurrences` sessions have cured
#    the same symptom in the same way.
# 4. These are no fixes: a narrower run, a look at the problem, a corrected typo, a check switched off,
#    an edit to the code, and a way round of over `longest_fix` characters. The agent's `own_mistake`
#    is no trap.
# 5. Never advise a destructive step or one that the user refused. Never advise against a command that
#    usually works here, or that the instruction files prescribe.
# 6. One cause is one lesson, with up to `symptoms_kept` symptoms and the fix seen most often. If it
#    showed in several commands, say only what they share.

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
