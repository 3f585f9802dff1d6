#!/usr/bin/env bash
# Writes the source of the last release, which last-release.env names, into a directory.
# Usage: unpack-last-release.sh DIRECTORY
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=/dev/null
source "$repository/hack/last-release.env"

if ! git -C "$repository" cat-file -e "$LAST_RELEASE_COMMIT^{commit}" 2>/dev/null; then
	echo "The last release, $LAST_RELEASE_VERSION, is commit $LAST_RELEASE_COMMIT, and this checkout does not have it." \
		"Use a full clone; \`git fetch --unshallow\` completes a shallow one." >&2
	exit 1
fi
mkdir -p "$1"
git -C "$repository" archive "$LAST_RELEASE_COMMIT" | tar -x -C "$1"
