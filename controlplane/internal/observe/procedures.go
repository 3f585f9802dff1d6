package observe

import (
	"context"

	"github.com/kthrees/cluster-api-k3s/internal/keyring"
	"github.com/kthrees/cluster-api-k3s/internal/nodeplan"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// observeProcedures adds what follows from the record of operations, once the servers are known.
func (Observer) observeProcedures(_ context.Context, o *Observation) error {
	f, record := &o.Facts, o.Facts.Procedures.Record
	f.HasNextValues = len(o.Keyring.Next.Passwords)+len(o.Keyring.Next.Authorities) > 0
	if o.Admin != nil {
		f.Procedures.KubeconfigURL = o.Admin.Host
		f.Procedures.KubeconfigFitsCAs = len(o.Keyring.Next.Authorities) > 0 && o.Keyring.Next.Authorities.Admit(o.Admin.CAData, o.Admin.CertData)
	}
	f.Updates.ExemptAll = record.TakesAPIAway(f.Now)
	for i, server := range f.Servers {
		if server.Endpoint != "" && record.Endpoint == k3sconfig.EndpointURL(f.Cluster.Endpoint) {
			f.Servers[i].Endpoint = record.Endpoint
		}
	}
	return nil
}

// CurrentValues are the passwords and CAs that the cluster's Secrets hold.
func (o *Observation) CurrentValues() keyring.Values {
	values := keyring.Values{Passwords: map[credentials.Purpose]string{credentials.ServerToken: o.ServerPassword}, Authorities: keyring.Authorities{}}
	if o.Facts.Birth != nil && o.Facts.Birth.Origin == birth.Created {
		values.Passwords[credentials.AgentToken] = o.AgentPassword
	}
	for i, authority := range []*credentials.Authority{o.ServerCA, o.ClientCA, o.EtcdCA} {
		if authority != nil {
			values.Authorities[keyring.AuthorityPurposes[i]] = nodeplan.KeyPair(authority.PEM)
		}
	}
	return values
}
