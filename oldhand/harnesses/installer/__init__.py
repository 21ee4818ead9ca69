"""Put oldhand into other programs' files, and take it out again without a trace."""

from oldhand.settings import require_posix

# On Windows the modules here would fail at `import fcntl`, with no word about WSL.
require_posix()
