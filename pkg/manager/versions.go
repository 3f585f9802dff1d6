package manager

import (
	"context"
	"encoding/json"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/cluster-api/controllers/crdmigrator"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/kthrees/cluster-api-k3s/pkg/conversion"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch

// serveVersions converts between API versions, and rewrites what is stored in an old one.
func (p Program) serveVersions(ctx context.Context, mgr ctrl.Manager, options *Options) error {
	mgr.GetWebhookServer().Register("/convert", http.HandlerFunc(serveConversion))

	migrator := &crdmigrator.CRDMigrator{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Config: map[client.Object]crdmigrator.ByObjectConfig{}}
	for _, phase := range options.skipMigrationPhases {
		migrator.SkipCRDMigrationPhases = append(migrator.SkipCRDMigrationPhases, crdmigrator.Phase(phase))
	}
	// The lists are read live, since the cache may hold one namespace only.
	for _, kind := range p.Kinds {
		migrator.Config[kind] = crdmigrator.ByObjectConfig{}
	}
	return migrator.SetupWithManager(ctx, mgr, controller.Options{MaxConcurrentReconciles: 1})
}

func serveConversion(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is no ConversionReview", http.StatusBadRequest)
		return
	}
	response := &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	var err error
	if response.ConvertedObjects, err = convertAll(review.Request); err != nil {
		response.Result = metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = json.NewEncoder(w).Encode(apiextensionsv1.ConversionReview{TypeMeta: review.TypeMeta, Response: response}) // The caller has gone.
}

// convertAll gets every stored object every few minutes, since an API server checks its cache of each version against etcd.
func convertAll(request *apiextensionsv1.ConversionRequest) (converted []runtime.RawExtension, err error) {
	desired, err := schema.ParseGroupVersion(request.DesiredAPIVersion)
	if err != nil {
		return nil, err
	}
	for _, raw := range request.Objects {
		obj := &unstructured.Unstructured{}
		if err := utiljson.Unmarshal(raw.Raw, &obj.Object); err != nil {
			return nil, err
		}
		if err := conversion.Convert(obj, desired.Version); err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(obj.Object)
		if err != nil {
			return nil, err
		}
		converted = append(converted, runtime.RawExtension{Raw: encoded})
	}
	return converted, nil
}
