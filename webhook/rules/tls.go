package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/text"
)

var tlsIncomplete = define("tls-incomplete", Error,
	"TLS is on without its keystore, its truststore or their passwords. A warning if an entry point may add the passwords.")

var tlsUnreachable = define("tls-unreachable", Error,
	"Full mode: the REST API uses TLS, and Sluice has no trust store or, for mutual TLS, no key store. "+
		"A warning if `check` or `audit` is not told which it has.")

var tlsUnused = define("tls-unused", Warning,
	"The REST API has a keystore or asks for certificates, and nothing turns its TLS on.")

var (
	keystoreSettings   = []string{"keystore", "keystore-password", "key-password"}
	truststoreSettings = []string{"truststore", "truststore-password"}
)

func checkTLS(v *validation) {
	checkTLSOf(v, "internal", slices.Concat(keystoreSettings, truststoreSettings), v.cluster.Roles())
	checkTLSOf(v, "rest", keystoreSettings, []*flink.Role{&v.cluster.JobManager})
	if !v.cluster.RESTOverTLS() {
		checkTLSUnused(v)
		return
	}
	if key := flink.TLSPrefix + "rest.truststore"; v.cluster.RESTOverMutualTLS() && v.config.Has(key) {
		requireFile(v, v.config.Field(key), "the file in "+key, v.config.Text(key), &v.cluster.JobManager)
	}
	if !v.GateOnly {
		checkSluiceHasStores(v)
	}
}

// checkTLSUnused passes over the administrator's defaults, and over a cluster that says that TLS is off.
func checkTLSUnused(v *validation) {
	if v.config.IsExplicit(v.cluster.TLSSwitch("rest")) {
		return
	}
	key := flink.TLSPrefix + "rest.keystore"
	if v.config.Bool(flink.KeyRESTMutualTLS, false) {
		key = flink.KeyRESTMutualTLS
	}
	if v.config[key].Origin == flink.FromCluster {
		v.reportKey(tlsUnused, key,
			key+" has no effect, so the REST API is open to all and not encrypted.",
			"Set "+flink.TLSPrefix+"rest.enabled: true, or remove the key.")
	}
}

// checkSluiceHasStores cannot tell whether the stores fit the cluster's, since Sluice reads no tenant's Secrets.
func checkSluiceHasStores(v *validation) {
	const install = "Install Sluice with the chart value tls.create=true, and put %s into the Secret of tls.secretName. " +
		"The password of a Java store goes into the Secret of tls.secretKeyRef."
	const trustStore = "the issuer of the cluster's certificate"
	key, stores := v.cluster.TLSSwitch("rest"), v.Facts.TLSStores
	mutual := v.cluster.RESTOverMutualTLS()
	if stores == nil {
		level := "server"
		if mutual {
			level = "mutual"
		}
		if status := v.deployment.Status; status.Sluice == nil || status.JobManagerDeploymentStatus != v1beta1.JobManagerReady {
			v.reportKey(tlsUnreachable.asWarning(), key,
				"the REST API uses TLS, so Sluice can run the cluster only if it has certificates for that.",
				fmt.Sprintf(install+" If that is done, pass --rest-tls=%s.", trustStore, level))
		}
		return
	}
	if stores.TrustErr != nil {
		v.reportKey(tlsUnreachable, key,
			fmt.Sprintf("the REST API uses TLS, and %v.", stores.TrustErr),
			fmt.Sprintf(install, trustStore))
	}
	if mutual && stores.KeyErr != nil {
		v.reportKey(tlsUnreachable, flink.KeyRESTMutualTLS,
			fmt.Sprintf("the REST API asks for a certificate, and %v.", stores.KeyErr),
			fmt.Sprintf(install, "a key and a certificate that the cluster trusts"))
	}
}

// checkTLSOf checks one kind of connection. Each setting has a key for that kind, and one for both kinds.
func checkTLSOf(v *validation, kind string, settings []string, roles []*flink.Role) {
	prefix := flink.TLSPrefix + kind + "."
	enabled := v.cluster.TLSSwitch(kind)
	if !v.config.Bool(enabled, false) {
		return
	}
	overrides := launch.Read(v.cluster, v.GateOnly).Overrides()
	var missing, files []string
	onlyPasswords := true
	for _, setting := range settings {
		keys := []string{prefix + setting, flink.TLSPrefix + setting}
		isPassword := strings.HasSuffix(setting, "password")
		set := slices.IndexFunc(keys, v.config.IsExplicit)
		switch {
		case slices.ContainsFunc(overrides, func(o launch.Override) bool { return slices.Contains(keys, o.Key) }):
		case set < 0:
			missing = append(missing, keys[0])
			onlyPasswords = onlyPasswords && isPassword
		case !isPassword && !slices.Contains(files, v.config.Text(keys[set])): // One file is often both stores.
			files = append(files, v.config.Text(keys[set]))
			requireFile(v, v.config.Field(keys[set]), "the file in "+keys[set], v.config.Text(keys[set]), roles...)
		}
	}
	if missing != nil {
		// Another image's entry point may read passwords from a Secret.
		mayAddThem := onlyPasswords && !v.container(&v.cluster.JobManager).IsStock
		v.reportKey(tlsIncomplete.ErrorIf(!mayAddThem), enabled,
			enabled+" is on, and Flink does not start without its stores and their passwords.",
			"Set "+text.List(missing, "and")+", or turn it off.")
	}
}
