# One set of build flags for tests, tools and releases, so that they share Go's build cache.
#
# The tags leave out what Sluice does not use: gRPC's service discovery, its trace page, and the validator's lookup
# of methods by name. The last two use reflection in a way that keeps the linker from dropping any unused method.
TAGS := disable_grpc_modules,grpcnotrace,validator_novalidatefn
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -tags=$(TAGS)

BIN := $(CURDIR)/bin
export PATH := $(BIN):$(PATH)

.DEFAULT_GOAL := help
.DELETE_ON_ERROR:

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

include hack/tools.mk hack/helm.mk hack/prometheus.mk hack/options.mk hack/release.mk hack/e2e.mk hack/fuzz.mk hack/toolbox.mk hack/autoscaler.mk

.PHONY: build
build: ## Build bin/sluice and bin/kubectl-sluice
	go build -o bin/ ./cmd/sluice ./cmd/kubectl-sluice
	ln -sf kubectl-sluice bin/kubectl_complete-sluice

.PHONY: playground
playground:
	go build -o bin/sluice-playground ./hack/playground

.PHONY: demo
demo: build playground envtest ## Start an API server and Sluice, and show applies being refused and admitted
	@$(WITH_ENVTEST) exec bin/sluice-playground demo

.PHONY: run
run: build playground envtest ## Start an API server and Sluice, and stay up for your own kubectl
	@$(WITH_ENVTEST) exec bin/sluice-playground run

.PHONY: test
test: envtest helm prometheus ## Run the tests, admission through a real API server included
	$(if $(SLUICE_SHARED),,@echo "WARNING: SLUICE_SHARED is not set, so the tests that read other projects' files are SKIPPED" >&2)
	$(if $(APACHE_OPERATOR_CLASSPATH),,@echo "WARNING: the tests that run the Apache operator are SKIPPED; see docs/testing.md" >&2)
	$(WITH_ENVTEST) go test -vet=off -timeout 30m ./...

.PHONY: test-race
test-race: envtest prometheus ## Run the tests of all that is concurrent under the race detector, which needs a C compiler
	$(WITH_ENVTEST) CGO_ENABLED=1 go test -race -timeout 60m \
		./scale ./webhook ./webhook/admission ./certs ./internal/artifact ./internal/flink/resttls ./cmd/sluice/cli

CHURN ?= 20m

.PHONY: churn
churn: envtest ## Create, edit and delete jobs for CHURN, and look for leaks
	$(WITH_ENVTEST) go test ./scale -count 1 -timeout 0 -v -run TestChurn -args -churn $(CHURN)

BENCH ?= .
BENCH_FLINK := $(CACHE)/flink-1.20.0

.PHONY: bench
bench: build envtest $(BENCH_FLINK) ## Measure speed and memory (BENCH=Burst ARGS="-profiles DIR")
	$(WITH_ENVTEST) SLUICE_BINARY=$(BIN)/sluice SLUICE_FLINK_HOME=$(BENCH_FLINK) \
		go test ./scale -timeout 0 -v -run '^$$' -bench '$(BENCH)' -benchtime 1x -args $(ARGS)
	go test ./reconcile/monitor -run '^$$' -bench '$(BENCH)'

# These compare Sluice's model of Flink with the real distributions.
.PHONY: test-flink
test-flink: $(E2E_FLINKS) verify-toolbox ## Check the memory model, the keys and the toolbox against real Flink
	SLUICE_FLINK_HOMES=$(subst $() ,:,$(E2E_FLINKS)) go test -vet=off -timeout 40m -tags $(TAGS),flink \
		./internal/flink/memory ./internal/flink/options ./internal/render ./internal/toolbox

.PHONY: test-tls
test-tls: $(E2E_FLINKS) envtest ## Run a job on real Flink over mutual TLS, with stores from keytool
	$(WITH_ENVTEST) SLUICE_FLINK_HOMES=$(subst $() ,:,$(E2E_FLINKS)) go test -vet=off -timeout 20m -tags $(TAGS),flink \
		./scale -run RealFlink

SEED ?= 1
SCHEDULES ?= 100000

.PHONY: sim
sim: ## Crash the reconciler at every request, and run SCHEDULES random schedules from SEED on
	go test ./reconcile/simulation -count 1 -timeout 0 -v -run '^(TestRandomSchedules$(if $(filter 1,$(SCHEDULES)),,|TestEveryTransition.*|TestNeighbours.*|TestRandomSchedules.+))$$' \
		-args -sim.thorough -sim.seed $(SEED) -sim.schedules $(SCHEDULES) -sim.neighbours 5000 -sim.autoscaled 3000

.PHONY: generate
generate: $(BIN)/controller-gen ## Write the CRDs, the deep-copy functions, the editors' schemas and docs/reference
	controller-gen object crd:allowDangerousTypes=true paths=./api/... output:crd:dir=charts/sluice/files/crds
	go run ./hack/generate

.PHONY: verify-generated
verify-generated: generate ## Fail if a generated file or a go.mod is not current
	go mod tidy -diff
	go -C e2e mod tidy -diff
	@test -z "$$(git status --porcelain)" || { git status --short; echo "Commit what make generate writes."; exit 1; }

.PHONY: lint
lint: $(BIN)/golangci-lint ## Run go vet and golangci-lint
	go vet -tags $(TAGS),flink ./...
	golangci-lint run --build-tags $(TAGS),flink
