# Telling the user's words from what they pasted
#
# Only the user's own words make a preference, whether plain code or a model finds it.
#
# - Code blocks, tagged blocks and each `machine_line` (quotes, logs, diffs, code) are left out.
# - So is everything from the first mark of a `document`, with the title above it (a title over a long
#   text is itself a mark), and everything after a `lead_in` such as "she wrote:". Of a turn over
#   `document_characters`, only the first line counts.
# - Words inside quotation marks or backticks are kept in a memory, but never open one.

document_characters: 2500
document:
  - '^#{1,6} \S|^\*\*[^*\n]{3,40}\*\*:?\s*$|<!--'
  - '^[^\w\n]*+(description|summary|steps to reproduce|(expected|actual) (behaviou?r|results?|output)|(high|medium|low) severity)[^\w\n]*+$'
  - '\A(?-i:[^a-z\n])[^\n]{15,160}(?<![.!?:,。\s])[ ]*\n(?![\n\s]*([-*•]|\d+[.)]) )(?=[\s\S]{400})'
  - '^(from|subject|author|reporter): '
lead_in:
  - '\b(wrote|said|says|writes|reads|reported|comments?|feedback|review|issue|ticket|output|logs?|error|following|this|fix|schreibt|dice)\s*:(\s|$)'
machine_line:
  - '^\s*(>|\$ |#|//|/\*|[|│⎿⏺●❯]|@@|[+-]{3}|[+-]\s{2,}|\d+\s*[|:→]\s|\[[\w :.-]+\]|\d{4}-\d\d-\d\d[ T]\d)'
  - '^\s*(\w*(error|warning|exception)|warn|info|debug|fatal|hint|panic)\b(\[\w+\])?:|^\s*(traceback|at \S+\(|file ")'
  - '^(\t| {4})|[{};]\s*$|:=|\S\.\w+:\d+'
