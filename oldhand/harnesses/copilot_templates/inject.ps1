# Tried in PowerShell 7 on Linux, never on Windows.
# No variables or double quotes, so that cmd and PowerShell both pass it on.
try {
    [Console]::OutputEncoding = New-Object Text.UTF8Encoding;
    @{ hookSpecificOutput = @{ hookEventName = 'SessionStart'; additionalContext =
        (@('@LEAD@')
        + @(Get-Content '@FOLDER@/MEMORY.md' -Encoding UTF8 -TotalCount 200 -ErrorAction Stop)
        + @('</oldhand>')) -join [char]10 } } | ConvertTo-Json -Compress
} catch {};
exit 0
