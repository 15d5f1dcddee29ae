# Build tools, pinned in tools/go.mod, and the API server that the tests run.

KUBERNETES_VERSION := 1.34.3
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sluice

$(BIN)/controller-gen: tools/go.mod
	go -C tools build -o $@ sigs.k8s.io/controller-tools/cmd/controller-gen

# conda-forge's build of the pinned release saves compiling it.
LINT_VERSION = $(shell awk '$$1 == "github.com/golangci/golangci-lint/v2" {print substr($$2, 2)}' tools/go.mod)

# With -trimpath, two checkouts would get each other's findings from a shared cache, under paths that may be gone.
export GOLANGCI_LINT_CACHE := $(BIN)/golangci-lint-cache

$(BIN)/golangci-lint: tools/go.mod
ifneq ($(shell command -v micromamba),)
	micromamba create -y -q -p $(CACHE)/golangci-lint -c conda-forge golangci-lint=$(LINT_VERSION)
	mkdir -p $(@D) && cp $(CACHE)/golangci-lint/bin/golangci-lint $@
else
	go -C tools build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
endif

$(BIN)/setup-envtest: tools/go.mod
	go -C tools build -o $@ sigs.k8s.io/controller-runtime/tools/setup-envtest

# conda-forge's etcd is too old for the watches that Flink makes.
$(BIN)/etcd: tools/etcd/go.mod
	go -C tools/etcd build -o $@ go.etcd.io/etcd/server/v3

CONDA_ENVTEST := $(CACHE)/kubernetes-$(KUBERNETES_VERSION)

$(CONDA_ENVTEST)/bin/kube-apiserver:
	micromamba create -y -q -p $(CONDA_ENVTEST) -c conda-forge \
		kubernetes-server=$(KUBERNETES_VERSION) kubernetes-client=$(KUBERNETES_VERSION)

.PHONY: envtest
ifneq ($(KUBEBUILDER_ASSETS),)
envtest:
WITH_ENVTEST :=
else ifneq ($(shell command -v micromamba),)
envtest: $(CONDA_ENVTEST)/bin/kube-apiserver $(BIN)/etcd
WITH_ENVTEST := KUBEBUILDER_ASSETS=$(CONDA_ENVTEST)/bin TEST_ASSET_ETCD=$(BIN)/etcd
else
SETUP_ENVTEST := $(BIN)/setup-envtest use $(basename $(KUBERNETES_VERSION)).x --bin-dir $(CACHE)/envtest -p path
envtest: $(BIN)/setup-envtest
	$(SETUP_ENVTEST)
WITH_ENVTEST := KUBEBUILDER_ASSETS="$$($(SETUP_ENVTEST))"
endif
