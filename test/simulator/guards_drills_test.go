package simulator

// drillGuards lists the guards of the operations on a cluster's own hosts, by the drill that needs each.
var drillGuards = map[string][]guardedFile{
	"token": {
		{"internal/procedure/plans.go", []mutant{{"servers only stand by for the next token", "Standby: «true»", "false"}}},
		{"internal/procedure/steps.go", []mutant{{"the restarts for a token wait for no window", "Urgent: «true»", "false"}}},
		{"internal/procedure/guards.go", []mutant{
			{"a token is not switched outside the window", "why := cmp.Or(«in.Nodes.Deferral»,", "nil"},
			{"a token is not switched while a worker joins", "if «len(joining) > 0» {", "false"},
		}},
		{"internal/procedure/record.go", []mutant{{"no user data is written while the token is switched", "return «op.Phase == Running» && ((op.Step == SwitchToken", "false"}}},
		{"internal/procedure/next.go", []mutant{
			{"a job's attempt is stored before it runs", "op.Attempt+1, «true»,", "false"},
			{"a switched token is not taken back", "!asked && «op.isRevocable()» {", "true"},
			{"a restore takes a rotation back to what the Secrets hold", "for «i > 0» &&", "false"},
			{"a restore does not go back before the values were cleared", "&& «op.Step != ClearNextValues» {", "true"},
		}},
		{"internal/decision/decision.go", []mutant{{"a restore is not checked while the Secrets are written", "&& «op.StoresSecrets()» &&", "false"}}},
		{"internal/keyring/next.go", []mutant{{"an unfinished rotation keeps its passwords", `if «len(k.Next.Passwords) > 0» && r.SecretName`, "false"}}},
		{"internal/update/next.go", []mutant{{"a lost start is not staged for another task", `if «u.Task != ""» && (in.Task`, "false"}}},
		{"internal/update/pending.go", []mutant{{"a task's restart counts as one", "(«n.Task != nil» && n.Task.Restart)", "false"}}},
		{"internal/update/task.go", []mutant{{"a node does a task once", "&& «held.Task != in.Task.Key» {", "true"}}},
	},
	"token on one server": {
		{"internal/update/task.go", []mutant{{"the only server gets the token though it is deleted", "|| («m.Server» && task != nil", "false"}}},
		{"internal/procedure/admit.go", []mutant{{"an ID acts once", "{ return «slices.Contains(used, r.Name())» }", "slices.Contains(f.Record.Used(nil), r.Name())"}}},
	},
	"CA on one server": {
		{"internal/procedure/plans.go", []mutant{{"tokens stop pinning the old CA", `CAHash: «new("")»`, "nil"}}},
		{"internal/procedure/record.go", []mutant{{"a new node pins no CA that is about to change", "return «op.Kind == RotateCA» && op.Phase", "false"}}},
		{"internal/procedure/next.go", []mutant{{"a task waits for a server that is deleted", "{ return «m.Deleting» && m.Hooked }", "false"}}},
		{"internal/update/task.go", []mutant{{"a task waits for a node that is offline", "|| («!m.Server && !m.HasUserData») {", "!m.Server && !m.Alive"}}},
		{"internal/keyring/keyring.go", []mutant{{"a restore undoes no rotation of the CAs", "{ return «len(r.Authorities) > 0» }", "false"}}},
	},
	"CA beside what is not ours": {{"internal/procedure/guards.go", []mutant{
		{"the old CA stays while the kubeconfig needs it", "if «in.KubeconfigStale» &&", "false"},
		{"the old CA stays while a Node has no Machine", "if «len(strangers) == 0» {", "true"},
	}}},
	"a link is gained": {{"internal/decision/link.go", []mutant{
		{"the direct route stays until every server has its link", "return «n.Server» && !n.Up && !n.Deleting", "false"},
	}}},
	"a successor boots without its link": {
		{"internal/decision/offline.go", []mutant{{"the last server with a link stays", "if «len(unlinked) == 0» ||", "true"}}},
		{"internal/update/next.go", []mutant{{"a link does not wait for the rollout that waits for it", `case «need.Link == ""»:`, "true"}}},
	},
	"certificates over the link": {
		{"internal/decision/offline.go", []mutant{
			{"a site that is out of reach has no outage", "if «result.OutOfReach()» {", "false"},
			{"no wait offers a remedy for a site that is out of reach", "if «action.Kind == plan.Wait» {", "false"},
		}},
	},
	"recovery over the link": {{"internal/procedure/recover.go", []mutant{
		{"a reset over the link begins soon or not at all", "Now.Add(«resetLimit»)", "24 * time.Hour"},
	}}},
	"encryption key": {{"internal/procedure/encryption.go", []mutant{
		{"a key is added once", "AddKey && «!reached(KeyAdded, KeyInUse)»:", "true"},
		{"a key that is in use is not put in use again", "|| «!reached(Reencrypted)»):", "true"},
	}}},
	"renewal":  {{"internal/update/renewal.go", []mutant{{"a renewal comes when a start renews", "expiry.Add(«-renewalLead»)", "0"}}}},
	"endpoint": {{"internal/procedure/next.go", []mutant{{"a job that has failed is no success", `case ours && «job.Failure == ""»:`, "true"}}}},
	"recovery": {
		{"internal/procedure/recover.go", []mutant{
			{"a recovery waits for the reset", "case «in.isAlone(op.Machine) && s.APIAnswers»:", "true"},
			{"a recovery ends when the quorum is back", "case s.Etcd.Unreadable == nil && «len(s.Etcd.Members) > 1»:", "false"},
			{"the lost servers' own cluster is not taken for the new one", "&& «in.State.Serves(*survivor)»", "true"},
		}},
	},
	"restore on one server": {{"internal/procedure/restore.go", []mutant{{"a restore in place raises the revision", "in.Record.Revision, «s.Revision»)", "0"}}}},
	"restore": {{"internal/procedure/restore.go", []mutant{
		{"the other servers are prepared first", "if «len(op.Restore.Others) == 0» {", "true"},
		{"no member is removed once its server has stopped waiting", "case «s.Now.After(op.Restore.StartBy)»:", "false"},
		{"a restore begins only while the others wait", "step.Starts = «inTime && (!s.HasEtcd() || in.isAlone(op.Restore.Server.Machine))» &&", "true"},
	}}},
	"restore across rotations": {{"internal/keyring/keyring.go", []mutant{{"earlier tokens go with a restore", "EarlierPasswords: «k.ServerPasswords()»,", "nil"}}}},
	"a request from the start": {{"internal/procedure/admit.go", []mutant{{"an operation from the start never runs", "(«in.isNew()» ||", "false"}}}},
	"a brought token":          {{"internal/procedure/next.go", []mutant{{"a first job's refusal ends the request", "ours && «job.Final» &&", "false"}}}},
	"no encryption":            {{"internal/procedure/admit.go", []mutant{{"a key that is not there is not rotated", `if «in.Born.Effective("secrets-encryption") != "true"» {`, "false"}}}},
	"a damaged snapshot":       {{"internal/procedure/restore.go", []mutant{{"a damaged snapshot is not restored in place", "if «job.Node.State != nodeplan.Staged» {", "false"}}}},
	"restart on SQLite": {
		{"pkg/plan/decide.go", []mutant{{"the only server on SQLite stays", "case «s.DatastoreKind() == k3sconfig.SQLite»:", "false"}}},
		{"internal/decision/backups.go", []mutant{
			{"a backup waits for an update", "&& «f.Updates.Record.Current == nil» &&", "true"},
			{"a backup is taken once", "&& «backup.Time.After(last)» {", "false"},
		}},
	},
	"token on SQLite": {{"internal/procedure/guards.go", []mutant{{"a rotation does not wait for the move to etcd", "&& «in.State.DatastoreKind() != k3sconfig.SQLite»)", "true"}}}},
	"move to etcd": {{"internal/procedure/migrate.go", []mutant{
		{"the move to etcd follows a backup", "if «in.State.Spec.Config.ServerConfig.EtcdSnapshots.S3 == nil» {", "true"},
		{"the move to etcd waits for the window", "cmp.Or(«in.Nodes.Deferral»,", "nil"},
	}}},
}
