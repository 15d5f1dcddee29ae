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

func checkVersion(v *validation) {
	const field = "spec.flinkVersion"
	written := v.deployment.Spec.FlinkVersion
	version := v.cluster.Version
	checkOneOf(v, field, written, versionNames)
	switch {
	case written == "" && !version.Known():
		v.report(versionMissing, field,
			"flinkVersion is not set, and only the tag of a stock image could imply it.",
			"Set it to the release inside the image, such as v2_1.")
	case written == "" && v.GateOnly:
		v.report(versionMissing, field,
			"flinkVersion is not set, and the Apache operator needs it.",
			fmt.Sprintf("Set it to %s.", version.Name()))
	}
	if version.Before(flink.V1_15) {
		v.report(versionUnsupported, field, fmt.Sprintf("Flink %s is too old.", version), "Use Flink 1.15 or later.")
	}
}

func checkImages(v *validation) {
	for _, role := range v.cluster.Roles() {
		field := v.config.Field(flink.KeyImage)
		if !v.config.Has(flink.KeyImage) {
			field = containerField(role, flink.MainContainer) + ".image"
		}
		if _, err := name.ParseReference(role.Image); err != nil && role.Image != "" {
			v.report(imageInvalid, field,
				quote(redacted(role.Image))+" is not an image reference.",
				"Write it as registry/repository:tag, with the repository in lower case.")
		}
		stock, _ := flink.ParseStockImage(role.Image)
		if version := v.cluster.Version; stock.Version.Known() && version.Known() && stock.Version != version {
			v.report(versionMismatch, "spec.flinkVersion",
				fmt.Sprintf("flinkVersion is %s, but the image %s holds Flink %s.",
					version.Name(), quote(role.Image), stock.Version),
				fmt.Sprintf("Set flinkVersion to %s, or use the image flink:%s.", stock.Version.Name(), version))
		}
	}
}
