#!/bin/sh
# Judges a pushed branch as the pre-receive hook would, for a forge that runs no hooks of yours.
#
#   check-push.sh TRUST REF NEW [OLD]
#
# TRUST is the chain id or, better, the hash of a recent entry: a ledger that was rewound past it then fails.
# Run it in a full (not shallow) clone whose "origin" is the forge, with git-awbs on PATH.
set -eu

trust=$1 ref=$2 new=$3 old=${4:-0}

git fetch --quiet origin refs/awbs/ledger
ledger=$(git rev-parse FETCH_HEAD)

# The check would start after any ledger that this clone holds. In a repository without one, it verifies every entry.
empty=$(mktemp -d)
trap 'rm -rf "$empty"' EXIT
git clone --quiet --bare --shared . "$empty"

git --git-dir="$empty" awbs hooks check pre-receive --trust "$trust" \
  --update "0 $ledger refs/awbs/ledger" \
  --update "$old $new $ref"
echo "The ledger verifies, and allows $ref at $new."
