version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - ginkgolinter
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # Imports run one way: main -> controller, webhook -> adapters -> pure packages -> api.
    depguard:
      rules:
        api:
          files: ["**/bootstrap/api/**", "**/controlplane/api/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/kthrees/cluster-api-k3s/bootstrap/api
            - github.com/kthrees/cluster-api-k3s/controlplane/api
          deny:
            - {pkg: github.com/kthrees/cluster-api-k3s, desc: the API types import only each other}
            - {pkg: k8s.io/client-go, desc: importers of the types must not inherit a client}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client, desc: importers of the types must not inherit a client}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/webhook, desc: webhooks live in internal/webhook}
        pure:
          files:
            - "**/pkg/{birth,cloudconfig,conversion,k3sconfig,k3sversion,plan,userdata,validation}/**"
            - "**/internal/{componentflags,decision,k3skeys,maintenance,nodechange,nodeplan,operation,preflight,probe,procedure,update}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/kthrees/cluster-api-k3s/bootstrap/api
            - github.com/kthrees/cluster-api-k3s/controlplane/api
            - github.com/kthrees/cluster-api-k3s/internal/componentflags
            - github.com/kthrees/cluster-api-k3s/internal/k3skeys
            - github.com/kthrees/cluster-api-k3s/internal/link$
            - github.com/kthrees/cluster-api-k3s/internal/maintenance
            - github.com/kthrees/cluster-api-k3s/internal/nodechange
            - github.com/kthrees/cluster-api-k3s/internal/nodeplan
            - github.com/kthrees/cluster-api-k3s/internal/operation
            - github.com/kthrees/cluster-api-k3s/internal/preflight
            - github.com/kthrees/cluster-api-k3s/internal/probe
            - github.com/kthrees/cluster-api-k3s/internal/procedure
            - github.com/kthrees/cluster-api-k3s/internal/update
            - github.com/kthrees/cluster-api-k3s/pkg/birth
            - github.com/kthrees/cluster-api-k3s/pkg/cloudconfig
            - github.com/kthrees/cluster-api-k3s/pkg/k3sconfig
            - github.com/kthrees/cluster-api-k3s/pkg/k3sversion
            - github.com/kthrees/cluster-api-k3s/pkg/plan
            - github.com/kthrees/cluster-api-k3s/pkg/userdata
            - github.com/kthrees/cluster-api-k3s/pkg/validation
          deny:
            - {pkg: github.com/kthrees/cluster-api-k3s, desc: a pure package imports only pure packages and the API types}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package holds no client}
            - {pkg: k8s.io/client-go, desc: a pure package holds no client}
            - {pkg: net/http, desc: a pure package does no I/O}
            - {pkg: os, desc: a pure package does no I/O}
            - {pkg: math/rand, desc: a pure package holds no randomness}
            - {pkg: crypto/rand, desc: a pure package holds no randomness}
        adapters:
          files:
            - "**/{bootstrap,controlplane}/internal/**"
            - "!**/internal/{bootreport,controller,extension,metrics,webhook}/**"
            - "**/pkg/{credentials,snapshots,sources}/**"
            - "**/internal/{bucket,carrier,etcdsnapshot,gateway,keyring,kubeconfig,link,proxydial,records,snapshotcopy,staging,statuspatch}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/kthrees/cluster-api-k3s/bootstrap/internal/controller, desc: only main imports a controller}
            - {pkg: github.com/kthrees/cluster-api-k3s/bootstrap/internal/webhook, desc: only main imports a webhook}
            - {pkg: github.com/kthrees/cluster-api-k3s/controlplane/internal/controller, desc: only main imports a controller}
            - {pkg: github.com/kthrees/cluster-api-k3s/controlplane/internal/webhook, desc: only main imports a webhook}
            - {pkg: github.com/kthrees/cluster-api-k3s/pkg/manager, desc: an adapter does not know how the binary is wired}
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep|After)|v1\.Now)$
          msg: a pure package holds no clock; take the time as an argument
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: (pkg/(birth|cloudconfig|conversion|k3sconfig|k3sversion|plan|userdata|validation)|internal/(componentflags|decision|k3skeys|maintenance|nodechange|nodeplan|operation|preflight|probe|procedure|update))/
      - linters: [forbidigo]
        path: _test\.go$
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kthrees/cluster-api-k3s]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
