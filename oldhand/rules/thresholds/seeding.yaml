# Seeding memory from a repository
#
# Seed only from evidence, and name it. An empty store is better than a guessed one.
#
# Outside systems. Read up to `most_files` of the project's own `files`. A link points to one of the
# `systems` if it matches its `address` (the matching part is kept), or if the words before it match its
# `label`. Keep the first of each kind, with what it `holds` and `when` to look there. Queries and
# fragments are dropped. Badges, licences, single tickets and addresses with credentials are
# `not_a_system`.
#
# Decisions. Of the last `commits`, keep up to `most_decisions` whose subject states a `choice`, or
# whose body states a `policy`, and that give a `reason` (kept up to `why_characters`). Leave out
# `routine` work and whatever was reverted. When two share `same_topic` of their words, `light_words`
# aside, the newer stands. Sentences that are `personal`, or name one of the authors (`not_names`
# aside), are never quoted.
#
# Skip an address that an instructions file holds, and a decision of whose words one of its paragraphs
# has the share `already_said`.

files:
  - '^(\.github/|docs?/)?(readme|contributing|developing|development|hacking|support|operations|runbook|oncall)(\.(md|rst|txt|adoc))?$'
  - '^(pyproject\.toml|setup\.cfg|package\.json|cargo\.toml|composer\.json|mkdocs\.ya?ml|catalog-info\.ya?ml|[\w-]+\.gemspec)$'
  - '^\.github/issue_template/config\.ya?ml$'
most_files: 30
not_a_system:
  - 'badge|shields\.io|\.(svg|png|jpe?g|gif)$|licen[cs]e|webhook|hooks\.|ingest\.|[{}$<>]|@'
  - '//(localhost|127\.|0\.0\.0\.0)'
  - '/(issues|pull|merge_requests)/\d+'
systems:
  issue-tracker:
    holds: Issues are tracked
    when: When a ticket is mentioned, or to look for a known bug
    address:
      - '^https?://[\w.-]+\.atlassian\.net/(browse/[a-z0-9]+|jira/[\w/]+)'
      - '^https?://linear\.app/[\w-]+(/(team|project)/[\w-]+)?'
      - '^https?://(jira|youtrack|bugzilla|redmine)\.[\w.-]+(/browse/[a-z0-9]+)?'
    label: ['\b((issue|bug)[ _-]?tracker|report (a |any )?(bugs?|issues?)|(issues|bugs|tickets) (are|go|live))\b', '^\W*(issues|bugs|tracker)\W*(url\W*)?$']
  ci:
    holds: CI runs
    when: When a build fails, or to see what runs on a change
    address:
      - '^https?://(buildkite\.com/[\w-]+/[\w-]+|(app\.)?circleci\.com/(pipelines|gh)/[\w./-]+|jenkins\.[\w.-]+[\w/-]*)'
    label: ['\b(ci|builds?|pipelines?) (runs?|is|are|lives?) (on|at|in)\b', '^\W*ci\W*$']
  docs-site:
    holds: The documentation is
    when: When a change needs documenting, or to see what users are told
    address: ['^https?://[\w.-]+\.atlassian\.net/wiki/spaces/\w+']
    label: ['^\W*((full|the|our|read the) )*(documentation|docs|site_url)( (is|are|lives?|site|available|hosted|published|at|on))*\W*$']
  dashboard:
    holds: Dashboards are
    when: When a change bears on latency, load or an incident
    address:
      - '^https?://((grafana|kibana)\.(?!com\b)[\w.-]+|[\w-]+\.grafana\.net|app\.datadoghq\.\w+|ui\.honeycomb\.io)[\w/-]*'
    label: ['\bdashboards?( (is|are|lives?|at))*\W*$']
  error-tracking:
    holds: Errors are tracked
    when: When looking into a failure in production
    address:
      - '^https?://((?!docs\.|www\.|blog\.)[\w-]+\.sentry\.io|sentry\.io/organizations|sentry\.(?!io\b)[\w.-]+|app\.(rollbar|bugsnag)\.com)[\w/-]*'
  chat:
    holds: The project's chat is
    when: When the user needs to ask the maintainers, or mentions a discussion
    address:
      - '^https?://((?!api\.|join\.)[\w-]+\.slack\.com|[\w-]+\.zulipchat\.com|(app\.)?gitter\.im/|discord\.(gg/|com/(invite|channels)/))[\w/-]*'
commits: 2000
most_decisions: 15
choice:
  - '^(switch|migrate)\b.*\bto\b|^replace\b.+\b(with|by)\b|^(use|keep|store)\b.+\b(instead of|rather than|not)\b'
  - '^(adopt|standardi[sz]e|prefer|require|forbid|ban|deprecate|pin|stop (using|supporting)|drop\b.*\bsupport|always|never)\b'
  - '^(use|move\b.+\bto) (?-i:[A-Z])|^use \S+ (for|as|everywhere)\b|^store\b.+\b(as|in)\b|\bin favou?r of\b'
policy:
  - '\b(we (have )?(decided|chose|agreed)|from now on|going forward|by policy)\b'
reason:
  - '\b(because|since(?! (then|last|v?\d))|so that|otherwise|to avoid|to prevent|due to|reason|rationale)\b|, so\b|^why:'
  - '\b(cannot|can''t|no longer|unmaintained|end.of.life|too (slow|large|many)|faster|slower|breaks?|broke|loses?|lost|lacks?|caused?)\b'
routine:
  - '^(fix(es|ed)?|bug(fix)?|hotfix|fixup|squash|wip|bump|merge|release|revert|docs?|style)\b'
  - '\b(typo|for now|temporar(y|ily)|workaround|experiment|whitespace|off-by-one|crash(es)?|regression)\b'
personal:
  - '[\w.+-]+@[\w-]+\.\w|(?<![\w`])@[\w-]+(?![\w/-])|\b(thanks|thank you|kudos)\b'
  - '\b(reported|suggested|requested|reviewed|asked|spotted|agreed|discussed) (by|with)\b|\b(?-i:[A-Z][a-z]+) (said|asked|suggested|wants|prefers)\b'
not_names: admin bot dev developer root team test tester the user
light_words: >-
  adopt all always back ban deprecate drop forbid instead keep migrate move never not over pin prefer
  rather replace require standardise standardize stop store support switch than use using
same_topic: 0.5
already_said: 0.7
why_characters: 320
