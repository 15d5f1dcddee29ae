// Package toolbox holds a small Java program that reads a job's storage, checks its image and cleans up its
// ZooKeeper, and the format of its requests and answers.
//
// Sluice has none of a tenant's credentials. So the program runs in the job's own image, with the job's service
// account, variables and volumes: in a pod of its own, or just before an application's JobManager. It reaches the
// container in the ConfigMap of Flink's configuration. The package does no I/O.
//
// The package also holds the main class of SQL jobs (sql.go), which is in a jar of its own.
//
// The source is in java/, and `make toolbox` compiles it into classes/. Begin with protocol.go and java/Toolbox.java.
package toolbox

import (
	"archive/zip"
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/sluice-operator/sluice/internal/text"
)

// The files that Install adds to a ConfigMap.
const (
	// StartScript starts a JobManager from the answer to a request of the command Start.
	StartScript = "sluice-start.sh"
	// AnswerScript writes the answers to a Batch or a Preflight into the file that its argument names.
	AnswerScript = "sluice-answer.sh"
	RequestFile  = "sluice-request.json"
	jarFile      = "sluice-toolbox.jar"
)

// AnnotationRequest holds the digest of the request in a ConfigMap, since Sluice watches only the metadata of those.
const AnnotationRequest = "sluice.dev/toolbox-request"

// What StartScript does if it cannot hand Flink the job's newest state.
const (
	// ExitUnreadable is its exit code if storage cannot be read. The last line of its output is the cause.
	ExitUnreadable = 75
	// NoCheckpointPath is the restore path that it gives Flink if the job's checkpoints are gone.
	NoCheckpointPath = "SLUICE_FOUND_NO_CHECKPOINT"
)

var (
	//go:embed classes/dev/sluice/toolbox
	classes embed.FS
	//go:embed scripts
	scripts embed.FS
)

var jar = sync.OnceValue(func() []byte {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	utilruntime.Must(archive.AddFS(must(fs.Sub(classes, "classes"))))
	registerHeldFileSystem(archive)
	utilruntime.Must(archive.Close())
	return content.Bytes()
})

var scriptTexts = sync.OnceValue(func() map[string]string {
	texts := map[string]string{}
	for _, script := range must(scripts.ReadDir("scripts")) {
		texts[script.Name()] = string(must(scripts.ReadFile("scripts/" + script.Name())))
	}
	return texts
})

// Install adds the toolbox and a request to a ConfigMap that has data.
func Install(configMap *corev1.ConfigMap, request *Request) {
	maps.Copy(configMap.Data, scriptTexts())
	configMap.BinaryData = map[string][]byte{jarFile: jar()}
	SetRequest(configMap, request)
}

// SetRequest replaces the request in a ConfigMap that has data.
func SetRequest(configMap *corev1.ConfigMap, request *Request) {
	configMap.Data[RequestFile] = string(must(json.Marshal(request)))
	metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, AnnotationRequest, Digest(request))
}

// Digest returns 16 hexadecimal digits that change with the value.
func Digest[T Request | Job | corev1.Pod](value *T) string { return text.Digest(value) }

// must is for errors that neither embedded files nor the types of this package can cause.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
