package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	accountMissing  = define("service-account-missing", Warning, "The service account does not exist.")
	accountRights   = define("service-account-rights", Warning, "The service account lacks rights that Flink needs.")
	sluiceNamespace = define("sluice-namespace", Warning,
		"The cluster is in Sluice's own namespace, where its jobs can act as Sluice.")
)

const accountField = "spec.serviceAccount"

func checkAccounts(v *validation) {
	namespace := v.cluster.Namespace
	if namespace != "" && namespace == v.Namespace {
		v.report(sluiceNamespace, "metadata.namespace",
			fmt.Sprintf("%s is Sluice's own namespace, and a job that may start pods there can act as Sluice.",
				quote(namespace)),
			"Run it in another namespace.")
	}
	for _, name := range slices.Sorted(maps.Keys(v.Facts.Accounts)) {
		account := v.Facts.Accounts[name]
		switch {
		case account.Exists == No:
			v.report(accountMissing, accountField,
				missingObjectMessage("service account", name, namespace),
				v.AccountFix(namespace, name, account))
		case len(account.MissingRights) > 0:
			v.report(accountRights, accountField,
				flink.DescribeMissingPermissions(name, account.MissingRights)+".",
				v.AccountFix(namespace, name, account))
		}
	}
}

// AccountFix says in a sentence what to do about a service account that is missing or lacks rights.
func (i Installation) AccountFix(namespace, name string, account Account) string {
	command := flink.PrepareCommand(i.JobClusterRole, namespace, name, account.Exists != No)
	needsOtherRole := func(permission flink.Permission) bool { return !permission.InServiceAccountRules() }
	switch {
	case command == "":
		return "Correct the name of the service account."
	case namespace == i.Namespace:
		return "Run the job in a namespace other than Sluice's own."
	case account.Exists == No:
		return "Prepare the namespace with `" + command +
			"`, unless the name is wrong or the account comes later in the same apply."
	case slices.ContainsFunc(account.MissingRights, needsOtherRole):
		return "Bind it to a Role with these rights."
	default:
		return "Grant them with `" + command + "`."
	}
}
