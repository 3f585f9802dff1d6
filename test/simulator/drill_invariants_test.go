package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// checkCredentials holds at every point, for the nodes that are offline too.
func (d *drill) checkCredentials() {
	serving := d.where((*server).serves)
	for _, s := range d.nodes() {
		// A restore onto new servers leaves the old ones nothing to start for.
		if s.k3s.config != nil && !s.dead && !s.deleting && s.membership != former && (s.worker || !d.restoring() || s.votes()) {
			if cause := d.lockout(s, serving); cause != "" {
				d.check("left a node that would be refused at its next start", s.name+": "+cause)
			}
		}
	}
	for _, s := range serving {
		runs := s.k3s.runs
		for _, ours := range []access{{d.secretCAs(), d.endpoint}, d.kubeconfig} {
			d.expect(ours.cas.accepts(runs.cas) && ours.cas.accepts(d.store.servingCA) && slices.Contains(d.store.servingNames, ours.endpoint), "lost our own way into the cluster")
		}
		d.expect(runs.cas.accepts(d.store.servingCA), "left the endpoint with a certificate that its servers do not trust")
		d.expect(d.store.secretsUnder&^(runs.encryption.keys&d.store.encryption.keys) == 0, "left Secrets under a key that a server lacks")
		d.expect(d.keeps(runs.password) && d.keeps(s.k3s.config.password) && d.keeps(d.store.password), "let the cluster have a token that we do not keep")
		d.expect(d.store.cas.accepts(d.secretCAs()|d.nextCAs()), "let the cluster have a CA that we do not keep")
	}
}

func (d *drill) keeps(password string) bool {
	return password == d.password() || slices.Contains(d.ring.ServerPasswords(), password)
}

// lockout lets a new node with the present token be refused by servers that have yet to restart, since it tries again.
func (d *drill) lockout(s *server, serving []*server) string {
	password := s.k3s.config.password
	if !s.worker && password != d.store.password && !d.standsBy(s) {
		return "its token does not open the datastore"
	}
	admitted := len(serving) == 0 || !s.worker || s.hasJoined() || password == d.agentPassword()
	for _, other := range serving {
		cause := d.refusal(s, other.k3s.runs)
		if admitted = admitted || cause == ""; cause != "" && cause != wrongPassword {
			return cause
		}
		if s.worker && s.hasJoined() && !s.k3s.runs.cas.accepts(d.store.servingCA) {
			return "it does not trust the endpoint's certificate"
		}
	}
	if !admitted {
		return wrongPassword
	}
	return ""
}

// committingSteps change what every server takes at its next start.
var committingSteps = []procedure.StepName{
	procedure.SwitchToken, procedure.AddKey, procedure.UseKey, procedure.ReencryptSecrets, procedure.AddCA, procedure.DropOldCA,
}

// brokenDrillRule names what an Action does that none may, or gives "".
func (d *drill) brokenDrillRule(a decision.Action) string {
	op := d.ledger.Running()
	at := func(steps ...procedure.StepName) bool { return op != nil && slices.Contains(steps, op.Step) }
	if d.sqlite && !d.restoring() && slices.Contains([]plan.Kind{plan.CreateMachine, plan.DeleteMachine, plan.ReleaseHook, plan.DeleteAll, procedure.DeleteLost}, a.Kind) {
		return "gave up the only server on SQLite, or made another"
	}
	if d.bootsUnlinked && slices.Contains([]plan.Kind{plan.CreateMachine, plan.DeleteMachine}, a.Kind) {
		return "" // That drill asks for a rollout.
	}
	switch a.Kind {
	case update.Start:
		return d.brokenStartRule(a.Updates.Current, at(procedure.SetTokenOnServers))
	case procedure.RunJob:
		if at(committingSteps...) && !op.Begun && (d.isDeferred() || d.count((*server).serves) < d.count((*server).known)) {
			return "changed what servers start with while they could not all restart"
		}
		if at(procedure.MoveData) && !op.Begun && d.isDeferred() {
			return "began the move to etcd outside the window"
		}
	case plan.DeleteMachine:
		return "deleted a Machine"
	case procedure.DeleteLost:
		if s := d.machine(a.Machine); len(d.oldMembers) == 0 || s.isMember() {
			return "deleted a Machine that was not lost, or before etcd was reset"
		}
	case plan.CreateMachine:
		if d.count((*server).known) >= d.replicas+d.count((*server).isLeaving) {
			return "made a server too many"
		}
	case plan.RemoveMember:
		s, left := d.member(a.Member.ID), d.count((*server).serves)
		if s != nil && s.serves() {
			left--
		}
		switch {
		case s == nil:
			return "removed a member of a cluster that a reset has replaced"
		case s.votes() && 2*left <= d.count((*server).votes)-1:
			return "removed a voter without which the others are no quorum"
		case staying(s) && !s.awaitsRemoval():
			return "removed the member of a server that would not join again"
		}
	}
	return ""
}

