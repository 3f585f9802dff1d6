package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const injectAnnotation = "cert-manager.io/inject-ca-from"

var (
	certificateKind = schema.GroupVersionKind{Group: "cert-manager.io", Version: "v1", Kind: "Certificate"}
	issuerKind      = certificateKind.GroupVersion().WithKind("Issuer")
	injectableKinds = []schema.GroupVersionKind{
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	}
)

func addIssuer(mgr ctrl.Manager) error {
	return watch(mgr, certificateKind, issue)
}

func addInjectors(mgr ctrl.Manager) error {
	for _, kind := range injectableKinds {
		if err := watch(mgr, kind, inject); err != nil {
			return err
		}
	}
	return nil
}

// watch calls handle for each object of a kind, again on every change, and again after an error.
func watch(mgr ctrl.Manager, kind schema.GroupVersionKind, handle func(context.Context, client.Client, *unstructured.Unstructured) error) error {
	return ctrl.NewControllerManagedBy(mgr).For(newObject(kind)).Complete(
		reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			object := newObject(kind)
			if err := mgr.GetCache().Get(ctx, request.NamespacedName, object); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			return ctrl.Result{}, handle(ctx, mgr.GetClient(), object)
		}))
}

func newObject(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// issue writes a Certificate's Secret once, self-signed for a year.
func issue(ctx context.Context, c client.Client, certificate *unstructured.Unstructured) error {
	// The Issuer is of no use here, but cert-manager would refuse a manifest that names the wrong one.
	issuer, _, _ := unstructured.NestedString(certificate.Object, "spec", "issuerRef", "name")
	if err := c.Get(ctx, client.ObjectKey{Namespace: certificate.GetNamespace(), Name: issuer}, newObject(issuerKind)); err != nil {
		return err
	}
	names, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	if len(names) == 0 {
		return errors.New("the Certificate has no spec.dnsNames")
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(names[0], nil, names[1:])
	if err != nil {
		return err
	}
	secret := secretOf(certificate)
	secret.Type = corev1.SecretTypeTLS
	secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key, "ca.crt": chain}
	return client.IgnoreAlreadyExists(c.Create(ctx, secret))
}

func secretOf(certificate *unstructured.Unstructured) *corev1.Secret {
	secret := &corev1.Secret{}
	secret.Namespace = certificate.GetNamespace()
	secret.Name, _, _ = unstructured.NestedString(certificate.Object, "spec", "secretName")
	return secret
}

// inject makes the API server trust the webhooks of an annotated object.
func inject(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	namespace, name, annotated := strings.Cut(object.GetAnnotations()[injectAnnotation], "/")
	if !annotated {
		return nil
	}
	certificate := newObject(certificateKind)
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, certificate); err != nil {
		return err
	}
	secret := secretOf(certificate)
	if err := c.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
		return fmt.Errorf("reading the Secret of Certificate %s: %w", name, err)
	}

	bundle, changed := base64.StdEncoding.EncodeToString(secret.Data[corev1.TLSCertKey]), false
	for _, config := range clientConfigs(object) {
		changed = changed || config["caBundle"] != bundle
		config["caBundle"] = bundle
	}
	if !changed {
		return nil
	}
	return c.Update(ctx, object)
}

// clientConfigs returns references into an admission configuration's webhooks, or a CRD's conversion webhook.
func clientConfigs(object *unstructured.Unstructured) []map[string]any {
	webhooks, _ := object.Object["webhooks"].([]any)
	conversion, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook")
	var configs []map[string]any
	for _, webhook := range append(webhooks, conversion) {
		fields, _ := webhook.(map[string]any)
		if config, ok := fields["clientConfig"].(map[string]any); ok {
			configs = append(configs, config)
		}
	}
	return configs
}
