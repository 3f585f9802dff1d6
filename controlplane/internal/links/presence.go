package links

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/internal/gateway"
	"github.com/kthrees/cluster-api-k3s/internal/link"
)

// Presence knows which nodes have a link to any replica. It is kept in memory only.
type Presence struct {
	mutex sync.Mutex
	// replicas is by address.
	replicas map[string]*replica
	// lost gives when a Machine's link was last seen to end.
	lost map[types.NamespacedName]time.Time
	// since is when a replica last came or went. Nodes need a while after that to find one.
	since     time.Time
	heard     uint64
	listeners []func(Change)
}

type replica struct {
	stop   context.CancelFunc
	synced bool
	links  map[types.NamespacedName]heldLink
}

// heldLink has the number of its event among all that were heard.
type heldLink struct {
	link.Event
	number uint64
}

// Change is that of one Machine's link or, without a name, of the gateway itself.
type Change struct {
	Machine types.NamespacedName
	Up      bool
	// Known is true while a replica tells of the links that it had before it was followed, and when it has done so.
	Known bool
}

// Node is how one Machine's link stands.
type Node struct {
	Up bool
	// Revision and Program are what it holds, if it is up.
	Revision, Program string
	// Lost is when it went down. It is zero if this process has not seen that.
	Lost time.Time
}

// Listen adds a function that hears of every Change. It must not block.
func (p *Presence) Listen(listener func(Change)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.listeners = append(p.listeners, listener)
}

func (p *Presence) notify(changes ...Change) {
	p.mutex.Lock()
	listeners := p.listeners
	p.mutex.Unlock()
	for _, listener := range listeners {
		for _, change := range changes {
			listener(change)
		}
	}
}

// Of gives a Machine's link.
func (p *Presence) Of(machine types.NamespacedName) Node {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.of(machine)
}

// of goes by the latest word, since a replica may not have noticed yet that the node has left it.
func (p *Presence) of(machine types.NamespacedName) Node {
	var latest heldLink
	for _, r := range p.replicas {
		if held := r.links[machine]; held.number > latest.number {
			latest = held
		}
	}
	if !latest.Up {
		return Node{Lost: p.lost[machine]}
	}
	return Node{Up: true, Revision: latest.Revision, Program: latest.Program}
}

// Runs reports whether any replica is followed, and when one last came or went.
func (p *Presence) Runs() (runs bool, since time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.since.IsZero() {
		p.since = time.Now()
	}
	for _, r := range p.replicas {
		runs = runs || r.synced
	}
	return runs, p.since
}

// Follow listens to the replicas at these addresses, and to no others.
func (p *Presence) Follow(ctx context.Context, addresses []string, token func() string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.replicas == nil {
		p.replicas, p.lost = map[string]*replica{}, map[types.NamespacedName]time.Time{}
	}
	for address, r := range p.replicas {
		if !slices.Contains(addresses, address) {
			r.stop()
			delete(p.replicas, address)
		}
	}
	for _, address := range addresses {
		if p.replicas[address] != nil {
			continue
		}
		ctx, stop := context.WithCancel(ctx)
		r := &replica{stop: stop, links: map[types.NamespacedName]heldLink{}}
		p.replicas[address] = r
		go wait.UntilWithContext(ctx, func(ctx context.Context) {
			err := p.read(ctx, r, address, token())
			ctrl.Log.WithName("gateway").V(2).Info("A replica's events have ended", "address", address, "cause", err)
			p.notify(p.forget(r)...)
		}, time.Second)
	}
}

func (p *Presence) read(ctx context.Context, r *replica, address, token string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(3*gateway.Heartbeat, cancel)
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+link.EventsPath, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		var event link.Event
		if err := json.Unmarshal(lines.Bytes(), &event); err != nil {
			return err
		}
		silence.Reset(3 * gateway.Heartbeat)
		p.notify(p.note(r, event)...)
	}
	return lines.Err()
}

// rememberedLoss keeps the Machines that are gone from adding up.
const rememberedLoss = time.Hour

func (p *Presence) note(r *replica, event link.Event) []Change {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	machine := types.NamespacedName{Namespace: event.Namespace, Name: event.Machine}
	_, wasUp := r.links[machine]
	switch {
	case event.Synced:
		r.synced, p.since = true, time.Now()
		return []Change{{Known: true}}
	case event.Machine == "":
		maps.DeleteFunc(p.lost, func(_ types.NamespacedName, at time.Time) bool { return time.Since(at) > rememberedLoss })
		return nil
	case event.Up:
		p.heard++
		r.links[machine] = heldLink{event, p.heard}
		delete(p.lost, machine)
	case !wasUp:
		return nil
	default:
		delete(r.links, machine)
		p.lost[machine] = time.Now()
	}
	return []Change{{Machine: machine, Up: p.of(machine).Up, Known: !r.synced}}
}

func (p *Presence) forget(r *replica) []Change {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for machine := range r.links {
		p.lost[machine] = time.Now()
	}
	if clear(r.links); !r.synced {
		return nil
	}
	r.synced, p.since = false, time.Now()
	return []Change{{}}
}
