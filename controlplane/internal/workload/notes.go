package workload

import (
	"maps"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kthrees/cluster-api-k3s/internal/probe"
)

// The Prober also keeps what background jobs have found out about a cluster, and forgets it with the rest.

// NoteDefragmentation takes an attempt when it begins, and again when it has ended.
func (p *Prober) NoteDefragmentation(request ctrl.Request, attempt probe.Defragmentation) {
	p.locked(request, func(c *cluster) { c.history.NoteDefragmentation(attempt) })
}

// Defragmentations gives the latest attempt on each member, oldest first.
func (p *Prober) Defragmentations(request ctrl.Request) (attempts []probe.Defragmentation) {
	p.locked(request, func(c *cluster) { attempts = c.history.Defragmentations() })
	return attempts
}

// NoteReading takes an attempt to read a worker's certificate. The expiry is zero if it failed.
func (p *Prober) NoteReading(request ctrl.Request, machine string, at, expiry time.Time) {
	p.locked(request, func(c *cluster) { c.readings = c.readings.With(machine, at, expiry) })
}

// Readings gives what is known of the workers' certificates.
func (p *Prober) Readings(request ctrl.Request) (readings probe.Readings) {
	p.locked(request, func(c *cluster) {
		if c.readings.Since.IsZero() {
			c.readings.Since = time.Now()
		}
		readings = c.readings
	})
	return readings
}

// LookFor has the next probes ask for members at other addresses too, if they do not answer at their own.
func (p *Prober) LookFor(request ctrl.Request, addresses map[uint64][]string) {
	p.locked(request, func(c *cluster) {
		if !maps.EqualFunc(c.newAddresses, addresses, slices.Equal) {
			c.newAddresses, c.expired = addresses, time.Now()
		}
	})
}
