package flink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Permission is one thing that a service account may do in its own namespace.
type Permission struct{ Verb, Group, Resource, Subresource string }

func (p Permission) String() string {
	return strings.TrimSuffix(p.Verb+" "+p.Resource+"/"+p.Subresource, "/")
}

// RequiredPermissions returns the permissions that Flink needs, for each service account that the cluster uses.
func (c *Cluster) RequiredPermissions() map[string][]Permission {
	needs := map[string][]Permission{c.JobManager.ServiceAccount: nil, c.TaskManager.ServiceAccount: nil}
	need := func(role *Role, permission Permission, verbs ...string) {
		for _, permission.Verb = range verbs {
			if !slices.Contains(needs[role.ServiceAccount], permission) {
				needs[role.ServiceAccount] = append(needs[role.ServiceAccount], permission)
			}
		}
	}
	if c.Mode == v1beta1.ModeNative {
		need(&c.JobManager, Permission{Resource: "pods"}, "create", "delete", "list", "watch")
		need(&c.JobManager, Permission{Group: "apps", Resource: "deployments"}, "get")
		// TaskManager pods block the deletion of their owner, which some clusters allow only with this permission.
		need(&c.JobManager, Permission{Group: "apps", Resource: "deployments", Subresource: "finalizers"}, "update")
		if c.Config.Bool(KeyHostNetwork, false) {
			// The JobManager picks a free port and points the REST Service at it.
			need(&c.JobManager, Permission{Resource: "services"}, "get", "update")
		}
	}
	if c.Config.KubernetesHA() {
		need(&c.JobManager, Permission{Resource: "configmaps"}, "create", "get", "list", "watch", "update", "delete")
		need(&c.TaskManager, Permission{Resource: "configmaps"}, "list", "watch")
	}
	return needs
}

// DescribeMissingPermissions says in a clause which permissions a service account lacks.
func DescribeMissingPermissions(account string, permissions []Permission) string {
	texts := make([]string, len(permissions))
	for i, permission := range permissions {
		texts[i] = permission.String()
	}
	return fmt.Sprintf("the service account %q may not %s, which Flink needs", account, strings.Join(texts, ", "))
}
