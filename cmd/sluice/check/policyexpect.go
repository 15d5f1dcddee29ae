package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// The annotations by which a manifest says what it expects.
const (
	// expectFindings lists "SEVERITY RULE", with commas or line breaks between. Without it, no finding is expected.
	expectFindings = "sluice.dev/expect"
	// expectConfig is YAML: settings that the effective configuration must have once the defaults are added.
	expectConfig = "sluice.dev/expect-config"
)

// Case is a Flink resource that was compared with what it expects.
type Case struct {
	Document manifest.Document
	// Mismatches is empty if it passed.
	Mismatches []string
}

// Expectations judges each file by itself, as if every policy were enforced. A resource that a file repeats is an
// update of the one before.
func Expectations(ctx context.Context, documents []manifest.Document, options Options) (cases []Case, err error) {
	options.Policies = options.Policies.Enforced()
	for len(documents) > 0 {
		end := 1
		for end < len(documents) && documents[end].File == documents[0].File {
			end++
		}
		fileCases, fileErr := expectationsOfFile(ctx, documents[:end], options)
		cases, err, documents = append(cases, fileCases...), errors.Join(err, fileErr), documents[end:]
	}
	return cases, err
}

func expectationsOfFile(ctx context.Context, documents []manifest.Document, options Options) (cases []Case, err error) {
	resources, files, err := collect(documents, options.Namespace)
	err = errors.Join(err, addPolicyFacts(ctx, files, documents, resources, options))
	validator := admission.Validator{Installation: options.Installation, Source: files.SourceFor(documents[0].File), Partial: true, Policies: options.Policies}
	stored := map[[3]string]v1beta1.Object{}
	for _, r := range resources {
		key := [3]string{r.document.Kind, r.object.GetNamespace(), r.object.GetName()}
		request := admission.Request{New: r.object, Old: stored[key], UnknownFields: r.unknownFields()}
		request.New = validator.Default(ctx, request, false)
		stored[key] = request.New
		annotations := r.object.GetAnnotations()
		findings, findingsErr := compareFindings(annotations[expectFindings], validator.Validate(ctx, request).Findings)
		settings, configErr := compareConfig(annotations[expectConfig], validator.ResolveReferences(ctx, request).New)
		if fault := errors.Join(findingsErr, configErr); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s:%d: %w", r.document.File, r.document.Line("metadata.annotations"), fault))
		}
		cases = append(cases, Case{r.document, append(findings, settings...)})
	}
	return cases, err
}

func compareFindings(annotation string, findings []rules.Finding) (mismatches []string, err error) {
	var expected []string
	for entry := range strings.FieldsFuncSeq(annotation, func(r rune) bool { return r == ',' || r == '\n' }) {
		switch words := strings.Fields(entry); {
		case len(words) == 0:
		case len(words) == 2 && (words[0] == string(rules.Error) || words[0] == string(rules.Warning)):
			expected = append(expected, strings.Join(words, " "))
		default:
			return nil, fmt.Errorf(`%s: %q is not "error RULE" or "warning RULE"`, expectFindings, strings.TrimSpace(entry))
		}
	}
	var found []string
	for _, finding := range findings {
		name := string(finding.Severity) + " " + finding.Rule
		if found = append(found, name); !slices.Contains(expected, name) {
			mismatches = append(mismatches, fmt.Sprintf("unexpected %s: %s: %s", name, finding.Field, finding.Message))
		}
	}
	for _, name := range expected {
		if !slices.Contains(found, name) {
			mismatches = append(mismatches, "missing "+name)
		}
	}
	return mismatches, nil
}

func compareConfig(annotation string, subject rules.Subject) (mismatches []string, err error) {
	raw, err := yaml.YAMLToJSON([]byte(annotation))
	expected := flink.Flatten(&runtime.RawExtension{Raw: raw}, flink.FromCluster)
	if err != nil || expected.Err != nil {
		return nil, fmt.Errorf("%s is not a YAML mapping of keys to values", expectConfig)
	}
	var config flink.Config
	if subject.Job != nil {
		config = subject.Job.Config
	} else if subject.Cluster != nil {
		config = subject.Cluster.Config
	}
	for _, key := range expected.Config.Keys() {
		if want, got := expected.Config.Text(key), config.Text(key); got != want {
			mismatches = append(mismatches, flink.Redact(fmt.Sprintf("%s is %q, and %q was expected", key, got, want), config, nil))
		}
	}
	return mismatches, nil
}
