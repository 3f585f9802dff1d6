# A second management cluster, for a move, an upgrade or the operator. The spec that asks for it installs the providers.

SECOND=kthrees-second

# Replaces the one of an earlier spec.
start_second_cluster() {
	local first=$STATE name
	STATE=$first/second MANAGEMENT=$SECOND
	docker rm --force --volumes "$MANAGEMENT" >/dev/null 2>&1 || true
	rm -rf "$STATE"
	mkdir -p "$STATE/bin"
	start_management start_cert_manager >&2
	for name in bootstrap control-plane; do
		load_image "$first/images/$name-manager-$ARCH.tar"
	done
	echo "$STATE"
}

stage_operator() {
	local program source
	program=$(operator_program)
	source=$(module_field "$LAB/operator" sigs.k8s.io/cluster-api-operator Dir)
	"$REPOSITORY/bin/tools/image" -name "$IMAGES/operator:lab" -out "$STATE/images/operator" "$ARCH=$program/manager" >&2
	MANAGEMENT=$SECOND load_image "$STATE/images/operator-$ARCH.tar"
	in_lab kubectl kustomize "$source/config/default" | sed -E \
		-e "s|^( +(- )?image:) .*cluster-api-operator.*|\1 $IMAGES/operator:lab|" \
		-e 's|imagePullPolicy: Always|imagePullPolicy: Never|' >"$STATE/operator.yaml"
	echo "$STATE/operator.yaml"
}

# Adds an older core to clusterctl's repository, gives the second cluster its image, and prints its version.
stage_older_core() {
	local program source
	program=$(older_core_program)
	source=$(module_field "$LAB/operator" sigs.k8s.io/cluster-api Dir)
	MANAGEMENT=$SECOND stage_provider "$LAB/operator" cluster-api "$program/core" 65532 "$source/config/default" >&2
	module_field "$LAB/operator" sigs.k8s.io/cluster-api Version
}
