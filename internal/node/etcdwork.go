package node

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/kthrees/cluster-api-k3s/internal/node/datastore"
	"github.com/kthrees/cluster-api-k3s/internal/node/durable"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
)

// The phases of work on etcd. k3s is held from the first step that could make its start harmful until its data is whole again.
const (
	savingSnapshot phase = "savingSnapshot"
	settingAside   phase = "settingAside"
	resetting      phase = "resetting"
	startingAlone  phase = "startingAlone"
	verifyingAlone phase = "verifyingAlone"

	puttingDataBack phase = "puttingDataBack"
	resuming        phase = "resuming"

	holding         phase = "holding"
	awaitingRemoval phase = "awaitingRemoval"
	awaitingRestore phase = "awaitingRestore"
	clearing        phase = "clearing"
	joining         phase = "joining"

	keepingData phase = "keepingData"
)

func init() {
	maps.Copy(phaseMessages, map[phase]string{
		savingSnapshot:  "saving a snapshot",
		settingAside:    "stopping k3s and setting etcd's data aside",
		resetting:       "making this server etcd's only member",
		startingAlone:   "starting k3s",
		verifyingAlone:  "waiting for the node to be healthy",
		puttingDataBack: "putting etcd's earlier data back",
		resuming:        "letting k3s run on its earlier data",
		holding:         "keeping k3s from starting anew",
		awaitingRemoval: nodeplan.AwaitingRemoval,
		awaitingRestore: nodeplan.AwaitingRestore,
		clearing:        "setting etcd's data aside",
		joining:         "joining the other server",
		keepingData:     "tidying etcd's earlier data",
	})
}

func (u *update) datastoreSteps() map[phase]func(context.Context) (phase, error) {
	return map[phase]func(context.Context) (phase, error){
		savingSnapshot: u.saveSnapshot, settingAside: u.setAside, resetting: u.reset, startingAlone: u.startAlone, verifyingAlone: u.verifyAlone,
		puttingDataBack: u.putDataBack, resuming: u.resume, keepingData: u.keepData,
		holding: u.holdForRemoval, awaitingRemoval: u.awaitRemoval, awaitingRestore: u.awaitRestore, clearing: u.clear, joining: u.join,
	}
}

// sqliteMessages take the place of phaseMessages for a server that begins on SQLite.
var sqliteMessages = map[phase]string{
	savingSnapshot:  "saving a backup",
	settingAside:    "stopping k3s",
	resetting:       "setting the SQLite data aside and putting the new data in its place",
	puttingDataBack: "putting the earlier SQLite data back",
	keepingData:     "tidying the earlier SQLite data",
}

// datastoreProgress is the journal's part for work on etcd.
type datastoreProgress struct {
	// SQLite is true if the plan takes the server's SQLite database away, by a restore or a migration.
	SQLite bool `json:"sqlite,omitempty"`
	// Leftovers are those of k3s's earlier resets, which a person may have made and so stay.
	Leftovers []string `json:"leftovers,omitempty"`
	// Resets counts how often k3s's reset has been started.
	Resets int `json:"resets,omitempty"`
	// Revision is that of the prepared snapshot.
	Revision int64 `json:"revision,omitempty"`
	// Replaced is true once the new data is whole, and k3s may start on it.
	Replaced bool `json:"replaced,omitempty"`
	// Member is the name that this server's member had at the start.
	Member string `json:"member,omitempty"`
	// Waited is counted up, since a host with no clock of its own may boot into any date.
	Waited time.Duration `json:"waited,omitempty"`
}

func (n Node) aside(id string) datastore.Aside { return datastore.Aside{Copy: n.datastore(id)} }

func (n Node) stageDatastoreWork(ctx context.Context, plan nodeplan.Plan) error {
	if err := validateDatastoreWork(plan); err != nil {
		return err
	}
	plan.Server = true
	w, err := n.survey(stagedPlan{Plan: plan})
	if err != nil {
		return err
	}
	s, err := n.server(ctx, w.k3s)
	if err != nil {
		return err
	}
	if err := errors.Join(n.checkRoom(w), s.checkHold()); err != nil {
		return err
	}
	switch work := plan.Datastore; {
	case work.Reset != nil:
		err = s.checkReset(ctx, plan)
	case work.Rejoin != nil:
		err = s.checkRejoin(ctx, *work.Rejoin)
	case work.Migrate != nil:
		err = s.checkMigration()
	default:
		err = s.stageRestore(ctx, plan.ID, *work.Restore)
		// The prepared copy has all that the link and the credentials were needed for.
		restore := *work.Restore
		restore.From, restore.Credentials = nil, nodeplan.Credentials{}
		plan.Datastore = &nodeplan.Datastore{Restore: &restore}
	}
	if err != nil {
		return err
	}
	if err := n.fillReserve(); err != nil {
		return err
	}
	return save(n, planFile, stagedPlan{Plan: plan})
}

