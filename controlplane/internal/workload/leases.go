package workload

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	leasesPath = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases"
	// Each API server renews a Lease of its own every ten seconds. So those show, with no write of ours, whether the datastore takes writes.
	apiServerLeases = "apiserver.kubernetes.io/identity=kube-apiserver"
	// fewestWrites is what a single idle server makes in a checkInterval. A full etcd makes fewer, as keys expire.
	fewestWrites = 6
)

// writeCheck is one look at whether a datastore works. Its reads have no resource version, and so go through etcd's quorum.
type writeCheck struct {
	revision int64
	// stalledLeases is the version of the API servers' Leases if none has been renewed since the check before. Otherwise it is empty.
	stalledLeases string
}

// next reads only the revision, from a list that is empty, unless that has hardly risen.
func (last writeCheck) next(ctx context.Context, api plainAPI) (check writeCheck, err error) {
	list, err := readLeases(ctx, api, "fieldSelector=metadata.name%3Dnone")
	if err != nil {
		return check, err
	}
	if check.revision = revisionOf(list.ResourceVersion); last.revision == 0 || (check.revision-last.revision >= fewestWrites && last.stalledLeases == "") {
		return check, nil
	}
	list, err = readLeases(ctx, api, "labelSelector="+apiServerLeases)
	if !slices.ContainsFunc(list.Items, func(lease metav1.PartialObjectMetadata) bool {
		return revisionOf(lease.ResourceVersion) > last.revision
	}) {
		check.stalledLeases = versionOfAll(list)
	}
	return check, err
}

func readLeases(ctx context.Context, api plainAPI, query string) (list metav1.PartialObjectMetadataList, err error) {
	body, err := api.open(ctx, leasesPath+"?"+query, runtime.ContentTypeJSON)
	if err != nil {
		return list, err
	}
	defer body.Close()
	// Reading to the end spares the stream a reset.
	text, err := io.ReadAll(io.LimitReader(body, 1<<20))
	if err != nil {
		return list, err
	}
	err = json.Unmarshal(text, &list)
	return list, err
}

// leasesVersion changes whenever an API server renews its Lease. It is empty if they keep none, or cannot be read.
func leasesVersion(ctx context.Context, core corev1client.CoreV1Interface) string {
	var list metav1.PartialObjectMetadataList
	text, err := core.RESTClient().Get().AbsPath(leasesPath).Param("labelSelector", apiServerLeases).DoRaw(ctx)
	if err != nil || json.Unmarshal(text, &list) != nil {
		return ""
	}
	return versionOfAll(list)
}

func versionOfAll(list metav1.PartialObjectMetadataList) string {
	var versions []string
	for _, lease := range list.Items {
		versions = append(versions, lease.ResourceVersion)
	}
	return strings.Join(versions, ",")
}

// revisionOf relies on k3s, where every resource version is a revision of the one datastore.
func revisionOf(resourceVersion string) int64 {
	revision, _ := strconv.ParseInt(resourceVersion, 10, 64)
	return revision
}
