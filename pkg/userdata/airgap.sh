# Returns false if the image's binary is not to be found.
check_binary() {
	binary=$(find_binary) || return
	verify "$binary" "${KTHREES_BINARY_SHA256:-}" "$binary"
	[ -n "$INSTALL_K3S_VERSION" ] || return 0
	found=$("$binary" --version | head -n 1)
	case "$found " in
	*" $INSTALL_K3S_VERSION"[\ +]*) ;;
	*) fail version "$binary is ${found:-broken}, but the Machine's version is $INSTALL_K3S_VERSION" ;;
	esac
}
