package gateway

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
)

const (
	// Heartbeat is the longest time between two events.
	Heartbeat = 5 * time.Second
	// subscriberBacklog is how many events may wait. A manager that is further behind begins anew.
	subscriberBacklog = 4096
)

func (m *machine) event() link.Event {
	event := link.Event{Namespace: m.namespace, Machine: m.name}
	if l := m.link; l != nil {
		event.Up, event.Revision, event.Program = true, l.revision, l.program
	}
	return event
}

// publish needs the mutex.
func (g *Gateway) publish(event link.Event) {
	for events := range g.subscribers {
		select {
		case events <- event:
		default:
			delete(g.subscribers, events)
			close(events)
		}
	}
}

// subscribe gives the links that are up, and then each change.
func (g *Gateway) subscribe() (present []link.Event, events chan link.Event) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, m := range g.machines {
		if m.link != nil {
			present = append(present, m.event())
		}
	}
	if events = make(chan link.Event, subscriberBacklog); g.subscribers == nil {
		g.subscribers = map[chan link.Event]struct{}{}
	}
	g.subscribers[events] = struct{}{}
	return append(present, link.Event{Synced: true}), events
}

// serveEvents is how the manager learns of links, so that the gateway needs no right to write anything.
func (g *Gateway) serveEvents(w http.ResponseWriter, r *http.Request) {
	if token := g.Identity.Load().Token; token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(bearer(r))) != 1 {
		refuse(w, r, errUnknown)
		return
	}
	pending, events := g.subscribe()
	defer func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		delete(g.subscribers, events)
	}()
	out, encoder := http.NewResponseController(w), json.NewEncoder(w)
	for {
		_ = out.SetWriteDeadline(time.Now().Add(3 * Heartbeat))
		for _, event := range pending {
			if encoder.Encode(event) != nil {
				return
			}
		}
		if out.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-time.After(Heartbeat):
			pending = []link.Event{{}}
		case event, open := <-events:
			if pending = []link.Event{event}; !open {
				return
			}
		}
	}
}
