# Completion of pdesc for fish.
function __pdesc_words
    set -l current (commandline --current-token --cut-at-cursor)
    pdesc --complete (commandline --tokenize --cut-at-cursor --current-process)[2..] "$current" 2>/dev/null
end
complete --command pdesc --no-files --condition '__pdesc_words | count >/dev/null' --arguments '(__pdesc_words)'
