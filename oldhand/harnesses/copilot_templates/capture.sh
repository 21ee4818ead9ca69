# Joined into one line. A client that does not send the flag is never asked, so it cannot loop.
ask='"decision":"block","reason":"@REQUEST@"';
tr -d ' \t\r\n' | grep '"stop_hook_active":false' >/dev/null 2>&1
    && printf '{%s,"hookSpecificOutput":{"hookEventName":"Stop",%s}}\n' "$ask" "$ask";
exit 0
