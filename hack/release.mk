# The image, the command-line binaries and the packaged chart. None needs a Docker daemon or a base image.

VERSION := $(shell sed -n 's/^appVersion: *//p' charts/sluice/Chart.yaml)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
ARCH ?= $(shell go env GOHOSTARCH)
# The chart's default.
LOCAL_IMAGE := localhost/sluice:$(VERSION)

LDFLAGS := -s -w -X github.com/sluice-operator/sluice/cmd/sluice/version.version=$(VERSION)
BINARIES := $(addprefix sluice-,$(subst /,-,$(PLATFORMS)))
PLUGIN_ARCHIVES := $(patsubst %,kubectl-%.tar.gz,$(BINARIES))
# Where the plugin's archives will be published. Without it, the Krew manifest names only their files.
DOWNLOAD_URL ?=
IMAGE_BINARIES := $(addprefix dist/sluice-linux-,$(ARCH))
SHA256SUM := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# dist/sluice-OS-ARCH. Go knows when it is up to date.
.PHONY: always
dist/sluice-%: always
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -ldflags '$(LDFLAGS)' -o $@ ./cmd/sluice

dist/kubectl-sluice-%.tar.gz: always
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -ldflags '$(LDFLAGS)' -o bin/$*/kubectl-sluice ./cmd/kubectl-sluice
	mkdir -p dist
	tar -czf $@ LICENSE -C bin/$* kubectl-sluice

dist/sluice.yaml: $(addprefix dist/,$(PLUGIN_ARCHIVES))
	(cd dist && $(SHA256SUM) $(PLUGIN_ARCHIVES)) | sh hack/krew.sh $(VERSION) '$(DOWNLOAD_URL)' > $@

.PHONY: image
image: $(IMAGE_BINARIES) ## Write dist/sluice-image.tar
	go run ./hack/image -version $(VERSION) -name $(LOCAL_IMAGE) -output dist/sluice-image.tar $^

.PHONY: push
push: $(if $(IMAGE),$(IMAGE_BINARIES)) ## Push the image: IMAGE=REGISTRY/NAME[:TAG] [ARCH="amd64 arm64"]
	$(if $(IMAGE),,$(error name the image: make push IMAGE=registry.example.com/sluice))
	go run ./hack/image -version $(VERSION) -name '$(IMAGE)' -push $^

.PHONY: dist
dist: $(addprefix dist/,$(BINARIES)) dist/sluice.yaml helm ## Write the binaries, the kubectl plugin, the packaged chart and checksums to dist/
	$(or $(HELM),$(error packaging the chart needs helm)) package charts/sluice --version $(VERSION) --destination dist
	cd dist && $(SHA256SUM) $(BINARIES) $(PLUGIN_ARCHIVES) sluice.yaml sluice-$(VERSION).tgz > checksums.txt
