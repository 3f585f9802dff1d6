package simulator

import (
	"slices"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

const (
	firstEndpoint, nextEndpoint = "site.example", "new.example"
	certificateLife             = 365 * plan.Day
	// renewalPeriod is how long before its expiry every release of k3s renews a certificate at a start.
	renewalPeriod = 90 * plan.Day
)

// roots is a bundle of CAs, with a bit for each root. The server CA stands for all three.
type roots uint

// accepts is symmetric, since a bundle of two roots issues certificates that verify under either.
func (r roots) accepts(other roots) bool { return r&other != 0 }

// encryption is k3s's encryption config, with a bit for each key.
type encryption struct {
	keys, writesWith uint
	stage            procedure.EncryptionStage
}

// bootstrapData is what a server loads at its start, and goes by until its next.
type bootstrapData struct {
	password, agentPassword string
	cas                     roots
	encryption              encryption
}

// datastore is what a snapshot holds. Its password is the one that encrypts the bootstrap data.
type datastore struct {
	bootstrapData
	// secretsUnder has the keys that Secrets are encrypted with.
	secretsUnder uint
	// servingCA has signed the certificate that all servers show, which has the servingNames.
	servingCA    roots
	servingNames []string
}

// k3sConfig is what config.yaml says about credentials. A pin of zero pins no CA.
type k3sConfig struct {
	password, agentPassword string
	pin                     roots
	endpoint                string
	names                   []string
}

// k3sHost is k3s on one node, and what kthrees-node does to it in a drill.
type k3sHost struct {
	// damaged is true while k3s exits on its data.
	damaged bool
	config  *k3sConfig
	standby *nodeplan.Token
	// runs is from its last start. A worker has only the CAs.
	runs   bootstrapData
	expiry time.Time
	// stopped is true until k3s has started and been accepted. held keeps it from trying.
	stopped, held bool

	work *work
	// begun counts by task how often the node has begun it, and certificates how many new ones it has been given on request.
	begun        map[string]int
	certificates int
}

// hasJoined is true of a server with etcd's data, and of a worker with a client certificate, which then opens the servers in place of its token.
func (s *server) hasJoined() bool { return s.isMember() || (s.worker && s.k3s.runs.cas != 0) }

// configure gives a node the user data that the bootstrap controller would.
func (d *drill) configure(s *server) {
	config := &k3sConfig{password: d.password(), agentPassword: d.agentPassword(), pin: d.secretCAs(), endpoint: d.endpoint, names: []string{d.endpoint}}
	if s.worker {
		config.password, config.agentPassword, config.names = d.agentPassword(), "", nil
	}
	if d.ledger.UnpinsCA() {
		config.pin = 0
	}
	s.hasUserData, s.k3s.config, s.k3s.begun, s.k3s.stopped = true, config, map[string]int{}, true
}

// refusal says why a server that runs with that data would turn a node away at its start, or gives "".
func (d *drill) refusal(s *server, by bootstrapData) string {
	config := s.k3s.config
	switch {
	case config.pin != 0 && config.pin != by.cas:
		return "its token pins another CA"
	case s.worker && !slices.Contains(d.store.servingNames, config.endpoint):
		return "its endpoint is not in the servers' certificate"
	case s.worker && s.hasJoined() && !by.cas.accepts(s.k3s.runs.cas):
		return "its certificate is of a CA that was dropped"
	case !s.worker && !by.cas.accepts(d.store.cas):
		return "it would trust another CA than a server that runs"
	case s.worker && !s.hasJoined() && config.password != by.agentPassword, !s.worker && !s.hasJoined() && config.password != by.password:
		return wrongPassword
	}
	return ""
}

const wrongPassword = "its password is refused"

func (d *drill) standsBy(s *server) bool {
	return s.k3s.standby != nil && s.k3s.standby.Password == d.store.password
}

// tryStart is the service manager, which starts k3s again and again.
func (d *drill) tryStart(s *server) {
	k := &s.k3s
	if k.config == nil || k.held || k.damaged || !s.hasPower() || (!k.stopped && (s.worker || s.membership != outside)) {
		return
	}
	if s.membership == former {
		k.stopped = false
		return
	}
	restores := s.restores != "" && k.runs.cas == 0
	if restores {
		d.store, d.sqlite = d.checkedCopy, d.isBornOnSQLite()
	}
	if !s.worker && k.config.password != d.store.password && d.standsBy(s) {
		k.config.password, k.config.agentPassword = k.standby.Password, k.standby.AgentPassword
		d.reached["took its standby"]++
	}
	admits := d.find(func(other *server) bool { return other.serves() && d.refusal(s, other.k3s.runs) == "" })
	if s.worker {
		k.stopped = admits == nil || !d.hasQuorum()
	} else {
		k.stopped = k.config.password != d.store.password || (admits == nil && !s.isMember() && !restores && (!d.external || d.hasQuorum()))
	}
	switch {
	case k.stopped:
		return
	case s.worker:
		k.runs.cas = admits.k3s.runs.cas
	default:
		d.load(s)
	}
	if k.expiry.Sub(d.now) < renewalPeriod {
		k.expiry = d.now.Add(certificateLife)
	}
}

func (d *drill) load(s *server) {
	s.k3s.runs = d.store.bootstrapData
	s.k3s.runs.agentPassword = s.k3s.config.agentPassword
	for _, name := range s.k3s.config.names {
		if !slices.Contains(d.store.servingNames, name) {
			d.store.servingNames = append(slices.Clone(d.store.servingNames), name)
		}
	}
}

// answering gives the server that the load balancer chooses, or nil if the API is away.
func (d *drill) answering() *server {
	if serving := d.where((*server).serves); d.apiAnswers() {
		return serving[d.IntN(len(serving))]
	}
	return nil
}

// save makes a server's files the cluster's, as each of k3s's rotations does.
func (d *drill) save(s *server) {
	d.store.cas, d.store.encryption = s.k3s.runs.cas, s.k3s.runs.encryption
}

func (d *drill) encryptionStages() (stages []procedure.EncryptionStage) {
	for _, s := range d.where(func(s *server) bool { return s.hasNode && s.membership != former }) {
		stages = append(stages, s.k3s.runs.encryption.stage)
	}
	return stages
}

// enterStage is refused unless every server's Node shows the same config, at the stage before.
func (d *drill) enterStage(s *server, stage procedure.EncryptionStage) (accepted bool) {
	e := s.k3s.runs.encryption
	if d.count(func(other *server) bool {
		return other.hasNode && other.membership != former && other.k3s.runs.encryption != e
	}) > 0 {
		return false
	}
	switch {
	case stage == procedure.KeyAdded && (e.stage == "start" || e.stage == procedure.Reencrypted):
		d.newestKey <<= 1
		e.keys |= d.newestKey
	case stage == procedure.KeyInUse && e.stage == procedure.KeyAdded:
		e.writesWith = e.keys &^ e.writesWith
	case stage == procedure.Reencrypting && e.stage == procedure.KeyInUse:
		s.k3s.runs.encryption.stage, d.reencryptionEnds = stage, d.now.Add(time.Minute)
		return true
	default:
		return false
	}
	e.stage = stage
	s.k3s.runs.encryption = e
	d.save(s)
	return true
}

// writeSecrets is what clients do all the time, and what ends a reencryption.
func (d *drill) writeSecrets(s *server) {
	if !s.serves() || !d.hasQuorum() {
		return
	}
	e := &s.k3s.runs.encryption
	if d.store.secretsUnder |= e.writesWith; e.stage == procedure.Reencrypting && d.now.After(d.reencryptionEnds) {
		d.store.secretsUnder, e.keys, e.stage = e.writesWith, e.writesWith, procedure.Reencrypted
		d.save(s)
	}
}

// carried gives a snapshot as its check leaves it, with the cluster's present credentials.
func (d *drill) carried(snapshot datastore, to nodeplan.Credentials) datastore {
	d.expect(snapshot.password == to.ServerPassword || slices.Contains(to.EarlierPasswords, snapshot.password), "forgot the token of a snapshot")
	snapshot.password = to.ServerPassword
	if to.ServerCA != nil && d.rootsOf(*to.ServerCA) != snapshot.cas {
		snapshot.cas, snapshot.servingCA = d.rootsOf(*to.ServerCA), d.rootsOf(*to.ServerCA)
	}
	return snapshot
}
