// Package prepare is the command `sluice prepare`, which prints the objects that a namespace needs to run Flink.
package prepare

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/internal/flink"
)

// jobRole is not "flink", because Sluice's chart and the Apache operator's both own a Role of that name.
const jobRole = "sluice-job"

// Command returns `sluice prepare`.
func Command() *cobra.Command {
	var account string
	command := &cobra.Command{
		Use:     "prepare NAMESPACE",
		Short:   "Print the service account, Role and RoleBinding that a namespace needs to run Flink",
		Example: "  sluice prepare etl | kubectl apply -f -",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return printJobAccount(command.OutOrStdout(), args[0], account)
		},
	}
	command.Flags().StringVar(&account, "service-account", flink.DefaultServiceAccount, "name of the service account")
	return command
}

func printJobAccount(out io.Writer, namespace, account string) error {
	if problems := validation.IsDNS1123Label(namespace); problems != nil {
		return fmt.Errorf("%q is not the name of a namespace: %s", namespace, strings.Join(problems, "; "))
	}
	if problems := validation.IsDNS1123Subdomain(account); problems != nil {
		return fmt.Errorf("--service-account: %q is not the name of one: %s", account, strings.Join(problems, "; "))
	}
	rbac := rbacv1.SchemeGroupVersion.String()
	for _, object := range []runtime.Object{
		&corev1.ServiceAccount{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: rbacv1.ServiceAccountKind},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account},
		},
		&rbacv1.Role{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbac, Kind: "Role"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: jobRole},
			Rules:      flink.ServiceAccountRules(),
		},
		&rbacv1.RoleBinding{
			TypeMeta:   metav1.TypeMeta{APIVersion: rbac, Kind: "RoleBinding"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account + "-" + jobRole},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: jobRole},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}},
		},
	} {
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}
