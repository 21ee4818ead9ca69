# Telling the user's words from what they pasted
#
# The user pastes an issue that says "always use tabs". That is not their rule. Only their own words make
# a preference, with or without a model. So these parts of a message are left out:
#
# - code blocks, tagged blocks, and each `machine_line`: quotes, logs, diffs and code;
# - everything from the first sign of a `document`, and the title above it. A title over a long text is
#   such a sign by itself;
# - everything after a `lead_in`, such as "she wrote:";
# - all but the first line, if the message is longer than `document_characters`.
#
# Words inside quotation marks or backticks may be part of a memory, but an "always" there never starts one.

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
