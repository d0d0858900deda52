# Completion for `git awbs` and `git-awbs` in Zsh, after compinit. Zsh's Git completion calls _git-awbs.
_git-awbs() {
  local -a offered
  offered=(${(f)"$(SHELL=zsh git-awbs --get-yargs-completions "${(@)words[2,CURRENT]}")"})
  _describe git-awbs offered || _files
}
compdef _git-awbs git-awbs
