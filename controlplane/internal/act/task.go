package act

import (
	"context"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// addTask puts what the running operation asks of a node in its plan.
func (s scope) addTask(ctx context.Context, p *nodeplan.Plan) error {
	op := s.Facts.Procedures.Record.Running()
	if op.Kind == procedure.RotateToken && len(s.Keyring.Next.Passwords) == 0 {
		return s.lostKeyring()
	}
	next := s.Keyring.Next.Passwords
	values := procedure.Values{ServerPassword: next[credentials.ServerToken], AgentPassword: next[credentials.AgentToken]}
	if op.Kind == procedure.RotateCA && !s.isAdopted() {
		token, _, err := credentials.Store{Reader: s.Live, Cluster: client.ObjectKeyFromObject(s.Cluster)}.Join(ctx, s.Facts.Birth.Origin, k3sconfig.Agent)
		if err != nil {
			return err
		}
		values.CAHash, _, _ = strings.Cut(strings.TrimPrefix(token, "K10"), "::")
	}
	op.AddTask(p, values)
	return nil
}
