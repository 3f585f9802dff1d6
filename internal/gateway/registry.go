package gateway

import (
	"slices"

	"golang.org/x/time/rate"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

type machineName struct{ namespace, name string }

// clusterName has the namespace too, so that copying another tenant's public key gains nothing.
type clusterName struct{ namespace, key string }

// machine is one that may open a link.
type machine struct {
	machineName
	link.Entry
	// A download needs only the link ID, which is no secret, so it must not use up the links.
	links, downloads *rate.Limiter
	// link is nil unless it has one to this replica.
	link *nodeLink
}

func (m *machine) cluster() clusterName { return clusterName{m.namespace, m.Cluster} }

// cluster is known for as long as one of its Machines is.
type cluster struct {
	machines int
	servers  []*nodeLink
	// turn spreads tunnels over the servers, as a load balancer would.
	turn int
}

// Admit lets a Machine open a link, or notes its new tags.
func (g *Gateway) Admit(namespace, name string, entry link.Entry) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	key := machineName{namespace, name}
	if known := g.machines[key]; known != nil && known.Cluster == entry.Cluster && known.ID == entry.ID {
		known.Tags = entry.Tags
		return
	}
	g.revoke(key)
	if g.machines == nil {
		g.machines, g.clusters = map[machineName]*machine{}, map[clusterName]*cluster{}
	}
	limiter := func() *rate.Limiter { return rate.NewLimiter(g.Limits.MachineRate, g.Limits.MachineBurst) }
	m := &machine{machineName: key, Entry: entry, links: limiter(), downloads: limiter()}
	if g.machines[key] = m; g.clusters[m.cluster()] == nil {
		g.clusters[m.cluster()] = &cluster{}
	}
	g.clusters[m.cluster()].machines++
}

// Revoke ends a Machine's credential, and the link that it has.
func (g *Gateway) Revoke(namespace, name string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.revoke(machineName{namespace, name})
}

func (g *Gateway) revoke(key machineName) {
	m := g.machines[key]
	if m == nil {
		return
	}
	g.detach(m)
	delete(g.machines, key)
	if g.clusters[m.cluster()].machines--; g.clusters[m.cluster()].machines == 0 {
		delete(g.clusters, m.cluster())
	}
}

// machineOf gives the Machine that a ticket is for, or nil. The caller holds the mutex.
func (g *Gateway) machineOf(t link.Ticket) *machine {
	if m := g.machines[machineName{t.Namespace, t.Machine}]; m != nil && m.Cluster == t.Cluster && m.ID == t.ID {
		return m
	}
	return nil
}

// attach gives a Machine its link, in the place of any that it had. The caller holds the mutex.
func (g *Gateway) attach(m *machine, l *nodeLink) {
	g.detach(m)
	if m.link = l; l.server {
		g.clusters[m.cluster()].servers = append(g.clusters[m.cluster()].servers, l)
	}
	g.publish(m.event())
}

// detach ends a Machine's link, if it has one. The caller holds the mutex.
func (g *Gateway) detach(m *machine) {
	l := m.link
	if l == nil {
		return
	}
	c := g.clusters[m.cluster()]
	m.link, c.servers = nil, slices.DeleteFunc(c.servers, func(other *nodeLink) bool { return other == l })
	// Closing TLS writes, which can take seconds.
	go l.Close()
	g.publish(m.event())
}

func (g *Gateway) dropLinks() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, m := range g.machines {
		g.detach(m)
	}
}
