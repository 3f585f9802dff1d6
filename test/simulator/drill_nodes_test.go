package simulator

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

type workPhase int

const (
	workBegun workPhase = iota
	awaitingRestore
	awaitingHealth
)

// work is a plan that has begun. It is journalled, so it outlasts a reboot.
type work struct {
	nodeplan.Plan
	phase workPhase
	// waited counts only while the host has power.
	waited time.Duration
}

func (s *server) awaitsRemoval() bool {
	w := s.k3s.work
	return w != nil && w.Datastore != nil && w.Datastore.Rejoin != nil && w.phase == workBegun
}

func (s *server) awaitsRestoreWhileDown() bool {
	w := s.k3s.work
	return w != nil && w.Datastore != nil && w.Datastore.Rejoin != nil && w.Datastore.Rejoin.Down && w.phase == awaitingRestore
}

// order writes the plan of an update, as the controller would.
func (d *drill) order(u *update.Update) nodeplan.Plan {
	p := nodeplan.Plan{ID: u.ID, Server: u.Server, Restart: u.RestartID != "" || u.Renews, RotateCertificates: u.Reissues}
	if u.Task != "" {
		op, next := d.ledger.Running(), d.ring.Next.Passwords
		d.expect(op != nil && op.Task() != nil && op.Task().Key == u.Task, "wrote a node's plan for a task that no longer runs")
		d.expect(op.Kind != procedure.RotateToken || len(next) > 0, "told a node of a token that is not stored")
		op.AddTask(&p, procedure.Values{
			ServerPassword: next[credentials.ServerToken], AgentPassword: next[credentials.AgentToken], CAHash: strconv.Itoa(int(d.secretCAs())),
		})
	}
	if u.Link != "" {
		p.Link = &nodeplan.Link{}
		d.expect(!u.Restarts && u.Task == "", "joined the link's plan with other work")
	}
	d.expect(u.Restarts || !p.Restart, "restarted a node without the guards of a restart")
	return p
}

// startUpdate is the first thing that the job of Applying does. A start that does not arrive is not repeated.
func (d *drill) startUpdate() (begun bool) {
	u, owed := d.carrier.current, d.owesStart
	s := d.node(u.Machine)
	if d.owesStart = false; !owed || !d.reaches(s) || s.staged == nil || s.staged.id != u.ID {
		return false
	}
	s.staged = nil
	s.k3s.begun[u.Task]++
	d.expect(s.k3s.begun[u.Task] == 1, "gave a node the same work twice")
	d.begin(s, d.orders[u.ID])
	return true
}

func (d *drill) begin(s *server, p nodeplan.Plan) {
	d.note("%s begins a plan", s.name)
	d.expect(s.k3s.work == nil, "gave a node two plans at once")
	d.touch()
	k := &s.k3s
	k.work = &work{Plan: p}
	if p.Link != nil {
		delete(d.unlinked, s.name)
	}
	if p.Datastore != nil && p.Datastore.Rejoin != nil && p.Datastore.Rejoin.Down {
		k.work.phase, k.stopped, k.held = awaitingRestore, true, true
	}
	if p.Token != nil {
		k.setToken(*p.Token)
	}
	for _, setting := range p.Settings {
		switch value := string(setting.To.Items[0].Literal); setting.Key {
		case "tls-san":
			k.config.names = append(k.config.names, value)
		case "server":
			k.config.endpoint = strings.TrimSuffix(strings.TrimPrefix(value, "https://"), ":6443")
		}
	}
	if p.RotateCertificates {
		k.certificates, k.expiry = k.certificates+1, time.Time{}
	}
	if p.Restart || (p.Datastore != nil && p.Datastore.Rejoin == nil) {
		k.stopped, k.held = true, true
	}
}

func (k *k3sHost) setToken(token nodeplan.Token) {
	switch {
	case token.Standby:
		k.standby = &token
	case token.Password != "":
		k.config.password, k.config.agentPassword, k.standby = token.Password, token.AgentPassword, nil
	}
	if token.CAHash != nil {
		pin, _ := strconv.Atoi(*token.CAHash) // An empty hash pins nothing.
		k.config.pin = roots(pin)
	}
}

