package rules

import "fmt"

var (
	claimMissing     = define("claim-missing", Warning, "A PersistentVolumeClaim that the pods mount does not exist.")
	configMapMissing = define("config-map-missing", Warning, "A ConfigMap that the pods need does not exist.")
)

// checkReferences only warns: these objects may come later in the same apply.
func checkReferences(v *validation) {
	const fix = "Create it or correct the name, unless it comes later in the same apply."
	checkAccounts(v)
	for _, name := range claimsOf(v.cluster) {
		if v.Facts.Claims[name].Exists == No {
			v.report(claimMissing, "spec.podTemplate",
				missingObjectMessage("PersistentVolumeClaim", name, v.cluster.Namespace),
				fix)
		}
	}
	for _, name := range configMapsOf(v.cluster) {
		if v.Facts.ConfigMaps[name] == No {
			v.report(configMapMissing, "spec.podTemplate", missingObjectMessage("ConfigMap", name, v.cluster.Namespace), fix)
		}
	}
}

func missingObjectMessage(kind, name, namespace string) string {
	return fmt.Sprintf("no %s %s in namespace %s, and the pods do not start without it.",
		kind, quote(name), quote(namespace))
}
