apiVersion: v1
kind: Service
metadata:
  name: webhook-service
  namespace: system
spec:
  selector:
    control-plane: controller-manager
  ports:
    - {port: 443, targetPort: webhook-server}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: selfsigned-issuer
  namespace: system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: serving-cert
  namespace: system
spec:
  # wiring/ fills in the capitals.
  dnsNames:
    - SERVICE.NAMESPACE.svc
  issuerRef: {kind: Issuer, name: ISSUER}
  secretName: CERTIFICATE
  subject:
    organizations: [kthrees]
