package rules

import "fmt"

var (
	claimMissing     = define("claim-missing", Warning, "A PersistentVolumeClaim that the pods mount does not exist.")
	configMapMissing = define("config-map-missing", Warning, "A ConfigMap that the pods need does not exist.")
)

// checkReferences only warns: these objects may come later in the same apply.
func checkReferences(r *review) {
	const fix = "Create it or correct the name, unless it comes later in the same apply."
	checkAccounts(r)
	for _, name := range claimsOf(r.cluster) {
		if r.Facts.Claims[name].Exists == No {
			r.report(claimMissing, "spec.podTemplate", absence("PersistentVolumeClaim", name, r.cluster.Namespace), fix)
		}
	}
	for _, name := range configMapsOf(r.cluster) {
		if r.Facts.ConfigMaps[name] == No {
			r.report(configMapMissing, "spec.podTemplate", absence("ConfigMap", name, r.cluster.Namespace), fix)
		}
	}
}

func absence(kind, name, namespace string) string {
	return fmt.Sprintf("no %s %s in namespace %s, and the pods do not start without it.", kind, quote(name), quote(namespace))
}
