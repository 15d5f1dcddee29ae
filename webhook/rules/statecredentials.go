package rules

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/mask"
)

var storageCredentials = define("storage-address-credentials", Error,
	"A state address holds a password or a signed query. A warning for a password that Sluice keeps out of the status, for a savepoint that exists, and for `high-availability.storageDir`.")

// checkStateCredentials reports what Flink would repeat in the path of every savepoint and checkpoint, and so in its
// log, its web UI and the metadata of the state. Flink takes a query for a part of the directory's name.
func checkStateCredentials(r *review) {
	report := func(field, what, uri string, refuse bool) {
		if len(mask.Credentials("", uri)) == 0 {
			return
		}
		r.report(storageCredentials.ErrorIf(refuse), field,
			what+" holds a credential, which Flink repeats in every path that it logs or reports.",
			"Take it out of the address. Use the pod's identity, or give the file system its keys from a Secret, "+
				"for example as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
	}
	// Sluice's reconciler keeps a user and password out of the status. The Apache operator does not, but a job is
	// not refused for a password that it inherits.
	refuses := func(uri string, own bool) bool {
		return r.GateOnly && own || len(mask.Credentials("", flink.WithoutUserInfo(uri))) > 0
	}
	if r.snapshot != nil {
		if savepoint := r.snapshot.Spec.Savepoint; savepoint != nil {
			report("spec.savepoint.path", "the savepoint's path", savepoint.Path, choosesPath(r) && refuses(savepoint.Path, true))
		}
		// Sluice itself writes this annotation, from the path that Flink reported.
		const annotation = v1beta1.AnnotationPath
		report("metadata.annotations["+annotation+"]", "the annotated path", r.snapshot.Annotations[annotation], false)
		return
	}
	for _, key := range []string{flink.KeyCheckpointDir, flink.KeySavepointDir} {
		dir := r.config.Text(key)
		report(r.config.Field(key), stateDirNames[key], dir, refuses(dir, r.owns(key)))
	}
	if key := flink.KeyHAStorageDir; r.deployment != nil {
		report(r.config.Field(key), stateDirNames[key], r.config.Text(key), false)
	}
	if r.job != nil {
		path := r.job.Spec.InitialSavepointPath
		report("spec.job.initialSavepointPath", "initialSavepointPath", path, refuses(path, true))
	}
}
