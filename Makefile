SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

VERSION ?= v0.10.0
IMAGE_REPOSITORY ?= localhost/kthrees
ARCHS ?= amd64 arm64
IMAGE_DIR ?= out/images
RELEASE_DIR ?= out/release
DIST_DIR ?= out/dist
CLI_PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
LABEL ?=
BENCH ?=

# The same settings for every module, so that they all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

MODULES := . hack/tools test/lab test/lab/certmanager test/lab/coredns test/e2e
TOOLS := $(CURDIR)/bin/tools
LAB := test/lab/lab.sh
GENERATED = $(shell find bootstrap controlplane -name 'zz_generated.*') docs/api.md \
	$(wildcard $(addprefix config/*/,crd/bases/*.yaml rbac/role.yaml webhook/manifests.yaml))

# build-manager PACKAGE, OUTPUT
build-manager = go build -buildvcs=false -o $(2) \
	-ldflags '-s -w -X github.com/kthrees/cluster-api-k3s/pkg/manager.version=$(VERSION)' $(1)

# build-cli OUTPUT
build-cli = go build -buildvcs=false -o $(1) -ldflags '-s -w -X main.version=$(VERSION)' ./cmd/clusterctl-k3s

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^##@/ { print "\n" substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' Makefile

##@ Try it

.PHONY: demo lab demo-down
demo: ## Start the lab and create a k3s cluster in it
	@$(LAB) demo

lab: cli ## Start the lab with no cluster in it, and open a shell there
	@$(LAB) up
	@$(LAB) run bash

demo-down: ## Remove the lab and its clusters
	@$(LAB) down

##@ Test

.PHONY: test test-env e2e bench bench-fleet bench-link
test: ## Run the unit and integration tests
	exports=$$($(LAB) test-env) && eval "$$exports" && go test ./...
	go -C hack/tools test ./...

test-env: ## Prepare what the tests need; use as: eval "$(make -s test-env)"
	@$(LAB) test-env
	@echo "export CGO_ENABLED=$(CGO_ENABLED) GOFLAGS='$(GOFLAGS)'"

e2e: cli ## Run the end-to-end specs in the lab; LABEL=<ginkgo label filter> picks some
	go -C test/e2e test -c -o $(CURDIR)/bin/e2e.test .
	@$(LAB) up
	@[[ '$(LABEL)' == smoke ]] || $(LAB) download-extras
	@case '$(LABEL)' in '' | *link* | *nat* | *'!'*) $(LAB) wirefilter ;; esac
	@case '$(LABEL)' in '' | *upgrade* | *in-place* | *'!'*) $(LAB) last-release >/dev/null ;; esac
	$(LAB) run bin/e2e.test -test.timeout=0 -ginkgo.timeout=4h -ginkgo.v -ginkgo.silence-skips \
		-ginkgo.fail-on-empty -ginkgo.label-filter='$(LABEL)' -artifacts=$(CURDIR)/out/e2e

bench: ## Measure the pace on real k3s, then fleets of 300 and 3,000 clusters; writes out/bench.json, and fails on a missed target
	$(MAKE) e2e LABEL=pace
	@$(LAB) down
	$(MAKE) bench-fleet BENCH='--pace=$(CURDIR)/out/e2e/pace.json $(BENCH)'

bench-fleet: ## Measure the fleets alone; BENCH=--help lists the options
	exports=$$($(LAB) test-env) && eval "$$exports" && go -C test/bench run . $(BENCH)

bench-link: ## Measure a gateway with 10,000 links, and a resident node; writes out/bench-link.json
	exports=$$($(LAB) test-env) && eval "$$exports" && go -C test/benchlink run . $(BENCH)

##@ Develop

.PHONY: generate verify verify-compatibility lint vet
generate: $(TOOLS)/controller-gen $(TOOLS)/apidoc ## Write deep copies, CRDs, RBAC, webhook manifests and docs/api.md
	for provider in bootstrap controlplane; do \
		$(TOOLS)/controller-gen paths=./$$provider/... paths=./pkg/manager/... \
			object crd rbac:roleName=manager-role webhook \
			output:crd:dir=config/$$provider/crd/bases \
			output:rbac:dir=config/$$provider/rbac \
			output:webhook:dir=config/$$provider/webhook; \
	done
	@# Cluster API's type for metadata forbids an empty map, which another provider has stored in every control plane.
	sed -i '/^ *minProperties: 1$$/d' config/*/crd/bases/*.yaml
	$(TOOLS)/apidoc -out docs/api.md config/*/crd/bases/*.yaml

verify: ## Fail if a generated file, a go.mod or a go.sum is stale, or if the last release's API or CRDs are broken
	@before=$$(sha256sum $(sort $(GENERATED))); $(MAKE) generate; \
		diff <(echo "$$before") <($(MAKE) -s generated-sums) || { echo "Generated files were stale: commit them." >&2; exit 1; }
	for module in $(MODULES) hack/lint test/lab/operator; do go -C $$module mod tidy -diff; done
	@$(MAKE) verify-compatibility

verify-compatibility: $(TOOLS)/apidiff $(TOOLS)/crddiff
	hack/verify-compatibility.sh $(TOOLS)

.PHONY: generated-sums
generated-sums:
	@sha256sum $(sort $(GENERATED))

# Cached findings name files by their paths, so two checkouts cannot share them.
lint: export GOLANGCI_LINT_CACHE = $(TOOLS)/lint-cache
lint: $(TOOLS)/golangci-lint $(TOOLS)/actionlint ## Run golangci-lint on every module, and actionlint on the workflows
	$(TOOLS)/actionlint .github/workflows/*.yaml
	for module in $(MODULES); do (cd $$module && $(TOOLS)/golangci-lint run --config $(CURDIR)/.golangci.yml); done

vet: ## Run go vet on every module
	for module in $(MODULES); do go -C $$module vet ./...; done

##@ Package

.PHONY: cli node-programs build images release dist publish
cli:
	$(call build-cli,bin/clusterctl-k3s)

# A node's architecture need not be the manager's.
node-programs:
	for arch in amd64 arm64 arm; do \
		GOOS=linux GOARCH=$$arch GOARM=7 go build -buildvcs=false -o bin/kthrees-node/$$arch -ldflags '-s -w -X main.version=$(VERSION)' ./cmd/kthrees-node; \
	done

build: cli node-programs ## Build both managers, kthrees-node and the clusterctl plugin into bin/
	$(call build-manager,./bootstrap,bin/kthrees-bootstrap-manager)
	$(call build-manager,./controlplane,bin/kthrees-control-plane-manager)

images: $(TOOLS)/image node-programs ## Write both images for ARCHS to out/images, named under IMAGE_REPOSITORY
	for arch in $(ARCHS); do \
		export GOOS=linux GOARCH=$$arch; \
		$(call build-manager,./bootstrap,bin/$$arch/bootstrap-manager); \
		$(call build-manager,./controlplane,bin/$$arch/control-plane-manager); \
	done
	for name in bootstrap-manager control-plane-manager; do \
		[[ $$name == control-plane-manager ]] && directory=bin/kthrees-node || directory=; \
		$(TOOLS)/image -name $(IMAGE_REPOSITORY)/$$name:$(VERSION) -out $(IMAGE_DIR)/$$name -directory "$$directory" \
			$(foreach arch,$(ARCHS),$(arch)=bin/$(arch)/$$name); \
	done

release: $(TOOLS)/kustomize ## Write a clusterctl repository, the Helm chart and the operator's manifests to out/release
	KUSTOMIZE=$(TOOLS)/kustomize hack/release.sh $(VERSION) $(IMAGE_REPOSITORY) $(RELEASE_DIR)

dist: release images $(TOOLS)/sbom ## Gather every file of a release, with the plugin, an SBOM and checksums, in out/dist
	for platform in $(CLI_PLATFORMS); do \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		$(call build-cli,bin/plugins/clusterctl-k3s-$$platform$$(go env GOEXE)); \
	done
	SBOM=$(TOOLS)/sbom hack/dist.sh $(VERSION) $(RELEASE_DIR) $(IMAGE_DIR) $(DIST_DIR) '$(ARCHS)' '$(CLI_PLATFORMS)'

publish: $(TOOLS)/push ## Make dist, and push the images to IMAGE_REPOSITORY
	@[[ '$(origin IMAGE_REPOSITORY)' != file ]] || { echo "Name your registry, as in: make publish IMAGE_REPOSITORY=registry.example.com/kthrees" >&2; exit 1; }
	$(MAKE) dist
	for name in bootstrap-manager control-plane-manager; do $(TOOLS)/push $(IMAGE_DIR)/$$name.oci $(IMAGE_REPOSITORY)/$$name:$(VERSION); done

.PHONY: tools
tools: $(addprefix $(TOOLS)/,actionlint controller-gen apidiff apidoc crddiff image push sbom kustomize golangci-lint) ## Build the pinned tools into bin/tools

$(TOOLS)/controller-gen: hack/tools/go.mod
	go -C hack/tools build -o $@ sigs.k8s.io/controller-tools/cmd/controller-gen && touch $@

$(TOOLS)/apidiff: hack/tools/go.mod
	go -C hack/tools build -buildvcs=false -o $@ golang.org/x/exp/cmd/apidiff && touch $@

$(TOOLS)/actionlint: hack/tools/go.mod
	go -C hack/tools build -o $@ github.com/rhysd/actionlint/cmd/actionlint && touch $@

$(TOOLS)/kustomize: hack/tools/go.mod
	go -C hack/tools build -o $@ sigs.k8s.io/kustomize/kustomize/v5 && touch $@

$(TOOLS)/golangci-lint: hack/lint/go.mod
	go -C hack/lint build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint && touch $@

$(addprefix $(TOOLS)/,apidoc crddiff image push sbom): hack/tools/go.mod $(wildcard hack/tools/*/*.go)
	go -C hack/tools build -o $@ ./$(@F) && touch $@
