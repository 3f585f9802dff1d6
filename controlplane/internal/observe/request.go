package observe

import (
	"encoding/json"

	"k8s.io/utils/ptr"

	controlplanev1 "github.com/kthrees/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/operation"
)

// observeRequest reads the restore request, and what a restore needs to know of the workers.
func (o *Observation) observeRequest() {
	f, controlPlane := &o.Facts, o.ControlPlane
	f.WorkerNodes = map[string]string{}
	for _, worker := range o.Workers {
		f.WorkerNodes[worker.Name] = worker.Status.NodeRef.Name
	}
	if asked := controlPlane.Spec.Restore; asked != nil && !ptr.Deref(asked.InPlace, false) {
		f.Request = &operation.Request{
			ID: asked.ID, Snapshot: asked.Snapshot, TimeoutSeconds: ptr.Deref(asked.TimeoutSeconds, 3600), SaveCurrent: ptr.Deref(asked.SaveCurrent, true),
			// The generation covers an object that no webhook saw.
			Initial: controlPlane.Annotations[controlplanev1.InitialRestoreAnnotation] == asked.ID || controlPlane.Generation == 1,
		}
	}
	if note, found := controlPlane.Annotations[controlplanev1.VersionBeforeRestoreAnnotation]; found {
		f.VersionChange = &operation.VersionChange{}
		_ = json.Unmarshal([]byte(note), f.VersionChange) // A damaged note names no version, and is simply dropped.
	}
}
