#!/usr/bin/env bash
# Compares the commit that is checked out with its merge base, and exits with the status of `driftsim compare`.
# The GitHub Action and the GitLab recipe both run this. It needs git, curl and openssl, and for a comment gh or jq.
#
#   DRIFTSIM_PATHS      The manifests of one cluster, a path on each line, from the repository's root.
#   DRIFTSIM_BASE       The branch or commit that the change is to be merged into.
#   DRIFTSIM_RELEASE    The URL under which a release has its archives and checksums.txt.
#   DRIFTSIM_BINARY     A driftsim to run in place of a release.
#   DRIFTSIM_ARGUMENTS  Flags of compare, and inputs that go with both sides, one on each line.
#   DRIFTSIM_RENDER     A command to run first in each side's checkout, such as helm template.
#   DRIFTSIM_NAME       Tells the comments of several clusters apart.
#   DRIFTSIM_OUT        The folder for the report.
#   DRIFTSIM_COMMENT    "false" for no comment.
set -euo pipefail

name=${DRIFTSIM_NAME:-driftsim}
out=${DRIFTSIM_OUT:-driftsim-report}
driftsim=${DRIFTSIM_BINARY:-}
verdict=error base='' head=''

refuse() {
  echo "driftsim: $*" >&2
  exit 2
}

# Prints the lines of a text that are not empty, without the spaces around them.
lines_of() {
  sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' <<<"$1"
}

download() {
  curl --fail --silent --show-error --location --retry 3 --output "$work/$1" --url "${DRIFTSIM_RELEASE%/}/$1" ||
    refuse "cannot download $1; name a published release, or give a binary"
}

install_release() {
  local platform listed archive sum
  [[ -n ${DRIFTSIM_RELEASE:-} ]] || refuse "set DRIFTSIM_RELEASE or DRIFTSIM_BINARY"
  platform=$(uname -sm | tr 'A-Z ' 'a-z_' | sed -e s/x86_64/amd64/ -e s/aarch64/arm64/)
  download checksums.txt
  listed=$(grep -E -m 1 "^[0-9a-f]{64}  driftsim_[^/]*_$platform\.tar\.gz$" "$work/checksums.txt") ||
    refuse "the release has no archive for $platform"
  archive=${listed#*  }
  download "$archive"
  sum=$(openssl dgst -sha256 -r "$work/$archive")
  [[ ${sum%% *} == "${listed%% *}" ]] || refuse "$archive does not match checksums.txt"
  tar -xzf "$work/$archive" -C "$work" driftsim
  driftsim=$work/driftsim
}

commit_named() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}"
}

fetch_base() {
  git fetch --quiet --no-tags "$@" -- origin "$DRIFTSIM_BASE" ||
    refuse "cannot fetch $DRIFTSIM_BASE; check its name, or clone the whole history (fetch-depth: 0)"
  commit_named FETCH_HEAD
}

find_merge_base() {
  local target
  [[ -n ${DRIFTSIM_BASE:-} ]] || refuse "this is no pull request, so name the base to compare with"
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    # Part of a history can give a wrong merge base. All of it is small without the files.
    target=$(fetch_base --unshallow --filter=blob:none)
  else
    target=$(commit_named "origin/$DRIFTSIM_BASE" || commit_named "$DRIFTSIM_BASE" || fetch_base)
  fi
  head=$(commit_named HEAD)
  base=$(git merge-base "$target" "$head") || refuse "the checkout has no history in common with $DRIFTSIM_BASE"
  [[ $base != "$head" ]] || refuse "the checkout is already part of $DRIFTSIM_BASE; check out the change itself"
}

# Each side is a whole checkout, since an overlay may reach up to a base anywhere in it.
check_out() {
  git worktree add --quiet --detach "$work/$1" "$2"
  if [[ -n ${DRIFTSIM_RENDER:-} ]]; then
    (cd "$work/$1" && env -u GH_TOKEN -u GITLAB_TOKEN bash -euo pipefail -c "$DRIFTSIM_RENDER") ||
      refuse "the render command failed in the $1 checkout"
  fi
}

compare() {
  local arguments=(compare "$work/base" "$work/new" --out "$out") line in_base=false all_in_new=true status=0
  local flag_and_value='^(-[-a-z]+) +(.*)$'
  while IFS= read -r line; do
    arguments+=("--path=$line")
    [[ ! -e $work/base/$line ]] || in_base=true
    [[ -e $work/new/$line ]] || all_in_new=false
  done < <(lines_of "$DRIFTSIM_PATHS")
  while IFS= read -r line; do
    if [[ $line =~ $flag_and_value ]]; then
      arguments+=("${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}")
    else
      arguments+=("$line")
    fi
  done < <(lines_of "${DRIFTSIM_ARGUMENTS:-}")

  if ! $in_base && $all_in_new; then
    verdict=skipped
    printf '%s\n' '### NOT COMPARED: the base has none of these manifests' '' \
      'If they were moved, list their old path beside the new one.' | tee "$out/comment.md"
    return
  fi
  "$driftsim" "${arguments[@]}" </dev/null || status=$?
  if ((status <= 1)); then
    verdict=$(sed -n '1s/^### \([A-Z]*\).*/\1/p' "$out/comment.md" | tr '[:upper:]' '[:lower:]')
  fi
  exit "$status"
}