func (s *server) isLeaving() bool { return s.hasMachine && s.deleting }

// brokenStartRule lets an urgent restart stop the API, if every voter that stays serves.
func (d *drill) brokenStartRule(u *update.Update, urgent bool) string {
	s, voters := d.node(u.Machine), d.count((*server).votes)
	switch {
	case d.isDeferred() && !urgent:
		return "began work on a node outside the window"
	case !u.Restarts || s.worker || d.external:
	case urgent && d.count(func(s *server) bool { return s.votes() && staying(s) && !s.up() }) == 0:
	case d.count((*server).serves) < voters || voters == 2:
		return "restarted a server that the quorum could not spare"
	}
	return ""
}

// brokenPromise names what is not as an operation that has succeeded says, or gives "".
func (d *drill) brokenPromise(op procedure.Operation) string {
	lags := func(behind func(*server, *k3sHost) bool) bool {
		return slices.ContainsFunc(d.nodes(), func(s *server) bool { return s.k3s.config != nil && !s.deleting && behind(s, &s.k3s) })
	}
	first := d.first
	var broken bool
	switch op.Kind {
	case procedure.RotateCertificates:
		broken = lags(func(s *server, k *k3sHost) bool { return s.created.Before(d.began) && k.certificates == 0 })
	case procedure.RotateToken:
		broken = d.password() == first.password || d.agentPassword() == first.agentPassword || d.store.password != d.password() || lags(func(s *server, k *k3sHost) bool {
			if s.worker {
				return k.config.password != d.agentPassword()
			}
			return k.config.password != d.password() || (s.hasJoined() && (k.runs.password != d.password() || k.runs.agentPassword != d.agentPassword()))
		})
	case procedure.RotateEncryptionKey:
		broken = (d.store.encryption.keys|d.store.secretsUnder)&first.encryption.keys != 0 ||
			lags(func(s *server, k *k3sHost) bool { return s.isMember() && k.runs.encryption != d.store.encryption })
	case procedure.RotateCA:
		broken = (d.store.cas | d.secretCAs()).accepts(first.cas) ||
			lags(func(s *server, k *k3sHost) bool {
				return k.runs.cas.accepts(first.cas) || k.config.pin != d.secretCAs()
			})
	case procedure.MoveEndpoint:
		broken = d.nextEndpointDown || d.endpoint != op.Endpoint.Host || lags(func(_ *server, k *k3sHost) bool { return k.config.endpoint != op.Endpoint.Host })
	case procedure.Recover:
		if d.count(func(s *server) bool { return s.membership == former && s.hasMachine && !s.released() }) > 0 {
			return "ended a recovery while lost servers could still form a second cluster"
		}
	case procedure.MigrateToEtcd:
		broken = d.sqlite || d.isBornOnSQLite()
	case procedure.RestoreInPlace:
		broken = d.revision < op.Restore.Revision || len(d.staleNodes) > 0
	}
	if broken {
		return "reported the success of " + string(op.Kind) + ", which has not done all its work"
	}
	return ""
}
