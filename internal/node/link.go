package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

func validateLink(plan nodeplan.Plan) error {
	if plan.Link == nil {
		return nil
	}
	if changes := len(plan.Settings) + len(plan.Environment) + len(plan.Files) + len(plan.PreCommands) + len(plan.PostCommands); changes > 0 ||
		plan.K3s != nil || plan.Token != nil || plan.Datastore != nil || plan.Restart || plan.ForwardOnly {
		return refuse("a plan that works on the link can change nothing else")
	}
	if _, err := link.ParseConfig(plan.Link.Config); err != nil && len(plan.Link.Config) > 0 {
		return refusal{err}
	}
	return nil
}

// surveyLink puts the configuration last, so that a service which restarts in between finds a program that can read it.
func (n Node) surveyLink(plan stagedPlan, w *work) error {
	if plan.Link == nil {
		return nil
	}
	program, err := os.ReadFile(nodeplan.ProgramPath(n.DataDir))
	if err != nil {
		return err
	}
	for _, file := range []struct {
		path    string
		content []byte
		mode    uint32
	}{{link.ProgramPath, program, 0o700}, {link.ScriptPath, []byte(link.Script), 0o600}, {link.ConfigPath, plan.Link.Config, 0o600}} {
		present, err := inspect(n.onHost(file.path))
		if err != nil {
			return err
		}
		c := change{field: "the link", target: present.target, remove: len(plan.Link.Config) == 0}
		if !c.remove {
			c.content, c.attributes = file.content, durable.Own(file.mode)
		}
		if sum, _ := digestFile(present.target); present.exists && c.remove || !c.remove && sum != digest(c.content) {
			w.changes = append(w.changes, c)
		}
	}
	return nil
}

// restartLink runs the link with the files that are in place, or ends it if there are none.
func (u *update) restartLink() error {
	script := func(step string) error {
		command := exec.Command("/bin/sh", "-c", link.Script, "link.sh", step)
		command.Env, command.WaitDelay = []string{"PATH=" + os.Getenv("PATH"), "KTHREES_ROOT=" + strings.TrimSuffix(u.Root, "/")}, time.Second
		if output, err := command.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return fmt.Errorf("the service kthrees-link does not %s: %w: %s", step, err, output)
		}
		return nil
	}
	if !durable.Exists(u.onHost(link.ConfigPath)) {
		u.Log.Print("ending the link")
		return script("stop")
	}
	u.Log.Print("restarting the link")
	// What the last process has said must not pass for the next one's word.
	return errors.Join(script("start"), durable.Remove(u.onHost(link.StatePath)))
}

// awaitLink goes by the manager's word, since only that shows that a later plan could get through.
func (u *update) awaitLink(ctx context.Context) error {
	if len(u.plan.Link.Config) == 0 {
		return nil
	}
	config, _ := link.ParseConfig(u.plan.Link.Config) // Staging has read it.
	program, err := digestFile(u.onHost(link.ProgramPath))
	if err != nil {
		return err
	}
	problem := "the service kthrees-link does not run; see its log"
	for deadline := time.Now().Add(u.timeout()); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(u.Pace.Interval) {
		var state link.State
		content, _ := os.ReadFile(u.onHost(link.StatePath))
		if json.Unmarshal(content, &state) != nil || state.Revision != config.Revision || state.Program != program || state.Machine != config.Machine {
			continue
		}
		if state.Reached {
			return nil
		}
		problem = cmp.Or(state.Problem, "it reaches the gateway, but the manager has not reached it")
	}
	return fmt.Errorf("the link has not come up within %s: %s", u.timeout(), problem)
}

// linkDirectories are those that a plan which removes the link leaves empty.
func (u *update) linkDirectories() []string {
	if u.plan.Link == nil {
		return nil
	}
	return []string{filepath.Dir(u.onHost(link.ProgramPath)), filepath.Dir(u.onHost(link.ConfigPath))}
}
