# Telling a rule one step before its act
#
# A model says which act a rule is about. Without one, a rule is about each act whose `words` are in its
# description. It is told at a command of `after`, once the session has edited something or the request
# has used those words; and at the latest with the act, which is one of `commands`, or a program or task
# named with one of `verbs`. The words alone bring nothing: "how many commits?" is no act. A request for
# the act finds its rules by search, like any other.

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
