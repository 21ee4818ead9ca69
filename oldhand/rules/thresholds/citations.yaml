# Memories without triggers, at a tool call
#
# A tool call earns no search. It is matched against the commands and paths that memories cite.
#
# - The words before a code span say how it is meant: as something to `avoid`, as the `moment` for
#   something else, or as what to `do`. A command that has all the words of one of the first two brings
#   the memory up, unless it also fits a fuller span of the third kind, or gives a `NAME=value`
#   that the memory asks for. A span that is the `subject` of a need or a failure is a moment too.
# - So does a command with two of its words in the memory's title, if at most `most_citers` titles have
#   each.
# - An edit brings up a memory that cites the file, or a folder or glob above it. A path that more than
#   `most_citers` memories cite tells nothing, and a memory that cites more than `most_paths` is a map of
#   the project, not a rule about each file.

avoid:
  - '\b(never|not|no|avoid|instead of|rather than|raw|bare|plain)\b'
  - "n['’]t\\b"
  - '\b(nie(mals)?|nicht|statt|nunca|jamais|pas|не|никогда)\b|不|禁|勿'
moment:
  - '\b(before|after|when(ever)?|every|any|for|vor|nach|antes|avant|перед)\b'
do:
  - '\b(use|run|prefer|via|through|with|needs?|requires?|set|pass|always|immer|siempre|toujours)\b|用|走'
subject:
  - '^ ?(needs|requires|must|only works|fails|breaks|hangs|braucht|necesita|需要|必须|必須)'
most_citers: 2
most_paths: 8
