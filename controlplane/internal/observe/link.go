package observe

import (
	"bytes"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/kubeconfig"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/link/remote"
	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

// Link is what steps need of a cluster's link.
type Link struct {
	// Record is nil unless its Secret is usable. Wanted is what that should hold, but for the seed.
	Record *link.Record
	Wanted link.Record
	// Entries gives, by Machine, those that there are. Files are those for which each must vouch.
	Entries map[string]link.Entry
	Files   link.Files
	// Gateway is its address inside the management cluster.
	Gateway url.URL
}

// IsLinked reports whether a control plane asks for the link.
func IsLinked(controlPlane *controlplanev1.KThreesControlPlane) bool {
	return controlPlane.Spec.Link != nil && ptr.Deref(controlPlane.Spec.Link.Enabled, false)
}

func (v Observer) observeLink(_ context.Context, o *Observation) error {
	f, l, gateway := &o.Facts.Link, &o.Link, v.Gateway
	f.Enabled, f.Routed = IsLinked(o.ControlPlane), o.heldProxy().Source == kubeconfig.FromLink
	if !f.Enabled && l.Record == nil && !slices.ContainsFunc(o.Servers, hasEntry) && !slices.ContainsFunc(o.Workers, hasEntry) {
		return nil
	}
	f.GatewayInstalled, l.Gateway, l.Entries = gateway.URL != "", gateway.InnerURL(), map[string]link.Entry{}
	f.GatewayRuns, f.GatewayChanged = gateway.Runs()
	if status := o.ControlPlane.Status.Link; status != nil && status.OfflineSince != nil {
		f.OfflineSince = status.OfflineSince.Time
	}
	if f.Enabled {
		l.Wanted = link.Record{URLs: []string{gateway.URL}, CA: gateway.CA()}
		for _, address := range o.ControlPlane.Spec.Link.FallbackURLs {
			if parsed, err := link.ParseURL(address); err == nil && !slices.Contains(l.Wanted.URLs, parsed.String()) {
				l.Wanted.URLs = append(l.Wanted.URLs, parsed.String())
			}
		}
	}
	held := ptr.Deref(l.Record, link.Record{})
	f.RecordStale = (!f.Enabled || l.Wanted.CA != nil) && (!slices.Equal(held.URLs, l.Wanted.URLs) || !bytes.Equal(held.CA, l.Wanted.CA))
	revision, programs := held.Seed.Revision(held.URLs), slices.Sorted(maps.Values(gateway.Programs))
	l.Files = link.Files{link.CAFile: link.Sum(held.CA)}
	if maps.Copy(l.Files, gateway.Programs); len(held.URLs) > 0 {
		f.Revision = link.Sum([]byte(revision + strings.Join(programs, "")))[:16]
	}

	for _, machine := range slices.Concat(o.Servers, o.Workers) {
		entry, registered := link.ParseEntry(machine.Annotations[link.Annotation])
		if !registered && !IsServer(machine) && !runsK3s(machine) {
			continue
		}
		node := decision.LinkedNode{
			Machine: machine.Name, Server: IsServer(machine), Deleting: !machine.DeletionTimestamp.IsZero(),
			HasNode: machine.Status.NodeRef.IsDefined(), HeardFrom: IsHeardFrom(machine),
		}
		if node.Registered = registered; registered {
			seen := gateway.Of(client.ObjectKeyFromObject(machine))
			l.Entries[machine.Name], node.Up, node.Lost = entry, seen.Up, seen.Lost
			node.Current = seen.Revision == revision && slices.Contains(programs, seen.Program)
			node.EntryStale = f.Revision != "" && entry != held.Seed.Entry(entry.ID, l.Files)
		}
		f.Nodes = append(f.Nodes, node)
	}
	return nil
}

func hasEntry(machine *clusterv1.Machine) bool { return machine.Annotations[link.Annotation] != "" }

// LinkTo gives the way to a Machine's node, or nil if it has none.
func (o *Observation) LinkTo(machine string) (*remote.Node, error) {
	entry, registered := o.Link.Entries[machine]
	if !registered || o.Link.Record == nil {
		return nil, nil
	}
	return remote.NewNode(o.Link.Gateway, o.Link.Record.Seed, link.Ticket{Namespace: o.Cluster.Namespace, Machine: machine, ID: entry.ID})
}

// askSite asks over their links the nodes that the decision wants to hear when the API is silent.
func (o *Observation) askSite(ctx context.Context) *probe.Site {
	site := &probe.Site{Reports: map[string]probe.NodeReport{}}
	var mutex sync.Mutex
	var askers sync.WaitGroup
	for _, machine := range o.Facts.Link.NodesToAsk() {
		node, _ := o.LinkTo(machine)
		if node == nil {
			continue
		}
		askers.Go(func() {
			defer node.Close()
			if report, err := node.Report(ctx); err == nil {
				mutex.Lock()
				defer mutex.Unlock()
				site.Reports[machine] = probe.NodeReport{Serves: report.Serves, Cause: report.Cause}
			}
		})
	}
	askers.Wait()
	return site
}
