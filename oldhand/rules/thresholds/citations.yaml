# Matching a tool call to memories that have no triggers
#
# A memory says "Never run `git push --force`". It comes up at that command, without a trigger. A tool
# call starts no search; it is only matched against the commands and paths that memories mention.
#
# The words around a quoted command say how it is meant:
#
# - `avoid`, before it: "never `git push --force`".
# - `moment`, before it: "before `git push`, format the code".
# - `subject`, after it: "`make firmware` needs a board". This counts as a moment too.
# - `do`, before it: "use `pnpm install`".
#
# A memory comes up when the agent:
#
# - runs a command that has all the words of one to avoid, or of a moment. It does not come up if the
#   command already follows it: by fitting a fuller `do` command, or by giving a NAME=value that the
#   memory asks for.
# - runs a command with two words that are in the memory's title, if each of those words is in at most
#   `most_citers` titles.
# - edits a file that the memory mentions, by name, folder or glob. A path is ignored if more than
#   `most_citers` memories mention it. A memory is ignored if it mentions more than `most_paths` paths,
#   since it is then a map of the project, not a rule about each file.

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
