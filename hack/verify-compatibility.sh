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

# record_release DIRECTORY writes the release's CRDs, the list of its packages, and what each package exports.
record_release() (
	hack/unpack-last-release.sh "$1/source"
	cd "$1/source"
	mkdir "$1/crds" "$1/api"
	cp config/*/crd/bases/*.yaml "$1/crds/"
	roots=(./pkg ./*/api)
	go list "${roots[@]/%//...}" | grep -Ev '/internal(/|$)' >"$1/packages"
	while read -r package; do
		"$tools/apidiff" -w "$1/api/${package//\//_}" "$package"
	done <"$1/packages"
	rm -rf "$1/source"
)

if [[ ! -d $record ]]; then
	rm -rf bin/last-release
	record_release "$record.partial"
	mv "$record.partial" "$record"
fi

broken=false
while read -r package; do
	# apidiff exits with 0 whatever it finds, and fails only if the package does not load.
	if ! breaks=$("$tools/apidiff" -incompatible "$record/api/${package//\//_}" "$package" 2>&1) || [[ -n $breaks ]]; then
		printf '%s:\n%s\n' "$package" "$breaks" >&2
		broken=true
	fi
done <"$record/packages"
"$tools/crddiff" "$record/crds/*.yaml" 'config/*/crd/bases/*.yaml' || broken=true

if $broken; then
	echo "These changes break what $LAST_RELEASE_VERSION released. See Compatibility in docs/contributing.md." >&2
	exit 1
fi
echo "The CRDs and $(wc -l <"$record/packages") Go packages are compatible with $LAST_RELEASE_VERSION."
