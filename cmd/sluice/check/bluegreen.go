package check

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/input"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// insertBlueGreen adds a report for each FlinkBlueGreenDeployment, at its place in the order of the input.
func (c *checker) insertBlueGreen(
	reports []report.Resource, resources []input.Resource, documents []manifest.Document, installation rules.Installation,
) []report.Resource {
	findings := rules.BlueGreen(installation)
	if findings == nil {
		return reports
	}
	byPosition := func(r input.Resource, position int) int { return r.Position - position }
	for position, document := range slices.Backward(documents) {
		if document.Kind == rules.KindBlueGreen && document.APIVersion == v1beta1.GroupVersion.String() {
			at, _ := slices.BinarySearchFunc(resources, position, byPosition)
			object := &metav1.ObjectMeta{Namespace: cmp.Or(document.Namespace, c.namespace), Name: document.Name}
			reports = slices.Insert(reports, at, reportWithLines(document, object, findings))
		}
	}
	return reports
}
