package act

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// moveLabel has clusterctl move an object that nothing owns.
const moveLabel = "clusterctl.cluster.x-k8s.io/move"

// Upkeep brings the management cluster's objects up to date. It writes only what is not.
func (a *Actor) Upkeep(ctx context.Context, o *observe.Observation, p decision.Preflight) error {
	if !o.Facts.Managed() {
		return nil
	}
	s, upkeep := a.scope(o, p), p.Upkeep(&o.Facts)
	// A Machine that we have written to shows that the birth record once existed, so nothing else is written before it.
	if upkeep.Birth != nil {
		if err := s.storeBirth(ctx, upkeep.Birth); err != nil {
			return ignoreRace(err, "storing the birth record")
		}
	}
	errs := []error{s.handOverToTopology(ctx), s.keepLink(ctx, upkeep.Link)}
	if upkeep.IssueKubeconfig {
		errs = append(errs, ignoreRace(s.issueKubeconfig(ctx), "issuing the kubeconfig"))
	}
	for _, name := range upkeep.OwnSecrets {
		purpose := credentials.Purpose(name)
		errs = append(errs, ignoreRace(s.storeSecret(ctx, purpose, s.Secrets[purpose].Data), "restoring an owner reference"))
	}
	if upkeep.OwnTemplate {
		errs = append(errs, s.ownTemplate(ctx))
	}
	if upkeep.CopyToken {
		errs = append(errs, s.copyToken(ctx))
	}
	for name, held := range upkeep.Revisions {
		errs = append(errs, s.showRevision(ctx, o.Machine(name), held))
	}
	for name, marks := range upkeep.Marks {
		errs = append(errs, s.setMarks(ctx, o.Machine(name), marks))
	}
	for _, machine := range o.Servers {
		errs = append(errs, s.syncMachine(ctx, machine))
	}
	return errors.Join(errs...)
}

func (s scope) issueKubeconfig(ctx context.Context) error {
	value, err := credentials.NewKubeconfig(s.Cluster.Name, k3sconfig.EndpointURL(s.Cluster.Spec.ControlPlaneEndpoint), s.ServerCA, s.ClientCA)
	if err != nil {
		return err
	}
	data, err := s.Proxy.SecretData(value)
	if err == nil {
		err = s.storeSecret(ctx, credentials.Kubeconfig, data)
	}
	if err == nil {
		s.Recorder.Eventf(s.ControlPlane, nil, corev1.EventTypeNormal, "KubeconfigIssued", "IssueKubeconfig", "Wrote Secret %s", credentials.SecretName(s.Cluster.Name, credentials.Kubeconfig))
	}
	return err
}

// ownTemplate gives the infrastructure template an owner chain, so that it is moved and deleted with the Cluster.
func (s scope) ownTemplate(ctx context.Context) error {
	owned := s.TemplateMetadata.DeepCopy()
	owned.OwnerReferences = util.EnsureOwnerRef(owned.OwnerReferences, s.ClusterOwnerRef())
	return ignoreRace(s.patchUnchanged(ctx, s.TemplateMetadata, owned), "adding the Cluster as an owner of %s %s", owned.Kind, owned.Name)
}

// copyToken does not wait for the cluster's deletion, since a foreground deletion takes the token before we hear of it.
func (s scope) copyToken(ctx context.Context) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Cluster.Namespace, Name: s.TokenCopyName(), Labels: map[string]string{moveLabel: ""}},
		Data:       map[string][]byte{credentials.ValueKey: []byte(s.ServerPassword)},
	}
	return ignoreRace(s.Client.Create(ctx, secret), "copying the server token to Secret %s", secret.Name)
}

// handOverToTopology copies the deprecated reference to the contract's field, without which the topology controller
// cannot read the control plane and never gets to write it. On any other object the copy would hide later edits.
func (s scope) handOverToTopology(ctx context.Context) error {
	ref := s.Facts.Spec.InfrastructureRef
	if !metav1.HasLabel(s.ControlPlane.ObjectMeta, clusterv1.ClusterTopologyOwnedLabel) ||
		s.ControlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.IsDefined() || !ref.IsDefined() {
		return nil
	}
	updated := s.ControlPlane.DeepCopy()
	updated.Spec.MachineTemplate.Spec.InfrastructureRef = ref
	return ignoreRace(s.patchUnchanged(ctx, s.ControlPlane, updated), "setting the contract's infrastructureRef")
}

// KeepNotes stores in annotations what a Decision has found out.
func (a *Actor) KeepNotes(ctx context.Context, o *observe.Observation, d *decision.Decision) (err error) {
	s := a.scope(o, d.Preflight)
	// If the remediated Machine was one too many, no replacement has taken the note.
	if d.Action.Kind == plan.Rest {
		err = s.noteRemediation(ctx, "")
	}
	for _, machine := range o.Servers {
		noted, _ := plan.ExpiryOf(machine)
		if read := d.ServerExpiry(machine.Name); !read.IsZero() && !read.Equal(noted) {
			err = errors.Join(err, s.annotate(ctx, machine.DeepCopy(), read.UTC().Format(time.RFC3339), clusterv1.MachineCertificatesExpiryDateAnnotation))
		}
		if address := d.State.AddressToNote(machine.Name); address != "" {
			err = errors.Join(err, s.annotate(ctx, machine.DeepCopy(), address, controlplanev1.MemberAddressAnnotation))
		}
	}
	if !o.Facts.Managed() {
		return err
	}
	readings := a.Prober.Readings(s.request)
	for _, worker := range o.K3sWorkers() {
		if read := readings.Of(worker.Name, worker.Created).Expiry; !read.IsZero() && (worker.Estimated || !read.Equal(worker.Expiry)) {
			err = errors.Join(err, s.annotate(ctx, o.Machine(worker.Name).DeepCopy(), read.UTC().Format(time.RFC3339), clusterv1.MachineCertificatesExpiryDateAnnotation))
		}
	}
	return err
}
