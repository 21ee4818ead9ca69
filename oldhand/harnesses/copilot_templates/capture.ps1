# Tried in PowerShell 7 on Linux, never on Windows.
# No variables or double quotes, so that cmd and PowerShell both pass it on.
if ([Console]::In.ReadToEnd() -match '\x22stop_hook_active\x22\s*:\s*false') {
    @{ hookSpecificOutput = @{ hookEventName = 'Stop'; decision = 'block'; reason = '@REQUEST@' } }
        | ConvertTo-Json -Compress
};
exit 0
