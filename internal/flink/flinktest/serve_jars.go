package flinktest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const uploadDirectory = "/tmp/flink-web-upload"

var stubSHA256 = fmt.Sprintf("%x", sha256.Sum256(rest.StubJar()))

type jar struct {
	name, sha256 string
	uploaded     time.Time
	// readsMissingTable is for the jar of a SQL job.
	readsMissingTable bool
}

func jarID(r *http.Request) rest.JarID { return rest.JarID(r.PathValue("jar")) }

// postJar takes any content, as Flink does.
func (jm *JobManager) postJar(r *http.Request) reply {
	form, err := r.MultipartReader()
	if err != nil {
		return refusal(http.StatusBadRequest, "Exactly 1 file must be sent, received 0.")
	}
	file, err := form.NextPart()
	if err != nil {
		return reply{}
	}
	digest := sha256.New()
	head, err := io.ReadAll(io.LimitReader(file, maxSQLJarBytes))
	if err != nil {
		return reply{}
	}
	if _, err := io.Copy(digest, io.MultiReader(bytes.NewReader(head), file)); err != nil {
		return reply{}
	}
	return jm.locked(func() reply {
		if !strings.HasSuffix(file.FileName(), ".jar") {
			return refusal(http.StatusBadRequest, "Only Jar files are allowed.")
		}
		id := rest.JarID(jm.world.newID() + "_" + file.FileName())
		jm.jars[id] = &jar{file.FileName(), hex.EncodeToString(digest.Sum(nil)), jm.world.now, readsMissingTable(head)}
		return ok(object{"filename": uploadDirectory + "/" + string(id), "status": "success"})
	})
}

func (jm *JobManager) getJars(*http.Request) reply {
	files := []object{}
	for _, id := range slices.Sorted(maps.Keys(jm.jars)) {
		files = append(files, object{"id": id, "name": jm.jars[id].name, "uploaded": millis(jm.jars[id].uploaded)})
	}
	return ok(object{"files": files})
}

func (jm *JobManager) deleteJar(r *http.Request) reply {
	if jm.jars[jarID(r)] == nil {
		return refusal(http.StatusBadRequest, "File "+r.PathValue("jar")+" does not exist in "+uploadDirectory+".")
	}
	delete(jm.jars, jarID(r))
	return ok(object{})
}

func (jm *JobManager) postRun(r *http.Request, request rest.RunRequest) reply {
	file := jm.jars[jarID(r)]
	switch {
	case request.JobID != "" && !isHexID(string(request.JobID)):
		return refusal(http.StatusBadRequest, "Request did not match expected format JarRunRequestBody.")
	case file == nil:
		return internalError(exception{"org.apache.flink.runtime.rest.handler.RestHandlerException: Jar file " +
			uploadDirectory + "/" + r.PathValue("jar") + " does not exist"})
	case request.EntryClass == MissingClass:
		return internalError(missingClass)
	case request.EntryClass == "" && file.sha256 == stubSHA256:
		return internalError(exception{
			programInvocation + "Neither a 'Main-Class', nor a 'program-class' entry was found in the jar file.",
		})
	}
	p, thrown := jm.build(request)
	p.jarSHA256 = file.sha256
	if thrown == nil {
		readsJar := jm.world.now.Add(p.submitDelay + jm.injected.MainDelay)
		if submits := readsJar.Add(jm.injected.SubmitDelay); submits.After(jm.world.now) {
			jm.mains = append(jm.mains, &runningMain{
				program: p, jar: jarID(r), readsJar: readsJar, submits: submits, hasReadJar: readsJar.Equal(jm.world.now),
			})
			return reply{}
		}
		thrown = jm.submit(p)
	}
	if thrown != nil {
		return refusal(http.StatusBadRequest, "Could not execute application.", thrown...)
	}
	return ok(object{"jobid": p.request.JobID})
}

func isHexID(id string) bool {
	decoded, err := hex.DecodeString(id)
	return err == nil && len(decoded) == 16
}
