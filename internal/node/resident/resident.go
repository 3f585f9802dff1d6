// Package resident holds a node's link: it dials the gateway for ever, carries a server's tunnel, and serves the manager.
package resident

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
)

// resident is the one process of a host that does so.
type resident struct {
	root, program string
	config        link.Config
	// programSum is the SHA-256 of the program as it was started.
	programSum string
	host       func() node.Node
	log        *log.Logger
	control    *pipeListener
	streams    atomic.Int32

	installed cached[node.Installation]
	serves    cached[bool]

	mutex sync.Mutex
	state link.State
}

// Run returns when the context ends. program is the path of this one, and host gives the host as it is at that moment.
func Run(ctx context.Context, root, program string, host func() node.Node) error {
	// A host may have little memory, and this process hardly works.
	debug.SetGCPercent(25)
	r := &resident{root: root, program: program, host: host, log: host().Log, control: newPipeListener(ctx)}
	content, err := os.ReadFile(r.onHost(link.ConfigPath))
	if err != nil {
		return err
	}
	if r.config, err = link.ParseConfig(content); err != nil {
		return err
	}
	if r.programSum, err = link.SumOf(program); err != nil {
		return err
	}
	config, err := r.config.TLS()
	if err != nil {
		return err
	}
	r.state = link.State{Machine: r.config.Machine, Revision: r.config.Revision, Program: r.programSum}
	server := &http.Server{Handler: r.handler(), ReadHeaderTimeout: time.Minute, IdleTimeout: 5 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	defer server.Close()
	go server.Serve(tls.NewListener(r.control, config)) //nolint:errcheck // It ends only when it is closed.
	r.dialForEver(ctx)
	return nil
}

func (r *resident) onHost(path string) string { return filepath.Join(r.root, path) }

// installation takes several commands to find, and a probe opens many streams at once.
func (r *resident) installation() node.Installation {
	return r.installed.get(func() (node.Installation, time.Duration) {
		found := r.host().Installation(r.config.IsServer())
		if !found.HasService() {
			return found, 0
		}
		return found, 30 * time.Second
	})
}

// note changes what the host's plans can read of this process, and logs a new problem.
func (r *resident) note(change func(*link.State)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	before := r.state
	if change(&r.state); r.state == before && durable.Exists(r.onHost(link.StatePath)) {
		return
	}
	if r.state.Problem != before.Problem {
		r.log.Print(cmp.Or(r.state.Problem, "the link is up again"))
	}
	content, _ := json.Marshal(r.state)
	if err := durable.Replace(r.onHost(link.StatePath), content, 0o600); err != nil {
		r.log.Print(err)
	}
}

// cached keeps a value for as long as its finder says.
type cached[T any] struct {
	mutex sync.Mutex
	value T
	until time.Time
}

func (c *cached[T]) get(find func() (T, time.Duration)) T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !time.Now().Before(c.until) {
		var life time.Duration
		c.value, life = find()
		c.until = time.Now().Add(life)
	}
	return c.value
}
