package observe

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/pkg/cloudconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
	"github.com/kthrees/cluster-api-k3s/pkg/snapshots"
	"github.com/kthrees/cluster-api-k3s/pkg/sources"
)

// observeDeliveries makes the Secrets that the workload cluster must hold: the cloud controller's credentials, and those of S3.
func (v Observer) observeDeliveries(ctx context.Context, o *Observation) error {
	f := &o.Facts
	o.Deliveries, f.Deliveries = map[string]map[string][]byte{}, map[string]string{}
	err := errors.Join(v.observeCloudConfig(ctx, o), v.observePlace(ctx, o))
	for name, data := range o.Deliveries {
		f.Deliveries[name] = workload.Digest(data)
	}
	f.Inputs = fmt.Sprintf("%d/%.8s", o.ControlPlane.Generation, f.Deliveries[k3sconfig.S3SecretName])
	return err
}

func (v Observer) observeCloudConfig(ctx context.Context, o *Observation) error {
	spec := o.ControlPlane.Spec.CloudConfig
	if spec == nil {
		return nil
	}
	name, source := cloudconfig.SourceName(spec), &corev1.Secret{}
	if name == "" {
		o.CloudConfigProblem = plan.Because(plan.InvalidSpecReason, "spec.cloudConfig names no source; set secret or openStack")
		return nil
	}
	err := v.Secrets.Get(ctx, client.ObjectKey{Namespace: o.ControlPlane.Namespace, Name: name}, source)
	if apierrors.IsNotFound(err) {
		o.CloudConfigProblem = plan.Because(plan.SourceUnavailableReason, "Secret %s does not exist; create it", name)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if data, err := cloudconfig.Data(spec, source.Data); err != nil {
		o.CloudConfigProblem = plan.Because(plan.SourceUnavailableReason, "Secret %s %v", name, err)
	} else {
		o.Deliveries[cloudconfig.TargetName(spec)] = data
	}
	return nil
}

func (v Observer) observePlace(ctx context.Context, o *Observation) (err error) {
	spec := &o.Facts.Spec
	if spec.Config.ServerConfig.EtcdSnapshots.S3 == nil {
		return nil
	}
	if o.Place, err = snapshots.ReadPlace(ctx, v.Secrets, client.ObjectKeyFromObject(o.Cluster), &spec.Config); err == nil {
		o.Deliveries[k3sconfig.S3SecretName] = o.Place.WorkloadData(&spec.Config.ServerConfig.EtcdSnapshots, spec.Replicas)
	}
	return noteUnavailable(err, &o.Facts.Failures.S3)
}

// noteUnavailable keeps the error of a source that the user has to provide as a fact, and gives back any other.
func noteUnavailable(err error, fact *error) error {
	if unavailable, ok := errors.AsType[*sources.UnavailableError](err); ok {
		*fact = unavailable
		return nil
	}
	return err
}
