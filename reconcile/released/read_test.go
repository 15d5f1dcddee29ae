package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

func TestAStoredResourceDecodesAndEncodesWhole(t *testing.T) {
	forEach(t, "*/*", func(t *testing.T, s *stored) {
		assert.JSONEq(t, encode(t, s.Object), encode(t, s.decode(t)))
	})
}

func TestTheCRDsAcceptAndKeepAStoredResource(t *testing.T) {
	schemas := map[string]*schema.Structural{}
	forEach(t, "*/*", func(t *testing.T, s *stored) {
		kind := s.GetKind()
		if schemas[kind] == nil {
			schemas[kind] = readSchema(t, kind)
		}
		require.NoError(t, validate.AgainstSchema(schemas[kind].ToKubeOpenAPI(), s.Object, strfmt.Default))
		track := schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
		assert.Empty(t, pruning.PruneWithOptions(s.Object, schemas[kind], true, track), "the API server would drop these")
	})
}

func readSchema(t *testing.T, kind string) *schema.Structural {
	t.Helper()
	name := "flink.apache.org_" + strings.ToLower(kind) + "s.yaml"
	text, err := os.ReadFile(filepath.Join("../../charts/sluice/files/crds", name))
	require.NoError(t, err)
	var crd apiextensionsv1.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal(text, &crd))
	var internal apiextensions.JSONSchemaProps
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	require.NoError(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil))
	structural, err := schema.NewStructural(&internal)
	require.NoError(t, err)
	return structural
}

func TestAStoredStatusIsNotTakenForAnotherOperators(t *testing.T) {
	for _, folder := range []string{"running", "steps"} {
		forEach(t, folder+"/*", func(t *testing.T, s *stored) {
			assert.False(t, s.looksForeign(t))
			assert.False(t, s.cluster.looksForeign(t))
		})
	}
}

func TestAResourceAtRestIsNotTakenForEdited(t *testing.T) {
	forEach(t, "running/*", func(t *testing.T, s *stored) {
		assert.False(t, s.looksEdited(t))
		assert.False(t, s.cluster.looksEdited(t))
	})
}