comment_on_github() {
  local comments=repos/$GITHUB_REPOSITORY/issues own
  own=$(gh pr view "$DRIFTSIM_PULL_REQUEST" --repo "$GITHUB_REPOSITORY" --json comments \
    --jq "[.comments[] | select(.viewerDidAuthor and (.body | startswith(\"$marker\")))][0].url // empty") || return
  if [[ -n $own ]]; then
    gh api --silent --method PATCH "$comments/comments/${own##*-}" --field "body=@$work/body.md"
  else
    gh api --silent --method POST "$comments/$DRIFTSIM_PULL_REQUEST/comments" --field "body=@$work/body.md"
  fi
}

gitlab() {
  curl --fail --silent --show-error --header @- --url "$CI_API_V4_URL/$1" "${@:2}" <<<"PRIVATE-TOKEN: $GITLAB_TOKEN"
}

comment_on_gitlab() {
  local notes=projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes user own='' page=0
  user=$(gitlab user | jq .id) || return
  while [[ -z $own ]]; do
    page=$((page + 1))
    own=$(gitlab "$notes?per_page=100&page=$page" | jq -r --argjson user "$user" --arg marker "$marker" '
      if length == 0 then "none"
      else map(select(.author.id == $user and (.body | startswith($marker))))[0].id // empty end') || return
  done
  if [[ $own == none ]]; then
    gitlab "$notes" --data-urlencode "body@$work/body.md" >/dev/null
  else
    gitlab "$notes/$own" --request PUT --data-urlencode "body@$work/body.md" >/dev/null
  fi
}

comment() {
  if [[ ${DRIFTSIM_COMMENT:-} == false ]]; then
    return 0
  elif [[ -n ${DRIFTSIM_PULL_REQUEST:-} ]]; then
    comment_on_github
  elif [[ -n ${CI_MERGE_REQUEST_IID:-} && -n ${GITLAB_TOKEN:-} ]]; then
    comment_on_gitlab
  fi
}

# Runs however the script ends, so that an earlier PASS never stays in the comment after an error.
publish() {
  local status=$? footer=$name job=${DRIFTSIM_JOB_URL:-${CI_JOB_URL:-}}
  set +e
  verdict=${verdict:-error}
  if [[ $verdict == error ]]; then
    ((status > 1)) || status=2 # 1 is for a regression
    printf '%s\n' '### ERROR: the change could not be compared' '' "The job's log says why." >"$out/comment.md"
  fi
  [[ -z $base ]] || footer+=": ${head:0:10} against ${base:0:10}"
  [[ -z $job ]] || footer+=". [The job]($job) has the log and the report"
  printf '%s\n\n%s\n\n%s.\n' "$marker" "$(cat "$out/comment.md")" "$footer" >"$work/body.md"
  comment || echo "driftsim: no comment was written; the token may not allow it, as that of a fork does not" >&2
  if [[ -n ${GITHUB_ACTIONS:-} ]]; then
    echo "::$resume::"
    case $verdict in
      error) echo "::error title=driftsim::The change could not be compared. The log above says why." ;;
      skipped) echo "::warning title=driftsim::Nothing was compared, since the base has none of these manifests." ;;
      *) cat "$out/annotations.txt" ;;
    esac
    cat "$work/body.md" >>"$GITHUB_STEP_SUMMARY"
    printf '%s\n' "verdict=$verdict" "status=$status" "base=$base" "report=$out" >>"$GITHUB_OUTPUT"
  fi
  rm -rf "$work"
  [[ -z $base ]] || git worktree prune
  exit "$status"
}

[[ $name =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || refuse "the name may have only letters, digits, '.', '_' and '-'"
marker="<!-- driftsim compare: $name -->"
mkdir -p -- "$out"
out=$(cd -- "$out" && pwd)
[[ $driftsim != [^/]*/* ]] || driftsim=$PWD/$driftsim
work=$(mktemp -d)
resume=driftsim-$RANDOM$RANDOM$RANDOM
trap publish EXIT
# The log quotes the manifests, whose text GitHub must not take for commands.
[[ -z ${GITHUB_ACTIONS:-} ]] || echo "::stop-commands::$resume"

[[ -n $(lines_of "${DRIFTSIM_PATHS:-}") ]] || refuse "name the paths of the manifests"
root=$(git rev-parse --show-toplevel) || refuse "check out the repository first"
cd "$root"
[[ -n $driftsim ]] || install_release
find_merge_base
check_out base "$base"
check_out new "$head"
compare