// proceed takes a node's plan one step further, and reports whether it has.
func (d *drill) proceed(s *server, elapsed time.Duration) bool {
	w := s.k3s.work
	switch {
	case w == nil || !s.hasPower() || w.phase == awaitingHealth:
		return false
	case w.Datastore == nil:
	case w.Datastore.Rejoin != nil:
		w.waited += elapsed
		return d.rejoin(s, w, *w.Datastore.Rejoin)
	case w.Datastore.Migrate != nil:
		d.sqlite = false
	case w.Datastore.Restore != nil:
		d.expect(w.Datastore.Restore.SQLite == d.sqlite, "restored a snapshot of another kind of datastore")
		for _, other := range d.where((*server).awaitsRestoreWhileDown) {
			other.membership = outside
		}
		s.k3s.damaged = false
		d.expect(d.count((*server).isMember) == 1, "restored a snapshot beside other members, which then are a second cluster")
		d.expect(d.restoredRevision(w.Datastore.Restore) > d.revision, "let etcd's revision go back")
		d.store, d.revision = d.carried(d.snapshot, w.Datastore.Restore.Credentials), d.restoredRevision(w.Datastore.Restore)
		d.staleNodes = append(d.staleNodes, goneWorker)
		d.join(s, voter)
		d.elect(s)
	}
	w.phase, s.k3s.held = awaitingHealth, false
	return true
}

func (d *drill) restoredRevision(restore *nodeplan.Restore) int64 {
	return max(snapshotRevisions[older], restore.RevisionFloor) + bump
}

func (d *drill) rejoin(s *server, w *work, rejoin nodeplan.Rejoin) bool {
	over := !rejoin.Down && w.waited >= time.Duration(rejoin.WaitSeconds)*time.Second
	other := d.find(func(other *server) bool { return strings.Contains(rejoin.URL, other.address()) })
	restored := other != nil && other.serves() && other.memberName() != rejoin.Member && d.count((*server).votes) >= rejoin.AfterVoters
	switch {
	case w.phase == workBegun && !s.isMember():
		w.phase, s.k3s.stopped, s.k3s.held = awaitingRestore, true, true
	case w.phase == workBegun && over:
		d.finish(s, nodeplan.Undone)
	case w.phase == awaitingRestore && (over || restored):
		s.k3s.damaged = false
		if w.phase, s.k3s.held, s.removed = awaitingHealth, false, false; other != nil {
			s.joinAt = other.address()
		}
	default:
		return false
	}
	return true
}

// finishHealthy ends the plans of the nodes that are back.
func (d *drill) finishHealthy() {
	for _, s := range d.nodes() {
		if w := s.k3s.work; w != nil && w.phase == awaitingHealth && s.up() && (s.worker || s.votes()) && d.hasQuorum() {
			d.finish(s, nodeplan.Succeeded)
		}
	}
}

func (d *drill) finish(s *server, state nodeplan.State) {
	d.note("%s ends its plan as %s", s.name, state)
	if s.results == nil {
		s.results = map[string]nodeplan.Result{}
	}
	w := s.k3s.work
	s.results[w.ID], s.k3s.work = nodeplan.Result{State: state, Restarted: w.Restart}, nil
}

// reset is the file that a person runs on a host. The other members are left with the old cluster.
func (d *drill) reset(s *server) {
	d.note("etcd is reset on %s", s.name)
	d.oldMembers = nil
	for _, member := range d.where((*server).isMember) {
		d.oldMembers = append(d.oldMembers, oldMember{member, member.memberID, member.memberName()})
		member.membership = former
	}
	d.join(s, voter)
	d.elect(s)
	s.k3s.stopped = true
}

// oldMember is one of the etcd that a reset has left behind.
type oldMember struct {
	host *server
	id   uint64
	name string
}

func (m oldMember) runs() bool { return m.host.membership == former && m.host.up() }

// oldClusterServes is true once enough of the lost servers are back to make a quorum of their own.
func (d *drill) oldClusterServes() bool {
	return 2*len(slices.DeleteFunc(slices.Clone(d.oldMembers), func(m oldMember) bool { return !m.runs() })) > len(d.oldMembers)
}
