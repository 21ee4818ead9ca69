# Making the first memories from a repository
#
# The README links to the team's issue tracker, so `oldhand init` saves where the tracker is. Each such
# memory names the file that it came from. An empty store is better than a guessed one.
#
# oldhand reads up to `most_files` of the project's own `files`, and looks for links to outside `systems`.
# Each system has:
#
# - `address`: a link that matches this points to the system. The matching part is kept.
# - `label`: so does a link that follows these words.
# - `holds` and `when`: what is there, and when to look. The memory says both.
#
# Only the first link to each kind of system is kept, without its query or fragment. Badges, licences,
# single tickets and addresses with credentials are `not_a_system`. An address that is already in an
# instruction file is skipped.
#
# A model also reads these files. Of the last `commits` commits, it reads those that explain something and
# were not reverted.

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
