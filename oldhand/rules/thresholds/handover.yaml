# Handing over unfinished work
#
# Yesterday's session stopped half-way through SHOP-41. Today's asks for SHOP-41, and is told where the
# work stood, in a note of at most `characters` characters.
#
# A session's work is unfinished if it changed files, and either:
#
# - its last words say what is `left`; or
# - it did not commit, and it broke off or its last test run failed.
#
# The work is handed over when a request names the same `ticket`, or when a new session starts on the same
# branch, unless that is one of the `shared_branches`. oldhand looks at the last `sessions` sessions, and
# takes only the latest that matches.
#
# A first request that `asks` where the work stood gets the latest session, unless that committed with
# nothing left to do.

sessions: 30
characters: 690
shared_branches: main master trunk develop dev HEAD
ticket:
  - '(?-i:\b[A-Z][A-Z]{1,9}-\d+\b)'
  - '(?:#|\b(?:issues?|tickets?)[ /#_-]{0,2})\d+\b'
asks:
  - '\b(where|what)\b.{0,25}\b(le(ave|ft) off|were we|was i)\b'
  - '^\W*(please |let.s )?(continue|resume|carry on|go on|keep going)\W*$'
left:
  - '\bstill (to do|needs?|missing|open|fail)'
  - '\b(left|remains?|remaining)( to (do|be)\b| work\b|:)'
  - '\b(not yet (done|finished|implemented|written)|not (done|finished) yet|unfinished|to.?do:)'
