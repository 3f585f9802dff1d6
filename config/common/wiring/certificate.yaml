apiVersion: builtin
kind: ReplacementTransformer
metadata:
  name: certificate
replacements:
  - source: {kind: Issuer, fieldPath: metadata.name}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.issuerRef.name]
  - source: {kind: Service, name: webhook-service, fieldPath: metadata.name}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 0}
      - select: {kind: CustomResourceDefinition}
        reject: [{name: kthreescontrolplanetemplates.controlplane.cluster.x-k8s.io}]
        fieldPaths: [spec.conversion.webhook.clientConfig.service.name]
  - source: {kind: Service, name: webhook-service, fieldPath: metadata.namespace}
    targets:
      - select: {kind: Certificate}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {kind: CustomResourceDefinition}
        reject: [{name: kthreescontrolplanetemplates.controlplane.cluster.x-k8s.io}]
        fieldPaths: [spec.conversion.webhook.clientConfig.service.namespace]
  - source: {kind: Certificate, fieldPath: metadata.namespace}
    targets:
      - select: {group: admissionregistration.k8s.io}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {create: true}
      - select: {kind: CustomResourceDefinition}
        reject: [{name: kthreescontrolplanetemplates.controlplane.cluster.x-k8s.io}]
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
  - source: {kind: Certificate, fieldPath: metadata.name}
    targets:
      # The Secret's name has the provider's prefix too, so that both providers can share a namespace.
      - select: {kind: Certificate}
        fieldPaths: [spec.secretName]
      - select: {kind: Deployment, name: controller-manager}
        fieldPaths: ["spec.template.spec.volumes.[name=serving-cert].secret.secretName"]
      - select: {group: admissionregistration.k8s.io}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1}
      - select: {kind: CustomResourceDefinition}
        reject: [{name: kthreescontrolplanetemplates.controlplane.cluster.x-k8s.io}]
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 1}
