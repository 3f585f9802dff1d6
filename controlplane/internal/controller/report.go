package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/metrics"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/observe"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/status"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/k3skeys"
	"github.com/kthrees/cluster-api-k3s/internal/statuspatch"
	"github.com/kthrees/cluster-api-k3s/pkg/cloudconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/manager"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// report writes the statuses, each only if it has changed.
func (r *reconciler) report(ctx context.Context, request ctrl.Request, round *round, stepErr, upkeepErr error) error {
	shown := *round
	switch {
	case stepErr != nil:
		shown.Action.Action = plan.Action{Kind: plan.Wait, Why: *plan.Because(plan.StepFailedReason, "%s failed, and is tried again: %v", round.Action.Message, stepErr)}
		if round.Updates.Next.Why == round.Action.Why {
			shown.Updates.Next.Action = shown.Action.Action
		}
	case upkeepErr != nil && round.Action.Kind == plan.Rest:
		shown.Action.Action = plan.Action{Kind: plan.Wait, Why: *status.SyncFailed(upkeepErr)}
	}
	if why := shown.Action.Why; shown.isNewRefusal() {
		ctrl.LoggerFrom(ctx).Info(why.Message, "refusal", why.Reason)
		r.Recorder.Eventf(round.ControlPlane, nil, corev1.EventTypeWarning, why.Reason, string(plan.Wait), "%.1000s", why.Message)
	}

	metrics.NoteDatabases(request.NamespacedName, round.State.Etcd.Members)
	facts := r.statusFacts(request, &shown)
	facts.UpkeepErr = upkeepErr
	var errs []error
	for _, machine := range slices.Concat(round.Servers, slices.DeleteFunc(round.AwaitingNodes(), func(m *clusterv1.Machine) bool { return observe.IsServer(m) })) {
		updated := machine.DeepCopy()
		status.SetMachine(updated, facts, observe.AwaitsNode(machine))
		errs = append(errs, manager.PatchStatus(ctx, r.Client, machine, updated))
	}
	updated := round.ControlPlane.DeepCopy()
	status.SetControlPlane(updated, facts)
	return errors.Join(append(errs, manager.PatchStatus(ctx, r.Client, round.stored, updated))...)
}

// reportPaused tries again after a conflict, since nothing else looks at a paused cluster.
func (r *reconciler) reportPaused(ctx context.Context, stored, controlPlane *controlplanev1.KThreesControlPlane) (ctrl.Result, error) {
	status.SetPaused(controlPlane)
	err := statuspatch.Patch(ctx, r.Client, stored, controlPlane)
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: afterStep}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (r *reconciler) statusFacts(request ctrl.Request, round *round) status.Facts {
	f := &round.Facts
	undelivered := func(name string) *plan.Why {
		if digest, wanted := f.Deliveries[name]; wanted {
			return round.Undelivered(f, name, r.DeliveryFailure(request, name, digest))
		}
		return nil
	}
	facts := status.Facts{
		State: &round.State, Action: round.Action.Action, Managing: f.Managed(), Cluster: observe.ClusterNameOf(round.ControlPlane),
		Machines: round.Servers, Nodes: round.Probe.Nodes, FallbackCause: round.Probe.FallbackCause,
		Credentials: round.Verdict.Credentials, StaleInputs: round.StaleInputs(&f.Facts), LastRemediation: round.LastRemediation(),
		Snapshots: round.snapshots(undelivered(k3sconfig.S3SecretName)), Certificates: round.certificates(), Restore: round.latestRestore(), Stuck: round.stuck(),
		Drift: round.Updates.Drift, Updates: round.updates(), Procedure: round.Procedure, Link: round.Decision.Link,
	}
	if round.Datastore == k3sconfig.SQLite {
		facts.Snapshots.Problem = cmp.Or(facts.Snapshots.Problem, r.BackupFailure(request))
		if round.Place == nil && round.CannotUseS3 == nil {
			facts.Snapshots.Schedule = nil // k3s takes no local ones there.
		}
	}
	if spec := round.ControlPlane.Spec.CloudConfig; spec != nil {
		facts.CloudConfig = status.Delivery{Wanted: true, Problem: cmp.Or(round.CloudConfigProblem, undelivered(cloudconfig.TargetName(spec)))}
	}
	return facts
}

func (r *round) updates() status.Updates {
	u := r.Updates
	facts := status.Updates{InUse: u.InUse, ExpectsSilence: u.ExpectsSilence, Restart: r.Facts.Updates.Record.Restart, Scheduled: r.Facts.Maintenance != nil}
	if facts.Pending = r.Decision.Link.Outdated; u.Next.Kind != plan.Rest {
		facts.Pending = &u.Next.Why
	}
	if u.Deferral != nil {
		facts.Deferral = &u.Deferral.Why
	}
	return facts
}

