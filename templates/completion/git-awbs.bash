# Completion for `git awbs` and `git-awbs` in Bash. Git's own completion calls _git_awbs.
_git_awbs() {
  local first=0 current=${COMP_WORDS[COMP_CWORD]}
  while ((first < COMP_CWORD)) && [[ ${COMP_WORDS[first]} != *awbs ]]; do ((++first)); done
  local offered=$(SHELL=bash git-awbs --get-yargs-completions "${COMP_WORDS[@]:first+1:COMP_CWORD-first}")
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
  # Git's completion turns off the space that Bash adds after a word.
  if [[ ${FUNCNAME[1]-} == __git* ]]; then COMPREPLY=("${COMPREPLY[@]/%/ }"); fi
}
complete -o bashdefault -o default -F _git_awbs git-awbs
