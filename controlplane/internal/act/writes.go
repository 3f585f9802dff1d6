package act

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kthrees/cluster-api-k3s/pkg/birth"
	"github.com/kthrees/cluster-api-k3s/pkg/credentials"
)

// storeSecret creates one of the cluster's Secrets, or replaces its data. It fails if the Secret has changed since it was observed.
func (s scope) storeSecret(ctx context.Context, purpose credentials.Purpose, data map[string][]byte) (err error) {
	secret := credentials.Store{Cluster: client.ObjectKeyFromObject(s.Cluster)}.NewSecret(purpose, s.servers.OwnerRef(), data)
	if observed := s.Secrets[purpose]; observed == nil {
		err = s.Client.Create(ctx, secret)
	} else {
		secret = observed.DeepCopy()
		if secret.Data = data; slices.Contains(s.Facts.Disowned(), string(purpose)) {
			secret.OwnerReferences = append(slices.DeleteFunc(secret.OwnerReferences, func(ref metav1.OwnerReference) bool {
				return ref.Controller != nil && *ref.Controller
			}), s.servers.OwnerRef())
		}
		err = s.Client.Update(ctx, secret)
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", secret.Name, err)
	}
	return nil
}

type record interface{ Marshal() ([]byte, error) }

func (s scope) storeRecord(ctx context.Context, purpose credentials.Purpose, content record) error {
	value, err := content.Marshal()
	if err != nil {
		return err
	}
	return s.storeSecret(ctx, purpose, map[string][]byte{credentials.ValueKey: value})
}

func (s scope) storeBirth(ctx context.Context, content *birth.Record) error {
	return s.storeRecord(ctx, credentials.BirthRecord, content)
}

// delete deletes the very object that was read, not a later one of the same name.
func (s scope) delete(ctx context.Context, obj client.Object) error {
	if !obj.GetDeletionTimestamp().IsZero() {
		return nil
	}
	return client.IgnoreNotFound(s.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

// patchUnchanged fails if the object has changed since it was observed.
func (s scope) patchUnchanged(ctx context.Context, observed, wanted client.Object) error {
	return s.Client.Patch(ctx, wanted, client.MergeFromWithOptions(observed, client.MergeFromWithOptimisticLock{}))
}

// annotate sets annotations, or removes them with "". A patch made from a diff would remove the last one by dropping them all.
func (s scope) annotate(ctx context.Context, obj client.Object, value string, keys ...string) error {
	annotations := map[string]*string{}
	for _, key := range keys {
		if annotations[key] = nil; value != "" {
			annotations[key] = &value
		}
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)))
}

func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// ignoreRace drops the error of a write that lost to a newer object. The next reconcile sees that object.
func ignoreRace(err error, format string, args ...any) error {
	if err == nil || lostRace(err) {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
