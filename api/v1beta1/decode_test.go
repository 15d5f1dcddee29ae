package v1beta1_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestQuantitiesRoundTripAsWritten(t *testing.T) {
	for _, written := range []string{
		`"2048m"`, `"2Gi"`, `"2 gb"`, `"0.50"`, `"1"`, `1`, `0.50`, `1e3`, `12345678901234567890`, `"lots"`, `""`,
	} {
		text := `{"requests":{"memory":` + written + `}}`
		var requirements v1beta1.ResourceRequirements
		require.NoError(t, json.Unmarshal([]byte(text), &requirements))
		again, err := json.Marshal(requirements.DeepCopy())
		require.NoError(t, err)
		assert.Equal(t, text, string(again))
	}
	assert.Error(t, json.Unmarshal([]byte(`[1]`), &v1beta1.Quantity{}))
}

func TestAnUndecodableObjectDoesNotFailAList(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1beta1.AddToScheme(scheme))
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	for _, c := range []struct {
		kind, body string
		want       v1beta1.DecodeFault
	}{
		{
			v1beta1.KindDeployment,
			`"spec": {"job": {"parallelism": 4294967296}}`,
			v1beta1.DecodeFault{Field: "spec.job.parallelism", Want: "a 32-bit integer", Got: "a number"},
		},
		{
			v1beta1.KindDeployment,
			`"spec": {"jobManager": {"resources": {"limits": {"cpu": true}}}}`,
			v1beta1.DecodeFault{Field: "spec.jobManager.resources.limits", Want: "a string", Got: "another kind of value"},
		},
		{
			v1beta1.KindSessionJob,
			`"spec": {"job": {"args": "a"}}`,
			v1beta1.DecodeFault{Field: "spec.job.args", Want: "a list", Got: "a string"},
		},
		{
			v1beta1.KindSnapshot,
			`"status": {"observedGeneration": "a"}`,
			v1beta1.DecodeFault{Field: "status.observedGeneration", Want: "an integer", Got: "a string"},
		},
	} {
		list, _, err := decoder.Decode([]byte(`{"apiVersion": "flink.apache.org/v1beta1", "kind": "`+c.kind+`List",
			"items": [{`+c.body+`, "metadata": {"name": "bad"}}, {"metadata": {"name": "good"}}]}`), nil, nil)
		require.NoError(t, err)
		items, err := meta.ExtractList(list.DeepCopyObject())
		require.NoError(t, err)
		require.Len(t, items, 2)
		bad := items[0].(v1beta1.Object)
		good := items[1].(v1beta1.Object)
		assert.Equal(t, "bad", bad.GetName())
		assert.Equal(t, &c.want, bad.Undecodable())
		assert.Equal(t, "good", good.GetName())
		assert.Nil(t, good.Undecodable())
	}
}
