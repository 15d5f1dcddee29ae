package toolbox

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/sluice-operator/sluice/internal/flink/sql"
)

const (
	// SQLClass is the entry class of a SQL job. java/SqlRunner.java is its source.
	SQLClass = "dev.sluice.sql.SqlRunner"
	// SQLPlanArgument makes it check the script, and start no job.
	SQLPlanArgument = "--plan"
	// SQLJarFile is the name of an application's SQLJar in the ConfigMap of its run.
	SQLJarFile = "sluice-sql.jar"
)

//go:embed classes/dev/sluice/sql
var sqlClasses embed.FS

// SQLJar returns the jar of a SQL job. It holds the script, so that a JobManager that restarts finds the same text, and
// so that the script is on no command line and in no configuration, which Flink would log.
func SQLJar(script *sql.Script) []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	utilruntime.Must(archive.AddFS(must(fs.Sub(sqlClasses, "classes"))))
	utilruntime.Must(json.NewEncoder(must(archive.Create("sluice-sql.json"))).Encode(script))
	utilruntime.Must(archive.Close())
	return content.Bytes()
}
