package simulator

import (
	"slices"

	"github.com/kthrees/cluster-api-k3s/internal/decision"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/plan"
)

// exercise is an operation on one kind of site.
type exercise struct {
	name string
	// kind is empty for work that nobody asks for, or that setUp does.
	kind    procedure.Kind
	site    site
	servers int
	setUp   func(*drill)
	// isDone, if set, is the goal in place of a request that has succeeded.
	isDone  func(*drill) bool
	mishaps []*mishap
	aims    []aim
	// reaches lists what its runs must come to, or else it tests less than it seems to.
	reaches []string
}

// aim is a strike that chance comes to too seldom. It is at the step's first point whose moment has that text.
type aim struct {
	step    procedure.StepName
	moment  string
	mishaps []*mishap
}

func aimAt(step procedure.StepName, moment string, mishaps ...*mishap) aim {
	return aim{step, moment, mishaps}
}

const stepBegins, jobIsRecorded, jobHasEnded, startIsRecorded = "after StoreProcedureRecord", "after RunProcedureJob", "the job has ended", "after StartUpdate"

var (
	fewMishaps  = slices.Concat(outageMishaps, requestMishaps)
	mostMishaps = slices.Concat(fewMishaps, nodeMishaps)
	allMishaps  = slices.Concat(mostMishaps, rotationMishaps)
	onlyCrashes = []*mishap{managerCrashes}

	oneWorker = site{workerCount: 1}
	onSQLite  = site{workerCount: 1, sqlite: true}
)

