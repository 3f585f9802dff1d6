package forecast

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/kthrees/cluster-api-k3s/bootstrap/api/v1beta2"
	"github.com/kthrees/cluster-api-k3s/internal/nodechange"
)

const configTemplateKind = "KThreesConfigTemplate"

// extensionAnswer is how our Runtime Extension would meet the change of one MachineSet. At most one field is set.
type extensionAnswer struct {
	// wanted is the spec that the workers get in place.
	wanted *nodechange.Revision
	// lacks says why the extension has no say, and needsHost why it declines.
	lacks, needsHost []string
}

func (c *Cluster) askExtension(ctx context.Context, d deployment, set *clusterv1.MachineSet) (answer extensionAnswer, err error) {
	made := &set.Spec.Template.Spec
	kind, name := d.Reference()
	if c.controlPlane == nil || kind != configTemplateKind || made.Bootstrap.ConfigRef.Kind != configTemplateKind {
		return answer, nil
	}
	if answer.lacks, err = c.lacksForWorkers(ctx, d); err != nil || len(answer.lacks) > 0 {
		return answer, err
	}

	was, is := nodechange.Revision{Version: made.Version}, nodechange.Revision{Version: d.MachineText("version")}
	for _, template := range []struct {
		name string
		into *bootstrapv1.KThreesConfigSpec
	}{{made.Bootstrap.ConfigRef.Name, &was.Config}, {name, &is.Config}} {
		if *template.into, err = c.configTemplate(ctx, template.name); apierrors.IsNotFound(err) {
			return extensionAnswer{lacks: []string{configTemplateKind + " " + template.name + " is neither in the file nor live"}}, nil
		} else if err != nil {
			return answer, err
		}
	}
	if change := (nodechange.Node{}).Classify("spec.template.spec", was, is); change.Class == nodechange.Replace {
		answer.needsHost = change.Reasons
	}
	sameHost, err := c.isSameHost(ctx, d, made.InfrastructureRef)
	if !sameHost {
		answer.needsHost = append(answer.needsHost, "spec.template.spec.infrastructureRef.name changed")
	}
	if d.MachineText("failureDomain") != made.FailureDomain {
		answer.needsHost = append(answer.needsHost, "spec.template.spec.failureDomain changed")
	}
	if len(answer.needsHost) == 0 {
		answer.wanted = &is
	}
	return answer, err
}

func (c *Cluster) lacksForWorkers(ctx context.Context, d deployment) (lacks []string, err error) {
	if d.onDelete {
		lacks = append(lacks, "its strategy is OnDelete, under which a Machine stays as it is until you delete it")
	}
	if !c.policy.Workers {
		return append(lacks, "spec.rollout.inPlace.workers is off on the control plane"), nil
	}
	problem, err := c.overlay.registrationProblem(ctx, c.Key.Namespace)
	if problem != "" {
		lacks = append(lacks, problem)
	}
	return lacks, err
}

func (c *Cluster) configTemplate(ctx context.Context, name string) (bootstrapv1.KThreesConfigSpec, error) {
	if document := c.overlay.document(configTemplateKind, c.Key.Namespace, name); document != nil {
		if template, ok := document.Object.(*bootstrapv1.KThreesConfigTemplate); ok {
			spec := template.Spec.Template.Spec
			spec.Default()
			return spec, nil
		}
	}
	template := &bootstrapv1.KThreesConfigTemplate{}
	err := c.overlay.live.Get(ctx, c.key(name), template)
	return template.Spec.Template.Spec, err
}

// isSameHost compares the content of two infrastructure templates, since a copy under a new name needs no new host.
func (c *Cluster) isSameHost(ctx context.Context, d deployment, made clusterv1.ContractVersionedObjectReference) (bool, error) {
	wanted := made
	wanted.Kind, wanted.Name = d.MachineText("infrastructureRef", "kind"), d.MachineText("infrastructureRef", "name")
	if wanted == made {
		return true, nil
	}
	was, wasErr := c.infrastructureTemplate(ctx, made)
	is, isErr := c.infrastructureTemplate(ctx, wanted)
	if was == nil || is == nil {
		return false, errors.Join(wasErr, isErr)
	}
	specOf := func(template *unstructured.Unstructured) map[string]any {
		spec, _, _ := unstructured.NestedMap(template.Object, "spec", "template", "spec")
		return spec
	}
	return equality.Semantic.DeepEqual(specOf(was), specOf(is)), nil
}

// infrastructureTemplate prefers the live object, which has its defaults. It gives nil for one that is nowhere.
func (c *Cluster) infrastructureTemplate(ctx context.Context, ref clusterv1.ContractVersionedObjectReference) (*unstructured.Unstructured, error) {
	template := &unstructured.Unstructured{}
	mapping, err := c.overlay.live.RESTMapper().RESTMapping(ref.GroupKind())
	if err == nil {
		template.SetGroupVersionKind(mapping.GroupVersionKind)
		err = c.overlay.live.Get(ctx, c.key(ref.Name), template)
	}
	switch document := c.overlay.document(ref.Kind, c.Key.Namespace, ref.Name); {
	case err == nil:
		return template, nil
	case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err):
		return nil, err
	case document != nil:
		return document.Given, nil
	}
	return nil, nil
}
