# Reading a command's output
#
# A command prints 200 lines, and one of them is "No module named 'shop'". That line is the "symptom": it
# says why the command failed. It can be anywhere in the output.
#
# Lines that are never the symptom:
#
# - `scaffolding`: stack frames and quoted source.
# - A `verdict`, such as "3 failed", which does not say why. It does reveal a failure whose exit status
#   was lost.
# - A runner's `sign_off`, which gives only an exit status or the name of a task.
# - Any line that a successful run also printed, however alarming.
#
# Of the rest, oldhand prefers a line that is labelled as an error, names an `obstacle` or raises an `alarm`.
# Among nested causes it prefers the `deeper` one. A line with none of these words can still be the symptom.
# Warnings and advice (`aside`) come last. The `prefix` that a shell or a logger adds is removed, since it
# differs between machines.
#
# What the output shows:
#
# - `unavailable`: a program could not start.
# - `absent`: the thing that it names is not there.
# - `assertion`: a test ran and failed. That is ordinary work, unless a variable, a flag or a set-up step
#   alone cures it. An assertion made only of `comparing` words could come from any test, so it triggers
#   nothing. Those words are listed without a final s.
# - `progress`: the work really began.
# - `ran_nothing`: the command succeeded, but did nothing.
#
# These are words that many tools use. Do not add one tool's error messages here.

prefix:
  - '^(\S*/)?(ba|z|da)?sh(: line \d+|: ?\d+)?: ?'
  - '^\S+: (line )?\d+: '
  - '^/\S+/(python|node|ruby|perl|php|env)[\d.]*: '
  - "^\\S+:\\d+:in [`'][^']*': "
  - '^(\S+\.\w+|\(\w+\))(:\d+){1,2}: ?'
  - '^\S*makefile:\d+: (\*\*\* )?'
  - '^\[?\d{2,4}[-/:]\d\d[-/:]\d\d[\dT:.,+Z -]*\]? '
  - '^(npm (err!|error)|\[error\]|(?-i:E) |[>#*✗✖×●]+) *'
scaffolding:
  - '^\s*at \S.*[:(]'
  - '^\s*File "'
  - '^\s+(async )?\S+ \(\S+:\d+:\d+\)$'
  - '^\s*(from|#) \S+:\d+'
  - '^\s*(\d+ *)?\|'
  - '^\s*(\d+: +\S+|-->.*|\S+:\d+( \+0x\w+)?)$'
  - '^\s*(raise|throw|return|import|def|except|if) '
  - '^(during handling of|the above exception|require stack|stack backtrace|goroutine \d)'
  - '^\s*(code|errno|syscall|path|name|location|operator|(?-i:[a-z]+[A-Z]\w+)):? \S+,?$'
  - "^\\s*\\S+:\\d+:in [`'][^']*'$"
  - '^\s*failure/error: '
  - '^> \S+@\S+ '
  - '^\s*(\(pass\)|ok |[✓✔√] |--- PASS|=== RUN|\$ )|\bPASSED\b'
  - '^\s*>? *\d* *│'
sign_off:
  - '\bexit(ed)?( with)?( (code|status|value))*:? \(?\d'
  - '^(\S+ ){0,4}(task|run|job|script|command|process|recipe|target|step)s?( \S+){0,3} failed\W*$'
verdict:
  - '^Traceback \(most recent'
  - '\b[1-9]\d* (failed|failing|failures?|errors?|exceptions?)\b'
  - '^\W*fail(ed|ures)?:? [1-9]'
  - '\b(failures|errors)[=:] ?[1-9]'
  - '(?-i:^\W*(FAIL|FAILED|FAILURE)\b|\bFAILED$)'
  - '^\s*not ok \d'
  - '\b(build|compilation|tests?( suite| run)?|command|execution|script \S+) failed\b'
  - '\bexit(ed with)?( (code|status|value))+:? [1-9]'
  - '^g?make(\[\d+\])?: \*\*\* \[.*Error \d+'
  - '\b(could not compile|aborting due to|aborted!|failing tests|a complete log of)'
  - 'failed to run custom build command'
  - '^\W*(what went wrong|failure|failures|error|errors):?$'
  - "^thread .* panicked at \\S+:$"
deeper:
  - '^\s*(caused by:|> )'
aside:
  - '\b\w*warn(ing)?s?\b'
  - '\bdeprecat'
  - '^\W*(note|help|hint|info|debug|notice|try)\b'
  - '\b(run|rerun|re-run) with\b'
  - '\b(for more (info|details|help)|get more help|did you mean|bug report|please report|full trace)'
  - '\(\w*(ignored|ignoring|continuing|harmless|non-?fatal)'
obstacle:
  - "\\b(cannot|can'?t|could ?n[o']t|unable to|failed to|does ?n[o']t|is ?n[o']t|are ?n[o']t)\\b"
  - '\bnot (\w+ )?(found|set|installed|defined|configured|supported|allowed|available|running)\b'
  - '\bno (\w+ ){0,3}(such|named|found|files?|rule|specified|configured|matching|provided)\b'
  - '\b(missing|unknown|unrecogni[sz]ed|unsupported|unresolved|undefined|unbound|unset|invalid)\b'
  - '\b(denied|refus(ed|ing)|required?s?|must|needs?|only|outdated|out of \w+|stale|timed out)\b'
  - '\b(already in use|mismatch|incompatible|too (old|many|long)|usage:)'
alarm:
  - '\w(error|exception)\b'
  - '\b(error|err|fatal|panic(ked)?|abort(ed|ing)?)\b'
  - '(?-i:\bE[A-Z]{5,}\b)'
unavailable:
  - '\bcommand not found\b'
  - ': (not found|permission denied)$'
  - '\bis not recognized as\b'
  - '\bno module named\b'
absent:
  - '\b(not found|no such|missing|unknown|unrecogni[sz]ed|not recognized|no (module|rule|task))\b'
  - "\\b(is not an?|does not exist|(cannot|could not|don't know how to) (find|build))\\b"
  - '\bpermission denied\b'
assertion:
  - 'assert'
  - '\bexpect(ed)?\b'
  - '\b(got|want|actual|received|left|right)\b'
  - '\bcomparisonfailure\b'
comparing: >
  a actual and assert assertion assertionerror assertionfailederror be but deep deeply equal
  equality err_assertion error expect expected failed false falsy got i left nil none not null
  object received right strictly the to tobe toequal true truthy undefined value wa want
progress:
  - '\b[1-9]\d* (tests? )?(passed|passing|completed|examples?|runs?|assertions)\b'
  - '\b(ran|tests? run:|running|pass(ed)?:?) [1-9]'
  - '(?-i:^(ok|OK|PASS)\b|^\s*--- (PASS|FAIL)|BUILD SUCCESS)'
ran_nothing:
  - '\bno tests? (ran|found|were found|to run|executed)\b'
  - '\bno test files\b'
  - '\b(ran|running|collected|tests|found) 0\b'
  - '(^|[^\d.])0 (tests|examples|runs|passing|passed)\b'
  - '\bnothing to be done\b'
  - '(?-i:test NO-SOURCE)'