var exercises = []exercise{
	{name: "token", kind: procedure.RotateToken, site: oneWorker, servers: 3, mishaps: allMishaps, reaches: []string{"took its standby"}, aims: []aim{
		aimAt(procedure.PrepareServers, startIsRecorded, managerCrashes, requestIsTakenBack),
		aimAt(procedure.SwitchToken, stepBegins, windowCloses),
		aimAt(procedure.SwitchToken, stepBegins, workerJoinsLate),
		aimAt(procedure.SwitchToken, stepBegins, serverIsLost),
		aimAt(procedure.SwitchToken, jobIsRecorded, workerJoinsLate),
		aimAt(procedure.SwitchToken, jobIsRecorded, quorumIsLost),
		aimAt(procedure.SwitchToken, jobHasEnded, requestIsTakenBack),
		aimAt(procedure.SwitchToken, jobHasEnded, ledgerIsLost),
		aimAt(procedure.SwitchToken, jobHasEnded, newSnapshotIsRestored),
		aimAt(procedure.StoreToken, jobIsRecorded, oldSnapshotIsRestored),
		aimAt(procedure.StoreToken, stepBegins, oldSnapshotIsRestored),
		aimAt(procedure.StoreToken, jobHasEnded, ledgerIsLost),
		aimAt(procedure.SetTokenOnServers, stepBegins, windowCloses),
		aimAt(procedure.SetTokenOnServers, stepBegins, serverIsLost),
		aimAt(procedure.SetTokenOnServers, startIsRecorded, serverAtWorkIsLost),
		aimAt(procedure.SetTokenOnServers, stepBegins, oldSnapshotIsRestored),
		aimAt(procedure.ClearNextValues, jobHasEnded, oldSnapshotIsRestored),
	}},
	{name: "token on one server", kind: procedure.RotateToken, site: oneWorker, servers: 1, mishaps: mostMishaps, aims: []aim{
		aimAt(procedure.SwitchToken, jobIsRecorded, serverIsDeleted),
	}},
	{name: "token without a route to etcd", kind: procedure.RotateToken, site: site{fallback: true}, servers: 3, mishaps: []*mishap{managerCrashes, serverIsLost}, aims: []aim{
		aimAt(procedure.SetTokenOnServers, startIsRecorded, serverAtWorkIsLost),
	}},
	{name: "token with a database", kind: procedure.RotateToken, site: site{external: true}, servers: 2, mishaps: []*mishap{managerCrashes, siteReboots, serverIsLost}},
	{name: "CA", kind: procedure.RotateCA, site: oneWorker, servers: 3, mishaps: allMishaps},
	{name: "CA on one server", kind: procedure.RotateCA, site: oneWorker, servers: 1, mishaps: mostMishaps, reaches: []string{procedure.NodesOfflineReason}, aims: []aim{
		aimAt(procedure.AddCA, jobHasEnded, workerJoinsLate),
		aimAt(procedure.TrustBothOnServers, "the node has begun", oldSnapshotIsRestored),
		aimAt(procedure.TrustBothOnWorkers, stepBegins, workerIsOffline),
		aimAt(procedure.DropOldCA, jobIsRecorded, serverIsDeleted),
		aimAt(procedure.StoreNewCA, jobHasEnded, newSnapshotIsRestored),
	}},
	{name: "CA beside what is not ours", kind: procedure.RotateCA, servers: 1, setUp: func(d *drill) {
		d.bring(kubeconfig)
		d.strangers = []plan.Node{{Name: "stranger"}}
	}, mishaps: onlyCrashes},
	{name: "encryption key", kind: procedure.RotateEncryptionKey, site: site{encrypts: true}, servers: 3,
		mishaps: slices.Concat(fewMishaps, rotationMishaps, []*mishap{windowCloses}), aims: []aim{
			aimAt(procedure.RestartWithoutOld, stepBegins, ledgerIsLost),
		}},
	{name: "certificates", kind: procedure.RotateCertificates, site: oneWorker, servers: 3, mishaps: mostMishaps},
	{name: "renewal", site: oneWorker, servers: 3, setUp: ageCertificates, isDone: hasRenewed, mishaps: slices.Concat(outageMishaps, nodeMishaps)},
	{name: "endpoint", kind: procedure.MoveEndpoint, site: oneWorker, servers: 3, setUp: func(d *drill) { d.nextEndpointDown = true }, mishaps: mostMishaps},

	{name: "recovery", kind: procedure.Recover, site: oneWorker, servers: 3, setUp: loseQuorum, isDone: isWhole,
		mishaps: slices.Concat(fewMishaps, []*mishap{lostServersReturn}), reaches: []string{"Recover Succeeded", "Recover Refused"}, aims: []aim{
			aimAt(procedure.ResetEtcd, stepBegins, lostServersReturn),
			aimAt(procedure.ReleaseMachines, stepBegins, lostServersReturn, survivorReboots),
		}},
	{name: "restore on one server", kind: procedure.RestoreInPlace, site: oneWorker, servers: 1, setUp: func(d *drill) { d.revision = 2 * bump }, mishaps: fewMishaps},
	{name: "restore", kind: procedure.RestoreInPlace, site: oneWorker, servers: 3,
		mishaps: slices.Concat(fewMishaps, []*mishap{serverIsDeleted, quorumIsLost}), reaches: []string{"RestoreInPlace Failed"}, aims: []aim{
			aimAt(procedure.RemoveOthers, stepBegins, managerIsAway),
			aimAt(procedure.RestoreSnapshot, stepBegins, managerIsAway),
		}},
	{name: "restore across rotations", kind: procedure.RestoreInPlace, site: oneWorker, servers: 1, setUp: func(d *drill) {
		d.askFor(procedure.RotateToken)
		d.untilRest()
		d.askFor(procedure.RotateCA)
		d.untilRest()
	}, mishaps: onlyCrashes},

	{name: "a link is gained", site: oneWorker, servers: 3, setUp: gainLink, isDone: hasEveryLink, mishaps: []*mishap{managerCrashes, nodeReboots, windowCloses, serverIsDeleted}},
	{name: "a successor boots without its link", servers: 1, setUp: replaceByUnlinkedServer, isDone: func(d *drill) bool { return len(d.born) > 1 && hasEveryLink(d) },
		mishaps: onlyCrashes},
	{name: "certificates over the link", kind: procedure.RotateCertificates, site: oneWorker, servers: 3, setUp: withLink, mishaps: linkMishaps,
		reaches: []string{decision.SiteOfflineReason}, aims: []aim{
			aimAt(procedure.RotateOnServers, "the node has begun", linkIsCut),
			aimAt(procedure.RotateOnServers, stepBegins, linkIsCut, serverIsDeleted),
			aimAt(procedure.RotateOnServers, stepBegins, linkIsCut, restoreIsAskedForInVain),
		}},
	{name: "recovery over the link", kind: procedure.Recover, site: oneWorker, servers: 3, setUp: func(d *drill) { withLink(d); loseQuorum(d) }, isDone: isWhole,
		mishaps: append([]*mishap{lostServersReturn}, linkMishaps...), reaches: []string{"Recover Succeeded", "Recover Refused"}, aims: []aim{
			aimAt(procedure.ResetEtcd, stepBegins, linkIsCut),
			aimAt(procedure.ResetEtcd, stepBegins, managerIsAway),
			aimAt(procedure.ResetEtcd, jobIsRecorded, lostServersReturn),
		}},
	{name: "restore while down", kind: procedure.RestoreInPlace, site: oneWorker, servers: 3, setUp: damageData, mishaps: linkMishaps,
		reaches: []string{"RestoreInPlace Failed"}, aims: []aim{
			aimAt(procedure.CheckSnapshot, stepBegins, survivorReboots),
			aimAt(procedure.RestoreSnapshot, stepBegins, linkIsCut),
			aimAt(procedure.RestoreSnapshot, "the job is under way", linkIsCut),
		}},

	{name: "restart on SQLite", site: site{sqlite: true, healthCheck: true}, servers: 1, setUp: restartOnSQLite, isDone: isBackedUp,
		mishaps: slices.Concat(outageMishaps, []*mishap{serverIsDeleted, hostIsOutdated, oldSnapshotIsRestored})},
	{name: "token on SQLite", kind: procedure.RotateToken, site: onSQLite, servers: 1, mishaps: []*mishap{managerCrashes, siteReboots, replicasRise}},
	{name: "restore on SQLite", kind: procedure.RestoreInPlace, site: onSQLite, servers: 1, mishaps: slices.Concat(fewMishaps, []*mishap{replicasRise})},
	{name: "move to etcd", site: onSQLite, servers: 1, setUp: replicasRise.strike, isDone: func(d *drill) bool { return !d.sqlite },
		mishaps: slices.Concat(outageMishaps, []*mishap{windowCloses, specIsEdited, serverIsDeleted, ledgerIsLost, oldSnapshotIsRestored}), aims: []aim{
			aimAt(procedure.MoveData, stepBegins, windowCloses),
			aimAt(procedure.MoveData, jobHasEnded, ledgerIsLost),
		}},

	turnedDown("a request from the start", procedure.RotateToken, procedure.Ignored, func(d *drill) { d.askedAtBirth = true }),
	turnedDown("a brought token", procedure.RotateToken, procedure.Refused, func(d *drill) {
		d.bring(serverToken)
		delete(d.birth.Generated, purposes[serverToken])
	}),
	turnedDown("no encryption", procedure.RotateEncryptionKey, procedure.Refused, func(*drill) {}),
	turnedDown("a quorum that is not lost", procedure.Recover, procedure.Refused, func(*drill) {}),
	turnedDown("a damaged snapshot", procedure.RestoreInPlace, procedure.Refused, func(d *drill) { d.asked[0].Snapshot = damaged }),
}

// turnedDown is a request that must end without having touched anything.
func turnedDown(name string, kind procedure.Kind, phase procedure.Phase, setUp func(*drill)) exercise {
	return exercise{
		name: name, site: oneWorker, servers: 3, mishaps: onlyCrashes,
		setUp:  func(d *drill) { d.askFor(kind); setUp(d) },
		isDone: func(d *drill) bool { return d.ledger.Latest().Phase == phase && len(d.touched) == 0 },
	}
}

func ageCertificates(d *drill) {
	d.inPlace = true
	for _, s := range d.nodes() {
		s.k3s.expiry = d.now.Add(80 * plan.Day)
	}
}

func hasRenewed(d *drill) bool {
	return !slices.ContainsFunc(d.nodes(), func(s *server) bool { return s.k3s.expiry.Sub(d.now) < renewalPeriod })
}

func loseQuorum(d *drill) { d.servers[0].cutOff, d.servers[2].cutOff = true, true }

func isWhole(d *drill) bool {
	return d.count((*server).serves) == d.replicas && d.count((*server).known) == d.replicas && !d.oldClusterServes()
}
