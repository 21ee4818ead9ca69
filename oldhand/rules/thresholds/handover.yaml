# Handing over unfinished work
#
# A session's work is unfinished if it changed files and then broke off, or its last test run failed; or if
# its last words say what is `left`. It is handed over to a request that names the same `ticket`, or that
# opens a session on the same branch, unless that is one of the `shared_branches`. Only the latest such
# session counts, of the last `sessions`.
#
# A request that `asks` where the work stood gets the latest session, unless that ended by committing with
# nothing left. The note has at most `characters`.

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
