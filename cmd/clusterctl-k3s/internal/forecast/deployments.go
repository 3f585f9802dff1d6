package forecast

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// deployment is one of the file's MachineDeployments.
type deployment struct {
	*manifest.Document
	onDelete bool
	// surges is true if a new Machine is made before an old one may be unavailable.
	surges bool
}

func (c *Cluster) judgeDeployments(ctx context.Context) error {
	for _, document := range c.overlay.file.Documents {
		if document.Kind != "MachineDeployment" || document.Object == nil || c.overlay.KeyOf(document).Namespace != c.Key.Namespace {
			continue
		}
		if !slices.ContainsFunc(c.Machines, func(m *Machine) bool { return m.Owner == Owner{document.Kind, document.Key.Name} }) {
			continue
		}
		live := &clusterv1.MachineDeployment{}
		if err := c.overlay.live.Get(ctx, c.key(document.Key.Name), live); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		d, err := deploymentOf(document, live)
		if err != nil {
			return fmt.Errorf("the strategy of %s: %w", document, err)
		}
		if err := c.judgeDeployment(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// deploymentOf takes from the live object what the file leaves unset.
func deploymentOf(document *manifest.Document, live *clusterv1.MachineDeployment) (deployment, error) {
	strategy := live.Spec.Rollout.Strategy
	// Cluster API's v1beta1 has the second path.
	for _, path := range [][]string{{"spec", "rollout", "strategy"}, {"spec", "strategy"}} {
		given, _, _ := unstructured.NestedFieldNoCopy(document.Given.Object, path...)
		encoded, _ := json.Marshal(given) // It was decoded from JSON.
		if err := json.Unmarshal(encoded, &strategy); err != nil {
			return deployment{}, err
		}
	}
	replicas, found, _ := unstructured.NestedInt64(document.Given.Object, "spec", "replicas")
	if !found {
		replicas = int64(ptr.Deref(live.Spec.Replicas, 1))
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(strategy.RollingUpdate.MaxSurge, intstr.FromInt32(1)), int(replicas), true)
	if err != nil {
		return deployment{}, err
	}
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(0)), int(replicas), false)
	onDelete := strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
	return deployment{Document: document, onDelete: onDelete, surges: !onDelete && surge > 0 && unavailable == 0}, err
}

// judgeDeployment goes by the MachineSets, as Cluster API does, so that a rollout which is under way counts too.
func (c *Cluster) judgeDeployment(ctx context.Context, d deployment) error {
	var sets clusterv1.MachineSetList
	if err := c.list(ctx, &sets, clusterv1.MachineDeploymentNameLabel, d.Key.Name); err != nil {
		return err
	}
	all := c.MachinesOf(Owner{d.Kind, d.Key.Name})
	for _, m := range all {
		m.OwnerInFile = true
	}
	for _, set := range sets.Items {
		workers := slices.DeleteFunc(slices.Clone(all), func(m *Machine) bool {
			return m.Labels[clusterv1.MachineSetNameLabel] != format.MustFormatValue(set.Name)
		})
		if err := c.judgeSet(ctx, d, &set, workers); err != nil {
			return err
		}
	}
	// The extra Machine takes a place in the new MachineSet, so the last old one is deleted instead of being moved there.
	if i := slices.IndexFunc(all, func(m *Machine) bool { return m.wanted != nil }); i >= 0 && d.surges && !slices.ContainsFunc(all, (*Machine).IsReplaced) {
		all[i].Displaced = true
		c.remark("For that, one old Machine of %s is deleted instead of updated, with its local volumes. maxUnavailable 1 keeps them all", d)
	}
	return nil
}

func (c *Cluster) judgeSet(ctx context.Context, d deployment, set *clusterv1.MachineSet, workers []*Machine) error {
	due := d.dueFor(set, c.now)
	reasons := slices.Concat(d.driftOf(set), due)
	if len(reasons) == 0 || len(workers) == 0 {
		return nil
	}
	// Cluster API asks no extension about a MachineSet whose time is up.
	var answer extensionAnswer
	if len(due) == 0 {
		var err error
		if answer, err = c.askExtension(ctx, d, set); err != nil {
			return err
		}
	}
	var blocked string
	if len(answer.needsHost) > 0 {
		if reasons = answer.needsHost; !c.policy.AllowReplacement {
			blocked = needsNewHost
		}
	}
	for _, m := range workers {
		if m.wanted = answer.wanted; m.wanted == nil {
			m.replace(reasons, blocked)
		}
	}
	if len(answer.lacks) > 0 {
		c.remark("%s is not updated in place, since %s", d, strings.Join(answer.lacks, ", and "))
	}
	if d.surges {
		c.remark("%s needs a spare host: with maxUnavailable 0, Cluster API first makes one more Machine", d)
	}
	return nil
}

// driftOf covers the fields by which Cluster API rolls workers.
func (d deployment) driftOf(set *clusterv1.MachineSet) (reasons []string) {
	made := &set.Spec.Template.Spec
	for _, field := range [][2]string{
		{"version", made.Version}, {"failureDomain", made.FailureDomain},
		{"bootstrap.configRef.name", made.Bootstrap.ConfigRef.Name}, {"infrastructureRef.name", made.InfrastructureRef.Name},
	} {
		wanted := d.MachineText(strings.Split(field[0], ".")...)
		if wanted != field[1] && (field[0] != "version" || k3sversion.Canonical(wanted) != field[1]) {
			reasons = append(reasons, "spec.template.spec."+field[0]+" changed")
		}
	}
	return reasons
}

func (d deployment) dueFor(set *clusterv1.MachineSet, now time.Time) (reasons []string) {
	// Cluster API's v1beta1 has the second name.
	for _, field := range []string{"spec.rollout.after", "spec.rolloutAfter"} {
		after, err := time.Parse(time.RFC3339, d.Text(strings.Split(field, ".")...))
		if err == nil && set.CreationTimestamp.Time.Before(after) && !now.Before(after) {
			reasons = append(reasons, "made before "+field)
		}
	}
	return reasons
}
