package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
	"github.com/sluice-operator/sluice/internal/flink/options"
	"github.com/sluice-operator/sluice/internal/schedule"
)

// A value is checked in one of two ways. Sluice parses the keys that it reads itself, with valueChecks. For any other
// key of Flink, it compares the value with the type in the catalogue of Flink's options.

// valueCheck returns an error whose text says what a key takes, such as "true or false", if the value is not that.
type valueCheck func(value string) error

// valueChecks has the keys that Sluice reads. The operator's keys are added to it from flink.OperatorKeys.
var valueChecks = map[string]valueCheck{
	flink.KeySlots:              atLeast(1),
	flink.KeyParallelism:        parses(flink.ParseInt),
	flink.KeyJobManagerReplicas: parses(flink.ParseInt),
	flink.KeyCheckpointInterval: parses(flink.ParseDuration),
	flink.KeyCheckpointTimeout:  parses(flink.ParseDuration),
	flink.KeyRawHTTP:            parses(flink.ParseBool),
	flink.KeyArtifactHeaders:    parses(flink.ParseMap),
	flink.KeyVertexParallelism:  parses(flink.ParseMap),
}

func init() {
	for _, key := range flink.OperatorKeys {
		if check := checkOf(key); check != nil {
			valueChecks[key.Key] = check
		}
	}
}

var checksByType = map[flink.ValueType]valueCheck{
	flink.TypeBool:            parses(flink.ParseBool),
	flink.TypeDuration:        parses(flink.ParseDuration),
	flink.TypeCount:           atLeast(0),
	flink.TypeSchedule:        parses(schedule.Parse),
	flink.TypeSavepointFormat: isSavepointFormat,
	flink.TypeMap:             parses(flink.ParseMap),
	flink.TypeHosts:           parses(flink.ParseHosts),
	flink.TypeNumber:          parses(flink.ParseFloat),
	flink.TypeSize:            isSize,
	flink.TypeList:            parses(flink.ParseList),
	flink.TypeSelector:        isSelector,
}

// checkOf returns nil for a key without a type.
func checkOf(key flink.OperatorKey) valueCheck {
	if key.Type == flink.TypeChoice {
		return parses(key.ParseChoice)
	}
	return checksByType[key.Type]
}

func isSelector(value string) error {
	if _, err := labels.Parse(value); err != nil {
		return errors.New("a label selector such as team=a")
	}
	return nil
}

func isSize(value string) error {
	if _, err := memory.ParseSize(value); err != nil {
		return errors.New("a size such as 16g")
	}
	return nil
}

func parses[T any](parse func(string) (T, error)) valueCheck {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

func atLeast(minimum int) valueCheck {
	return func(value string) error {
		if number, err := flink.ParseInt(value); err != nil || number < minimum {
			return fmt.Errorf("a whole number of %d or more", minimum)
		}
		return nil
	}
}

func isSavepointFormat(value string) error {
	format := v1beta1.SavepointFormat(strings.ToUpper(value))
	if format != v1beta1.FormatCanonical && format != v1beta1.FormatNative {
		return errors.New("CANONICAL or NATIVE")
	}
	return nil
}

// WantedValue says what a key takes, if the value fits it in no version of Flink. Otherwise it returns "". A value
// with a variable in it always passes.
func WantedValue(key, value string) string {
	if strings.Contains(value, "$") {
		return ""
	}
	value = strings.TrimSpace(value)
	byFlink, _ := wantedByFlink(options.ForVersion(flink.Version{}), key, key, value)
	return cmp.Or(wantedBySluice(key, value), byFlink)
}

// wantedBySluice says what a key takes, if Sluice reads the key and cannot parse the value. Otherwise it returns "".
func wantedBySluice(key, value string) string {
	if parse := valueChecks[key]; parse != nil && value != "" {
		if err := parse(value); err != nil {
			return err.Error()
		}
	}
	return ""
}

// wantedByFlink is like wantedBySluice for all other keys. The release knows the key under the name readAs. The result
// fatal means that every job reads the key, and so fails.
func wantedByFlink(release options.Release, key, readAs, value string) (want string, fatal bool) {
	// The entry point of an image may fill in a variable.
	if value == "" || strings.Contains(value, "$") || valueChecks[key] != nil {
		return "", false
	}
	mismatch, _ := release.CheckType(readAs, value)
	// The catalogue is measured in one process, which reads fewer settings of its connections than a real cluster.
	isTLSSwitch := key == flink.KeyRESTTLS || key == flink.TLSPrefix+"internal.enabled"
	return mismatch.Want, mismatch.Fatal || isTLSSwitch
}
