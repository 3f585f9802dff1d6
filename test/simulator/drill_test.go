package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/update"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// longestDrill is in reconciles, and several times what any drill needs.
const longestDrill = 1500

// access is what a client goes by.
type access struct {
	cas      roots
	endpoint string
}

// point is a moment at which a mishap can strike. It has the same name in every run that comes to it.
type point struct {
	step    procedure.StepName
	machine string
	moment  string
}

// drill is a history in which nodes hold credentials, and carry out the plans that operations really give them.
type drill struct {
	*history
	attendant
	sqliteBackups

	// store is the live datastore, and first what it was at the start. A restore takes the snapshot, and makes the checkedCopy of it.
	store, first, snapshot, checkedCopy datastore
	newestKey                           uint
	reencryptionEnds                    time.Time
	bundles                             map[string]roots
	kubeconfig                          access
	nextEndpointDown                    bool
	// strangers are Nodes without a Machine.
	strangers  []plan.Node
	oldMembers []oldMember
	// orders are the plans that were staged, by ID.
	orders map[string]nodeplan.Plan

	// askedAt is when the latest request was taken up.
	began, askedAt time.Time
	// touched is by request. Like succeeded, it outlasts the record.
	touched   map[string]bool
	succeeded map[procedure.Kind]bool

	// points are those that the run has come to, and strikes the mishaps that are still to come.
	points  []point
	strikes map[point][]*mishap
}

var goneWorker = plan.Node{Name: "gone-worker", Machine: "gone-worker"}

// newDrill gives a cluster that runs, with nothing asked of it.
func newDrill(h *history, servers int) *drill {
	d := &drill{history: h, newestKey: 1, orders: map[string]nodeplan.Plan{}, touched: map[string]bool{}, succeeded: map[procedure.Kind]bool{}}
	h.updatesNodes, h.s3, h.endpoint = true, true, firstEndpoint
	h.values = keyring.Values{
		Passwords:   map[credentials.Purpose]string{credentials.ServerToken: "first-server-password", credentials.AgentToken: "first-agent-password"},
		Authorities: firstAuthorities(),
	}
	d.bundles = map[string]roots{string(h.values.Authorities[credentials.ServerCA].Certificate): 1}
	d.store = datastore{
		bootstrapData: bootstrapData{password: h.password(), agentPassword: h.agentPassword(), cas: 1, encryption: encryption{keys: 1, writesWith: 1, stage: "start"}},
		secretsUnder:  1, servingCA: 1, servingNames: []string{firstEndpoint},
	}
	d.scheduledBackups = []probe.Snapshot{}
	d.first, d.snapshot, d.kubeconfig = d.store, d.store, access{1, firstEndpoint}
	h.start(servers)
	for _, s := range d.nodes() {
		d.configure(s)
	}
	d.began = d.now
	d.runHosts()
	return d
}

// mark notes a point, and lets the mishap strike that is due there.
func (d *drill) mark(moment string) {
	d.checkCredentials()
	p := point{moment: moment}
	if op := d.ledger.Running(); op != nil {
		p.step = op.Step
	}
	if u := d.record.Current; u != nil {
		p.machine, p.moment = u.Machine, string(u.Phase)+", "+moment
	}
	d.points = append(d.points, p)
	due := d.strikes[p]
	delete(d.strikes, p)
	for _, m := range due {
		d.note("MISHAP: %s", m.name)
		d.reached["strikes"]++
		m.strike(d)
		d.surprised = true
	}
}

// runHosts lets k3s, Cluster API and the bootstrap controller do all that they can.
func (d *drill) runHosts() {
	for {
		withheld := d.ledger.SwitchesToken()
		for _, s := range d.nodes() {
			if s.k3s.config == nil && s.hasUserData && !withheld {
				d.configure(s)
			} else if s.k3s.config == nil {
				s.k3s.stopped, s.hasUserData = true, s.worker && !withheld
			}
			d.tryStart(s)
		}
		possible := slices.Concat(d.possible(progress), d.possibleOn(d.workers, workerProgress))
		possible = slices.DeleteFunc(possible, func(o occurrence) bool { return withheld && o.name == "gets user data" })
		if len(possible) == 0 && !slices.ContainsFunc(d.nodes(), func(s *server) bool { return s.k3s.config == nil && s.hasUserData }) {
			break
		}
		if len(possible) > 0 {
			d.happen(possible[0])
		}
	}
	for _, s := range d.servers {
		d.writeSecrets(s)
	}
	d.finishHealthy()
}

