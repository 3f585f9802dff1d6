package validation

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// Cluster is what is known of the cluster that a control plane runs.
type Cluster struct {
	Name    string
	Network k3sconfig.Network
	// Born and Running are empty until the cluster is initialized.
	Born    k3sconfig.Fixed
	Running []k3sversion.Version
}

// Assuming describes an initialized cluster whose servers all match a spec, for checks made offline.
func (c Cluster) Assuming(spec *controlplanev1.KThreesControlPlaneSpec) Cluster {
	c.Born = k3sconfig.FixedValues(&spec.KThreesConfigSpec, c.Network)
	if resolved := plan.Resolve(spec); resolved.Datastore == k3sconfig.SQLite && resolved.Replicas == 1 {
		c.Born = c.Born.WithDatastore(k3sconfig.SQLite)
	}
	if version, err := k3sversion.Parse(spec.Version); err == nil {
		c.Running = []k3sversion.Version{version}
	}
	return c
}

// Initialized describes a cluster that was born with these values and has these servers.
func (c Cluster) Initialized(born k3sconfig.Fixed, servers []clusterv1.Machine) Cluster {
	c.Born = k3sconfig.Fixed{}
	maps.Copy(c.Born, born)
	pointers := make([]*clusterv1.Machine, len(servers))
	for i := range servers {
		pointers[i] = &servers[i]
	}
	c.Running = RunningVersions(pointers)
	return c
}

// RunningVersions gives the versions that an initialized cluster's servers run. A Machine that never came up
// does not count, so that a mistyped upgrade can be undone.
func RunningVersions(servers []*clusterv1.Machine) []k3sversion.Version {
	var running, asked []k3sversion.Version
	for _, machine := range servers {
		version, err := k3sversion.Parse(machine.Spec.Version)
		// An air-gapped image may hold another version than the Machine names.
		if info := machine.Status.NodeInfo; info != nil {
			if reported, reportErr := k3sversion.ParseRelease(info.KubeletVersion); reportErr == nil {
				version, err = reported, nil
			}
		}
		if err != nil {
			continue
		}
		asked = append(asked, version)
		if machine.Status.NodeRef.IsDefined() || conditions.IsTrue(machine, controlplanev1.MachineEtcdMemberHealthyCondition) {
			running = append(running, version)
		}
	}
	// After a move no Machine has a status, but the oldest version did run.
	if len(running) == 0 && len(asked) > 0 {
		running = append(running, slices.MinFunc(asked, k3sversion.Compare))
	}
	slices.SortFunc(running, k3sversion.Compare)
	return slices.Compact(running)
}

// CheckUpgrade says why servers on this version cannot join those that run.
func CheckUpgrade(version string, running []k3sversion.Version) error {
	to, err := k3sversion.Parse(version)
	if err != nil {
		return nil //nolint:nilerr // The form is another rule's matter.
	}
	for _, from := range running {
		if to.Revision == 0 {
			from.Revision = 0
		}
		if err := k3sversion.CheckUpgrade(from, to); err != nil {
			return err
		}
	}
	return nil
}

// topologyHint is needed since Cluster API's own webhook lets no topology's version be lowered, or changed during an upgrade.
const topologyHint = ". To take back the Cluster's version, annotate the Cluster with " + clusterv1.ClusterTopologyUnsafeUpdateVersionAnnotation

func upgrade(at *field.Path, controlPlane *controlplanev1.KThreesControlPlane, old string, cluster Cluster) Findings {
	version, parse := controlPlane.Spec.Version, k3sversion.ParseRelease
	if isAirGapped(&controlPlane.Spec.KThreesConfigSpec) {
		parse = k3sversion.Parse
	}
	to, err := parse(version)
	if err != nil || k3sversion.Canonical(version) == k3sversion.Canonical(old) || takesUpgradeBack(&controlPlane.Spec, to, cluster.Running) {
		return nil
	}
	var c checker
	if err := CheckUpgrade(version, cluster.Running); err != nil {
		hint := ""
		if isCopy(controlPlane, false) {
			hint = topologyHint
		}
		c.refuse(at.Child("version"), "%s: %v%s", to, err, hint)
	} else if len(cluster.Running) > 0 && cluster.Born.Datastore() == k3sconfig.Etcd {
		if err := k3sversion.CheckEtcdUpgrade(cluster.Running[0], to); err != nil {
			c.warn(at.Child("version"), "%s: %v. The upgrade is held unless the annotation %s names this version", to, err, controlplanev1.AllowEtcdUpgradeAnnotation)
		}
	}
	return c.findings
}
