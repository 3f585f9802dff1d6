package v1beta2

// Annotations that the control plane puts on a server's KThreesConfig.
const (
	// JoinURLAnnotation names the URL at which the server joins, in place of the control-plane endpoint.
	JoinURLAnnotation = "bootstrap.cluster.x-k8s.io/kthrees-join-url"

	// RestoreAnnotation holds the ID of the restore that the server carries out.
	RestoreAnnotation = "bootstrap.cluster.x-k8s.io/kthrees-restore"

	// TrialRunAnnotation is "true" on a server that would become etcd's second voter. It must first run k3s on its own.
	TrialRunAnnotation = "bootstrap.cluster.x-k8s.io/kthrees-trial-run"
)

// BootedCondition is on the KThreesConfig of a linked Machine. It says how the node reports its boot and k3s to stand.
const BootedCondition = "Booted"