// elapse lets time go by on the site.
func (d *drill) elapse(pause time.Duration) {
	d.now = d.now.Add(pause)
	d.keepAppointments()
	for _, s := range d.nodes() {
		if d.proceed(s, pause) {
			d.mark("a step on " + s.name)
		}
	}
	d.runHosts()
}

// tick is one reconcile, and all that happens until the next.
func (d *drill) tick() decision.Action {
	d.runHosts()
	action := d.decideOnce()
	if d.pending != nil {
		name := fmt.Sprint(action.Kind, " ", action.Machine, action.Member.Machine)
		if d.mark("before " + name); d.pending != nil {
			d.pending = nil
			d.take(action)
			d.mark("after " + name)
		}
	}
	d.runJobs()
	pause := time.Second
	if !action.Changes() {
		pause = 40 * time.Second
	}
	d.elapse(pause)
	d.checkCredentials()
	return action
}

func (d *drill) decideOnce() decision.Action {
	current := access{d.secretCAs(), d.endpoint}
	d.kubeconfigStale = d.kubeconfig != current
	facts, p := d.keepUp()
	if !d.kubeconfigStale {
		d.kubeconfig = current
	}
	facts.WorkerNodes = map[string]string{}
	for _, s := range d.workers {
		facts.WorkerNodes[s.name] = d.describeNode(s).Node
	}
	d.addLinkFacts(facts)
	var result probe.Result
	if p.NeedsProbe(facts) {
		result = d.probes.Add(d.overLink(facts, d.probeSite(p.Restoring || d.ledger.WantsAllNodes())))
	}
	result.Snapshots = d.scheduledBackups
	d.shown = decision.Decide(facts, p, result, d.jobs())
	d.keepBackups(facts)
	action := d.shown.Action
	if action.Message != d.lastMessage {
		d.note("we decide %s: %s", action.Kind, action.Message)
	}
	d.lastMessage = action.Message
	d.reached[action.Reason]++
	d.reached["reconciles"]++
	d.expect(action.Kind == plan.Rest || (action.Reason != "" && action.Message != ""), "did not say why")
	d.check(cmp.Or(d.brokenDrillRule(action), d.brokenLinkRule(action)), action.Message)
	if d.pending = nil; action.Changes() {
		d.pending, d.decidedOn = &action, d.spec
	}
	return action
}

// probeSite adds the workers' Nodes, the fallback's need of the token, and the cluster that a reset has left behind.
func (d *drill) probeSite(wantsAllNodes bool) probe.Result {
	if d.oldClusterServes() && (!d.apiAnswers() || d.chance(2)) {
		return d.probeOldCluster()
	}
	// A server of the old cluster without its quorum is not ready, so the load balancer passes it over.
	all := d.servers
	d.servers = d.where(func(s *server) bool { return s.membership != former })
	result := d.probe(glitch{})
	d.servers, result.HadMachines = all, slices.ContainsFunc(all, (*server).known)
	if result.NodesUnreadable != nil {
		return result
	}
	if d.sqlite {
		result.Etcd, result.Nodes[0].Member, result.AllNodes[0].Member = plan.Etcd{}, "", ""
	}
	if d.fallback && !d.opensMemberList(d.answering()) {
		result.Etcd = plan.Etcd{Unreadable: plan.Because(plan.EtcdUnreachableReason, "k3s refuses the server token"), Indirect: true}
	}
	for _, s := range d.workers {
		if s.hasNode {
			result.AllNodes = append(result.AllNodes, plan.Node{Name: s.host, Machine: s.name, Alive: s.reportedUp, Ready: s.reportedUp})
		}
	}
	if result.AllNodes = append(result.AllNodes, d.strangers...); !wantsAllNodes {
		result.AllNodes = nil
	}
	return result
}

