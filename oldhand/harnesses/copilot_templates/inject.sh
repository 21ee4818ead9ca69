# Joined into one line. Prints the reply in both shapes: VS Code's, and Copilot CLI's.
export LC_ALL=C;
# The trip through UTF-16 drops whatever is not UTF-8, such as a character that `head` has cut.
index=$(exec 2>/dev/null; head -c 30000 '@FOLDER@/MEMORY.md' | head -n 200
    | iconv -c -f UTF-8 -t UTF-16LE | iconv -f UTF-16LE -t UTF-8
    | tr '\t' ' ' | tr -d '\000-\011\013-\037'
    | sed -e 's/[\\"]/\\&/g' -e 's/<\( *\/* *oldhand\)/ \1/g' -e 's/$/\\n/' | tr -d '\n');
text="@LEAD@\\n$index</oldhand>";
[ -z "$index" ] || printf '{"additionalContext":"%s","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' "$text" "$text";
exit 0
