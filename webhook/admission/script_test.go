package admission

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// scriptSource has the script "in NAME" in each ConfigMap.
type scriptSource struct{ Source }

func (scriptSource) Script(_ context.Context, configMap types.NamespacedName, _ string) rules.Script {
	return rules.Script{ConfigMapExists: rules.Yes, Text: "in " + configMap.Name}
}

func (scriptSource) MayReadConfigMap(_ context.Context, configMap types.NamespacedName, _ User) bool {
	return configMap.Name != "private"
}

func TestAScriptIsLoadedWhenItsReferenceIsNew(t *testing.T) {
	parent := func(configMap, loaded string) v1beta1.Object {
		object := &v1beta1.FlinkBlueGreenDeployment{}
		object.Spec.Template.Spec.Job = &v1beta1.JobSpec{SQL: &v1beta1.SQLSpec{LoadedScript: loaded}}
		if configMap != "" {
			v1beta1.SQLOf(object).ConfigMapKeyRef = &v1beta1.ConfigMapKeyRef{Name: configMap, Key: "job.sql"}
		}
		return object
	}
	for name, row := range map[string]struct {
		old, edited v1beta1.Object
		want        string
	}{
		"a new resource":           {nil, parent("a", ""), "in a"},
		"a child of a template":    {nil, parent("a", "old"), "old"},
		"a forbidden ConfigMap":    {nil, parent("private", ""), ""},
		"another edit":             {parent("a", "old"), parent("a", "old"), "old"},
		"a replacement":            {parent("a", "old"), parent("a", ""), "old"},
		"the controller's edit":    {parent("a", "old"), parent("a", "new"), "new"},
		"another ConfigMap":        {parent("a", "old"), parent("b", "old"), "in b"},
		"a script in the manifest": {parent("a", "old"), parent("", "old"), ""},
	} {
		request := Request{Old: row.old, New: row.edited, Requester: User{Username: "dev"}}
		defaulted := Validator{Source: scriptSource{}}.Default(t.Context(), request)
		assert.Equal(t, row.want, v1beta1.SQLOf(defaulted).LoadedScript, name)
		sameReference := slices.Contains([]string{"another edit", "a replacement", "the controller's edit"}, name)
		assert.Equal(t, sameReference, request.OnlyLoadsScript(), name)
	}
}
