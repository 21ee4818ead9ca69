# Auditing a memory
#
# Raise only what its owner would agree is a flaw. Words in quotation marks or backticks are never a cue.
#
# - frontmatter: `name`, `description` or `type` is missing.
# - vague: the description has no word outside `empty_words`, or has fewer than `fewest_terms` words
#   in all, so recall has nothing to go by.
# - relative-date: "yesterday", "by Friday", "next week". It is made absolute only when the memory's
#   own date is known, and never if it is `undatable`.
# - passed-date: every date that follows a `deadline` cue, or comes before a `deadline_after` cue, is
#   in the past. A sentence that tells `history` sets no deadline.
# - one-conversation: the description or the opening sentence is about one `conversation`, or a
#   `share` of all sentences is, and nothing in it is `lasting`.
# - belongs-elsewhere: an instructions file already says it; or a `share` of its sentences is
#   `derivable` from the code or git history (code reads as `X`) and nothing in it is `lasting`.
# - orphan, broken-link: `MEMORY.md` omits a memory, or links to a file that is not there. A link
#   is repointed when exactly one unlisted memory has its title, or a file name that is `renamed` alike.
#
# A learned task summary is a record of one conversation, and a learned lesson quotes tools. Their
# wording is not audited.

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