func (r *round) snapshots(undelivered *plan.Why) status.Snapshots {
	facts := status.Snapshots{Schedule: k3sconfig.SnapshotSchedule(&r.Facts.Spec.Config), Problem: r.CannotUseS3, Attempts: r.Probe.Snapshots}
	// While the cluster is down, or the Secret on its way, the age of the last snapshot says what matters.
	if facts.Problem == nil && undelivered != nil && !undelivered.Expected && r.State.APIAnswers {
		facts.Problem = undelivered
	}
	if r.Place != nil {
		facts.Place, facts.Attempts = r.Place.Location("")+"/", slices.Clone(facts.Attempts)
		for i, attempt := range facts.Attempts {
			facts.Attempts[i].Problem = r.Place.Redact(attempt.Problem)
		}
		if version, err := k3sversion.Parse(r.ControlPlane.Spec.Version); err == nil {
			facts.Ignored = k3skeys.IgnoredInS3Secret(r.Deliveries[k3sconfig.S3SecretName], version)
		}
	}
	return facts
}

// maxCertificates is what status.certificates holds. The workers that expire last are left out.
const maxCertificates = 200

func (r *round) certificates() (all []controlplanev1.CertificateStatus) {
	for _, machine := range r.Servers {
		expiry, estimated := plan.ExpiryOf(machine)
		expiry = r.Facts.Updates.Record.ExpiryOf(machine.Name, expiry, estimated)
		all = append(all, controlplanev1.CertificateStatus{Kind: "Machine", Name: machine.Name, Expiry: metav1.NewTime(expiry), Estimated: &estimated})
	}
	purposes := []credentials.Purpose{credentials.ServerCA, credentials.ClientCA, credentials.EtcdCA}
	for i, authority := range []*credentials.Authority{r.ServerCA, r.ClientCA, r.EtcdCA} {
		if authority != nil {
			all = append(all, controlplanev1.CertificateStatus{Kind: "Secret", Name: r.Secrets[purposes[i]].Name, Expiry: metav1.NewTime(authority.Expiry())})
		}
	}
	// A kubeconfig that we do not renew must not expire in silence.
	if secrets := &r.Facts.Secrets; r.Admin != nil && (!r.Facts.IsGenerated(secrets.Kubeconfig) || !secrets.CanIssueKubeconfig()) {
		if chain, err := certutil.ParseCertsPEM(r.Admin.CertData); err == nil {
			all = append(all, controlplanev1.CertificateStatus{Kind: "Secret", Name: r.Secrets[credentials.Kubeconfig].Name, Expiry: metav1.NewTime(chain[0].NotAfter)})
		}
	}
	workers := r.K3sWorkers()
	for i, worker := range workers {
		workers[i].Expiry = r.Facts.Updates.Record.ExpiryOf(worker.Name, worker.Expiry, worker.Estimated)
	}
	slices.SortFunc(workers, func(a, b decision.Worker) int { return cmp.Or(a.Expiry.Compare(b.Expiry), cmp.Compare(a.Name, b.Name)) })
	for _, worker := range workers[:min(len(workers), max(0, maxCertificates-len(all)))] {
		all = append(all, controlplanev1.CertificateStatus{Kind: "Machine", Name: worker.Name, Expiry: metav1.NewTime(worker.Expiry), Estimated: &worker.Estimated})
	}
	return all
}

// latestRestore gives the entry of the spec's request, or else the last, or nil.
func (r *round) latestRestore() *plan.RestoreRecord {
	record, asked := r.Operations, r.Facts.Request
	switch {
	case asked != nil && record.Restore(asked.ID) != nil:
		return &record.Restore(asked.ID).RestoreRecord
	case asked != nil && r.Restoring:
		return &plan.RestoreRecord{ID: asked.ID, Phase: plan.Checking, Message: "Checking snapshot " + asked.Snapshot}
	case len(record.Restores) > 0:
		return &record.Restores[len(record.Restores)-1].RestoreRecord
	}
	return nil
}

// stuck says why Machines have no usable Node. It gives nil while the Nodes are not known.
func (r *round) stuck() map[string]*plan.Why {
	var awaiting []plan.Machine
	var taken []string
	for _, machine := range slices.Concat(r.Servers, r.Workers) {
		if observe.AwaitsNode(machine) {
			awaiting = append(awaiting, observe.Describe(machine))
		} else {
			taken = append(taken, machine.Status.NodeRef.Name)
		}
	}
	if len(awaiting) > 0 && r.Probe.AllNodes == nil && r.State.Initialized {
		return nil
	}
	return r.Facts.Link.PointToReports(plan.Stuck(awaiting, r.Probe.AllNodes, taken))
}
