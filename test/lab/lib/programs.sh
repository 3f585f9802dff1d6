# Programs built from Go modules, and the nodes' Debian. Each public function prints a path in the cache.

K3S_TAGS="ctrd netcgo osusergo providerless urfave_cli_no_docs sqlite_omit_load_extension no_cri_dockerd"
NODE_PACKAGES=systemd,systemd-sysv,dbus,iptables,iproute2,runc,containernetworking-plugins,curl,ca-certificates,procps,kmod,haproxy,busybox-static

need_build_tools() {
	need gcc:build-essential debootstrap:debootstrap jq:jq
}

# module_key DIRECTORY
module_key() {
	{ go env GOVERSION && cat "$1"/go.{mod,sum}; } | digest
}

# module_field DIRECTORY MODULE FIELD prints the Dir or the Version of a dependency.
module_field() {
	go -C "$1" mod download "$2"
	go -C "$1" list -m -f "{{.$3}}" "$2"
}

# build_static DIRECTORY ARGUMENT...
build_static() {
	CGO_ENABLED=0 quietly go -C "$1" build -trimpath -buildvcs=false "${@:2}"
}

# k3s_program VERSION prints a released k3s from LAB_K3S_RELEASES or LAB_K3S_MIRROR, or else the pinned code stamped with VERSION.
k3s_program() {
	local directory
	if [[ -n ${LAB_K3S_RELEASES:-} ]]; then
		[[ -x $LAB_K3S_RELEASES/$1/k3s ]] || fail "LAB_K3S_RELEASES is set, but $LAB_K3S_RELEASES/$1/k3s is not a program"
		realpath "$LAB_K3S_RELEASES/$1/k3s"
		return
	fi
	if [[ -n ${LAB_K3S_MIRROR:-} ]]; then
		directory=$(cached "k3s-release-$1" "$LAB_K3S_MIRROR" download_k3s "$1")
	else
		directory=$(cached "k3s-$1" "$(module_key "$LAB/k3s") $K3S_TAGS" build_k3s "$1")
	fi
	echo "$directory/k3s"
}

# k3s_binary_name prints what a release calls the binary for this machine.
k3s_binary_name() {
	if [[ $ARCH == amd64 ]]; then echo k3s; else echo "k3s-$ARCH"; fi
}

download_k3s() {
	local name file wanted
	need curl:curl
	name=$(k3s_binary_name)
	say "Downloading k3s $2 from LAB_K3S_MIRROR"
	for file in "sha256sum-$ARCH.txt" "$name"; do
		# The URL may hold a password, so it is on no command line.
		curl --silent --show-error --fail --location --output "$1/$file" --config - <<<"url = \"${LAB_K3S_MIRROR%/}/${2/+/%2B}/$file\"" ||
			fail "LAB_K3S_MIRROR does not serve $2/$file"
	done
	wanted=$(tr -d '\r' <"$1/sha256sum-$ARCH.txt" | awk -v name="$name" '$2 == name || $2 == "*" name { print $1 }')
	[[ $(sha256sum <"$1/$name") == "$wanted  -" ]] || fail "$2/$name from LAB_K3S_MIRROR does not have the checksum that sha256sum-$ARCH.txt gives"
	[[ $name == k3s ]] || mv "$1/$name" "$1/k3s"
	chmod +x "$1/k3s"
}

build_k3s() {
	local stamps=(
		"-X github.com/k3s-io/k3s/pkg/version.Version=$2"
		"-X k8s.io/client-go/pkg/version.gitVersion=$2"
		"-X k8s.io/component-base/version.gitVersion=$2"
		"-X github.com/k3s-io/k3s/pkg/version.UpstreamGolang=$(go env GOVERSION)"
	)
	say "Building k3s $2; the first build takes about a quarter of an hour on two cores"
	# With -trimpath like every other program, it shares the packages that need neither cgo nor its forks of Kubernetes.
	CGO_ENABLED=1 quietly go -C "$LAB/k3s" build -trimpath -buildvcs=false -tags "$K3S_TAGS" \
		-ldflags "-s -w ${stamps[*]}" -o "$1/k3s" github.com/k3s-io/k3s/cmd/server
	say "Built k3s $2"
}

# k3s_support prints the directory of what a k3s release would bring along: shim, installer and manifests.
k3s_support() {
	cached k3s-support "$(module_key "$LAB/k3s")" build_k3s_support
}

build_k3s_support() {
	local source
	say "Building containerd's shim"
	build_static "$LAB/k3s" -ldflags '-s -w' -o "$1/" github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2
	source=$(module_field "$LAB/k3s" github.com/k3s-io/k3s Dir)
	install -m 755 "$source/install.sh" "$1/"
	install -m 644 -D -t "$1/manifests" "$source"/manifests/{ccm,rolebindings}.yaml
}

# cluster_api_programs prints the directory of `core`, `docker` (the provider) and `clusterctl`.
cluster_api_programs() {
	cached cluster-api "$(module_key "$LAB")" build_cluster_api
}

