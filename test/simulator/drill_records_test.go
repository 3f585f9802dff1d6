package simulator

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// procedures is what the management cluster holds for the operations on a cluster's own hosts.
type procedures struct {
	asked []procedure.Request
	// askedAtBirth is true if the control plane was created with those.
	askedAtBirth bool
	// ledger is their record.
	ledger procedure.Record
	ring   keyring.Keyring
	// values are those in the cluster's own Secrets.
	values keyring.Values
	// endpoint is the Cluster's host, or empty for the first.
	endpoint string
}

func (p *procedures) password() string      { return p.values.Passwords[credentials.ServerToken] }
func (p *procedures) agentPassword() string { return p.values.Passwords[credentials.AgentToken] }

func (w *world) addProcedureFacts(f *decision.Facts) {
	f.Procedures, f.Updates.ExemptAll = procedure.Facts{Record: w.ledger, Requests: w.asked, Initial: w.askedAtBirth}, w.ledger.TakesAPIAway(w.now)
	if request, asked := procedure.MigrationRequest(w.birth.Fixed, w.replicas, int64(w.edits)); asked && f.Birth != nil {
		f.Procedures.Requests = append(slices.Clone(w.asked), request)
	}
	if len(w.ledger.Operations) > 0 {
		f.Secrets.Procedures = &preflight.Secret{Purpose: "k3s-procedures", Owner: preflight.ControlPlane}
	}
}

// firstAuthorities are shared by all drills, which only read them.
var firstAuthorities = sync.OnceValue(func() keyring.Authorities {
	authorities := keyring.Authorities{}
	for _, purpose := range keyring.AuthorityPurposes {
		data, err := credentials.Generate(purpose, newHistory(0).now)
		if err != nil {
			panic(err)
		}
		authorities[purpose] = nodeplan.KeyPair{Certificate: data["tls.crt"], Key: data["tls.key"]}
	}
	return authorities
})

func (d *drill) rootsOf(pair nodeplan.KeyPair) roots { return d.bundles[string(pair.Certificate)] }

func (d *drill) secretCAs() roots { return d.rootsOf(d.values.Authorities[credentials.ServerCA]) }

func (d *drill) nextCAs() roots { return d.rootsOf(d.ring.Next.Authorities[credentials.ServerCA]) }

// storeNextValues gives the keyring's refusal.
func (d *drill) storeNextValues(kind procedure.Kind) error {
	rotation := keyring.Rotation{Cluster: "site", Current: d.values, Now: d.now.Add(time.Second)}
	for purpose := range kubeconfig {
		if d.secrets[purpose].usersOwn {
			rotation.Brought = append(rotation.Brought, credentials.Purpose(purposes[purpose]))
		}
	}
	withNext := d.ring.WithNextPasswords
	if kind == procedure.RotateCA {
		withNext = d.ring.WithNextAuthorities
	}
	ring, err := withNext(rotation)
	if err != nil {
		return err
	}
	if d.ring = ring; kind == procedure.RotateCA && d.nextCAs() == 0 {
		next := roots(1) << len(d.bundles)
		d.bundles[string(ring.Next.Authorities[credentials.ServerCA].Certificate)] = next
		d.bundles[string(ring.Transition[credentials.ServerCA].Certificate)] = next | d.secretCAs()
	}
	return nil
}

// storePassword writes one Secret, so that a crash can come between the two. It reports whether both have their next value.
func (d *drill) storePassword() (done bool) {
	next := d.ring.Next.Passwords
	stale := slices.DeleteFunc(slices.Sorted(maps.Keys(next)), func(purpose credentials.Purpose) bool { return d.values.Passwords[purpose] == next[purpose] })
	if len(stale) > 0 {
		purpose := stale[d.IntN(len(stale))]
		d.values.Passwords = maps.Clone(d.values.Passwords)
		d.values.Passwords[purpose] = next[purpose]
		d.generate(slices.Index(purposes[:], string(purpose)))
	}
	return len(stale) < 2
}

func (d *drill) storeAuthorities(authorities keyring.Authorities) {
	d.values.Authorities = authorities
	for purpose := range etcdCA + 1 {
		d.generate(purpose)
	}
}

// storeLedger judges each operation that begins or ends.
func (d *drill) storeLedger(record procedure.Record) {
	for _, op := range record.Operations {
		i := slices.IndexFunc(d.ledger.Operations, func(known procedure.Operation) bool { return known.Name() == op.Name() })
		ran := i >= 0 && d.ledger.Operations[i].Phase == procedure.Running
		switch {
		case op.Phase == procedure.Running:
			d.expect(ran || !d.touched[op.Name()], "acted twice on one ID")
		case i >= 0 && !ran:
		case op.Phase == procedure.Succeeded:
			d.check(d.brokenPromise(op), op.Message)
			d.succeeded[op.Kind] = true
			fallthrough
		default:
			d.expect(!d.touched[op.Name()] || (op.Phase != procedure.Refused && op.Phase != procedure.Ignored), "said of an operation that had acted that it touched nothing")
			d.reached[string(op.Kind)+" "+string(op.Phase)]++
		}
	}
	d.ledger = roundTrip(record.Marshal, procedure.Unmarshal)
}

// touch notes that the running operation has changed the cluster, a node, a Machine or a credential in use.
func (d *drill) touch() {
	if op := d.ledger.Running(); op != nil {
		d.touched[op.Name()] = true
	}
}
