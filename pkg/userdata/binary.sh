# The binary is fetched here, since the installer starts it before anyone could verify it.
fetch_binary() {
	case $(uname -m) in
	aarch64 | arm64) arch=arm64 name=k3s-arm64 ;;
	arm*) arch=arm name=k3s-armhf ;;
	*) arch=amd64 name=k3s ;;
	esac
	release=${KTHREES_ARTIFACT_URL:-https://github.com/k3s-io/k3s/releases/download}
	release=${release%/}/${INSTALL_K3S_VERSION%+*}%2B${INSTALL_K3S_VERSION#*+}
	bin=${INSTALL_K3S_BIN_DIR:-$root/usr/local/bin}
	[ -n "${INSTALL_K3S_BIN_DIR:-}" ] || [ -w "$bin" ] || bin=$root/opt/bin
	mkdir -p "$bin"
	wanted=${KTHREES_BINARY_SHA256:-}
	if [ -z "$wanted" ]; then
		download "$release/sha256sum-$arch.txt" "$bin/.k3s"
		wanted=$(grep " $name\$" "$bin/.k3s") || fail verify "$release/sha256sum-$arch.txt does not list $name"
	fi
	download "$release/$name" "$bin/.k3s"
	verify "$bin/.k3s" "${wanted%% *}" "the k3s binary"
	chmod 755 "$bin/.k3s" && mv -f "$bin/.k3s" "$bin/k3s"
	export INSTALL_K3S_BIN_DIR="$bin" INSTALL_K3S_SKIP_DOWNLOAD=binary
}
