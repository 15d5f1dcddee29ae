package flink

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// ServiceAccountRules are the permissions that `sluice prepare` gives Flink's service account. The chart's role has the
// same.
func ServiceAccountRules() []rbacv1.PolicyRule {
	manage := []string{"get", "list", "watch", "create", "update", "patch", "delete"}
	return []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods", "configmaps"}, Verbs: manage},
		{APIGroups: []string{""}, Resources: []string{"services"}, Verbs: []string{"get"}},
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: manage},
		{APIGroups: []string{"apps"}, Resources: []string{"deployments/finalizers"}, Verbs: []string{"update"}},
	}
}

// InServiceAccountRules reports whether ServiceAccountRules grant the permission.
func (p Permission) InServiceAccountRules() bool {
	resource := strings.TrimSuffix(p.Resource+"/"+p.Subresource, "/")
	return slices.ContainsFunc(ServiceAccountRules(), func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.APIGroups, p.Group) && slices.Contains(rule.Resources, resource) &&
			slices.Contains(rule.Verbs, p.Verb)
	})
}

// PrepareCommand returns the command line that gives a namespace a service account with ServiceAccountRules. If the
// chart has installed a ClusterRole with those rules, the command needs only kubectl, and otherwise also sluice.
// It returns "" for a name that Kubernetes would refuse, so the command never holds text that a shell would interpret.
func PrepareCommand(clusterRole, namespace, account string, accountExists bool) string {
	if validation.IsDNS1123Label(namespace) != nil || validation.IsDNS1123Subdomain(account) != nil {
		return ""
	}
	if clusterRole == "" {
		return fmt.Sprintf("sluice prepare %s --service-account %s | kubectl apply -f -", namespace, account)
	}
	bind := fmt.Sprintf("kubectl -n %[1]s create rolebinding %[2]s-%[3]s --clusterrole=%[2]s --serviceaccount=%[1]s:%[3]s",
		namespace, clusterRole, account)
	if accountExists {
		return bind
	}
	return fmt.Sprintf("kubectl -n %s create serviceaccount %s && %s", namespace, account, bind)
}
