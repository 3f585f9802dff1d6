package observe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/controlplane/internal/workload"
	"github.com/kthrees/cluster-api-k3s/internal/link"
	"github.com/kthrees/cluster-api-k3s/internal/preflight"
	"github.com/kthrees/cluster-api-k3s/internal/procedure"
	"github.com/kthrees/cluster-api-k3s/internal/records"
	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
	"github.com/kthrees/cluster-api-k3s/pkg/k3sconfig"
)

// Credentials are a cluster's. Each field is empty when its Secret is unusable.
type Credentials struct {
	ServerCA, ClientCA, EtcdCA    *credentials.Authority
	ServerPassword, AgentPassword string
	Admin                         *rest.Config
}

// TokenCopyName names the Secret that keeps the server token for the snapshots in S3.
// It ends in the hash by which k3s notes on a snapshot which token that needs.
func (o *Observation) TokenCopyName() string {
	return fmt.Sprintf("%s-snapshot-token-%.6x", o.Cluster.Name, sha256.Sum256([]byte(o.ServerPassword)))
}

// secretReader notes the Secret that it read last, so that its metadata needs no second read.
type secretReader struct {
	Observer
	// rare is the name of a Secret that most clusters lack.
	rare string
	last *corev1.Secret
}

func (r *secretReader) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) (err error) {
	// The cache asks the API server before it calls a Secret missing, which would cost a request in every reconcile.
	if r.last = nil; key.Name == r.rare && !r.isLive() {
		err = r.Objects.Get(ctx, key, secretMetadata())
	}
	if err == nil {
		err = r.Secrets.Get(ctx, key, obj)
	}
	if err == nil {
		r.last, _ = obj.(*corev1.Secret)
	}
	return err
}

func secretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: k3sconfig.SecretKind}}
}

func (v Observer) observeSecrets(ctx context.Context, o *Observation) error {
	f, s := &o.Facts, &o.Facts.Secrets
	reader := &secretReader{Observer: v, rare: credentials.SecretName(o.Cluster.Name, credentials.OperationRecord)}
	store := credentials.Store{Reader: reader, Cluster: client.ObjectKeyFromObject(o.Cluster)}
	o.Secrets = map[credentials.Purpose]*corev1.Secret{}
	var err, failures error
	// describe takes the outcome of the read just before it.
	describe := func(purpose credentials.Purpose) preflight.Secret {
		secret := preflight.Secret{Purpose: string(purpose)}
		if unusable, ok := errors.AsType[*credentials.UnusableError](err); ok {
			secret.Missing, secret.Problem = unusable.Missing, unusable.Error()
		} else {
			failures = errors.Join(failures, err)
		}
		if reader.last != nil {
			o.Secrets[purpose], secret.Owner, secret.Digest = reader.last, o.ownerOf(reader.last), workload.Digest(reader.last.Data)
		}
		return secret
	}
	// The birth record is written after the operation record and must not seem ahead of it, so it is read first.
	f.Birth, err = store.Birth(ctx)
	s.Birth = describe(credentials.BirthRecord)
	f.Operations, err = records.Operations(ctx, store)
	s.Operations = describe(credentials.OperationRecord)
	// optional reads a Secret that most clusters lack, and gives nil if this one does.
	optional := func(purpose credentials.Purpose, read func()) *preflight.Secret {
		reader.rare = credentials.SecretName(o.Cluster.Name, purpose)
		read()
		if secret := describe(purpose); !secret.Missing {
			return &secret
		}
		return nil
	}
	s.Updates = optional(credentials.UpdateRecord, func() { f.Updates.Record, err = records.Updates(ctx, store) })
	if f.Birth != nil {
		if request, asked := procedure.MigrationRequest(f.Birth.Fixed, f.Spec.Replicas, o.ControlPlane.Generation); asked {
			f.Procedures.Requests = append(f.Procedures.Requests, request)
		}
	}
	// This spares a cluster that has never had an operation two live reads before each step.
	if s.Updates != nil || len(f.Procedures.Requests) > 0 || (f.Birth != nil && len(f.Birth.Procedures) > 0) {
		s.Procedures = optional(records.ProcedureRecord, func() { f.Procedures.Record, err = records.Procedures(ctx, store) })
		s.Keyring = optional(records.KeyringSecret, func() { o.Keyring, err = records.Keyring(ctx, store) })
	}
	// A live read is spared too, unless the cluster has or has had the link.
	if !v.isLive() || IsLinked(o.ControlPlane) || slices.ContainsFunc(o.Servers, hasEntry) || slices.ContainsFunc(o.Workers, hasEntry) {
		s.Link = optional(records.LinkRecord, func() {
			var record link.Record
			if record, err = records.Link(ctx, store); err == nil {
				o.Link.Record = &record
			}
		})
	}
	o.ServerCA, err = store.Authority(ctx, credentials.ServerCA)
	s.ServerCA = describe(credentials.ServerCA)
	o.ClientCA, err = store.Authority(ctx, credentials.ClientCA)
	s.ClientCA = describe(credentials.ClientCA)
	o.EtcdCA, err = store.Authority(ctx, credentials.EtcdCA)
	s.EtcdCA = describe(credentials.EtcdCA)
	o.ServerPassword, err = store.Password(ctx, credentials.ServerToken)
	s.ServerToken = describe(credentials.ServerToken)
	o.Admin, err = store.RESTConfig(ctx)
	s.Kubeconfig = describe(credentials.Kubeconfig)
	// An adopted cluster has no agent token.
	reader.rare = credentials.SecretName(o.Cluster.Name, credentials.AgentToken)
	if f.Birth != nil && f.Birth.Origin == birth.Created {
		reader.rare = ""
	}
	o.AgentPassword, err = store.Password(ctx, credentials.AgentToken)
	s.AgentToken = describe(credentials.AgentToken)

	if o.Secrets[credentials.Kubeconfig] != nil && s.CanIssueKubeconfig() && failures == nil {
		f.KubeconfigStale = o.Admin == nil || credentials.ConfigIsStale(o.Admin, k3sconfig.EndpointURL(f.Cluster.Endpoint), o.ServerCA, o.ClientCA, f.Now)
	}
	if f.Spec.Config.ServerConfig.EtcdSnapshots.S3 != nil {
		err = v.Objects.Get(ctx, client.ObjectKey{Namespace: o.Cluster.Namespace, Name: o.TokenCopyName()}, secretMetadata())
		f.TokenCopied, failures = !apierrors.IsNotFound(err), errors.Join(failures, client.IgnoreNotFound(err))
	}
	return failures
}

func (o *Observation) ownerOf(obj client.Object) preflight.Owner {
	switch {
	case metav1.IsControlledBy(obj, o.ControlPlane):
		return preflight.ControlPlane
	case isControlledBy(obj, o.ControlPlane):
		return preflight.FormerControlPlane
	case len(obj.GetOwnerReferences()) > 0:
		return preflight.OtherOwner
	}
	return preflight.NoOwner
}

// SecretNames gives the names of all Secrets that a control plane may own, and none while it has no Cluster.
func SecretNames(controlPlane *controlplanev1.KThreesControlPlane) []string {
	cluster := ClusterNameOf(controlPlane)
	if cluster == "" {
		return nil
	}
	var names []string
	for _, purpose := range records.Purposes() {
		names = append(names, credentials.SecretName(cluster, purpose))
	}
	return names
}
