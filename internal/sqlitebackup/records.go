package sqlitebackup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kthrees/cluster-api-k3s/internal/carrier"
)

// k3s defines this resource whatever its datastore, and runs the controllers that delete from it only with etcd.
const recordsPath = "/apis/k3s.cattle.io/v1/etcdsnapshotfiles"

// record is an ETCDSnapshotFile. Its status is no subresource, and so is written with the rest.
type record struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		SnapshotName string `json:"snapshotName"`
		NodeName     string `json:"nodeName"`
		Location     string `json:"location"`
	} `json:"spec"`
	Status struct {
		CreationTime string `json:"creationTime"`
		ReadyToUse   bool   `json:"readyToUse"`
		// Size is a quantity, which others may write as a number.
		Size any `json:"size"`
	} `json:"status"`
}

// records are those of a workload cluster.
type records struct{ api rest.Interface }

func (r records) add(ctx context.Context, site Site, name string, size int64, taken time.Time) error {
	added := record{APIVersion: "k3s.cattle.io/v1", Kind: "ETCDSnapshotFile"}
	added.Spec.SnapshotName, added.Spec.NodeName, added.Spec.Location = name, site.Node, site.Folder.Location(name)
	added.Status.CreationTime, added.Status.ReadyToUse, added.Status.Size = taken.UTC().Format(time.RFC3339), true, strconv.FormatInt(size, 10)
	// The backup's own name may be too long for an object's.
	added.Metadata.Name = fmt.Sprintf("s3-sqlite-%d-%.5x", taken.Unix(), sha256.Sum256([]byte(added.Spec.Location)))
	body, err := json.Marshal(added)
	if err != nil {
		return err
	}
	switch err := r.api.Post().AbsPath(recordsPath).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error(); {
	case apierrors.IsNotFound(err):
		return errors.New("the cluster has no resource ETCDSnapshotFile; upgrade k3s to v1.28.3 or later")
	case apierrors.IsAlreadyExists(err):
		return nil
	default:
		return carrier.Explain("creating its ETCDSnapshotFile", err)
	}
}

func (r records) list(ctx context.Context) ([]record, error) {
	raw, err := r.api.Get().AbsPath(recordsPath).SetHeader("Accept", "application/json").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, carrier.Explain("listing ETCDSnapshotFiles", err)
	}
	var list struct{ Items []record }
	err = json.Unmarshal(raw, &list)
	return list.Items, err
}

func (r records) remove(ctx context.Context, name string) error {
	if err := r.api.Delete().AbsPath(recordsPath, name).Do(ctx).Error(); !apierrors.IsNotFound(err) {
		return carrier.Explain("deleting ETCDSnapshotFile "+name, err)
	}
	return nil
}
