# Picks out the updates that touch a guarded ref, and starts git-awbs for those alone.

awbs_common=$awbs_dir/..

awbs_keep_input() {
  awbs_input=$(cat)
}

awbs_with_input() {
  if [ -n "$awbs_input" ]; then printf '%s\n' "$awbs_input" | "$@"; else "$@" </dev/null; fi
}

# A desktop client has neither the user's PATH nor their AWBS_HOME, so both were noted at installation.
awbs_ask() {
  . "$awbs_dir/awbs/settings.sh"
  if [ -x "$awbs_node" ] && [ -f "$awbs_program" ]; then
    AWBS_HOME=${AWBS_HOME:-$awbs_home} "$awbs_node" "$awbs_program" hooks check "$awbs_hook" "$@"
  elif command -v git-awbs >/dev/null; then
    AWBS_HOME=${AWBS_HOME:-$awbs_home} git-awbs hooks check "$awbs_hook" "$@"
  else
    echo "error: git-awbs guards this ref, and is no longer at $awbs_program or on PATH." >&2
    echo "hint: Install it and run \`git awbs hooks install\`. To do without it, delete the hooks in $awbs_dir that name it." >&2
    return 1
  fi
}

# Sets awbs_protected (a ref) and awbs_all (true or false). They are read from the ledger again whenever it may
# have moved, and outlive a ledger that was deleted.
awbs_read_policy() {
  [ -z "$awbs_all" ] || return 0
  awbs_cache=$awbs_common/awbs/guarded awbs_seen='' awbs_stamp=''
  [ ! -r "$awbs_cache" ] || read -r awbs_seen awbs_all awbs_protected <"$awbs_cache"
  if [ -f "$awbs_common/refs/awbs/ledger" ]; then
    read -r awbs_stamp <"$awbs_common/refs/awbs/ledger"
  elif [ -f "$awbs_common/reftable/tables.list" ]; then
    while read -r awbs_table; do awbs_stamp=$awbs_table; done <"$awbs_common/reftable/tables.list"
  else
    awbs_stamp=packed
    [ "$awbs_cache" -nt "$awbs_common/packed-refs" ] || awbs_seen=
  fi
  [ -n "$awbs_seen" ] && [ "$awbs_seen" = "$awbs_stamp" ] && return 0
  if ! awbs_policy=$(git cat-file blob refs/awbs/ledger:policy 2>/dev/null); then
    awbs_all=${awbs_all:-false}
    return 0
  fi
  awbs_protected=${awbs_policy#*,\"protectedBranch\":\"}
  awbs_protected=refs/heads/${awbs_protected%%\",\"*}
  case $awbs_protected in *\\*) awbs_protected=$(printf '%s\n' "$awbs_protected" | tr -d '\134') ;; esac
  case $awbs_policy in *'"guardAllBranches":true'*) awbs_all=true ;; *) awbs_all=false ;; esac
  printf '%s\n' "$awbs_stamp $awbs_all $awbs_protected" 2>/dev/null >"$awbs_cache" || :
}

