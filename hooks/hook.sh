# Sourced by every hook that git-awbs installs: runs our check, then the hook that Git would have run without us.
# Git may start it thousands of times in one fetch, so the common paths use builtins alone.

awbs_hook=${0##*/}
awbs_dir=${0%/*}
awbs_check=$awbs_hook
awbs_next=$awbs_dir.chained/$awbs_hook

case $awbs_dir in *hooks.awbs)
  . "$awbs_dir/awbs/settings.sh"
  case " $awbs_guards " in *" $awbs_hook "*) ;; *) awbs_check= ;; esac
  # We override the user's core.hooksPath. The value that was noted holds while no configuration file is newer,
  # and the repository is where it was, which is when Git names this directory by its absolute path.
  awbs_noted=$awbs_dir/awbs/path-checked
  if [ "$awbs_dir" = .git/hooks.awbs ] || ! [ "$awbs_noted" -nt "$awbs_dir/../config" ] || [ "$HOME/.gitconfig" -nt "$awbs_noted" ]; then
    awbs_now=$(git config --type=path --get-all core.hooksPath | sed '/\/hooks\.awbs$/d' | tail -n 1)
    awbs_now=${awbs_now:-${awbs_dir%.awbs}}
    [ "$awbs_now" != "$awbs_user_hooks" ] || echo 2>/dev/null >"$awbs_noted"
    awbs_user_hooks=$awbs_now
  fi
  [ -x "$awbs_next" ] || awbs_next=$awbs_user_hooks/$awbs_hook
  ;;
esac
[ -x "$awbs_next" ] || awbs_next=

case $awbs_check:$1 in
reference-transaction:prepared)
  . "$awbs_dir/awbs/guard.sh"
  if [ -z "$awbs_next" ]; then
    awbs_check_transaction || exit 1
    return 0
  fi
  awbs_keep_input
  awbs_with_input awbs_check_transaction || exit 1
  ;;
reference-transaction:committed)
  if [ -e "$awbs_dir/../awbs/fetched-ledger" ]; then
    . "$awbs_dir/awbs/guard.sh"
    awbs_ask committed </dev/null
  fi
  ;;
pre-commit:* | pre-merge-commit:* | pre-applypatch:* | pre-rebase:*)
  . "$awbs_dir/awbs/guard.sh"
  awbs_check_branch "$@" || exit 1
  ;;
post-checkout:*)
  . "$awbs_dir/awbs/guard.sh"
  [ "$3" != 1 ] || awbs_finish_switch "$1" "$2"
  ;;
pre-push:*)
  . "$awbs_dir/awbs/guard.sh"
  awbs_keep_input
  awbs_with_input awbs_check_push "$@" || exit 1
  ;;
pre-receive:*)
  . "$awbs_dir/awbs/guard.sh"
  . "$awbs_dir/awbs/settings.sh"
  awbs_keep_input
  awbs_with_input awbs_ask --trust "$awbs_trust" || exit 1
  ;;
esac

if [ -z "${awbs_input+kept}" ]; then
  [ -z "$awbs_next" ] || "$awbs_next" "$@" || exit
else
  [ -z "$awbs_next" ] || awbs_with_input "$awbs_next" "$@" || exit
  [ "$awbs_check" != pre-push ] || awbs_upload_lfs "$@" || exit
  # Lines that were appended to the hook get the input too.
  [ -z "$awbs_input" ] || exec <<END
$awbs_input
END
fi
