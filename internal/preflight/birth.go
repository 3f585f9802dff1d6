package preflight

import (
	"maps"
	"slices"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// settleBirth works out the birth record as it should be, and with it whether the cluster was ever initialized.
func (v *Verdict) settleBirth(f *Facts) {
	switch {
	case f.Birth != nil:
		v.Birth = new(*f.Birth)
	case !v.Founded && !f.Secrets.showFounding():
		return
	case f.Secrets.Birth.Missing && f.isInherited():
		v.Birth = f.adoptedBirth()
	default:
		// The record is lost. Whatever it said, assuming that there is data to protect does no harm.
		v.Initialized, v.Founded = true, true
		return
	}
	v.Birth.Initialized = v.Birth.Initialized || v.Initialized
	v.Initialized, v.Founded = v.Birth.Initialized, v.Founded || v.Birth.Initialized
	v.Birth.Generated = f.generated(v.Birth.Generated)
	if !v.Birth.FixedHasDropIns {
		v.Birth.Fixed, v.Birth.FixedHasDropIns = v.Birth.Fixed.WithDropInsOf(f.oldestConfig(), v.Birth.Network), true
	}
	v.Birth.Fixed, _ = v.Birth.Fixed.Corrected(f.BornWith) // StaleInputs reports a malformed list.
}

// oldestConfig is closer to what the cluster was born with than the spec, which may have been edited since.
func (f *Facts) oldestConfig() *bootstrapv1.KThreesConfigSpec {
	if i := slices.IndexFunc(f.Servers, func(s Server) bool { return s.Config != nil }); i >= 0 {
		return f.Servers[i].Config
	}
	return &f.Spec.Config
}

// showFounding reports whether a Secret exists that KThrees makes only after the birth record.
// The agent token tells our kubeconfig from that of another provider, which makes one before any server.
func (s *Secrets) showFounding() bool {
	return s.Operations.exists() || (s.Kubeconfig.isOwned() && s.AgentToken.isOwned())
}

// isInherited tells a record that was never written from one that is lost. It takes a server to show that another
// provider ran the cluster, and nothing that only KThrees makes may exist.
func (f *Facts) isInherited() bool {
	return len(f.Servers) > 0 && !slices.ContainsFunc(f.Servers, func(s Server) bool { return s.Synced }) &&
		!f.Secrets.AgentToken.isOwned() && !f.Secrets.Operations.exists()
}

// adoptedBirth describes a cluster that another provider founded.
func (f *Facts) adoptedBirth() *birth.Record {
	// A move drops every status, and the site may be offline, so a server that has booted counts as having answered.
	ranOnce := len(f.Servers) > 1 || slices.ContainsFunc(f.Servers, func(s Server) bool { return s.ProviderID != "" })
	return &birth.Record{Origin: birth.Adopted, Initialized: ranOnce, Fixed: k3sconfig.FixedValues(f.oldestConfig(), k3sconfig.Network{}), FixedHasDropIns: true}
}

// NewBirth describes the cluster that is about to be founded.
func (f *Facts) NewBirth() *birth.Record {
	network := f.Cluster.Network
	record := &birth.Record{
		Origin: birth.Created, Network: network, Fixed: k3sconfig.FixedValues(&f.Spec.Config, network), FixedHasDropIns: true, Generated: f.generated(nil),
	}
	if f.Spec.Datastore == k3sconfig.SQLite {
		record.Fixed = record.Fixed.WithDatastore(k3sconfig.SQLite)
	}
	// A request that was ignored before the first server existed stays used.
	if f.Birth != nil {
		record.Restores, record.Procedures = f.Birth.Restores, f.Birth.Procedures
	}
	return record
}

// generated adds the digest of each credential that the control plane owns now.
func (f *Facts) generated(recorded map[string]string) map[string]string {
	var added map[string]string
	for _, secret := range f.Secrets.credentials() {
		if secret.isOwned() && recorded[secret.Purpose] != secret.Digest {
			if added == nil {
				added = map[string]string{}
				maps.Copy(added, recorded)
			}
			added[secret.Purpose] = secret.Digest
		}
	}
	if added == nil {
		return recorded
	}
	return added
}
