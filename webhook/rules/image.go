package rules

import (
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	versionMissing     = define("version-missing", Error, "`flinkVersion` is absent, and no stock image's tag implies it.")
	versionUnsupported = define("version-unsupported", Error, "The Flink version is older than 1.15.")
	versionMismatch    = define("version-mismatch", Error, "A stock image's tag and `flinkVersion` disagree.")
	imageInvalid       = define("image-invalid", Error, "The image is not a well-formed reference.")
)

const versionNames = "v1_13 v1_14 v1_15 v1_16 v1_17 v1_18 v1_19 v1_20 v2_0 v2_1 v2_2 v2_3 v2_4"

func checkVersion(r *review) {
	const field = "spec.flinkVersion"
	written, version := r.deployment.Spec.FlinkVersion, r.cluster.Version
	checkOneOf(r, field, written, versionNames)
	switch {
	case written == "" && !version.Known():
		r.report(versionMissing, field, "flinkVersion is not set, and only the tag of a stock image could imply it.",
			"Set it to the release inside the image, such as v2_1.")
	case written == "" && r.GateOnly:
		r.report(versionMissing, field, "flinkVersion is not set, and the Apache operator needs it.", fmt.Sprintf("Set it to %s.", version.Name()))
	}
	if version.Before(flink.V1_15) {
		r.report(versionUnsupported, field, fmt.Sprintf("Flink %s is too old.", version), "Use Flink 1.15 or later.")
	}
}

func checkImages(r *review) {
	for _, role := range r.cluster.Roles() {
		field := r.config.Field(flink.KeyImage)
		if !r.config.Has(flink.KeyImage) {
			field = containerField(role, flink.MainContainer) + ".image"
		}
		if _, err := name.ParseReference(role.Image); err != nil && role.Image != "" {
			r.report(imageInvalid, field, quote(address(role.Image))+" is not an image reference.",
				"Write it as registry/repository:tag, with the repository in lower case.")
		}
		stock, _ := flink.ParseStockImage(role.Image)
		if version := r.cluster.Version; stock.Version.Known() && version.Known() && stock.Version != version {
			r.report(versionMismatch, "spec.flinkVersion",
				fmt.Sprintf("flinkVersion is %s, but the image %s holds Flink %s.", version.Name(), quote(role.Image), stock.Version),
				fmt.Sprintf("Set flinkVersion to %s, or use the image flink:%s.", stock.Version.Name(), version))
		}
	}
}
