package flinktest

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"net/http"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// MissingTable is a table that no script defines. The plan of a SQL job that names it fails.
const MissingTable = "missing_table"

// maxSQLJarBytes is how much of an upload is kept in memory, to look for a script in it.
const maxSQLJarBytes = 64 << 10

func readsMissingTable(jar []byte) bool {
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return false
	}
	script, _ := fs.ReadFile(archive, "sluice-sql.json") // Any other jar has none.
	return bytes.Contains(script, []byte(MissingTable))
}

func (jm *JobManager) postPlan(r *http.Request, request rest.PlanRequest) reply {
	switch file := jm.jars[jarID(r)]; {
	case file == nil:
		return internalError(exception{"org.apache.flink.runtime.rest.handler.RestHandlerException: Jar file " +
			uploadDirectory + "/" + r.PathValue("jar") + " does not exist"})
	case file.readsMissingTable:
		return internalError(thrownByMain(exception{
			"java.lang.IllegalArgumentException: Object '" + MissingTable + "' not found",
		}))
	}
	_, thrown := jm.build(rest.RunRequest{
		EntryClass: request.EntryClass, Args: request.Args, Configuration: request.Configuration,
	})
	if thrown != nil {
		return internalError(thrown)
	}
	return ok(object{"plan": object{}})
}
