package v1alpha1

// The annotations that belong to policies. `make generate` copies their comments to the reference.
const (
	// AnnotationDefaulted is set by Sluice on a Flink resource. It holds the settings that policies added, as a
	// JSON object.
	AnnotationDefaulted = "sluice.dev/defaulted"
)
