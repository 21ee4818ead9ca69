"""From a failed command to a finding: follow the retries, name the fix, find the reason."""
