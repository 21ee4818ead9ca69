# Checking what a memory mentions
#
# A memory says to run `scripts/build.sh`, and that file has been deleted. The memory is now stale.
#
# That holds only if the thing once existed here, and is now gone from the working tree. It must have been
# seen in the last `commits` commits of this branch, or at an earlier check.
#
# What is checked:
#
# - Paths that git tracks. Ignored and untracked files come and go, so they do not count. Outside git,
#   neither do files in `generated` folders.
# - Symbols: names in backticks that look like code. A symbol is the project's own if a line matches
#   `definition`, whose group captures the name. It is gone when no code mentions it any more. A mention
#   does not count in a `comment`, a `not_code` file, or a file over `file_bytes`.
# - Commands: scripts, by their path, and the targets of `runners` such as make. A runner's `call` finds the
#   target in a command, and its `definition` finds it in one of the runner's `files`.
#
# Switching branches retires nothing. Something that this branch never had is gone only if no other branch
# has it either. If there are more than `branches` branches, or a step takes over `seconds`, oldhand cannot
# tell, and the memory stays.
#
# Renames are followed, through up to `renames` in a row. For files and folders, git finds them. A symbol
# or a target was renamed if its defining line changed in nothing but the name.
#
# Some mentions never make a memory stale:
#
# - "`old.py` was removed". What the memory itself says is gone is not checked. `removed_before` and
#   `removed_after` match the words before and after it in its clause, where X stands for any other code.
# - "Never run `old.sh`". What the memory warns against (`warned_before`, `warned_after`) only follows
#   renames. So do its triggers, a lesson's error message and a past task's files.

seconds: 20
commits: 5000
branches: 100
renames: 4
file_bytes: 1000000
generated: >-
  .git .venv venv node_modules __pycache__ .tox .cache .next .mypy_cache .pytest_cache
  .ruff_cache build dist target out coverage tmp
not_code:
  - '\.(md|mdx|rst|txt|adoc|lock|log|map|svg|jsonl|csv|snap|patch|diff)$|-lock\.\w+$|\.min\.js$'
  - '(^|/)(?-i:CHANGE\w*|NEWS|HISTORY|README|LICEN[CS]E)$'
comment:
  - '^[ \t]*(#(?!define)|//|/\*|\* |-- ).*'
definition:
  - '\b(?:def|class|function\*?|fn|func(?: \([^)\n]{0,80}\))?|type|interface|struct|enum|trait|module|const|let|var|val|fun|define) +(\w+)'
  - '^(?:export +)?(\w+) *(?::[^=\n]{1,80})?=(?!=)'
  - '^[ \t]*(?:[\w<>\[\]*,]{1,60} +){0,5}\*?(\w+)\([^()\n]{0,200}\)[\w :<>,\[\]]{0,80}\{'
runners:
  package:
    call:
      - '\b(?:npm|pnpm|yarn|bun) run(?:-script)?(?: -s| --silent)? (\w[\w:.-]*)'
      - '\bnpm (test|start)\b'
      - '\b(?:pnpm|yarn) (?!(?:run|install|add|remove|exec|dlx|up|update|upgrade|version|publish|pack|audit|link|why|workspaces?)(?![\w:-]))(\w[\w:.-]*)'
    files: ['(^|/)package\.json$']
    definition: ['"([\w:.-]+)" *: *"']
  composer:
    call: ['\bcomposer (?:run(?:-script)? )?(\w[\w:.-]*)']
    files: ['(^|/)composer\.json$']
    definition: ['"([\w:.-]+)" *: *["\[]']
  make:
    call: ['\bmake(?: -[Cf] \S+| -j ?\d+| -[\w-]+| \w+=\S*){0,6} (\w[\w./-]*)(?![\w=])']
    files: ['(^|/)(gnu)?makefile[\w.]*$|\.mk$']
    definition: ['^([\w%][\w%./ -]{0,200}):(?!:?=)']
  just:
    call: ['\bjust (\w[\w-]*)']
    files: ['(^|/)\.?justfile$|\.just$']
    definition: ['^alias +([\w-]+)', '^@?([\w-]+)[^:\n]{0,200}:(?!=)']
  task:
    call: ['\btask (\w[\w-]*)(?![\w:-])']
    files: ['(^|/)taskfile[\w.]*\.ya?ml$']
    definition: ['^  ([\w-]+):']
  rake:
    call: ['\brake (?:\w+:)*(\w+)']
    files: ['(^|/)rakefile$|\.rake$']
    definition: ['\btask[ (]+[:"'']?(\w+)']
removed_before:
  - '\b(removed|deleted|dropped|retired|replace[sd]|renamed|moved|formerly|previously|used to( \w+)?|no longer( \w+)?|there is no|there''s no|the (old|former))( (the|our|old|from|in|file|script|folder|function|X,?|and|or))* $'
removed_after:
  - '^( \S+){0,3}? (was|were|is|are|has been|have been|got) (\w+ )?(removed|deleted|dropped|retired|replaced|renamed|moved|gone)\b'
  - '^( \S+){0,2}? \(?(no longer exists?|does(n''t| not) exist|deleted|removed|became|used to)\b'
  - '^ ?(→|->|已删除|已刪除|已移除)'
warned_before:
  - '\b(not|never|don''t|avoid|instead of|rather than|stop using|leave out)(?! (forget|skip|without))( (?!without|before|until|unless|use\b|but\b)[\w-]+){0,3}( use)?( (the|plain|bare|X,?|or))* $'
  - '(不要|不准|别|勿)\S{0,4} ?$'
warned_after:
  - '^( alone| by itself)? (fails|breaks|hangs|crashes|is (broken|deprecated)|does(n''t| not) work)\b'
