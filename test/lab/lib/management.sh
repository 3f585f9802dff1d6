# The management cluster: one k3s server in a container, with Cluster API's own providers made ready to install.

MANAGEMENT=kthrees-management

management_answers() {
	in_lab kubectl get --request-timeout=20s --raw /readyz >/dev/null 2>&1
}

# start_management COMMAND runs COMMAND to give the new cluster something that issues certificates.
start_management() {
	local image socket program address
	image=$(node_image "$K3S_VERSION")
	socket=$(engine_socket)
	program=$(k3s_program "$K3S_VERSION")
	ln -s "$program" "$STATE/bin/kubectl"

	say "Starting the management cluster"
	quietly docker run --detach --tty --name "$MANAGEMENT" --hostname "$MANAGEMENT" --network kind \
		--privileged --cgroupns private --tmpfs /run --tmpfs /tmp --volume /var \
		--volume "$socket:/run/docker.sock" "$image"
	docker cp "$LAB/management/." "$MANAGEMENT:/etc/rancher/k3s/" >/dev/null
	wait_for 60 "systemd in $MANAGEMENT" docker exec "$MANAGEMENT" systemctl is-active multi-user.target
	quietly timeout 300 docker exec --env INSTALL_K3S_SKIP_DOWNLOAD=true "$MANAGEMENT" /opt/install.sh server

	address=$(docker inspect --format '{{.NetworkSettings.Networks.kind.IPAddress}}' "$MANAGEMENT")
	docker exec "$MANAGEMENT" cat /etc/rancher/k3s/k3s.yaml | sed "s/127.0.0.1/$address/" |
		install -m 600 /dev/stdin "$STATE/management.kubeconfig"
	wait_for 180 "the management cluster's Node" in_lab kubectl wait --for=condition=Ready "node/$MANAGEMENT"

	"$1"
	stage_cluster_api
}

# The first cluster does without the real cert-manager, whose build would slow down `make demo`.
stand_in_for_cert_manager() {
	quietly in_lab kubectl apply --filename "$LAB/management/cert-manager-crds.yaml"
	start_assistant --issue-certificates
}

start_cert_manager() {
	local program
	program=$(cert_manager_program)
	say "Starting cert-manager"
	quietly in_lab kubectl create --filename "$program/crds"
	start_service "$program/cert-manager"
	start_assistant
}

start_assistant() {
	say "Starting the lab's assistant"
	build_static "$LAB" -ldflags '-s -w' -o "$STATE/assistant" ./assistant
	start_service "$STATE/assistant" "$@"
}

# start_service PROGRAM ARGUMENT... runs a controller on the management cluster's host.
start_service() {
	docker cp "$1" "$MANAGEMENT:/usr/local/bin/" >/dev/null
	quietly docker exec "$MANAGEMENT" systemd-run --unit "${1##*/}" --property Restart=always --property RestartSec=2 \
		"/usr/local/bin/${1##*/}" --kubeconfig /etc/rancher/k3s/k3s.yaml "${@:2}"
}

# load_image ARCHIVE
load_image() {
	quietly docker exec --interactive "$MANAGEMENT" ctr --namespace k8s.io images import - <"$1"
}

# Gives core and the Docker provider an image and a local clusterctl repository each, and sets up clusterctl.
stage_cluster_api() {
	local programs core tests version
	programs=$(cluster_api_programs)
	core=$(module_field "$LAB" sigs.k8s.io/cluster-api Dir)
	tests=$(module_field "$LAB" sigs.k8s.io/cluster-api/test Dir)
	say "Packing Cluster API's core and Docker providers"
	quietly make -C "$REPOSITORY" "$REPOSITORY/bin/tools/image"
	stage_provider "$LAB" cluster-api "$programs/core" 65532 "$core/core/config/default"
	stage_provider "$LAB" infrastructure-docker "$programs/docker" 0 "$tests/infrastructure/docker/config/default"
	version=$(module_field "$LAB" sigs.k8s.io/cluster-api Version)
	printf '  - {name: %s, type: %s, url: "%s/components.yaml"}\n' cluster-api CoreProvider "$STATE/repository/cluster-api/$version" \
		docker InfrastructureProvider "$STATE/repository/infrastructure-docker/$version" >"$STATE/repository/providers.yaml"

	install /dev/stdin "$STATE/bin/clusterctl" <<-END
		#!/bin/sh
		CLUSTERCTL_DISABLE_VERSIONCHECK=true XDG_CONFIG_HOME="$STATE/config" exec "$programs/clusterctl" "\$@"
	END
}

# stage_provider MODULE LABEL PROGRAM USER KUSTOMIZATION
stage_provider() {
	local version core directory
	version=$(module_field "$1" sigs.k8s.io/cluster-api Version)
	core=$(module_field "$1" sigs.k8s.io/cluster-api Dir)
	directory=$STATE/repository/$2/$version

	"$REPOSITORY/bin/tools/image" -name "$IMAGES/$2:$version" -user "$4" -out "$STATE/images/$2" "$ARCH=$3"
	load_image "$STATE/images/$2-$ARCH.tar"
	# The Docker provider has no metadata of its own.
	install -m 644 -D -t "$directory" "$core/metadata.yaml"
	in_lab kubectl kustomize "$5" | sed -E \
		-e "s|^( +(- )?image:) .*:main$|\1 $IMAGES/$2:$version|" \
		-e 's|imagePullPolicy: Always|imagePullPolicy: Never|' >"$directory/components.yaml"
}
