# Reading a command
#
# `cat setup.py` only looks, `sed -i` edits, and `uv run pytest` runs tests. oldhand sorts each command
# like this, to see what changed between a failure and a pass. In the lists, `git:diff` means `git diff`.
#
# What a command does:
#
# - It looks: it is in `look`, or has one of the `asking_verbs` or `asking_flags`.
# - It edits: it is in `edit`, redirects to a file, or edits in place.
# - It moves files about (`files`), or changes the shell's `environment`.
# - Any other program runs something.
#
# What it runs is read from its opening words: the program and its subcommand. For one of the
# `interpreters` (python x.py) that is the script or module, and for one of the `launchers` (npx jest) the
# program behind it. `transparent` words, such as "time", are skipped.
#
# What it is for:
#
# - `npm test` and `npm run spec` try to do the same job, since their words are in one list of `purposes`.
# - One of the `setup_verbs` prepares for a job. One of the `rewriting` words changes the source.
# - A `destructive` step is never advised.
# - A step with one of the `installing_verbs` and a package's name may be needed only once. A step with
#   one of the `starting_verbs` may take effect later.
# - `everyday_programs` set nothing up. A task of one of the `task_runners` may.
# - `delegating_tools` start another agent, which may change anything unseen.
#
# Flags that are never a fix:
#
# - `cosmetic_flags`, and `cosmetic_in_tests` for a test runner, change only what is printed.
# - `selecting_flags` run less. Their values belong to one task, as file and test names do, so a lesson
#   leaves them out.
# - `bypassing_flags` switch a check off.
#
# `switches` are flags that take no value.

look: >
  [ [[ : ack ag awk basename bat cat cd cmp column comm command cut date df diff dir dirname du
  echo egrep exit false fd fgrep file find free grep head hexdump hostname id jq less ls lsof
  md5sum more netstat nl nproc od pgrep popd printenv printf ps pushd pwd read readlink realpath
  rg sed set sha256sum sleep sort ss stat strings tac tail test tr tree true type uname uniq wait
  wc whereis which whoami xargs xxd yq for case esac fi done
  git:add git:blame git:branch git:diff git:grep git:log git:ls-files git:remote git:rev-parse git:show git:status
  gh:api gh:issue gh:pr gh:run docker:images go:doc go:env pip:freeze cargo:tree gradle:tasks
  gradlew:tasks
edit: >
  apply_patch ed patch tee git:apply git:checkout git:cherry-pick git:merge git:mv
  git:pull git:rebase git:reset git:restore git:revert git:rm git:stash git:switch
files: chmod chown cp ln mkdir mv rm rmdir tar touch unzip
environment: . eval export source ulimit umask unset
transparent: "! { } do elif else exec if nice nohup then time timeout until while"
shells: bash dash sh zsh
interpreters: bash dash java lua node perl php pypy python rscript ruby sh ts-node tsx zsh
launchers: bunx env exec npx pnpx run sudo uvx x xvfb-run
with_subcommands: >
  apt apt-get asdf bazel brew bun bundle cabal cargo compose composer conda corepack dart deno
  docker docker-compose dotnet fnm flutter gem gh git gmake go gradle gradlew hatch helm just
  kubectl make manage.py mise mix mod mvn mvnw ninja npm nvm nx pdm pip pipenv pnpm podman poetry
  pyenv rails rake rbenv rustup sbt sdk service stack submodule swift systemctl task terraform tool turbo
  uv yarn zig
purposes:
  test: >
    check ctest e2e itest jest mocha nextest nox phpunit pytest rspec runtests spec specs test
    tests tox unit unittest verify vitest
  build: assemble build compile javac package rustc tsc
  lint: clippy eslint flake8 lint mypy rubocop ruff typecheck vet
setup_verbs: >
  activate add bootstrap ci clean clear codegen configure create deps download enable fetch fixtures gen
  generate get i init install load migrate prepare rebuild restore seed setup start submodule sync
  tidy up update use vendor
installing_verbs: add get i install require update upgrade
starting_verbs: start up
destructive: >
  chown clean clear dd del delete destroy down drop dropdb erase flush flushall flushdb kill
  killall pkill prune purge remove reset rm rmdir shred stop sudo trash truncate uninstall unlink
  wipe
everyday_programs: git gh glab hg jj svn curl wget kill pkill
task_runners: gradle gradlew just make mage mise rake run task
delegating_tools: agent task spawn_agent runsubagent
rewriting: --fix --write --in-place --autocorrect fmt format gofmt rustfmt black prettier spotless
asking_verbs: help info list logs ls ps show status version view
asking_flags: --help -h --version -version -V --list --dry-run --collect-only
cosmetic_flags: >
  -q -qq -v -vv -vvv --quiet --silent --verbose --verbosity --tb --color --no-color
  --no-header --nocapture --stacktrace --info --debug --console --reporter --format --trace
  --backtrace --failfast --fail-fast --bail --
cosmetic_in_tests: -s -x -xvs -ra -count --lf
selecting_flags: >
  -k -t -g -run -Dtest --tests --grep --example --name --testNamePattern --testPathPattern
  --test-name-pattern --filter --exclude --only --deselect --ignore --exact --skip -skip --message
bypassing_flags:
  - '--(no-verify|force|force-with-lease|insecure|break-system-packages|passWithNoTests)'
  - '-(-|D)\S*(skip\S*(test|check|lint|verif)|(test|check)\S*skip)\S*'
  - '--update-?snapshots?|-f|(?-i:-D)|--(hard|admin|no-gpg-sign|allow-\S+|ignore-\S+)'
  - '\w*(skip|no_?verify|insecure|force|reject_unauthorized|husky)\w*=.*'
switches: >
  --all --all-features --lib --no-daemon --offline --release --runInBand --test --workspace -race
  -short
test_file:
  - '(^|/)test_[^/]*$'
  - '[_.-](test|spec)s?\.\w+$'
  - '(?-i:Tests?)\.\w+$'
read_tools: read view open search grep glob
# The tools and programs that show a file's text, as an agent does before it edits.
showing: read view open cat bat head tail sed nl less
edit_tools: edit write create multiedit apply_patch replace write_file
