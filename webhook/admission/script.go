package admission

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Script implements Source. It is never cached, since the same apply may have edited the ConfigMap a moment ago.
func (c *ClusterSource) Script(ctx context.Context, configMap types.NamespacedName, key string) rules.Script {
	var found corev1.ConfigMap
	exists := c.getLive(ctx, configMap, &found)
	return rules.Script{ConfigMapExists: exists, Text: found.Data[key]}
}

func (fileSource) Script(context.Context, types.NamespacedName, string) rules.Script {
	return rules.Script{}
}

func (v Validator) findScript(ctx context.Context, namespace string, reference *v1beta1.ConfigMapKeyRef) rules.Script {
	if reference.Name == "" || v.Installation.GateOnly {
		return rules.Script{}
	}
	return v.Source.Script(ctx, types.NamespacedName{Namespace: namespace, Name: reference.Name}, reference.Key)
}

// loadScript sets loadedScript when a resource first names a ConfigMap's key. It leaves later changes of that key to
// the controller, so that a bad script in the ConfigMap cannot get another edit of the resource refused. The old object
// is nil on create.
func (v Validator) loadScript(ctx context.Context, object, old v1beta1.Object) {
	sql := v1beta1.SQLOf(object)
	if sql == nil || object.Undecodable() != nil {
		return
	}
	previous := ptr.Deref(v1beta1.SQLOf(old), v1beta1.SQLSpec{})
	sameReference := ptr.Equal(sql.ConfigMapKeyRef, previous.ConfigMapKeyRef)
	switch {
	case sql.ConfigMapKeyRef == nil, !sameReference && sql.LoadedScript == previous.LoadedScript:
		sql.LoadedScript = ""
	case sameReference && sql.LoadedScript == "":
		sql.LoadedScript = previous.LoadedScript // The resource is replaced with its manifest.
	}
	if sql.AwaitsScript() {
		sql.LoadedScript = v.findScript(ctx, object.GetNamespace(), sql.ConfigMapKeyRef).Text
	}
}
