package v1beta2

// Keys that the controller puts on objects.
const (
	// Finalizer holds a KThreesControlPlane until its Machines are gone.
	Finalizer = "kthrees.controlplane.cluster.x-k8s.io"

	// PreTerminateHookAnnotation keeps a deleted server's host running until its etcd member has left.
	PreTerminateHookAnnotation = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/kthrees-etcd"

	// RemediationInProgressAnnotation holds a LastRemediationStatus on the KThreesControlPlane,
	// from the deletion of an unhealthy Machine until its replacement exists.
	RemediationInProgressAnnotation = "controlplane.cluster.x-k8s.io/remediation-in-progress"

	// RemediationForAnnotation holds that LastRemediationStatus on the replacement.
	RemediationForAnnotation = "controlplane.cluster.x-k8s.io/remediation-for"

	// ExpiryMarginAnnotation holds on a Machine, as a duration, what rollout.before.certificatesExpiryDays was when it was made.
	ExpiryMarginAnnotation = "controlplane.cluster.x-k8s.io/kthrees-expiry-margin"

	// InitialRestoreAnnotation holds the ID of the restore request that a KThreesControlPlane was created with.
	InitialRestoreAnnotation = "controlplane.cluster.x-k8s.io/kthrees-initial-restore"

	// EvictedAnnotation is "true" on a Machine whose etcd member is removed because it kept dropping out after it had joined.
	EvictedAnnotation = "controlplane.cluster.x-k8s.io/kthrees-evicted"

	// MemberAddressAnnotation holds on a server's Machine which of its addresses its etcd member had when it was last healthy.
	MemberAddressAnnotation = "controlplane.cluster.x-k8s.io/kthrees-member-address"

	// ExclusionBeganAnnotation holds on a deleted Machine the time at which it was asked to give up the endpoint's address.
	ExclusionBeganAnnotation = "controlplane.cluster.x-k8s.io/kthrees-exclusion-began"
)

// Keys that users and the command line put on a KThreesControlPlane.
const (
	// AllowEtcdUpgradeAnnotation names a version to which servers are upgraded although their etcd is too old for it.
	AllowEtcdUpgradeAnnotation = "controlplane.cluster.x-k8s.io/kthrees-allow-etcd-upgrade"

	// BornWithAnnotation corrects the birth record's fixed values, as key=value with spaces between them.
	BornWithAnnotation = "controlplane.cluster.x-k8s.io/kthrees-born-with"

	// VersionBeforeRestoreAnnotation says, as JSON with id, from and to, how spec.version was changed for a restore request.
	// If that request is refused, the controller changes it back.
	VersionBeforeRestoreAnnotation = "controlplane.cluster.x-k8s.io/kthrees-version-before-restore"
)

// Conditions of a KThreesControlPlane, beside those that Cluster API names. See docs/conditions.md.
const (
	// SettledCondition is true when there is nothing to do. Otherwise it gives the next step, or what that waits for.
	SettledCondition = "Settled"

	// InitializedCondition is true once the API server has answered.
	InitializedCondition = "Initialized"

	// CredentialsAvailableCondition is true when the CA, token and kubeconfig Secrets are all usable.
	CredentialsAvailableCondition = "CredentialsAvailable"

	// ObjectsSyncedCondition is false while the controller fails to keep the cluster's Machines, Secrets or machine template up to date.
	ObjectsSyncedCondition = "ObjectsSynced"

	// EtcdClusterHealthyCondition is true when etcd's members are exactly the Machines, and all are healthy voters.
	EtcdClusterHealthyCondition = "EtcdClusterHealthy"

	// EtcdAccessibleCondition is true when etcd's state can be read. Its reason names the route in use.
	EtcdAccessibleCondition = "EtcdAccessible"

	// InputsCurrentCondition is false when something that rolls no server has changed since the servers were made.
	InputsCurrentCondition = "InputsCurrent"

	// CloudConfigDeliveredCondition is true when the workload cluster has the Secret that spec.cloudConfig describes.
	CloudConfigDeliveredCondition = "CloudConfigDelivered"

	// NodesUsableCondition is true when no Machine of the cluster, server or worker, waits for a usable Node.
	NodesUsableCondition = "NodesUsable"

	// SnapshotsCurrentCondition is false when snapshots of etcd fail or are overdue.
	SnapshotsCurrentCondition = "SnapshotsCurrent"

	// CertificatesValidCondition is false when a node's certificates or a CA expire within 30 days, or cannot be renewed in time.
	CertificatesValidCondition = "CertificatesValid"

	// RestoredCondition is true when the latest restore request has succeeded. Its reason is that request's phase.
	RestoredCondition = "Restored"

	// NodesUpdatedCondition is true when no server or worker waits for an update in place or a restart.
	NodesUpdatedCondition = "NodesUpdated"

	// OperationSucceededCondition is true when the latest rotation, recovery, restore in place or move of the endpoint has succeeded.
	OperationSucceededCondition = "OperationSucceeded"

	// LinkedCondition is true when every node has its link, and the cluster's kubeconfig leads through the gateway.
	LinkedCondition = "Linked"

	// MaintenanceAllowedCondition is false outside the maintenance windows, and under a hold.
	MaintenanceAllowedCondition = "MaintenanceAllowed"
)

// Conditions that the controller sets on Machines.
const (
	// MachineNodeUsableCondition is true once a server or worker has its Node, and no cloud controller is awaited.
	MachineNodeUsableCondition = "NodeUsable"

	// MachineAgentHealthyCondition is true when the server's Node is Ready.
	MachineAgentHealthyCondition = "AgentHealthy"

	// MachineEtcdMemberHealthyCondition is true when the server is a healthy voter in etcd.
	MachineEtcdMemberHealthyCondition = "EtcdMemberHealthy"
)
