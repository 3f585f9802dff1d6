package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/cmd/clusterctl-k3s/internal/manifest"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// core previews one of Cluster API's own objects.
func (p *preview) core(ctx context.Context, document *manifest.Document) error {
	switch {
	case document.Kind == "MachineDeployment":
		return p.deployment(ctx, document)
	case document.Kind == "MachinePool":
		p.cannotJudge(document, "its infrastructure provider decides what is replaced")
	case document.Kind == "Cluster" && document.Text("spec", "topology", "version") != "":
		p.cannotJudge(document, "its topology is not expanded")
	}
	return nil
}

func (p *preview) cannotJudge(document *manifest.Document, why string) {
	p.unjudged++
	fmt.Fprintf(p.out, "%s: is not judged, since %s\n", document, why)
}

// deployment goes by the MachineSets, as Cluster API does, so that a rollout which is under way counts too.
func (p *preview) deployment(ctx context.Context, document *manifest.Document) error {
	if err := p.Get(ctx, p.key(document.Key.Name), &clusterv1.MachineDeployment{}); err != nil {
		return err
	}
	var sets clusterv1.MachineSetList
	if err := p.List(ctx, &sets, client.InNamespace(p.namespace), client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: document.Key.Name}); err != nil {
		return err
	}
	fmt.Fprintf(p.out, "%s:\n", document)
	for _, set := range sets.Items {
		workers, err := p.machines(ctx, clusterv1.MachineSetNameLabel, format.MustFormatValue(set.Name))
		if err != nil {
			return err
		}
		reasons := workerDrift(document, &set)
		for _, worker := range workers {
			p.machine(worker.Name, reasons)
		}
	}
	return nil
}

// workerDrift covers the fields by which Cluster API rolls workers.
func workerDrift(deployment *manifest.Document, set *clusterv1.MachineSet) (reasons []string) {
	made := &set.Spec.Template.Spec
	for _, field := range [][2]string{
		{"version", made.Version}, {"failureDomain", made.FailureDomain},
		{"bootstrap.configRef.name", made.Bootstrap.ConfigRef.Name}, {"infrastructureRef.name", made.InfrastructureRef.Name},
	} {
		wanted := deployment.MachineText(strings.Split(field[0], ".")...)
		if wanted != field[1] && (field[0] != "version" || k3sversion.Canonical(wanted) != field[1]) {
			reasons = append(reasons, "spec.template.spec."+field[0]+" changed")
		}
	}
	// Cluster API's v1beta1 has the second name.
	for _, field := range []string{"spec.rollout.after", "spec.rolloutAfter"} {
		after, err := time.Parse(time.RFC3339, deployment.Text(strings.Split(field, ".")...))
		if err == nil && set.CreationTimestamp.Time.Before(after) && !time.Now().Before(after) {
			reasons = append(reasons, "made before "+field)
		}
	}
	return reasons
}
