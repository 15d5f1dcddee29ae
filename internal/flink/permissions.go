package flink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Permission is one thing that a service account may do in its own namespace.
type Permission struct{ Verb, Group, Resource, Subresource string }

func (r Permission) String() string {
	if r.Subresource != "" {
		return r.Verb + " " + r.Resource + "/" + r.Subresource
	}
	return r.Verb + " " + r.Resource
}

// RequiredPermissions returns what Flink needs to be allowed, for each service account that the cluster uses.
func (c *Cluster) RequiredPermissions() map[string][]Permission {
	needs := map[string][]Permission{c.JobManager.ServiceAccount: nil, c.TaskManager.ServiceAccount: nil}
	need := func(role *Role, right Permission, verbs ...string) {
		for _, right.Verb = range verbs {
			if !slices.Contains(needs[role.ServiceAccount], right) {
				needs[role.ServiceAccount] = append(needs[role.ServiceAccount], right)
			}
		}
	}
	if c.Mode == v1beta1.ModeNative {
		need(&c.JobManager, Permission{Resource: "pods"}, "create", "delete", "list", "watch")
		need(&c.JobManager, Permission{Group: "apps", Resource: "deployments"}, "get")
		// TaskManager pods block the deletion of their owner, which some clusters allow only with this right.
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

// DescribeMissingPermissions says in a clause which rights a service account lacks.
func DescribeMissingPermissions(account string, rights []Permission) string {
	texts := make([]string, len(rights))
	for i, right := range rights {
		texts[i] = right.String()
	}
	return fmt.Sprintf("the service account %q may not %s, which Flink needs", account, strings.Join(texts, ", "))
}