// opensMemberList reports whether the fallback has a password that the server accepts.
func (d *drill) opensMemberList(s *server) bool {
	known := d.ring.ServerPasswords()
	return s.k3s.runs.password == d.password() || (len(d.ring.Next.Passwords) > 0 && s.k3s.runs.password == known[1])
}

func (d *drill) probeOldCluster() probe.Result {
	result := probe.Result{Started: d.now, Finished: d.now, HadMachines: true, Revision: d.revision}
	for _, m := range d.oldMembers {
		member := plan.Member{ID: m.id, Name: m.name, Address: m.host.address(), Health: plan.Unhealthy, Problem: "does not answer"}
		if m.runs() {
			member.Health = plan.Healthy
		}
		result.Etcd.Members = append(result.Etcd.Members, member)
		result.Nodes = append(result.Nodes, plan.Node{Name: m.host.host, Alive: m.runs(), Ready: m.runs(), Member: m.name})
	}
	return result
}

// take does what the controller's actions would.
func (d *drill) take(a decision.Action) {
	d.nextStart = lost // The job sends it, so that a crash can come first.
	d.perform(a)
	switch a.Kind {
	case update.RunJob, update.Start:
		if d.owesStart = a.Kind == update.Start; d.record.Current.Phase == update.Staging {
			d.orders[d.record.Current.ID] = d.order(d.record.Current)
		}
	case procedure.StoreRecord, procedure.RunJob:
		if len(a.Procedures.Used(d.birth.Procedures)) > len(d.ledger.Used(d.birth.Procedures)) {
			d.askedAt = d.now
		}
		d.storeLedger(*a.Procedures)
		if d.attempt = (procedureAttempt{}); a.Kind == procedure.RunJob {
			op := *d.ledger.Running()
			d.attempt = procedureAttempt{job: procedure.Job{Key: op.JobKey(), Running: true}, op: op, starts: a.Starts}
		}
	case procedure.DeleteLost:
		d.touch()
		s := d.machine(a.Machine)
		s.skipsDrain, s.deleting, s.hooked = true, true, false
	case plan.RemoveMember:
		if op := d.ledger.Running(); op != nil && op.HoldsServers() {
			d.touch()
		}
	case plan.DeleteNodes:
		for _, s := range d.nodes() {
			if slices.Contains(a.Nodes, s.host) {
				d.expect(!s.up() || !s.hasJoined(), "deleted the Node of a node that runs")
				s.hasNode = false
			}
		}
	case plan.RecordRestore:
		d.expect(a.Restore.Phase != plan.Failed, "failed at a restore onto a new server that nothing had struck")
	case operation.CheckSnapshot:
		d.checkedCopy = d.carried(d.snapshot, d.ring.ForRestore(d.values))
	}
}

func (d *drill) runJobs() {
	if d.routed && d.cut && d.attempt.op.Kind != procedure.Recover {
		d.attempt.job.Problem, d.owesStart = "the link is down", false
		return
	}
	if d.startUpdate() {
		d.mark("the node has begun")
	}
	if d.carrier.job.Key != "" && d.carrier.job.Result == nil {
		if d.carry(); d.carrier.job.Result != nil {
			d.mark("the node has answered")
		}
	}
	if d.tryJob() {
		if d.attempt.job.Running {
			d.mark("the job is under way")
		} else {
			d.mark("the job has ended")
		}
	}
	d.finishJob()
}

// untilRest reconciles, with an operator at hand, until nothing is left to do.
func (d *drill) untilRest() {
	for range longestDrill {
		expecting := len(d.appointments) > 0
		action := d.tick()
		busy := slices.ContainsFunc(d.nodes(), func(s *server) bool { return s.k3s.work != nil })
		if !d.attend() && action.Kind == plan.Rest && d.ledger.Running() == nil && !expecting && len(d.appointments) == 0 && !busy {
			d.expect(d.store.password == d.password() && d.store.cas == d.secretCAs(), "came to rest with Secrets that no new server could join by")
			return
		}
	}
	d.check("never came to an end", d.lastMessage)
}
