package decision

import (
	"maps"
	"path"
	"slices"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Why a Secret has not arrived in the workload cluster. docs/conditions.md gives the remedy for each.
const (
	DeliveringReason    = "Delivering"
	SecretNotOursReason = "SecretNotOurs"
)

// The label by which a Secret in a workload cluster is ours to overwrite.
const ManagedByLabel, ManagedByUs = "app.kubernetes.io/managed-by", "kthrees"

// UpkeepFacts are the facts that only upkeep depends on.
type UpkeepFacts struct {
	// KubeconfigStale is true if it is unreadable, half expired, or made for another endpoint or CA.
	KubeconfigStale bool
	// ProxyStale is true if its proxy is not the wanted one, and ProxyProblem is why that of the spec cannot be made.
	ProxyStale   bool
	ProxyProblem *plan.Why
	// TemplateUnowned is true if the infrastructure template exists and the Cluster is not among its owners.
	TemplateUnowned bool
	// TokenCopied is true if the server token has a copy that outlives the cluster.
	TokenCopied bool
	// Deliveries gives a digest of each Secret that the workload cluster must hold, by name.
	Deliveries map[string]string
}

// Upkeep is the work in the management cluster that can harm no cluster. It needs no probe, and does not wait its turn.
type Upkeep struct {
	// Birth is to be stored, before all else. It is nil if the stored record is current.
	Birth *birth.Record
	// OwnSecrets gives the purposes of the Secrets whose owner reference is to be put back.
	OwnSecrets      []string
	OwnTemplate     bool
	IssueKubeconfig bool
	// CopyToken keeps the token that the snapshots in S3 need from being deleted with the cluster.
	CopyToken bool
	// Marks gives, by Machine, the marks of an update where it has others.
	Marks map[string]update.Marks
	// Revisions gives, by Machine, what it and its KThreesConfig must be brought to.
	Revisions map[string]nodechange.Revision
	Link      LinkUpkeep
}

// proxyUnused says why spec.kubeconfig.proxyURL has not arrived in the cluster's kubeconfig.
func (f *Facts) proxyUnused() *plan.Why {
	if kubeconfig := f.Secrets.Kubeconfig; f.ProxyStale && !f.Link.Enabled && kubeconfig.Problem == "" && !f.IsGenerated(kubeconfig) {
		return plan.Because(KubeconfigNotOursReason, "The kubeconfig that you supplied in Secret %s-kubeconfig does not have spec.kubeconfig.proxyURL as its proxy-url. "+
			"Correct the kubeconfig, remove the field, or delete the Secret so that KThrees issues a new kubeconfig", f.Cluster.Name)
	}
	return f.ProxyProblem
}

// Upkeep says what is out of date in the management cluster.
func (p Preflight) Upkeep(f *Facts) Upkeep {
	if !f.Managed() {
		return Upkeep{}
	}
	s := &f.Secrets
	upkeep := Upkeep{
		OwnSecrets:  f.Disowned(),
		OwnTemplate: f.TemplateUnowned,
		Link:        f.linkUpkeep(),
		IssueKubeconfig: p.Founded && s.CanIssueKubeconfig() && f.Cluster.Endpoint.IsValid() &&
			(s.Kubeconfig.Missing || ((f.KubeconfigStale || f.ProxyStale) && f.IsGenerated(s.Kubeconfig))),
		CopyToken: p.Initialized && needsS3(f) == nil && !f.TokenCopied && s.ServerToken.Problem == "" && f.IsGenerated(s.ServerToken),
	}
	if wanted, stored := p.Birth, f.Birth; wanted != nil && (stored == nil || wanted.Initialized != stored.Initialized ||
		wanted.FixedHasDropIns != stored.FixedHasDropIns || !maps.Equal(wanted.Fixed, stored.Fixed) ||
		!maps.Equal(wanted.Generated, stored.Generated) || !slices.Equal(wanted.Restores, stored.Restores)) {
		upkeep.Birth = wanted
	}
	if f.UsesUpdates() && p.CannotRecordUpdates == nil {
		upkeep.Marks, upkeep.Revisions = f.Updates.WrongMarks(f.Now), f.Updates.StaleObjects(NodeCluster(f, p.Birth).Network)
	}
	return upkeep
}

// RetiresEtcdProxy reports whether the DaemonSet by which an older provider reached etcd can go: no server would apply its manifest again.
func (p Preflight) RetiresEtcdProxy(f *Facts) bool {
	return p.Birth != nil && p.Birth.Origin == birth.Adopted &&
		!slices.ContainsFunc(f.Servers, func(s preflight.Server) bool { return s.Endpoint == "" }) &&
		!slices.ContainsFunc(f.Spec.Config.Files, func(file bootstrapv1.File) bool { return path.Base(file.Path) == "etcd-proxy.yaml" })
}

// WorkloadUpkeep is the work in the workload cluster that needs no fresh probe. It runs in the background.
type WorkloadUpkeep struct {
	// Promote is the learner to make a voter, or nil.
	Promote *plan.Member
	// Deliver names the Secrets to write.
	Deliver         []string
	RetireEtcdProxy bool
	// DeletePlaceholders names the Nodes that we made for a member's removal, which has happened.
	DeletePlaceholders []string
}

// WorkloadUpkeep says what is out of date in the workload cluster.
func (d *Decision) WorkloadUpkeep(f *Facts) WorkloadUpkeep {
	upkeep := WorkloadUpkeep{Promote: d.learnerToPromote(f), RetireEtcdProxy: d.Probe.HasEtcdProxy && d.RetiresEtcdProxy(f)}
	for _, name := range slices.Sorted(maps.Keys(f.Deliveries)) {
		if held, known := d.Probe.Secrets[name]; known && (!held.Exists || (held.Ours && held.Digest != f.Deliveries[name])) {
			upkeep.Deliver = append(upkeep.Deliver, name)
		}
	}
	for _, node := range d.Probe.Nodes {
		if node.Placeholder && d.State.Etcd.Unreadable == nil && !slices.ContainsFunc(d.State.Etcd.Members, func(m plan.Member) bool { return m.Name == node.Member }) {
			upkeep.DeletePlaceholders = append(upkeep.DeletePlaceholders, node.Name)
		}
	}
	return upkeep
}

// Undelivered says why the workload cluster is not known to hold a Secret. failure is that of the last attempt to write it.
func (d *Decision) Undelivered(f *Facts, name string, failure *plan.Why) *plan.Why {
	switch held, known := d.Probe.Secrets[name]; {
	case d.Probe.NodesUnreadable != nil:
		return d.Probe.NodesUnreadable
	case known && held.Exists && !held.Ours:
		return plan.Because(SecretNotOursReason, "Secret kube-system/%s exists in the workload cluster and was not created by KThrees. Delete it, or hand it over with the label %s=%s",
			name, ManagedByLabel, ManagedByUs)
	case known && held.Digest == f.Deliveries[name]:
		return nil
	case failure != nil:
		return failure
	}
	return plan.Awaiting(DeliveringReason, "Writing Secret kube-system/%s", name)
}
