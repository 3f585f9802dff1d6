package simulator

import (
	"fmt"
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// bootTime is how long after its creation a host that works has reached etcd, if etcd lets it.
const bootTime = 5 * time.Minute

// server is a Machine, its host and its etcd member. A worker is one that never has a member.
type server struct {
	name, host    string
	created       time.Time
	config        config
	version       k3sversion.Version
	failureDomain string
	trialRun      bool
	joinAt        string
	// restores is the ID of the restore that it was made for.
	restores string
	// anonymous servers have a host name and an address that their Machine does not show.
	anonymous bool
	// rejoins is true of servers that start again after their removal, as those of adopted clusters do.
	rejoins bool

	hasMachine, hasUserData, hasNodeRef bool
	rejected, evicted                   bool
	deleting, hooked, otherHook         bool
	drained, skipsDrain                 bool

	dead, cutOff, crashed bool
	// reportedUp is what its Node says, which lags. A deleted Node returns only when k3s restarts.
	hasNode, reportedUp, nodeDeleted bool

	endpointPod

	worker bool
	nodeObjects
	updater
	k3s k3sHost

	membership membership
	memberID   uint64
	// removed is true once etcd has removed the member.
	removed, removalRequested bool

	// seen is the health that the last probe found, and lastSeenWell when one last found it healthy.
	seen         plan.Health
	lastSeenWell time.Time
}

type membership int

const (
	outside membership = iota
	learner
	voter
	// former is a member of the etcd that a restore has replaced.
	former
)

// config is a version of the spec.
type config struct {
	// revision needs a new host, argument a restart, and label neither.
	revision, argument, label int
	flaw                      flaw
}

type flaw int

const (
	noFlaw flaw = iota
	neverStarts
	// crashesAtStart fails a trial run. Without one it votes, flaps and never registers a Node.
	crashesAtStart
	// crashesLater passes a trial run, and flaps once it votes.
	crashesLater
)

func (s *server) up() bool {
	return !s.dead && !s.cutOff && !s.crashed && !s.isAway() && !s.k3s.stopped
}
func (s *server) votes() bool        { return s.membership == voter }
func (s *server) learns() bool       { return s.membership == learner }
func (s *server) isMember() bool     { return s.votes() || s.learns() }
func (s *server) serves() bool       { return s.votes() && s.up() }
func (s *server) seemsWell() bool    { return s.votes() && s.seen == plan.Healthy }
func (s *server) released() bool     { return s.hasMachine && s.deleting && !s.hooked }
func (s *server) known() bool        { return s.hasMachine }
func (s *server) address() string    { return "address-" + s.name }
func (s *server) memberName() string { return fmt.Sprintf("%s-%08x", s.host, s.memberID) }

// site is what differs between installations.
type site struct {
	// external is true if the servers keep their data in a database. A voter is then a server that has started.
	external bool
	// fallback is true if members' health and removal go through k3s.
	fallback    bool
	healthCheck bool
	// dropsDeleted is true if the load balancer drops a Machine as soon as it is deleted.
	dropsDeleted bool
	// floating is true if a DaemonSet moves the endpoint's address between the servers.
	floating bool
	// anonymous is given to new servers. reusesHosts gives a restoring server the host name of an old one.
	anonymous, reusesHosts bool
	// updatesNodes is true if the history has workers, updates in place and windows.
	updatesNodes bool
	workerCount  int
	// encrypts is true if the cluster was born with secretsEncryption.
	encrypts bool
	// sqlite is true while the only server keeps its data there. It is then modelled as a voter that no probe sees.
	sqlite bool
}

// spec is what the user asks for.
type spec struct {
	replicas, maxSurge int
	config, lastGood   config
	version            k3sversion.Version
	allowedUpgrade     string
	s3, snapshotFirst  bool
	// edits counts the changes to it.
	edits int
	updateSpec
}

type world struct {
	siteLink
	now    time.Time
	serial uint64
	site
	spec
	management
	recovery
	updating
	procedures

	// initialized is true once the controller has noted that the API server answered.
	initialized bool
	servers     []*server
	leader      *server
	term        uint64
	alarms      []plan.Alarm
	// endpointDown and refusesUs keep the controller from a cluster that runs.
	endpointDown, refusesUs bool
	// lastAnswer is when a probe last found that the cluster was alive.
	lastAnswer time.Time
	// answeredProbe is false only if the last probe was made, and nothing answered it.
	answeredProbe bool
}

func (w *world) where(keep func(*server) bool) []*server {
	return slices.DeleteFunc(slices.Clone(w.servers), func(s *server) bool { return !keep(s) })
}

func (w *world) count(keep func(*server) bool) (n int) {
	for _, s := range w.servers {
		if keep(s) {
			n++
		}
	}
	return n
}

func (w *world) find(match func(*server) bool) *server {
	if i := slices.IndexFunc(w.servers, match); i >= 0 {
		return w.servers[i]
	}
	return nil
}

func (w *world) machine(name string) *server {
	return w.find(func(s *server) bool { return s.hasMachine && s.name == name })
}

func (w *world) member(id uint64) *server {
	return w.find(func(s *server) bool { return s.isMember() && s.memberID == id })
}

func (w *world) majority(of func(*server) bool) bool {
	if w.external {
		return w.count(of) > 0
	}
	return 2*w.count(of) > w.count((*server).votes)
}

func (w *world) hasQuorum() bool { return w.majority((*server).serves) }

// keepsQuorum does not count on hosts that may go at any moment.
func (w *world) keepsQuorum() bool {
	return w.majority(func(s *server) bool { return s.serves() && !s.released() })
}

func (w *world) takesWrites() bool { return w.hasQuorum() && len(w.alarms) == 0 }

func (w *world) isCorrupt() bool {
	return slices.ContainsFunc(w.alarms, func(a plan.Alarm) bool { return a.Kind == plan.Corrupt })
}

// behindEndpoint reports whether the load balancer leads to a server that runs.
func (w *world) behindEndpoint(s *server) bool {
	return !w.endpointDown && s.up() && (!w.dropsDeleted || !s.deleting)
}

func (w *world) endpointAnswers() bool {
	return w.count(func(s *server) bool { return s.votes() && w.behindEndpoint(s) }) > 0
}

// etcdRemoves is etcd's strict reconfiguration check: a connected voter goes only if those that stay connected are a quorum.
func (w *world) etcdRemoves(s *server) bool {
	return w.hasQuorum() && (!s.serves() || 2*(w.count((*server).serves)-1) > w.count((*server).votes)-1)
}

func (w *world) removeMember(s *server) {
	s.membership, s.removed, s.removalRequested = outside, true, false
}

func (w *world) elect(s *server) {
	w.leader = s
	w.term++
}

func (w *world) addServer(failureDomain string) *server {
	w.serial++
	s := &server{
		name: fmt.Sprintf("m%03d", w.serial), created: w.now, config: w.config, version: w.version, failureDomain: failureDomain,
		anonymous: w.anonymous, hasMachine: true, hooked: true,
	}
	s.objects, s.source, s.template = w.wanted(), w.source, w.template
	if s.host = s.name; s.anonymous {
		s.host = "ip-" + s.name
	}
	w.servers = append(w.servers, s)
	return s
}

func (w *world) join(s *server, as membership) {
	w.serial++
	s.membership, s.memberID, s.lastSeenWell = as, w.serial, w.now
}
