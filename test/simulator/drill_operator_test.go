package simulator

import (
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// attendant is the operator of a drill, and the end of its mishaps.
type attendant struct {
	appointments []appointment
	// shown is what status is made from.
	shown decision.Decision
}

type appointment struct {
	at time.Time
	do func()
}

func (d *drill) after(wait time.Duration, do func()) {
	d.appointments = append(d.appointments, appointment{d.now.Add(wait), do})
}

func (d *drill) keepAppointments() {
	all := d.appointments
	d.appointments = nil
	for _, a := range all {
		if a.at.After(d.now) {
			d.appointments = append(d.appointments, a)
		} else {
			a.do()
		}
	}
}

// askFor puts a request in the spec, in place of the last of its kind.
func (d *drill) askFor(kind procedure.Kind) {
	d.serial++
	request := procedure.Request{Kind: kind, ID: fmt.Sprint("p", d.serial)}
	switch kind {
	case procedure.MoveEndpoint:
		request.Endpoint = clusterv1.APIEndpoint{Host: nextEndpoint, Port: 6443}
	case procedure.Recover:
		request.Machine = d.find(func(s *server) bool { return s.hasMachine && s.votes() && !s.dead && !s.cutOff }).name
	case procedure.RestoreInPlace:
		request.Snapshot, request.TimeoutSeconds = older, restoreTimeout
	}
	d.note("%s is asked for", request)
	d.asked = slices.Insert(slices.DeleteFunc(slices.Clone(d.asked), func(r procedure.Request) bool { return r.Kind == kind }), 0, request)
}

// isOpen reports whether the spec has a request of that kind that has not been seen to end.
func (d *drill) isOpen(kind procedure.Kind) bool {
	running := d.ledger.Running()
	return (running != nil && running.Kind == kind) ||
		slices.ContainsFunc(d.asked, func(r procedure.Request) bool {
			return r.Kind == kind && !slices.Contains(d.birth.Procedures, r.Name())
		})
}

func (d *drill) isRestoreAsked() bool { return d.restoring() || d.operations.IsOpen(d.request) }

// attend does what status asks of a person, and reports whether there was anything.
func (d *drill) attend() bool {
	action, op := d.shown.Action, d.ledger.Running()
	left := d.count(func(s *server) bool { return s.votes() && !s.dead && !s.cutOff })
	isLost := 2*left <= d.count((*server).votes) && !d.external && !d.isRestoreAsked()
	switch {
	case action.Changes(), d.cut:
		return false
	case op == nil && !d.isOpen(procedure.RestoreInPlace) && d.count(func(s *server) bool { return s.k3s.damaged }) > 0:
		d.askFor(procedure.RestoreInPlace)
	case d.sqlite && !d.isRestoreAsked() && (d.count(staying) == 0 || action.Reason == plan.OnlyServerReason):
		d.restoreOntoNewServers()
	case action.Reason == plan.MemberRemovedReason && d.find(isDeadAndRemoved) != nil:
		d.find(isDeadAndRemoved).deleting = true
	case action.Reason == plan.NeedsEtcdReason && op == nil:
		d.edits++
	case d.shown.Updates.Next.Reason == update.UpdateFailedReason:
		d.askForRetry()
	case action.Reason == plan.CredentialsUnavailableReason && d.kubeconfigStale:
		d.secrets[kubeconfig] = secret{}
	case action.Reason == procedure.NodesOfflineReason && len(d.strangers) > 0:
		d.strangers = nil
	case action.Reason == procedure.StepFailingReason && d.nextEndpointDown:
		d.nextEndpointDown = false
	case op != nil && op.AwaitsReset() && isLost && d.machine(op.Machine) != nil && d.machine(op.Machine).up():
		d.reset(d.machine(op.Machine))
		d.mark("etcd is reset")
	case isLost && (left == 0 || (op != nil && op.AwaitsReset() && (d.machine(op.Machine) == nil || d.machine(op.Machine).dead))):
		d.ask(older, false)
	case isLost && !d.isOpen(procedure.Recover):
		d.askFor(procedure.Recover)
	case d.oldClusterServes() && op == nil:
		for _, s := range d.where(func(s *server) bool { return s.membership == former }) {
			s.dead = true
		}
	case op == nil && d.find(isLeftBehind) != nil && !d.isOpen(procedure.Recover) && !d.restoring():
		d.askFor(procedure.Recover)
	default:
		return false
	}
	return true
}

func isLeftBehind(s *server) bool { return s.membership == former && staying(s) }

func isDeadAndRemoved(s *server) bool { return s.dead && !s.isMember() && staying(s) }
