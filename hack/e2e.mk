# The end-to-end cluster and its scenarios. See docs/testing.md.

FLINK_VERSIONS := 1.20.0 2.1.0
E2E_PACKAGES := containerd runc containernetworking-plugins iptables iproute2 conntrack busybox-static debootstrap curl
COREDNS := $(CACHE)/coredns/bin/coredns
E2E_ROOTFS := $(CACHE)/e2e-rootfs.tar
E2E_FLINKS := $(FLINK_VERSIONS:%=$(CACHE)/flink-%)
E2E_IMAGES := $(BIN)/e2e-images.tar
E2E_S3 := $(CACHE)/e2e-s3
E2E_PYTHON := $(CACHE)/e2e-python
E2E_PATH := PATH=$(BIN):$(dir $(HELM)):$(dir $(COREDNS)):$(CONDA_ENVTEST)/bin:$$PATH
E2E_CLUSTER := $(E2E_PATH) $(BIN)/e2e-cluster

# The last release, which a scenario upgrades from.
E2E_RELEASE_COMMIT := 3fd13b55288b1cb5ab5c3d52ed0b702e62f59d64
E2E_RELEASE := $(CACHE)/e2e-release-$(E2E_RELEASE_COMMIT)
E2E_RELEASE_IMAGE := $(E2E_RELEASE)/dist/sluice-release-image.tar

# Which scenarios run: a -run pattern, and packages under e2e/.
RUN := .
PKG := ./...
# The kubeconfig of a cluster of your own. Only the command line sets it.
CLUSTER :=

.PHONY: e2e-packages
e2e-packages:
	@dpkg -s $(E2E_PACKAGES) >/dev/null 2>&1 || { apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(E2E_PACKAGES) >/dev/null; }

$(COREDNS):
	micromamba create -y -q -p $(CACHE)/coredns -c conda-forge coredns

# Debian and a Java runtime, with the programs that the official image adds.
$(E2E_ROOTFS): | e2e-packages
	rm -rf $@.d && mkdir -p $(@D)
	debootstrap --variant=minbase --include=curl,gettext-base,gosu bookworm $@.d >/dev/null
	rm -rf $@.d/var/cache/apt $@.d/var/lib/apt/lists $@.d/usr/share/doc $@.d/usr/share/locale
	jlink --add-modules ALL-MODULE-PATH --no-header-files --no-man-pages --output $@.d/opt/java
	$@.d/opt/java/bin/java -Xshare:dump >/dev/null
	echo 'flink:x:9999:9999::/opt/flink:/bin/sh' >>$@.d/etc/passwd
	echo 'flink:x:9999:' >>$@.d/etc/group
	tar -C $@.d -cf $@.new . && mv $@.new $@ && rm -rf $@.d

