package node

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/cause"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/node/service"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// guard is kept from when a server learns of new passwords until it runs with them and has saved them to the datastore.
// A start of k3s can fail in between, and leave no kubelet by which to reach the host. So the program stays, and cures that.
type guard struct {
	K3s   service.K3s    `json:"k3s"`
	Token nodeplan.Token `json:"token"`
}

func (u *update) postGuard() error {
	if !u.plan.hasServerPasswords() {
		return nil
	}
	// The hash is left out, since a later plan may change it while the guard stands.
	passwords := nodeplan.Token{Password: u.plan.Token.Password, AgentPassword: u.plan.Token.AgentPassword}
	if err := save(u.Node, guardFile, guard{K3s: u.K3s, Token: passwords}); err != nil {
		return err
	}
	u.Log.Print("stored the new passwords")
	return nil
}

func (n Node) isGuarded() bool { return durable.Exists(n.own(guardFile)) }

func (n Node) dropGuard() error {
	return errors.Join(durable.Remove(n.own("."+guardFile+".new")), durable.Remove(n.own(guardFile)))
}

// watcher is what the guard has seen of k3s. It is only in memory, so that watching writes nothing.
type watcher struct {
	Node
	pid         int
	logPosition string
	// started is false while k3s may be stopped by a cure that was cut short, this process's or an earlier one's.
	started bool
	// oldProcess is true if the present process has shown that it runs with the old passwords.
	oldProcess bool
	// lastFailure is logged only once.
	lastFailure string
}

// watch guards k3s until a plan starts or the guard has ended. It gives false at once if there is nothing for this process to watch.
func (n Node) watch(ctx context.Context) (watched bool, err error) {
	if !n.isGuarded() {
		return false, nil
	}
	// Under OpenRC, each plan launches another process.
	unlock, ok, err := n.tryLock(watchLock)
	if !ok {
		return false, err
	}
	defer unlock()
	n.Log.Print("watching k3s until it runs with the new passwords")
	w := watcher{Node: n}
	var next time.Time
	for ; n.isGuarded() && !durable.Exists(n.own(journalFile)); time.Sleep(min(statusInterval, n.Pace.Interval)) {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if time.Now().After(next) {
			if err := w.look(ctx); err != nil && err.Error() != w.lastFailure {
				w.lastFailure = err.Error()
				n.Log.Print(oneLine(err))
			}
			next = time.Now().Add(4 * n.Pace.Interval)
		}
	}
	return true, nil
}

func (w *watcher) look(ctx context.Context) error {
	// A plan has the host to itself.
	unlock, ok, err := w.tryLock(runLock)
	if !ok {
		return err
	}
	defer unlock()
	g, err := load[guard](w.Node, guardFile)
	if err != nil || g.K3s.Name == "" || durable.Exists(w.own(journalFile)) {
		return err
	}
	status, err := w.Services.Status(g.K3s.Name)
	if err != nil {
		return err
	}
	if w.logPosition == "" {
		// An earlier failure is not missed, since k3s is started again and fails likewise.
		w.pid, w.logPosition = status.PID, w.Services.LogPosition(g.K3s.Name)
	}
	if !w.started {
		err := w.Services.Start(g.K3s.Name)
		w.started = err == nil
		return err
	}
	if status.Exited || status.PID != w.pid {
		w.pid, w.oldProcess = status.PID, false
		return w.cure(g)
	}
	if !status.Active || w.oldProcess {
		return nil
	}
	return w.settle(ctx, g)
}

// cure acts on the reason for which k3s has exited. Only the datastore's own word makes the server take the new token.
func (w *watcher) cure(g guard) error {
	position := w.Services.LogPosition(g.K3s.Name)
	log, err := w.Services.Log(g.K3s.Name, w.logPosition)
	if err != nil {
		return err
	}
	switch cause.MismatchIn(log) {
	case cause.NoMismatch:
		w.logPosition = position
		return nil
	case cause.OtherToken:
		if taken, err := w.takeToken(g); !taken {
			w.logPosition = position
			return err
		}
	case cause.NewerPasswords:
	}
	u := update{Node: w.Node, journal: journal{K3s: g.K3s}}
	if err := u.restart(w.dropPasswordFile); err != nil {
		w.started = false
		return err
	}
	w.logPosition = u.LogPosition
	return nil
}

// takeToken gives false if config.yaml has the new passwords already.
func (w *watcher) takeToken(g guard) (taken bool, err error) {
	changes, err := w.tokenChanges(g.K3s, g.Token)
	if err != nil || len(changes) == 0 {
		return false, err
	}
	c := changes[0]
	temporary := filepath.Join(filepath.Dir(c.target), ".kthrees-token-new")
	if err := durable.Create(temporary, bytes.NewReader(c.content), c.attributes); err != nil {
		return false, err
	}
	if err := durable.Rename(temporary, c.target); err != nil {
		return false, err
	}
	w.Log.Printf("the cluster has gone on to the new token: changed %s", c.target)
	return true, nil
}

// settle ends the guard if k3s runs with the new passwords, and will start with them again.
func (w *watcher) settle(ctx context.Context, g guard) error {
	if changes, err := w.tokenChanges(g.K3s, g.Token); err != nil || len(changes) > 0 {
		return err
	}
	err := w.savePasswords(ctx, g.K3s, g.Token)
	if errors.Is(err, errPasswordRefused) {
		w.oldProcess = true
	}
	if err != nil {
		return err
	}
	return w.dropGuard()
}
