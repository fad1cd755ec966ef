# Prints what zsh offers after the line in $2, with the completions in the folder $1. Completion
# needs a terminal, so it types into a second shell. That answers in a file, since its terminal
# mixes what it prints with the echo of what is typed.
zmodload zsh/zpty
: >offers
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -D -u"
zpty -w shell 'compadd() { local -a found; builtin compadd -O found "$@"; print -l -- $found >>offers; }'
zpty -w shell 'comppostfuncs=(exit)'
zpty -w -n shell "$2"$'\t'
zpty -r shell >/dev/null
cat offers
