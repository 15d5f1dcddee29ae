package rules

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/mask"
)

var storageCredentials = define("storage-address-credentials", Error,
	"The address of a savepoint or checkpoint holds a password or a signed query. A warning for a password that is inherited.")

// checkStateCredentials refuses what Flink would repeat in the path of every savepoint and checkpoint, and so in its
// log, its web UI and the metadata of the state. Flink takes a query for a part of the directory's name.
func checkStateCredentials(r *review) {
	check := func(field, what, uri string, own bool) {
		if len(mask.Credentials("", uri)) == 0 {
			return
		}
		// The reconciler keeps a user and password out of the status, so a job is not refused for its cluster's.
		hidden := len(mask.Credentials("", flink.WithoutUserInfo(uri))) == 0
		r.report(storageCredentials.onlyIf(own || !hidden), field,
			what+" holds a credential, which Flink repeats in every path that it logs or reports.",
			"Take it out of the address. Use the pod's identity, or give the file system its keys from a Secret, "+
				"for example as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
	}
	if r.snapshot != nil {
		if savepoint := r.snapshot.Spec.Savepoint; savepoint != nil {
			check("spec.savepoint.path", "the savepoint's path", savepoint.Path, true)
		}
		check("metadata.annotations["+v1beta1.AnnotationPath+"]", "the annotated path", r.snapshot.Annotations[v1beta1.AnnotationPath], true)
		return
	}
	for _, key := range []string{flink.KeyCheckpointDir, flink.KeySavepointDir} {
		check(r.config.Field(key), stateDirNames[key], r.config.Text(key), r.owns(key))
	}
	if r.job != nil {
		check("spec.job.initialSavepointPath", "initialSavepointPath", r.job.Spec.InitialSavepointPath, true)
	}
}
