package simulator

import (
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// mishap is something that can strike a drill at any point. It ends by itself, or the operator mends it.
type mishap struct {
	name   string
	strike func(*drill)
	// recurs is true if it can strike many times in one run, which lets a few runs cover every point.
	recurs bool
	// harmless is true if the first request must succeed all the same.
	harmless bool
}

func (d *drill) powerOff(s *server, length time.Duration) {
	if s == nil || !s.hasPower() {
		return
	}
	s.poweredOff, s.k3s.stopped = true, true
	d.after(length, func() { s.poweredOff = false })
}

// lose has the operator delete the Machine soon after, unless it is the only one.
func (d *drill) lose(s *server) {
	if s != nil {
		s.dead = true
		d.after(plan.Lasting/2, func() { s.deleting = s.deleting || d.count((*server).known) > 1 })
	}
}

func (d *drill) anyOf(nodes []*server) *server {
	if len(nodes) == 0 {
		return nil
	}
	return nodes[d.IntN(len(nodes))]
}

// someServer prefers the one that is being worked on.
func (d *drill) someServer() *server {
	if u := d.record.Current; u != nil && u.Server && d.chance(2) {
		return d.machine(u.Machine)
	}
	return d.anyOf(d.where(func(s *server) bool { return staying(s) && s.up() }))
}

func (d *drill) restoreOntoNewServers() {
	if !d.isRestoreAsked() {
		d.ask(older, false)
	}
}

var (
	managerCrashes = &mishap{name: "the manager crashes", recurs: true, harmless: true, strike: func(d *drill) { d.restart() }}
	nodeReboots    = &mishap{name: "a node reboots", recurs: true, strike: func(d *drill) { d.powerOff(d.anyOf(d.nodes()), 5*time.Second) }}
	siteReboots    = &mishap{name: "the site reboots", recurs: true, strike: func(d *drill) {
		for _, s := range d.nodes() {
			d.powerOff(s, 5*time.Second)
		}
	}}
	managerIsAway = &mishap{name: "the manager is away for half an hour", strike: func(d *drill) {
		d.restart()
		for range 30 {
			d.elapse(time.Minute)
		}
	}}
	windowCloses = &mishap{name: "the window closes", harmless: true, strike: func(d *drill) {
		d.onHold = true
		d.after(5*time.Minute, func() {
			stale := d.count(func(s *server) bool { return s.serves() && s.k3s.runs.password != d.password() })
			d.expect(!d.shown.Action.Idle || stale == 0, "waited for a window while no new server could join")
			d.onHold = false
		})
	}}
	workerIsOffline    = &mishap{name: "a worker is offline", harmless: true, strike: func(d *drill) { d.powerOff(d.anyOf(d.workers), 12*time.Minute) }}
	workerJoins        = &mishap{name: "a worker joins", harmless: true, strike: func(d *drill) { d.addWorker() }}
	workerJoinsLate    = &mishap{name: "a worker is made, and boots late", harmless: true, strike: func(d *drill) { d.powerOff(d.addWorker(), 12*time.Minute) }}
	serverIsLost       = &mishap{name: "a server is lost", strike: func(d *drill) { d.lose(d.someServer()) }}
	serverAtWorkIsLost = &mishap{name: "the server that is being worked on is lost", strike: func(d *drill) { d.lose(d.machine(d.record.Current.Machine)) }}
	serverIsDeleted    = &mishap{name: "a server is deleted by hand", strike: func(d *drill) {
		if s := d.someServer(); s != nil {
			s.deleting = true
		}
	}}
	quorumIsLost = &mishap{name: "all servers but one are lost", strike: func(d *drill) {
		left := d.anyOf(d.where((*server).serves))
		for _, s := range d.servers {
			s.dead = s.dead || s != left
		}
	}}
	lostServersReturn = &mishap{name: "the lost servers come back", strike: func(d *drill) {
		for _, s := range d.servers {
			s.cutOff = false
		}
	}}
	survivorReboots    = &mishap{name: "the server that is left reboots", strike: func(d *drill) { d.powerOff(d.find((*server).votes), time.Minute) }}
	requestIsTakenBack = &mishap{name: "the request is taken back, and Git brings it again", strike: func(d *drill) {
		asked := d.asked
		d.asked = nil
		d.after(2*time.Minute, func() { d.asked = append(d.asked, asked...) })
	}}
	restoreIsAskedFor = &mishap{name: "a restore in place is asked for too", harmless: true, strike: func(d *drill) { d.askFor(procedure.RestoreInPlace) }}
	replicasRise      = &mishap{name: "the cluster is to have three servers", harmless: true, strike: func(d *drill) { d.replicas, d.edits = 3, d.edits+1 }}
	specIsEdited      = &mishap{name: "the spec is edited", harmless: true, strike: func(d *drill) { d.edits++ }}
	hostIsOutdated    = &mishap{name: "the spec asks for a new host", strike: func(d *drill) { d.allowReplacement, d.template = true, d.template+1 }}
	ledgerIsLost      = &mishap{name: "the record of operations is lost, and the request gets a new ID", strike: func(d *drill) {
		if op := d.ledger.Running(); op != nil && op.Kind != procedure.Recover && op.Kind != procedure.MigrateToEtcd {
			d.after(3*time.Minute, func() { d.askFor(op.Kind) })
		}
		d.ledger, d.pending = procedure.Record{}, nil
	}}

	oldSnapshotIsRestored = &mishap{name: "a snapshot from before is restored onto new servers", strike: (*drill).restoreOntoNewServers}
	newSnapshotIsRestored = &mishap{name: "a snapshot of this moment is restored onto new servers", strike: func(d *drill) {
		d.snapshot = d.store
		d.restoreOntoNewServers()
	}}
)

var (
	outageMishaps   = []*mishap{managerCrashes, nodeReboots, siteReboots, managerIsAway, serverIsLost}
	requestMishaps  = []*mishap{requestIsTakenBack, ledgerIsLost, oldSnapshotIsRestored}
	nodeMishaps     = []*mishap{windowCloses, workerIsOffline, workerJoins, workerJoinsLate, serverIsDeleted}
	rotationMishaps = []*mishap{quorumIsLost, newSnapshotIsRestored, restoreIsAskedFor}
)
