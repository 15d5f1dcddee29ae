package render

import (
	"slices"

	"github.com/sluice-operator/sluice/internal/flink"
)

// The keys that only rendering reads or writes.
const (
	keyPullSecrets     = "kubernetes.container.image.pull-secrets"
	keyLogDir          = "kubernetes.flink.log.dir"
	keyServiceType     = "kubernetes.rest-service.exposed.type"
	keyHadoopMount     = "kubernetes.decorator.hadoop-conf-mount.enabled"
	keyKerberosMount   = "kubernetes.decorator.kerberos-mount.enabled"
	keyRESTBindPort    = "rest.bind-port"
	keyRPCPort         = "jobmanager.rpc.port"
	keyRPCAddress      = "jobmanager.rpc.address"
	keyBlobPort        = "blob.server.port"
	keyTaskManagerPort = "taskmanager.rpc.port"
	keyHAPort          = "high-availability.jobmanager.port"
)

// clientFiles are the keys by which Flink's client would find files on its own machine.
var clientFiles = append([]string{"kubernetes.config.file", "kubernetes.context"}, flink.TemplateFileKeys...)

// kerberosFiles are the keys whose files Flink's client would upload. They reach Flink as paths inside the pods.
var kerberosFiles = []string{"security.kerberos.krb5-conf.path", "security.kerberos.login.keytab"}

// IgnoredKeys returns, in order, the keys that ask Flink's client to read a file. Sluice never reads one.
func IgnoredKeys(cluster *flink.Cluster) []string {
	config := cluster.Config
	var ignored []string
	for _, key := range clientFiles {
		if config.Has(key) {
			ignored = append(ignored, key)
		}
	}
	if config.Bool(flink.KeyLocalUpload, false) {
		ignored = append(ignored, flink.KeyLocalUpload)
	}
	for _, key := range kerberosFiles {
		if config.Has(key) && config.Bool(keyKerberosMount, true) && !mounted(cluster, config.Text(key)) {
			ignored = append(ignored, key)
		}
	}
	slices.Sort(ignored)
	return ignored
}

func mounted(cluster *flink.Cluster, file string) bool {
	for _, dir := range cluster.Config.Map(flink.KeySecrets) {
		if flink.IsWithinDir(file, dir) {
			return true
		}
	}
	return cluster.JobManager.MountOf(file) != nil
}

// pairs reads a map option.
func (r *renderer) pairs(key string) map[string]string {
	pairs, err := r.Config.Pairs(key)
	r.reportParseError(key, err)
	return pairs
}

// read parses an option. It gives the zero value if the key is unset, as the parsers do if it is malformed.
func read[T any](r *renderer, key string, parse func(string) (T, error)) (value T) {
	if !r.Config.Has(key) {
		return value
	}
	value, err := parse(r.Config.Text(key))
	r.reportParseError(key, err)
	return value
}

// reportParseError records a fault for the error of one of package flink's parsers, which says what it expected.
func (r *renderer) reportParseError(key string, wanted error) {
	if wanted != nil {
		r.addFault(r.Config.Field(key), "Flink cannot read the value", "Write "+wanted.Error()+".")
	}
}

// choice reads an option that Flink matches in any letter case. It gives "" if the key is unset or malformed.
func (r *renderer) choice(key string, choices ...string) string {
	choice, wanted := flink.ParseEnum(r.Config.Text(key), choices...)
	if wanted != nil && r.Config.Has(key) {
		r.addFault(r.Config.Field(key), "Flink does not know the value", "Write "+wanted.Error()+".")
	}
	return choice
}
