package preflight_test

import (
	"testing"

	. "github.com/onsi/gomega"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func missing(name string) preflight.Secret {
	return preflight.Secret{Missing: true, Problem: "Secret " + name + " does not exist"}
}

// running is an initialized cluster of one server.
func running(version string) *preflight.Facts {
	parsed, _ := k3sversion.Parse(version)
	return &preflight.Facts{
		Spec: plan.Spec{Replicas: 1, Version: version}, Cluster: &preflight.Cluster{Name: "site"}, MarkedInitialized: true,
		Servers: []preflight.Server{{Version: version}}, Running: []k3sversion.Version{parsed},
		Birth: &birth.Record{Origin: birth.Created, Initialized: true}, Secrets: preflight.Secrets{Operations: missing("site-k3s-operations")},
	}
}

func TestALostCAIsNamedBeforeTheKubeconfigThatItWouldRebuild(t *testing.T) {
	f := running("v1.35.1+k3s1")
	f.Secrets.ServerCA, f.Secrets.Kubeconfig = missing("site-ca"), missing("site-kubeconfig")
	NewWithT(t).Expect(preflight.Check(f, false).CannotProbe.Message).To(HavePrefix("Secret site-ca does not exist; Secret site-kubeconfig"))
}

func TestAClusterWithoutABirthRecordIsAdoptedOnlyOnEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*preflight.Facts)
		adopted bool
	}{
		"another provider's server": {func(*preflight.Facts) {}, true},
		"no Machine is left":        {func(f *preflight.Facts) { f.Servers = nil }, false},
		"we wrote to a Machine":     {func(f *preflight.Facts) { f.Servers[0].Synced = true }, false},
		"we made an agent token":    {func(f *preflight.Facts) { f.Secrets.AgentToken.Owner = preflight.ControlPlane }, false},
		"we recorded an operation":  {func(f *preflight.Facts) { f.Secrets.Operations = preflight.Secret{} }, false},
	} {
		f := running("v1.35.1+k3s1")
		f.Birth, f.Secrets.Birth = nil, missing("site-k3s-birth")
		c.edit(f)
		if g, verdict := NewWithT(t), preflight.Check(f, false); c.adopted {
			g.Expect(verdict.Birth).To(HaveField("Origin", birth.Adopted), name)
		} else {
			g.Expect(verdict).To(And(HaveField("Birth", BeNil()), HaveField("Initialized", true), HaveField("Credentials.Message", ContainSubstring("site-k3s-birth"))), name)
		}
	}
}

func TestARecordWithoutDropInsIsCorrectedOnceFromTheOldestServer(t *testing.T) {
	g, f := NewWithT(t), running("v1.35.1+k3s1")
	withBackend := func(backend string) *bootstrapv1.KThreesConfigSpec {
		return &bootstrapv1.KThreesConfigSpec{Files: []bootstrapv1.File{{Path: "/etc/rancher/k3s/config.yaml.d/net.yaml", Content: "flannel-backend: " + backend}}}
	}
	f.Servers[0].Config, f.Spec.Config = withBackend("none"), *withBackend("host-gw")
	f.Birth = preflight.Check(f, false).Birth
	g.Expect(f.Birth.Fixed).To(HaveKeyWithValue("flannel-backend", "none"))

	f.Servers[0].Config = withBackend("host-gw")
	g.Expect(preflight.Check(f, false).Birth.Fixed).To(HaveKeyWithValue("flannel-backend", "none"))
}

func TestAnUpgradeOfEtcdIsHeldUntilItIsSafeOrAllowed(t *testing.T) {
	for _, c := range []struct {
		from, to, allowed string
		held              bool
	}{
		{"v1.36.1+k3s1", "v1.37.0+k3s1", "", true},
		{"v1.36.2+k3s1", "v1.37.0+k3s1", "", false},
		{"v1.36.1+k3s1", "v1.37.0+k3s1", "v1.37.0+k3s1", false},
		{"v1.36.1+k3s1", "v1.37.1+k3s1", "v1.37.0+k3s1", true},
		{"v1.33.6+k3s1", "v1.34.1+k3s1", "", true},
		{"v1.33.7+k3s3", "v1.34.1+k3s1", "", false},
	} {
		f := running(c.from)
		f.Spec.Version, f.AllowedEtcdUpgrade = c.to, c.allowed
		NewWithT(t).Expect(preflight.Check(f, false).UnsafeEtcdUpgrade != nil).To(Equal(c.held), "%+v", c)
	}
}
