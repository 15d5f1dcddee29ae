package admission

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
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

// MayReadConfigMap implements Source.
func (c *ClusterSource) MayReadConfigMap(ctx context.Context, key types.NamespacedName, user User) bool {
	action := authorizationv1.ResourceAttributes{Verb: "get", Resource: "configmaps", Namespace: key.Namespace, Name: key.Name}
	return c.may(ctx, user, action) == rules.Yes
}

// scriptIsForbidden reports whether a request newly names a ConfigMap that its sender may not read. Sluice would copy
// the text to where that user can read it.
func (v Validator) scriptIsForbidden(ctx context.Context, request Request) bool {
	reference := v1beta1.SQLOf(request.New).Reference()
	isNew := reference != nil && !ptr.Equal(reference, v1beta1.SQLOf(request.Old).Reference())
	if !isNew || reference.Name == "" || request.Requester.Username == "" || v.Installation.GateOnly {
		return false
	}
	configMap := types.NamespacedName{Namespace: request.New.GetNamespace(), Name: reference.Name}
	return !v.Source.MayReadConfigMap(ctx, configMap, request.Requester)
}

// OnlyLoadsScript reports whether an update changes nothing but the copy of a ConfigMap's script.
func (r Request) OnlyLoadsScript() bool {
	if v1beta1.SQLOf(r.New).Reference() == nil || v1beta1.SQLOf(r.Old).Reference() == nil {
		return false
	}
	loaded := r.Old.DeepCopyObject().(v1beta1.Object)
	loaded.SetGeneration(r.New.GetGeneration())
	loaded.SetManagedFields(r.New.GetManagedFields())
	v1beta1.SQLOf(loaded).LoadedScript = v1beta1.SQLOf(r.New).LoadedScript
	return equality.Semantic.DeepEqual(loaded, r.New)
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
