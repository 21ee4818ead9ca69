# Telling a rule one step before its act
#
# "Run `cargo fmt` before you push" is no use after the push. So it is told at `git add` or `git commit`.
#
# A model says which act a rule is about. Without a model, each act's `words` decide. An act has:
#
# - `words`: a rule whose description has these is about this act.
# - `after`: commands that usually come just before the act. The rule is told at one of them, if the
#   session has edited something or the request used the act's `words`.
# - `commands`: the act itself. The rule is told here at the latest.
# - `verbs`: running a program or task named with one of these also counts as the act.
#
# The words alone bring up nothing: "how many commits?" is not a commit. A request to do the act finds
# its rules by search, as any other request does.

acts:
  commit:
    words: ['\bcommit(s|ted|ting)?\b']
    after: [git status, git diff]
    commands: [git add, git commit, jj commit, hg commit]
  push:
    words: ['\bpush(es|ed|ing)?\b', '\b(pull|merge) requests?\b', '\bPRs?\b']
    after: [git add, git commit]
    commands: [git push, gh pr create, glab mr create]
  release:
    words: ['\b(release|publish|deploy)(s|es|d|ed|ing)?\b']
    verbs: release publish deploy
  migrate:
    words: ['\bmigrat(e|es|ed|ing|ions?)\b']
    verbs: migrate makemigrations alembic
