package act

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
	"github.com/kthrees/cluster-api-k3s/internal/update"
)

// setMarks leaves alone an annotation that someone else has set.
func (s scope) setMarks(ctx context.Context, machine *clusterv1.Machine, marks update.Marks) (err error) {
	for key, wanted := range map[string]bool{clusterv1.MachineSkipRemediationAnnotation: marks.Exempt, clusterv1.UpdateInProgressAnnotation: marks.Updating} {
		switch ours := machine.Annotations[key] == desired.OwnMark; {
		case wanted && !metav1.HasAnnotation(machine.ObjectMeta, key):
			err = errors.Join(err, s.annotate(ctx, machine.DeepCopy(), desired.OwnMark, key))
		case !wanted && ours:
			err = errors.Join(err, s.annotate(ctx, machine.DeepCopy(), "", key))
		}
	}
	return ignoreRace(err, "annotating Machine %s", machine.Name)
}

// showRevision makes a Machine's objects say what its node holds. Cluster API and people read those.
func (s scope) showRevision(ctx context.Context, machine *clusterv1.Machine, held nodechange.Revision) (err error) {
	if config := s.Configs[machine.Name]; config != nil && !equality.Semantic.DeepEqual(config.Spec, held.Config) {
		updated := config.DeepCopy()
		updated.Spec = held.Config
		err = ignoreRace(s.patchUnchanged(ctx, config, updated), "updating KThreesConfig %s", config.Name)
	}
	if machine.Spec.Version != held.Version {
		updated := machine.DeepCopy()
		updated.Spec.Version = held.Version
		err = errors.Join(err, ignoreRace(s.patchUnchanged(ctx, machine, updated), "setting the version of Machine %s", machine.Name))
	}
	return err
}
