package forecast

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These are the names in config/extension/extension.yaml. Either marks an ExtensionConfig as ours.
const (
	extensionName    = "kthrees"
	extensionService = "k3s-control-plane-webhook-service"
)

// registrationProblem says why Cluster API would not call our Runtime Extension for a namespace, or gives "".
func (o *Overlay) registrationProblem(ctx context.Context, namespace string) (string, error) {
	configs, configsErr := o.extensionConfigs(ctx)
	given, labelsErr := o.namespaceLabels(ctx, namespace)
	if apierrors.IsForbidden(configsErr) || apierrors.IsForbidden(labelsErr) {
		return "you may not read the ExtensionConfigs or the namespace, so KThrees' extension is taken to be absent", nil
	}
	if err := errors.Join(configsErr, labelsErr); err != nil {
		return "", err
	}
	problem := "no ExtensionConfig registers KThrees' extension"
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		spec := configs[name].Spec
		if name != extensionName && !strings.HasSuffix(spec.ClientConfig.Service.Name, extensionService) {
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(new(ptr.Deref(spec.NamespaceSelector, metav1.LabelSelector{})))
		if err != nil {
			return "", fmt.Errorf("ExtensionConfig %s: %w", name, err)
		}
		if selector.Matches(given) {
			return "", nil
		}
		problem = fmt.Sprintf("namespace %s lacks the labels that ExtensionConfig %s selects, %s", namespace, name, selector)
	}
	return problem, nil
}

// extensionConfigs gives them by name.
func (o *Overlay) extensionConfigs(ctx context.Context) (map[string]runtimev1.ExtensionConfig, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(runtimev1.GroupVersion.WithKind("ExtensionConfigList"))
	if err := o.live.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	for _, document := range o.file.Documents {
		if document.Kind == "ExtensionConfig" && document.Given != nil {
			list.Items = append(list.Items, *document.Given)
		}
	}
	configs := map[string]runtimev1.ExtensionConfig{}
	for _, item := range list.Items {
		var config runtimev1.ExtensionConfig
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &config); err != nil {
			return nil, fmt.Errorf("ExtensionConfig %s: %w", item.GetName(), err)
		}
		configs[config.Name] = config
	}
	return configs, nil
}

func (o *Overlay) namespaceLabels(ctx context.Context, name string) (labels.Set, error) {
	namespace := &corev1.Namespace{}
	err := o.live.Get(ctx, client.ObjectKey{Name: name}, namespace)
	if document := o.document("Namespace", o.namespace, name); document != nil && document.Given != nil {
		return labels.Merge(namespace.Labels, document.Given.GetLabels()), err
	}
	return namespace.Labels, err
}
