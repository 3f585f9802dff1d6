package workload

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// idleLife outlasts the pause between two probes of a cluster that changes or waits.
	idleLife = 12 * time.Second
	// longestLife makes sure that an endpoint which takes no new connection is found out.
	longestLife = time.Minute
)

// pool keeps one idle connection for each key. Opening one takes most of a question's time and traffic.
type pool[C io.Closer] struct {
	mutex sync.Mutex
	idle  map[string]*pooled[C]
	// closed is true once nothing is kept any more.
	closed bool
}

// pooled is a connection, or the attempt to open it.
type pooled[C io.Closer] struct {
	// conn and err may be read once dialed is closed.
	conn   C
	err    error
	dialed chan struct{}
	began  time.Time
	expiry *time.Timer
}

func startDial[C io.Closer](dial func() (C, error)) *pooled[C] {
	entry := &pooled[C]{dialed: make(chan struct{}), began: time.Now()}
	go func() {
		defer close(entry.dialed)
		entry.conn, entry.err = dial()
	}()
	return entry
}

func (e *pooled[C]) discard() {
	go func() {
		if <-e.dialed; e.err == nil {
			_ = e.conn.Close()
		}
	}()
}

// dialAhead starts to open a connection, unless one is idle. dial must end by itself.
func (p *pool[C]) dialAhead(key string, dial func() (C, error)) {
	entry := p.take(key)
	if entry == nil {
		entry = startDial(dial)
	}
	p.put(key, entry)
}

// use lends a connection for a question that may be repeated.
// A kept one may have died with a server on its way, so its failure counts for nothing, and a new one is asked.
func (p *pool[C]) use(ctx context.Context, key string, dial func(context.Context) (C, error), ask func(C) error) error {
	if kept := p.take(key); kept != nil {
		err := p.lend(ctx, key, kept, ask)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %w", errEndpoint, err)
		}
	}
	fresh := &pooled[C]{dialed: make(chan struct{}), began: time.Now()}
	if fresh.conn, fresh.err = dial(ctx); fresh.err != nil {
		return fresh.err
	}
	close(fresh.dialed)
	return p.lend(context.WithoutCancel(ctx), key, fresh, ask)
}

// lend keeps a connection only if it has answered. The context bounds the wait for its dial.
func (p *pool[C]) lend(ctx context.Context, key string, entry *pooled[C], ask func(C) error) (err error) {
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case <-entry.dialed:
		if err = entry.err; err == nil {
			err = ask(entry.conn)
		}
	}
	if err != nil {
		entry.discard()
	} else {
		p.put(key, entry)
	}
	return err
}

func (p *pool[C]) take(key string) *pooled[C] {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	entry := p.idle[key]
	if entry != nil {
		entry.expiry.Stop()
		delete(p.idle, key)
	}
	return entry
}

func (p *pool[C]) put(key string, entry *pooled[C]) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed || p.idle[key] != nil {
		entry.discard()
		return
	}
	if p.idle == nil {
		p.idle = map[string]*pooled[C]{}
	}
	p.idle[key], entry.expiry = entry, time.AfterFunc(min(idleLife, longestLife-time.Since(entry.began)), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.idle[key] == entry {
			delete(p.idle, key)
			entry.discard()
		}
	})
}

// close ends the idle connections, and each of the others when its question has ended.
func (p *pool[C]) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, entry := range p.idle {
		entry.expiry.Stop()
		entry.discard()
	}
	p.idle, p.closed = nil, true
}
