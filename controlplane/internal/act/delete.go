package act

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/desired"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

func (s scope) deleteServer(ctx context.Context, action plan.Action) error {
	machine := s.Server(action.Machine)
	if len(desired.OwnHooks(machine)) == 0 {
		return errors.New("the Machine does not have our pre-terminate hook yet")
	}
	if remediation := action.Remediation; remediation != nil {
		note, err := json.Marshal(controlplanev1.LastRemediationStatus{Machine: remediation.Machine, Timestamp: metav1.NewTime(remediation.At), RetryCount: remediation.Retries})
		if err != nil {
			return err
		}
		if err := s.noteRemediation(ctx, string(note)); err != nil {
			return err
		}
	}
	return s.delete(ctx, machine)
}

// noteRemediation sets the note that carries the count of retries to the next Machine, or clears it with "".
func (s scope) noteRemediation(ctx context.Context, note string) error {
	if s.ControlPlane.Annotations[controlplanev1.RemediationInProgressAnnotation] == note {
		return nil
	}
	return s.annotate(ctx, s.ControlPlane.DeepCopy(), note, controlplanev1.RemediationInProgressAnnotation)
}

// excludeNode notes the time first, so that a Node which takes no label cannot keep its Machine for ever.
func (s scope) excludeNode(ctx context.Context, target workload.Target, action plan.Action) error {
	if machine := s.Server(action.Machine); observe.Describe(machine).ExclusionBegan.IsZero() {
		if err := s.annotate(ctx, machine.DeepCopy(), s.Facts.Now.UTC().Format(time.RFC3339), controlplanev1.ExclusionBeganAnnotation); err != nil {
			return err
		}
	}
	return target.ExcludeNode(ctx, action.Nodes[0])
}

func (s scope) releaseHook(ctx context.Context, machine *clusterv1.Machine) error {
	return s.annotate(ctx, machine.DeepCopy(), "", append(desired.OwnHooks(machine), controlplanev1.PreTerminateHookAnnotation)...)
}

func (s scope) skipDrain(ctx context.Context, machine *clusterv1.Machine) error {
	return s.annotate(ctx, machine.DeepCopy(), "true", clusterv1.ExcludeNodeDrainingAnnotation, clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation)
}

// deleteAll skips the drain for a restore: no eviction could finish, and the data is being given up.
func (s scope) deleteAll(ctx context.Context, forRestore bool) (err error) {
	for _, machine := range s.Servers {
		if forRestore {
			err = errors.Join(err, s.skipDrain(ctx, machine))
		}
		err = errors.Join(err, s.delete(ctx, machine), s.releaseHook(ctx, machine))
	}
	return err
}

// finalize does not leave our Secrets to the garbage collector, or a new cluster of the same name might still find them.
func (s scope) finalize(ctx context.Context) error {
	for _, name := range observe.SecretNames(s.ControlPlane) {
		secret := &corev1.Secret{}
		err := s.Live.Get(ctx, client.ObjectKey{Namespace: s.ControlPlane.Namespace, Name: name}, secret)
		if err == nil && metav1.IsControlledBy(secret, s.ControlPlane) {
			err = s.delete(ctx, secret)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	released := s.ControlPlane.DeepCopy()
	if !controllerutil.RemoveFinalizer(released, controlplanev1.Finalizer) {
		return nil
	}
	return ignoreRace(s.patchUnchanged(ctx, s.ControlPlane, released), "removing the finalizer")
}
