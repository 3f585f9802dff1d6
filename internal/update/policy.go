package update

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
)

const (
	defaultTimeoutSeconds = 600
	// slack covers what a node does between its timed steps, such as a reboot.
	slack = 5 * time.Minute
)

// Policy is what a control plane's spec says about running nodes, with every default applied.
type Policy struct {
	// Servers and Workers say whose specs change in place.
	Servers, Workers                bool
	AllowReplacement, FollowSources bool
	RenewCertificates               bool
	// RestartID is that of the restart request, or empty.
	RestartID string
	Method
}

// Method is how an update is carried out. A failed one is tried again when any of it changes.
type Method struct {
	// DrainTimeout is zero if Pods keep running.
	Timeout, DrainTimeout     time.Duration
	PreCommands, PostCommands []string
	Artifacts                 *controlplanev1.Artifacts
	Retry                     string
}

// PolicyOf reads a spec.
func PolicyOf(spec *controlplanev1.KThreesControlPlaneSpec) Policy {
	given := cmp.Or(spec.Rollout.InPlace, &controlplanev1.InPlace{})
	servers := spec.Rollout.Strategy.Type == controlplanev1.InPlaceStrategy
	seconds := func(given *int32) time.Duration {
		return time.Duration(ptr.Deref(given, defaultTimeoutSeconds)) * time.Second
	}
	policy := Policy{
		Servers: servers, Workers: ptr.Deref(given.Workers, servers),
		AllowReplacement: ptr.Deref(given.AllowReplacement, false), FollowSources: ptr.Deref(given.FollowSources, false),
		RenewCertificates: ptr.Deref(given.RenewCertificates, servers),
		Method:            Method{Timeout: seconds(given.TimeoutSeconds), PreCommands: given.PreCommands, PostCommands: given.PostCommands, Artifacts: given.Artifacts, Retry: given.Retry},
	}
	if given.Drain != nil {
		policy.DrainTimeout = seconds(given.Drain.TimeoutSeconds)
	}
	if spec.Restart != nil {
		policy.RestartID = spec.Restart.ID
	}
	return policy
}

// InUse reports whether the spec asks for anything that needs the record.
func (p Policy) InUse() bool {
	return p.Servers || p.Workers || p.FollowSources || p.RenewCertificates || p.RestartID != ""
}

// longestRun is how long a node can take for its commands, its update and its undo.
func (m Method) longestRun() time.Duration {
	return slack + m.Timeout*time.Duration(2+min(1, len(m.PreCommands))+min(1, len(m.PostCommands)))
}
