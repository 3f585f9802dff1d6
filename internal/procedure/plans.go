package procedure

import (
	"cmp"
	"strings"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Values are the credentials that a task brings to a node.
type Values struct {
	// The passwords are the next ones. An adopted cluster has none for agents.
	ServerPassword, AgentPassword string
	// CAHash pins the server CA in the cluster's Secret. It is empty for an adopted cluster, whose tokens pin none.
	CAHash string
}

// AddTask puts what the running step asks of a node in its plan.
func (op Operation) AddTask(p *nodeplan.Plan, values Values) {
	p.Restart = p.Restart || op.Task().Restart
	switch op.Step {
	case RotateOnServers, RotateOnWorkers:
		p.RotateCertificates = true
	case PrepareServers:
		p.Token = &nodeplan.Token{Password: values.ServerPassword, AgentPassword: values.AgentPassword, Standby: true}
	case SetTokenOnServers:
		p.Token, p.ForwardOnly = &nodeplan.Token{Password: values.ServerPassword, AgentPassword: values.AgentPassword}, true
	case SetTokenOnWorkers:
		p.Token, p.ForwardOnly = &nodeplan.Token{Password: cmp.Or(values.AgentPassword, values.ServerPassword)}, true
	case UnpinCA:
		p.Token = &nodeplan.Token{CAHash: new("")}
	case PinCAOnServers, TrustNewOnWorkers:
		p.Token = &nodeplan.Token{CAHash: &values.CAHash}
	case AddName:
		p.Settings = append(p.Settings, nodeplan.Setting{Key: "tls-san", To: valueOf(nodeplan.List, strings.Trim(op.Endpoint.Host, "[]")), Restart: true})
	case PointServers, PointWorkers:
		p.Endpoint = op.EndpointURL()
		p.Settings = append(p.Settings, nodeplan.Setting{Key: "server", To: valueOf(nodeplan.String, p.Endpoint), FromUnknown: true, OnlyIfPresent: true})
	}
}

func valueOf(kind nodeplan.ValueKind, text string) *nodeplan.Value {
	return &nodeplan.Value{Kind: kind, Items: []nodeplan.Text{{Literal: []byte(text)}}}
}

// RestorePlan gives the work of the server that restores the snapshot. from is nil for one on its own disk.
func (op Operation) RestorePlan(datastore k3sconfig.DatastoreKind, version string, credentials nodeplan.Credentials, from *nodeplan.Source) *nodeplan.Datastore {
	restore := &nodeplan.Restore{
		SQLite: datastore == k3sconfig.SQLite, Down: op.Restore.Down,
		Snapshot: op.Snapshot, From: from, Version: version, Credentials: credentials, RevisionFloor: op.Restore.Floor, ServerNodes: []string{op.Restore.Server.Node},
	}
	for _, other := range op.Restore.Others {
		restore.ServerNodes = append(restore.ServerNodes, other.Node)
	}
	if op.SaveCurrent && !op.Restore.Down {
		restore.SaveAs = "pre-restore"
	}
	return &nodeplan.Datastore{Restore: restore}
}

// RejoinPlan gives the work of the nth of the other servers, from 0.
func (op Operation) RejoinPlan(n int) *nodeplan.Datastore {
	return &nodeplan.Datastore{Rejoin: &nodeplan.Rejoin{
		URL: op.Restore.URL, Member: op.Restore.Member, AfterVoters: n + 1, WaitSeconds: int(rejoinWait.Seconds()), Down: op.Restore.Down,
	}}
}
