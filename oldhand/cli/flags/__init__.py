"""Each command's name, help and flags. They import no work, so that `--help` is instant."""