# conda-forge splits a Flink distribution over two packages.
$(CACHE)/flink-%:
	rm -rf $@.conda $@.new
	micromamba create -y -q -p $@.conda -c conda-forge --no-deps apache-flink=$* apache-flink-libraries=$*
	mkdir -p $@.new/log $@.new/plugins
	cp -rL $(addprefix $@.conda/pyflink/,bin lib opt) $(addprefix $@.conda/lib/python3.??/site-packages/pyflink/,bin conf) $@.new
	chmod +x $@.new/bin/*
	mv $@.new $@ && rm -rf $@.conda

# MinIO, and the S3 file systems that conda-forge's distributions of Flink lack. Each version gets one of the two.
$(E2E_S3):
	rm -rf $@.new
	micromamba create -y -q -p $@.new -c conda-forge minio-server=2025.01.20
	for plugin in flink-s3-fs-presto:1.20.0 flink-s3-fs-hadoop:2.1.0; do \
		mvn -q dependency:copy -Dartifact=org.apache.flink:$$plugin -DoutputDirectory=$@.new/plugins || exit; done
	mv $@.new $@

# PyFlink comes from pip, as in the guide. conda-forge's build of it aborts when a job calls a Python function.
$(E2E_PYTHON):
	micromamba create -y -q -p $@ -c conda-forge python=3.11 pip && \
		$@/bin/python -m pip install -q apache-flink==2.1.0 || { rm -rf $@; exit 1; }

$(E2E_IMAGES): $(E2E_ROOTFS) $(shell find e2e/cmd/e2e-images internal/flink/testjobs -type f) \
		| $(E2E_FLINKS) $(CONDA_ENVTEST)/bin/kube-apiserver e2e-packages
	go -C e2e run ./cmd/e2e-images -o $@ -rootfs $(E2E_ROOTFS) -busybox /bin/busybox \
		-kubectl $(CONDA_ENVTEST)/bin/kubectl $(E2E_FLINKS)

$(BIN)/e2e-cluster: $(shell find e2e/cmd/e2e-cluster e2e/cluster -type f)
	go -C e2e build -o $@ ./cmd/e2e-cluster

$(E2E_RELEASE):
	@git cat-file -e $(E2E_RELEASE_COMMIT) || { \
		echo "This clone lacks the last release, commit $(E2E_RELEASE_COMMIT). Run: git fetch --unshallow" >&2; exit 1; }
	rm -rf $@.new && mkdir -p $@.new
	git archive $(E2E_RELEASE_COMMIT) | tar -x -C $@.new
	mv $@.new $@

# The release builds itself. It gets the same GOFLAGS, so only the packages that have changed since are compiled again.
$(E2E_RELEASE_IMAGE): | $(E2E_RELEASE)
	$(MAKE) -C $(E2E_RELEASE) image GOFLAGS='$(GOFLAGS)' LOCAL_IMAGE=localhost/sluice:e2e-release
	mv $(@D)/sluice-image.tar $@

.PHONY: e2e-images
e2e-images: $(E2E_IMAGES) ## Build bin/e2e-images.tar: Flink with the test jobs, and kubectl

.PHONY: e2e-setup
e2e-setup: e2e-packages helm $(COREDNS) $(BIN)/etcd $(BIN)/e2e-cluster $(E2E_IMAGES) ## Install what the end-to-end cluster needs

# The cluster has no network, so everything is fetched and compiled before it starts. `go install` reads
# the go.mod of modules that no build needs, hence the graph.
.PHONY: e2e-compile
e2e-compile:
	go -C e2e list -export -deps -test $(PKG) >/dev/null
	go mod graph >/dev/null

# Scenarios wait more than they compute, so three run at a time even on two cores.
E2E_TEST = env GOPROXY=off SLUICE_E2E_FLINKS="$(E2E_FLINKS)" SLUICE_E2E_RELEASE=$(E2E_RELEASE) SLUICE_E2E_S3=$(E2E_S3) \
	SLUICE_E2E_PYTHON=$(E2E_PYTHON) \
	go -C e2e test -v -count=1 -p 1 -parallel 3 -vet=off -timeout 180m -run '$(RUN)' $(if $(SLUICE_E2E_FULL),,-skip ^TestSlow) $(PKG)

.PHONY: e2e
ifeq ($(CLUSTER),)
e2e: e2e-setup image $(E2E_RELEASE_IMAGE) e2e-compile ## Run the scenarios in a real cluster (RUN=TestName PKG=./gate CLUSTER=kubeconfig)
	$(E2E_CLUSTER) run -load $(E2E_IMAGES) -load dist/sluice-image.tar -load $(E2E_RELEASE_IMAGE) $(E2E_TEST)
else
e2e: helm e2e-compile
	$(E2E_PATH) SLUICE_E2E_KUBECONFIG=$(abspath $(CLUSTER)) $(E2E_TEST)
endif

.PHONY: e2e-full
e2e-full: export SLUICE_E2E_FULL := true
e2e-full: $(E2E_S3) $(E2E_PYTHON) e2e ## Run every scenario on every Flink version

.PHONY: e2e-up
e2e-up: e2e-setup ## Start the cluster and keep it for later runs
	$(E2E_CLUSTER) up -load $(E2E_IMAGES)

.PHONY: e2e-down
e2e-down: $(BIN)/e2e-cluster ## Stop the kept cluster
	$(E2E_CLUSTER) down

.PHONY: e2e-lint
e2e-lint: $(BIN)/golangci-lint ## Lint the end-to-end module
	cd e2e && golangci-lint run

# Which rules are witnessed, as a regular expression. NEW=1 skips the examples that are in the record.
RULE := .*
NEW :=
# How many mutations run. SEED chooses them.
MUTATIONS := 60

WITNESS = $(E2E_CLUSTER) run -load $(E2E_IMAGES) env GOPROXY=off \
	SLUICE_WITNESS_RULE='$(RULE)' SLUICE_WITNESS_NEW=$(NEW) \
	SLUICE_WITNESS_MUTATIONS=$(MUTATIONS) SLUICE_WITNESS_SEED=$(SEED) \
	go -C e2e test ./witness -v -count=1 -parallel 3 -vet=off -timeout 180m

.PHONY: witness mutations
witness mutations: PKG := ./witness
witness: e2e-setup e2e-compile ## Run the rules' examples on real Flink, and record which fail (RULE=jar-.*)
	$(WITNESS) -run TestRefusedSpecsFailAndMendedOnesRun

mutations: e2e-setup e2e-compile ## Change one field of working specs, and compare the rules with real Flink (MUTATIONS=60)
	$(WITNESS) -run TestMutations