build_cluster_api() {
	local version
	version=$(module_field "$LAB" sigs.k8s.io/cluster-api Version)
	say "Building Cluster API $version: core, the Docker provider and clusterctl"
	build_static "$LAB" -ldflags "-s -w -X sigs.k8s.io/cluster-api/version.gitVersion=$version" -o "$1/" \
		sigs.k8s.io/cluster-api/{core,cmd/clusterctl,test/infrastructure/docker}
	say "Built Cluster API"
}

# root_filesystem prints the directory of rootfs.tar, the base of the node and load balancer images.
root_filesystem() {
	cached debian "$NODE_PACKAGES" build_root_filesystem
}

build_root_filesystem() {
	local root=$CACHE/debootstrap
	say "Unpacking a minimal Debian for the nodes"
	as_root rm -rf --one-file-system "$root"
	# In a mount namespace of its own, an interrupted debootstrap leaves nothing mounted.
	quietly as_root unshare --mount debootstrap --variant=minbase --include="$NODE_PACKAGES" bookworm "$root"
	as_root tar -C "$root" -c --numeric-owner --exclude='./var/cache/*' --exclude='./var/lib/apt/*' \
		--exclude='./usr/share/doc' --exclude='./usr/share/locale' --exclude='./usr/share/man' . >"$1/rootfs.tar"
	as_root rm -rf --one-file-system "$root"
	say "Unpacked Debian"
}

# debian_packages PACKAGE... prints a directory of the archives that a node needs to install them offline.
debian_packages() {
	cached debian-packages "$NODE_PACKAGES $*" download_packages "$@"
}

download_packages() {
	local root=$CACHE/debian-chroot debian
	debian=$(root_filesystem)
	say "Downloading for the nodes: ${*:2}"
	as_root rm -rf --one-file-system "$root"
	mkdir "$root"
	as_root tar -C "$root" -xf "$debian/rootfs.tar"
	as_root cp /etc/{hosts,resolv.conf} "$root/etc/"
	quietly as_root chroot "$root" apt-get update --error-on=any
	quietly as_root chroot "$root" apt-get install --download-only --yes --no-install-recommends "${@:2}"
	cp "$root"/var/cache/apt/archives/*.deb "$1/"
	as_root rm -rf --one-file-system "$root"
}

# operator_program prints the directory of the Cluster API Operator's `manager`.
operator_program() {
	cached operator "$(module_key "$LAB/operator")" build_operator
}

build_operator() {
	say "Building the Cluster API Operator"
	build_static "$LAB/operator" -ldflags '-s -w' -o "$1/manager" sigs.k8s.io/cluster-api-operator/cmd
}

# older_core_program prints the directory of `core`, in the minor version that the operator depends on.
older_core_program() {
	cached older-core "$(module_key "$LAB/operator")" build_older_core
}

build_older_core() {
	say "Building an older core of Cluster API"
	build_static "$LAB/operator" -ldflags '-s -w' -o "$1/core" sigs.k8s.io/cluster-api
}

coredns_program() {
	cached coredns "$(module_key "$LAB/coredns") $(digest <"$LAB/coredns/main.go")" build_coredns
}

build_coredns() {
	say "Building CoreDNS"
	build_static "$LAB/coredns" -ldflags '-s -w' -o "$1/coredns" .
}

# cert_manager_program prints the directory of `cert-manager` and its `crds`.
cert_manager_program() {
	cached cert-manager "$(module_key "$LAB/certmanager") $(digest <"$LAB/certmanager/main.go")" build_cert_manager
}

build_cert_manager() {
	local source
	say "Building cert-manager"
	build_static "$LAB/certmanager" -ldflags '-s -w' -o "$1/cert-manager" .
	source=$(module_field "$LAB/certmanager" github.com/cert-manager/cert-manager Dir)
	install -m 644 -D -t "$1/crds" "$source"/deploy/crds/*.yaml
}

# s3_server_program prints the path of SeaweedFS.
s3_server_program() {
	conda_program seaweedfs 4.18 weed
}

helm_program() {
	conda_program kubernetes-helm 4.2.0 helm
}

# conda_program PACKAGE VERSION PROGRAM prints the path of a program that needs nothing else of its package.
conda_program() {
	local directory
	directory=$(cached "$1" "$2" download_from_conda_forge "$@")
	echo "$directory/$3"
}

download_from_conda_forge() {
	command -v micromamba >/dev/null || fail "the specs take $2 from conda-forge: install micromamba"
	say "Downloading $2 $3"
	quietly micromamba create --yes --prefix "$1/environment" --override-channels --channel conda-forge "$2=$3"
	cp "$1/environment/bin/$4" "$1/"
	rm -r "$1/environment"
}

# Specs cannot reach the network, so what some of them build on demand is downloaded beforehand.
download_extras() {
	debian_packages cloud-init sudo ipset
	debian_packages ignition
	debian_packages keepalived
	debian_packages openrc
	debian_packages ipset
	s3_server_program
	helm_program
	debian_packages docker-registry
	debian_packages postgresql
	quietly go -C "$REPOSITORY" mod download
	quietly go -C "$REPOSITORY/hack/tools" mod download
	quietly go -C "$LAB/operator" mod download
	quietly go -C "$LAB/certmanager" mod download
	quietly go -C "$LAB/coredns" mod download
}
