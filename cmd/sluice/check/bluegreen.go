package check

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// withBlueGreen puts the FlinkBlueGreenDeployments among the reports of the resources, in the order of the input.
func withBlueGreen(reports []report.Resource, resources []resource, documents []manifest.Document, options Options) []report.Resource {
	findings := rules.BlueGreen(options.Installation)
	if findings == nil {
		return reports
	}
	for position, document := range slices.Backward(documents) {
		if document.Kind == rules.KindBlueGreen && document.APIVersion == v1beta1.GroupVersion.String() {
			at, _ := slices.BinarySearchFunc(resources, position, func(r resource, position int) int { return r.position - position })
			object := &metav1.ObjectMeta{Namespace: cmp.Or(document.Namespace, options.Namespace), Name: document.Name}
			reports = slices.Insert(reports, at, reportedIn(document, object, findings))
		}
	}
	return reports
}
