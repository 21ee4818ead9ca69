# Auditing a memory
#
# A memory says "the freeze ends next week". A month later that misleads, so `oldhand audit` reports it.
# It reports only what the memory's owner would agree is a flaw. The patterns below are never matched
# against words in quotation marks or backticks.
#
# - frontmatter: `name`, `description` or `type` is missing.
# - vague: a description such as "misc notes" gives recall nothing to go by. It has only `empty_words`,
#   or fewer than `fewest_terms` words in all.
# - relative-date: "yesterday", "by Friday", "next week". This is turned into a date only if the memory's
#   own date is known, and never if the phrase is `undatable`, such as "the other day".
# - passed-date: all of the memory's deadlines are in the past. A deadline is a date that follows a
#   `deadline` phrase, or comes before a `deadline_after` phrase. A sentence with a `history` word is
#   about the past, and sets no deadline.
# - one-conversation: "I am currently debugging the cart". A `conversation` phrase is in the description,
#   the opening sentence or a `share` of all sentences, and the memory has no `lasting` word.
# - belongs-elsewhere: an instruction file already says it. Or a `share` of its sentences is `derivable`
#   from the code or git's history, and it has no `lasting` word. In these patterns, X stands for any
#   piece of code.
# - orphan: `MEMORY.md` leaves out a memory.
# - broken-link: `MEMORY.md` links to a file that is not there. The link is mended if exactly one
#   unlisted memory has its title, or has a file name whose likeness (0 to 1) is at least `renamed`.
#
# The wording of learned task summaries and lessons is not audited. A summary is meant to be about one
# conversation, and a lesson quotes the output of tools.

empty_words: >-
  about additional all context detail details feedback few general good important info information
  know learned learning learnings lesson lessons md memories memory misc miscellaneous new note notes
  other preference preferences project random reference related remember repo repository rule rules
  session several some stuff summary tbd thing things tip tips todo untitled update updates useful
  user various work description here
fewest_terms: 2
undatable:
  - '\b(the other day|a (few|couple of) (days|weeks) ago|(last|this|next) sprint|this (morning|afternoon)|last night)\b'
deadline:
  - '\b(until|till|through|due( on| by)?|expires?( on)?|ends( on)?|no later than|bis)( the| end of)?( \w+day,?)? $'
  - '\b(deadline|freeze|cut-?off)( \w+){0,2}:?( \w+day,?)? $'
  - '\b(must|needs? to|has to|have to|should|will|ships?|finish|don''t|do not)\b[^;]{0,80}\b(by|before)( \w+day,?)? $'
  - '\b(scheduled|planned) for( \w+day,?)? $|截止\S{0,3} ?$'
deadline_after:
  - '^ (is the )?(deadline|cut-?off)\b'
history:
  - '\b(was|were|had|did|used|ran|lasted|worked|took|missed|ended|lifted|expired|passed|created|written|issued|older|since)\b'
lasting:
  - '\b(always|never|whenever|every|must|prefers?|from now on|because|don''t|do not)\b|\bwhy:'
conversation:
  - '\b(this|the current|today''s|our) (conversation|chat)\b|\b(in|during|for) (this|the current|today''s) (session|task)\b'
  - '^(I|we)(''m|''re| am| are) (currently |now |still )?(working on|debugging|investigating|in the middle of|looking (at|into))\b'
  - '^(currently (working on|debugging|investigating)|current task|(the )?user (just )?asked (me )?(to|for|about))\b'
  - '\b(left off|as discussed above|so far (I|we))\b|^(I|we) just\b|这次对话|本次会话'
derivable:
  - '^(commit [0-9a-f]{7,40}|[0-9a-f]{7,40}:?) \w|^(recent|latest) (commits|changes):?$|\b(was|were) (added|changed|fixed|merged) in (commit )?([0-9a-f]{7,40}|X)\W*$'
  - '^(the )?((function|class|method|file|module|folder|directory) )?X( (function|class|method|file|module|folder|directory))? (is defined in|defines|contains|exports|imports|calls|takes|returns)\b'
share: 0.6
renamed: 0.8
