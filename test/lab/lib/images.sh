# Container images, made on the spot: the lab pulls nothing.

IMAGES=localhost/kthrees-lab
PAUSE_IMAGE=$IMAGES/pause:lab

build_images() {
	local debian
	debian=$(root_filesystem)
	say "Building the load balancer and node images"
	quietly docker import --change "LABEL $LAB_LABEL=true" "$debian/rootfs.tar" "$IMAGES/debian:lab"
	quietly docker build --network none --tag "$IMAGES/haproxy:lab" "$LAB/images/haproxy"
	build_node_base "$debian"
}

# The node image without k3s, which all versions share.
build_node_base() {
	local context=$STATE/context support
	support=$(k3s_support)
	cp -R "$LAB/images/node" "$context"
	cp -R "$support" "$context/support"
	tar -xOf "$1/rootfs.tar" ./usr/bin/busybox | install -D /dev/stdin "$context/pause/busybox"
	tar -C "$context/pause" -c . | quietly docker import --change "LABEL $LAB_LABEL=true" \
		--change 'ENTRYPOINT ["/busybox", "sleep", "inf"]' - "$PAUSE_IMAGE"
	quietly docker save --output "$context/pause.tar" "$PAUSE_IMAGE"
	quietly docker build --network none --tag "$IMAGES/node:base" "$context"
	rm -rf "$context"
}

# node_image VERSION prints the name of the image that holds this k3s.
node_image() {
	local image=$IMAGES/node:${1/+/-} program
	if ! docker image inspect "$image" >/dev/null 2>&1; then
		program=$(k3s_program "$1")
		printf 'FROM %s\nCOPY k3s /usr/local/bin/k3s\n' "$IMAGES/node:base" >"$STATE/Dockerfile"
		tar -c -C "$STATE" Dockerfile -C "$(dirname "$program")" k3s | quietly docker build --tag "$image" -
	fi
	echo "$image"
}

# extended_image PACKAGE... prints the name of a node image that has these Debian packages too.
extended_image() {
	local image base packages
	image=$IMAGES/node:with-$(IFS=- && echo "$*")
	if ! docker image inspect "$image" >/dev/null 2>&1; then
		base=$(node_image "$K3S_VERSION")
		packages=$(debian_packages "$@")
		tar -c -C "$LAB/images/extended" Dockerfile -C "$packages" . | quietly docker build --network none --build-arg "BASE=$base" --tag "$image" -
	fi
	echo "$image"
}

# Prints the name of CoreDNS's image, and the path of its archive.
coredns_image() {
	local program
	program=$(coredns_program)
	"$REPOSITORY/bin/tools/image" -name "$IMAGES/coredns:lab" -out "$STATE/images/coredns" "$ARCH=$program/coredns" >&2
	echo "$IMAGES/coredns:lab" "$STATE/images/coredns-$ARCH.tar"
}
