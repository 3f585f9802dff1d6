package node

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sversion"
)

// stagingTime bounds one call's waiting and downloading, so that its caller hears of the progress.
const stagingTime = 4 * time.Minute

var (
	planID       = regexp.MustCompile(`^[a-z0-9]{1,128}$`)
	artifactName = regexp.MustCompile(`^\w[\w.+-]*$`)
)

// IsID reports whether a text can be a plan's ID.
func IsID(text string) bool { return planID.MatchString(text) }

// stagedPlan is a plan that has passed every check. Its templates are filled in, and K3s.Binary names a verified file even after a download.
type stagedPlan struct {
	nodeplan.Plan
	// Earlier has, for each of Files, the SHA-256 of each content that From stands for.
	Earlier [][]string `json:"earlier,omitempty"`
}

// incomplete ends a staging that can go on later.
type incomplete struct {
	message string
	missing []nodeplan.Artifact
	// downloading is true if nothing is wrong, and only the call's time is over.
	downloading bool
}

func (i incomplete) Error() string { return i.message }

// Stage checks a plan and gathers what it needs. It changes nothing outside the program's own directory.
func (n Node) Stage(ctx context.Context, plan nodeplan.Plan) (nodeplan.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, stagingTime)
	defer cancel()
	result, err := n.stageAlone(ctx, plan)
	if pending, ok := errors.AsType[incomplete](err); ok {
		return nodeplan.Result{State: nodeplan.Incomplete, Message: pending.message, Missing: pending.missing, Downloading: pending.downloading}, nil
	}
	if isRefusal(err) {
		return nodeplan.Result{State: nodeplan.Refused, Message: oneLine(err)}, nil
	}
	return result, err
}

func (n Node) stageAlone(ctx context.Context, plan nodeplan.Plan) (nodeplan.Result, error) {
	if err := cmp.Or(validate(plan), validateToken(plan), validateLink(plan)); err != nil {
		return nodeplan.Result{}, err
	}
	unlock, err := n.lock(ctx, stagingLock)
	if errors.Is(err, context.DeadlineExceeded) {
		return nodeplan.Result{}, incomplete{message: "an earlier call is still staging a plan"}
	} else if err != nil {
		return nodeplan.Result{}, err
	}
	defer unlock()

	s, err := n.stateOf(plan.ID)
	switch {
	case err != nil || s.started():
		return s.result, err
	case s.running != "":
		// Nobody may be asking after that plan any more, so see to it that it comes to an end.
		return s.result, errors.Join(refuse("the update %s is still running on this node; wait until it has ended", s.running), n.relaunch(ctx))
	case s.result.State != nodeplan.Staged:
		if err := n.unstage(); err != nil {
			return s.result, err
		}
	}
	if err := n.stage(ctx, plan); err != nil {
		return s.result, errors.Join(err, n.unstage())
	}
	return nodeplan.Result{State: nodeplan.Staged}, nil
}

func (n Node) stage(ctx context.Context, plan nodeplan.Plan) error {
	if err := os.Chmod(n.own(), 0o700); err != nil {
		return err
	}
	if plan.Datastore != nil {
		return n.stageDatastoreWork(ctx, plan)
	}
	// The checksum of a download, and so its file's name, may not be known yet.
	if plan.K3s == nil || plan.K3s.Download == nil {
		if err := n.dropArtifacts(checksums(plan.K3s)...); err != nil {
			return err
		}
	}
	staged, err := n.fillIn(plan)
	if err != nil {
		return err
	}
	work, err := n.survey(staged)
	if err != nil {
		return err
	}
	if err := n.checkRoom(work); err != nil {
		return err
	}
	if err := n.checkNewServer(ctx, staged, work); err != nil {
		return err
	}
	if work.newBinary {
		if err := errors.Join(durable.Mkdir(n.own(incomingDirectory), 0o700), durable.Mkdir(n.own(verifiedDirectory), 0o700)); err != nil {
			return err
		}
		if staged.K3s, err = n.gather(ctx, *plan.K3s, work); err != nil {
			return err
		}
	} else if err := n.dropArtifacts(); err != nil {
		return err
	}
	if err := n.fillReserve(); err != nil {
		return err
	}
	return save(n, planFile, staged)
}

func validate(plan nodeplan.Plan) error {
	switch {
	case plan.Format != nodeplan.Format:
		return refuse("the plan has format %d, but this kthrees-node reads format %d; install the one that belongs to the manager", plan.Format, nodeplan.Format)
	case !IsID(plan.ID):
		return refuse("the plan's ID must consist of 1 to 128 lower-case letters and digits")
	case plan.NodeName == "" || plan.TimeoutSeconds <= 0:
		return refuse("the plan must have a nodeName, and timeoutSeconds above 0")
	case plan.K3s == nil:
		return nil
	}
	k3s := plan.K3s
	if to, err := k3sversion.Parse(k3s.To); err != nil || to.Revision == 0 {
		return refuse("the version %q is not a full release of k3s, such as v1.35.1+k3s1", k3s.To)
	}
	if (k3s.Download == nil) == (k3s.Binary == nil) {
		return refuse("the plan must either name a download of k3s or bring the binary")
	}
	if k3s.Download != nil && k3s.Download.SHA256 != "" && !nodeplan.IsSHA256(k3s.Download.SHA256) {
		return refuse("the checksum of k3s must be 64 lower-case hexadecimal digits")
	}
	for _, artifact := range artifacts(k3s) {
		if !nodeplan.IsSHA256(artifact.SHA256) || artifact.Size <= 0 || !artifactName.MatchString(artifact.Name) {
			return refuse("the artifact %q must have a file's name, a size, and a SHA-256 of 64 lower-case hexadecimal digits", artifact.Name)
		}
	}
	return nil
}