awbs_is_guarded() {
  case $1 in
  refs/awbs/ledger | refs/awbs/trusted | refs/awbs/views/* | refs/notes/awbs) ;;
  refs/heads/*) awbs_read_policy && { [ "$awbs_all" = true ] || [ "$1" = "$awbs_protected" ]; } ;;
  *) return 1 ;;
  esac
}

# OLD NEW REF. Stash and gc send updates that leave the ref as it is.
awbs_changes_nothing() {
  awbs_now=
  { read -r awbs_now <"$awbs_common/$3"; } 2>/dev/null
  case $2 in
  *[!0]*)
    [ "$2" = "${awbs_now:-$(git rev-parse --quiet --verify "$3")}" ] && return 0
    # gc packs the value that it read, and a landing may have moved the ref since. The ref's own file still wins.
    case $1 in *[!0]*) return 1 ;; esac
    [ -n "$awbs_now" ] && grep -qsxF "$2 $3" "$awbs_common/packed-refs.new"
    ;;
  *) [ "$1" = "$awbs_now" ] && awbs_stays_packed "$1 $3" ;;
  esac
}

# gc removes the file of a ref that it has packed. A real deletion also locks packed-refs, and has prepared
# one without the ref. Another command may be writing that draft just now, so a miss is tried again.
awbs_stays_packed() {
  [ -e "$awbs_common/packed-refs.lock" ] || [ -L "$awbs_common/packed-refs" ] || return 0
  grep -qsxF "$1" "$awbs_common/packed-refs" || return 1
  for awbs_pause in 0.05 0.2 0.5; do
    [ -e "$awbs_common/packed-refs.new" ] || return 0
    grep -qsxF "$1" "$awbs_common/packed-refs.new" && return 0
    sleep $awbs_pause
  done
  return 1
}

# A pull sets ORIG_HEAD before it touches a file, so that is the last moment at which a refusal leaves no trace.
awbs_check_pull() {
  case "$GIT_REFLOG_ACTION " in *' --squash '* | *' --no-commit '*) return 0 ;; pull\ *) ;; *) return 0 ;; esac
  awbs_read_branch
  awbs_read_policy
  [ "$awbs_ref" != "$awbs_protected" ] || awbs_ask pulling </dev/null
}

# OLD NEW REF. `git stash` ends with a reset to what it read as HEAD, which would drop a commit that has landed since.
# Only its arguments tell that reset from one that the user means, and only Linux shows them without starting a program.
awbs_check_stash() {
  [ "$1" != "$2" ] || return 0
  awbs_words=''
  { read -r awbs_words <"/proc/$PPID/cmdline"; } 2>/dev/null
  case $awbs_words in *reset--hard-q--no-recurse-submodules) ;; *) return 0 ;; esac
  # The reset may have worked from an index that it read before the landing, and left the landed files untracked.
  git read-tree --reset -u "$1"
  echo "error: Branch ${3#refs/heads/} moved while Git was stashing, and stays where it is. The stash holds your edits." >&2
  exit 1
}

awbs_note_update() {
  case $3 in refs/heads/*) [ $awbs_lines -gt 1 ] || awbs_check_stash "$@" ;; esac
  awbs_is_guarded "$3" || return 0
  awbs_changes_nothing "$@" || awbs_updates="$awbs_updates$1 $2 $3
"
}

awbs_check_transaction() {
  awbs_updates='' awbs_all='' awbs_lines=0
  while read -r awbs_old awbs_new awbs_ref; do
    if [ "$awbs_ref" = ORIG_HEAD ]; then
      awbs_check_pull || return 1
      continue
    fi
    awbs_note_update "$awbs_old" "$awbs_new" "$awbs_ref"
    awbs_lines=$((awbs_lines + 1))
    [ $awbs_lines -lt 8 ] && continue
    # The shell reads a byte at a time, so grep sifts the rest of a long transaction.
    awbs_rest=$(LC_ALL=C grep -E ' refs/(heads/|awbs/|notes/awbs$)')
    while read -r awbs_old awbs_new awbs_ref; do awbs_note_update "$awbs_old" "$awbs_new" "$awbs_ref"; done <<END
$awbs_rest
END
  done
  [ -z "$awbs_updates" ] || printf '%s' "$awbs_updates" | awbs_ask prepared
}

# Sets awbs_ref to the branch that HEAD is on.
awbs_read_branch() {
  awbs_ref=''
  [ ! -f "${GIT_DIR:-.git}/HEAD" ] || read -r awbs_old awbs_ref <"${GIT_DIR:-.git}/HEAD"
  case $awbs_ref in '' | refs/heads/.invalid) awbs_ref=$(git symbolic-ref --quiet HEAD) ;; esac
}

# FROM TO, the commits between which a switch has just moved the files. A landing may have moved either branch on meanwhile.
awbs_finish_switch() {
  awbs_read_branch
  awbs_left='' awbs_moved=${GIT_DIR:-.git}/awbs-moved
  [ ! -s "$awbs_moved" ] || read -r awbs_left <"$awbs_moved"
  if [ -n "$awbs_left" ] && [ "$awbs_left" != "$awbs_ref" ]; then
    printf '' 2>/dev/null >"$awbs_moved"
    # A rebase read its branch long before its first switch.
    awbs_from=$1
    [ ! -f "${awbs_moved%/*}/rebase-merge/orig-head" ] || read -r awbs_from <"${awbs_moved%/*}/rebase-merge/orig-head"
    awbs_changes_nothing "$awbs_from" "$awbs_from" "$awbs_left" || awbs_ask -- "$awbs_left" "$1" </dev/null
  fi
  [ -z "$awbs_ref" ] || awbs_changes_nothing "$2" "$2" "$awbs_ref" || awbs_ask -- "$awbs_ref" "$2" </dev/null
}

# For the hooks that run before Git has changed anything. Only pre-rebase has arguments: UPSTREAM [BRANCH].
awbs_check_branch() {
  [ "$AWBS_COMMITTING" != 1 ] || return 0
  awbs_all=''
  if [ -n "$2" ]; then awbs_ref=refs/heads/${2#refs/heads/}; else awbs_read_branch; fi
  awbs_is_guarded "$awbs_ref" || return 0
  awbs_ask -- "$awbs_ref" ${1:+"$1"} </dev/null
}

awbs_check_push() {
  awbs_updates='' awbs_all=''
  awbs_read_policy
  awbs_all=false
  # The local side may be any expression, spaces included, so the line is taken apart from its end.
  while read -r awbs_line; do
    awbs_old=${awbs_line##* } awbs_line=${awbs_line% *}
    awbs_ref=${awbs_line##* } awbs_line=${awbs_line% *}
    awbs_is_guarded "$awbs_ref" && awbs_updates="$awbs_updates$awbs_old ${awbs_line##* } $awbs_ref
"
  done
  [ -z "$awbs_updates" ] || printf '%s' "$awbs_updates" | awbs_ask -- "$@"
}

# Git LFS does not install its pre-push over ours, and without it a push would carry pointers alone. This comes after
# the user's own hook, so that a push which that refuses uploads nothing.
awbs_upload_lfs() {
  [ -d "$awbs_common/lfs/objects" ] || git config lfs.storage >/dev/null || return 0
  [ -z "$awbs_next" ] || ! grep -qs '^[^#]*git[ -]lfs pre-push' "$awbs_next" || return 0
  if command -v git-lfs >/dev/null; then
    awbs_with_input git lfs pre-push "$@"
  elif [ "$(git config --type=bool filter.lfs.required)" = true ]; then
    echo "error: This repository uses Git LFS, and git-lfs is not on PATH to upload its files." >&2
    echo "hint: Put it on PATH, or push without them with \`git push --no-verify\`." >&2
    return 1
  fi
}
