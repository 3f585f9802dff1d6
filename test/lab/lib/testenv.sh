# What the unit and integration tests need. They run without Docker.

CNI_DIRECTORY=/usr/lib/cni

test_env() {
	local k3s programs packages cloud_init prometheus
	need gcc:build-essential curl:curl wget:wget /usr/bin/python3:python3 "$CNI_DIRECTORY/host-local:containernetworking-plugins"
	packages=$(cloud_init_packages)
	cloud_init=$(cached cloud-init "$packages" unpack_packages "$packages")
	prometheus=$(cached prometheus 1 unpack_packages prometheus)
	k3s=$(k3s_program "$K3S_VERSION")
	programs=$(cluster_api_programs)
	printf 'export %s=%q\n' KTHREES_K3S "$k3s" KTHREES_CLUSTERCTL "$programs/clusterctl" KTHREES_CNI_DIR "$CNI_DIRECTORY" KTHREES_CLOUD_INIT "$cloud_init" \
		KTHREES_PROMTOOL "$prometheus/usr/bin/promtool"
}

# Prints cloud-init and those of its Python dependencies that this machine lacks.
cloud_init_packages() {
	apt-cache show cloud-init >/dev/null 2>&1 || apt_get update
	echo cloud-init
	apt-get install --simulate --no-install-recommends cloud-init | awk '$1 == "Inst" && $2 ~ /^python3-/ { print $2 }' | sort
}

# Installing cloud-init or Prometheus would make it run on this machine.
unpack_packages() {
	local archive
	say "Unpacking, not installing: ${2//$'\n'/ }"
	apt_get update
	cd "$1" || return
	quietly xargs apt-get download <<<"$2"
	for archive in *.deb; do
		dpkg --extract "$archive" .
		rm "$archive"
	done
}
