#!/usr/bin/env bash
# Fails if the working tree breaks the Go API or the CRDs of the last release.
# Usage: verify-compatibility.sh TOOLS, a directory that holds apidiff and crddiff
set -euo pipefail

tools=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source hack/last-release.env

# The format of the recorded API depends on apidiff.
record=$PWD/bin/last-release/$LAST_RELEASE_COMMIT-$(cat "$tools/apidiff" hack/verify-compatibility.sh | sha256sum | cut -c 1-16)

# record_release DIRECTORY writes the release's CRDs, its directories of released packages, and what each exports.
# apidiff checks the types of all dependencies on every run, so it gets a directory at a time, not a package.
record_release() (
	hack/unpack-last-release.sh "$1/source"
	cd "$1/source"
	mkdir "$1/crds" "$1/api"
	cp config/*/crd/bases/*.yaml "$1/crds/"
	for root in ./pkg ./*/api; do
		"$tools/apidiff" -m -w "$1/api/${root//[.\/]/_}" "$root"
		echo "$root" >>"$1/roots"
	done
	rm -rf "$1/source"
)

if [[ ! -d $record ]]; then
	rm -rf bin/last-release
	record_release "$record.partial"
	mv "$record.partial" "$record"
fi

broken=false
while read -r root; do
	# apidiff exits with 0 whatever it finds, and fails only if a package does not load.
	if ! breaks=$("$tools/apidiff" -m -incompatible "$record/api/${root//[.\/]/_}" "$root") || [[ -n $breaks ]]; then
		printf '%s:\n%s\n' "$root" "$breaks" >&2
		broken=true
	fi
done <"$record/roots"
"$tools/crddiff" "$record/crds/*.yaml" 'config/*/crd/bases/*.yaml' || broken=true

if $broken; then
	echo "These changes break what $LAST_RELEASE_VERSION released. See Compatibility in docs/contributing.md." >&2
	exit 1
fi
echo "The Go API and the CRDs are compatible with $LAST_RELEASE_VERSION."
