#!/bin/sh
# Usage: collect.sh JOB FOLDER [KUBECTL FLAG...]
#
# Saves the log of each of an Indexed Job's pods as FOLDER/INDEX.json, until the Job ends.
# It fetches each as soon as the pod succeeds, since a log goes when its node is removed.
set -eu

if [ $# -lt 2 ]; then
	echo "usage: collect.sh JOB FOLDER [KUBECTL FLAG...]" >&2
	exit 2
fi
job=$1 folder=$2
shift 2
mkdir -p "$folder"

# By the Job's UID, so that nothing of an earlier Job of the same name is taken for this one's.
uid=$(kubectl "$@" get job "$job" -o 'jsonpath={.metadata.uid}')
if [ "$(cat "$folder/.job" 2>/dev/null)" != "$uid" ] && [ -n "$(ls "$folder")" ]; then
	echo "collect.sh: $folder holds files that are not this Job's; give an empty folder" >&2
	exit 2
fi
echo "$uid" >"$folder/.job"

while :; do
	# The state is read first, so that the last pass sees every pod.
	state=$(kubectl "$@" get job "$job" -o 'jsonpath={.status.conditions[?(@.status=="True")].type}')
	pods=$(kubectl "$@" get pods -l "batch.kubernetes.io/controller-uid=$uid" --field-selector status.phase=Succeeded \
		-o 'jsonpath={range .items[*]}{.metadata.annotations.batch\.kubernetes\.io/job-completion-index}:{.metadata.name} {end}')
	for pod in $pods; do
		file=$folder/${pod%%:*}.json
		if [ ! -e "$file" ] && kubectl "$@" logs "${pod#*:}" -c sweep >"$folder/.part"; then
			mv "$folder/.part" "$file"
			echo "wrote $file" >&2
		fi
	done
	case $state in
	*Complete*) exit 0 ;; # `driftsim merge` names any shard whose log was gone
	*Failed*)
		echo "collect.sh: the Job failed; see: kubectl logs -l batch.kubernetes.io/job-name=$job" >&2
		exit 1
		;;
	esac
	sleep 5
done