func validateDatastoreWork(plan nodeplan.Plan) error {
	work, kinds := plan.Datastore, 0
	for _, asked := range []bool{work.Reset != nil, work.Restore != nil, work.Rejoin != nil, work.Migrate != nil} {
		if asked {
			kinds++
		}
	}
	changes := len(plan.Settings) + len(plan.Environment) + len(plan.Files) + len(plan.PreCommands) + len(plan.PostCommands)
	switch {
	case kinds != 1:
		return refuse("the plan must ask for exactly one of a reset, a restore, a rejoin and a migration")
	case changes > 0 || plan.K3s != nil || plan.Token != nil || plan.RotateCertificates:
		return refuse("a plan that works on etcd can change nothing else")
	case work.Rejoin != nil && (work.Rejoin.URL == "" || work.Rejoin.Member == "" || work.Rejoin.WaitSeconds <= 0):
		return refuse("a rejoin must have a url, a member, and waitSeconds above 0")
	case work.Restore != nil && work.Restore.SaveAs != "" && !artifactName.MatchString(work.Restore.SaveAs):
		return refuse("%q cannot start the name of a snapshot", work.Restore.SaveAs)
	}
	return nil
}

// beginDatastoreWork repeats the checks of staging. It changes nothing, so that a refusal has nothing to take back.
func (u *update) beginDatastoreWork(ctx context.Context) (phase, error) {
	// A load balancer may still send some requests to servers that are gone.
	u.Baseline.Endpoint = false
	u.Datastore = datastoreProgress{Leftovers: u.aside(u.ID).ResetLeftovers(), Member: u.aside(u.ID).MemberName()}
	if directory := filepath.Dir(u.onHost(holdPath)); !durable.Exists(directory) {
		u.Directories = []string{directory}
	}
	work := u.plan.Datastore
	u.Datastore.SQLite = work.Migrate != nil || work.Restore != nil && work.Restore.SQLite
	if work.Rejoin != nil {
		// Its member may be gone already, and then there is no refusing.
		return holding, nil
	}

	s, err := u.server(ctx, u.K3s)
	switch {
	case err != nil:
	case work.Reset != nil:
		// The Pod network may need the servers that are lost.
		u.Baseline.Ready = false
		err = s.checkReset(ctx, u.plan.Plan)
	case work.Migrate != nil && s.runsEtcdOnly():
		return u.confirmMigration(ctx), nil
	case work.Migrate != nil:
		err = s.checkMigration()
	default:
		err = u.checkRestore(ctx, s)
	}
	if err != nil {
		u.conclude(nodeplan.Refused, err)
		return ending, nil
	}
	if work.Restore != nil && work.Restore.SaveAs != "" {
		return savingSnapshot, nil
	}
	return settingAside, nil
}

// keepData makes the data that was set aside the one previous version.
func (u *update) keepData(context.Context) (phase, error) {
	// The settings for the join stay for as long as the server may have no data. It would found a cluster without them.
	if u.Result.State == nodeplan.Succeeded {
		if err := durable.Remove(u.onHost(joinPath)); err != nil {
			return "", err
		}
	}
	previous, saved := u.own(previousDirectory), u.aside(u.ID).Saved()
	err := errors.Join(u.removeLeftovers(), prune(previous, u.ID), durable.Mkdir(previous, 0o700), durable.Mkdir(filepath.Join(previous, u.ID), 0o700))
	if err = errors.Join(err, durable.Move(saved, filepath.Join(previous, u.ID, "datastore"))); err != nil {
		// No failure of the tidying changes the outcome, or costs the earlier data.
		u.Log.Print(err)
		u.Stuck = durable.Exists(saved)
	}
	return ending, nil
}

// checkMovable refuses data that cannot be set aside by a rename.
func (n Node) checkMovable() error {
	store := n.datastore("")
	if link, _ := os.Readlink(store.Etcd()); link != "" || !sameMount(store.Etcd(), store.Live) {
		return refuse("%s is a link or a mount point, so it cannot be set aside; link or mount %s instead", store.Etcd(), store.Live)
	}
	return nil
}

// checkMember refuses a server that has no member of etcd.
func (n Node) checkMember() error {
	switch store := n.datastore(""); {
	case !store.HasMember():
		return refuse("%s holds no data of etcd; use a server that has run etcd", store.Etcd())
	case store.HasTombstone():
		return refuse("this server was removed from etcd, so its data is outdated; use a server that is still a member")
	}
	return nil
}

// checkDatastoreRoom adds to the given demands that of the previous version.
func (n Node) checkDatastoreRoom(demands ...demand) error {
	if store := n.datastore(""); !sameMount(store.Live, n.own()) {
		demands = append(demands, demand{"the previous version", n.own(), store.Size()})
	}
	return checkDemands(demands, 0)
}
