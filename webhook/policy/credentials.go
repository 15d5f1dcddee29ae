package policy

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// credentialsOf returns the value of the variable credentials: for each part of the spec, the places at which the
// resource itself holds a credential in plain text.
func credentialsOf(subject rules.Subject) map[string][]string {
	places := map[string][]string{"config": subject.OwnConfig().KeysWithCredentials(), "pods": nil, "job": nil}
	if _, isDeployment := subject.Object.(*v1beta1.FlinkDeployment); isDeployment {
		places["config"] = append(places["config"], subject.Cluster.FilesWithCredentials()...)
		places["pods"] = subject.Cluster.PodPlacesWithCredentials()
	}
	if subject.Job != nil {
		places["job"] = subject.Job.PlacesWithCredentials()
	}
	return places
}
