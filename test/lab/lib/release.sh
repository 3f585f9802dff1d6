# The last release of KThrees, built from its commit, for the spec that upgrades from it.

# last_release prints a directory with that release's images/, its clusterctl repository release/, and its plugin.
last_release() {
	# shellcheck source=/dev/null
	source "$REPOSITORY/hack/last-release.env"
	cached last-release "$LAST_RELEASE_COMMIT $LAST_RELEASE_VERSION" build_last_release
}

build_last_release() {
	say "Building KThrees $LAST_RELEASE_VERSION, the last release"
	"$REPOSITORY/hack/unpack-last-release.sh" "$1/source"
	quietly make -C "$1/source" cli images release VERSION="$LAST_RELEASE_VERSION" ARCHS="$ARCH" IMAGE_DIR="$1/images" RELEASE_DIR="$1/release"
	mv "$1/source/bin/clusterctl-k3s" "$1/"
	rm -rf "$1/source"
}
