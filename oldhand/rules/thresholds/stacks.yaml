# Telling stacks apart
#
# A lesson about `npm test` is no use while the agent works on the Go server. A "stack" is a language with
# its tools, and a lesson is not offered for work in another stack.
#
# A lesson belongs to the stack whose `programs` it runs. Failing that, it belongs to the stack of the
# `files` that its session worked on.
#
# A request is in a stack if it gives a path that ends like one of those `files`, or uses one of the
# `names`. `hints` are weaker words. They count only in a project that is known to have several stacks.

stacks:
  python:
    programs: python pypy pip pytest tox nox uv poetry pipenv pdm hatch mypy ruff flake8
    files: .py .pyi .pyx .ipynb pyproject.toml requirements.txt tox.ini
    names: ['\b(python|django|flask|fastapi|pytest|pandas|numpy)\b']
  javascript:
    programs: node npm npx pnpm yarn bun bunx deno jest vitest mocha tsc tsx eslint vite playwright
    files: .js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte .css .scss package.json tsconfig.json
    names:
      - '\b(javascript|typescript|node\.?js|npm|pnpm|vue|svelte|angular|css|tailwind)\b'
      - '\bfront[- ]?end\b'
      - '(?-i:\b(React|JS|TS)\b)'
    hints:
      - '\b(button|modal|dropdown|tooltip|navbar|sidebar|banner|spinner|component|layout|font)s?\b'
      - '\b(ui|browser|dark mode|web app|page|screen)\b'
  go:
    programs: go gofmt golangci-lint gotestsum
    files: .go go.mod go.sum go.work
    names:
      - '\b(golang|goroutines?)\b'
      - '(?<=[a-z,] )(?-i:Go)\b'
      - '\bgo (test|build|vet|service|module|package|code|backend)\b'
  rust:
    programs: cargo rustc rustup
    files: .rs cargo.toml cargo.lock
    names: ['\b(rust|clippy)\b']
    hints: ['\b(crate|cargo)\b']
  jvm:
    programs: java javac gradle gradlew mvn mvnw kotlinc sbt
    files: .java .kt .kts .scala .groovy .gradle pom.xml
    names: ['\b(java|kotlin|scala|gradle|maven|junit|spring boot)\b']
  ruby:
    programs: ruby bundle rake rails rspec gem rubocop
    files: .rb .rake .erb .gemspec gemfile rakefile
    names: ['\b(ruby|rails|rspec)\b']
  dotnet:
    programs: dotnet msbuild
    files: .cs .fs .csproj .sln
    names: ['\bC#', '\b(dotnet|nuget)\b']
  native:
    programs: cc gcc g++ clang clang++ cmake ctest meson
    files: .c .h .cc .cpp .hpp cmakelists.txt
    names: ['\bC\+\+', '\bcmake\b']
  php:
    programs: php composer phpunit
    files: .php composer.json
    names: ['\b(php|laravel|symfony)\b']
  perl:
    programs: perl prove cpanm
    files: .pl .pm cpanfile
    names: ['\bperl\b']
  swift:
    programs: swift xcodebuild
    files: .swift
    names: ['\b(swiftui|xcode)\b']
  elixir:
    programs: mix elixir
    files: .ex .exs
    names: ['\belixir\b']
  dart:
    programs: dart flutter
    files: .dart pubspec.yaml
    names: ['\bflutter\b']
