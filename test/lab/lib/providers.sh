# Installs KThrees from the working tree, the way a user would: images, a release, and `clusterctl init`.

SAMPLE=$STATE/release/samples/cluster-template-docker.yaml

install_providers() {
	local key name
	say "Building KThrees"
	quietly make -C "$REPOSITORY" images release ARCHS="$ARCH" IMAGE_DIR="$STATE/images" RELEASE_DIR="$STATE/release"
	key=$(cat "$STATE"/images/*-manager-"$ARCH".tar "$STATE"/release/*-k3s/*/*.yaml - <<<"${KTHREES_GATEWAY_URL:-}" | digest)
	[[ $(recall providers) != "$key" ]] || return 0

	remember providers incomplete
	configure_clusterctl
	for name in bootstrap control-plane; do
		load_image "$STATE/images/$name-manager-$ARCH.tar"
		remove_provider "$name"
	done
	say "clusterctl init --bootstrap k3s --control-plane k3s --infrastructure docker"
	quietly in_lab clusterctl init --bootstrap k3s --control-plane k3s --infrastructure docker --wait-providers
	# A CA that is injected right after a webhook's creation can be missed by the API server. Any later change makes both look again.
	quietly in_lab kubectl annotate --overwrite --all validatingwebhookconfigurations,mutatingwebhookconfigurations "kthrees.io/installed=$(date +%s)"
	quietly in_lab kubectl wait --all-namespaces --for=condition=Available --timeout=180s deployments --all
	remember providers "$key"
}

# remove_provider bootstrap|control-plane keeps the CRDs, and so every cluster.
remove_provider() {
	local installed
	installed=$(in_lab kubectl get deployments --namespace "capi-k3s-$1-system" --output name)
	[[ -n $installed ]] || return 0
	say "Removing the previous build of the $1 provider"
	quietly in_lab clusterctl delete "--$1" k3s
	wait_for 90 "the old $1 manager to end" has_no_pods "capi-k3s-$1-system"
}

has_no_pods() {
	local pods
	pods=$(in_lab kubectl get pods --namespace "$1" --output name) && [[ -z $pods ]]
}

# Adds the lab's providers and variables to the configuration that the release ships.
configure_clusterctl() {
	local image
	image=$(node_image "$K3S_VERSION")
	mkdir -p "$STATE/config/cluster-api"
	cat "$STATE/release/clusterctl.yaml" "$STATE/repository/providers.yaml" - >"$STATE/config/cluster-api/clusterctl.yaml" <<-END
		cert-manager: {externallyProvisioned: true}
		CLUSTER_TOPOLOGY: "true"
		KUBERNETES_VERSION: $K3S_VERSION
		DOCKER_NODE_IMAGE: $image
		DOCKER_HAPROXY_REPOSITORY: $IMAGES
		DOCKER_HAPROXY_TAG: lab
	END
}
