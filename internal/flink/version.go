package flink

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Version is a minor release of Flink. The zero value means that the release is not known.
type Version struct{ Major, Minor int }

// Releases at which Flink's behaviour changes.
var (
	V1_15 = Version{1, 15}
	V1_17 = Version{1, 17}
	V1_18 = Version{1, 18}
	V1_19 = Version{1, 19}
	V1_20 = Version{1, 20}
	V2_0  = Version{2, 0}
)

var versionPattern = regexp.MustCompile(`^v(\d{1,2})_(\d{1,2})$`)

// ParseVersion reads a name such as v1_20.
func ParseVersion(name v1beta1.FlinkVersion) Version {
	match := versionPattern.FindStringSubmatch(string(name))
	if match == nil {
		return Version{}
	}
	return versionOf(match[1], match[2])
}

func versionOf(major, minor string) (v Version) {
	v.Major, _ = strconv.Atoi(major)
	v.Minor, _ = strconv.Atoi(minor)
	return v
}

// Known reports whether v names a release.
func (v Version) Known() bool { return v != Version{} }

// Before reports whether v is known to be older than other.
func (v Version) Before(other Version) bool {
	return v.Known() && v.Compare(other) < 0
}

// Compare orders versions from the oldest to the newest.
func (v Version) Compare(other Version) int { return cmp.Or(v.Major-other.Major, v.Minor-other.Minor) }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// Name is the version as spec.flinkVersion spells it.
func (v Version) Name() v1beta1.FlinkVersion {
	return v1beta1.FlinkVersion(fmt.Sprintf("v%d_%d", v.Major, v.Minor))
}

// StockImage describes Docker Hub's flink or apache/flink image. Sluice infers nothing from any other image's name or
// tag.
type StockImage struct {
	// Version is unknown for a tag such as latest.
	Version Version
	// Release is the full version, such as 2.1.0, if the tag pins one.
	Release string
}

var (
	stockName = regexp.MustCompile(
		`^(?:(?:index\.|registry-1\.)?docker\.io/)?(?:library/|apache/)?flink(?::([^@/]+))?(?:@.+)?$`)
	stockTag = regexp.MustCompile(`^((\d{1,2})\.(\d{1,2})(\.\d+)?)(?:-|$)`)
)

// ParseStockImage describes the image if it is a stock one.
func ParseStockImage(image string) (StockImage, bool) {
	name := stockName.FindStringSubmatch(image)
	if name == nil {
		return StockImage{}, false
	}
	var stock StockImage
	if tag := stockTag.FindStringSubmatch(name[1]); tag != nil {
		stock.Version = versionOf(tag[2], tag[3])
		if tag[4] != "" {
			stock.Release = tag[1]
		}
	}
	return stock, true
}
