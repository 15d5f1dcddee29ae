package flinktest

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// object is a JSON object in a reply.
type object map[string]any

// reply is an answer to a request. The zero value is a lost connection.
type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func refusal(status int, message string, causes ...string) reply {
	thrown := append(exception{"org.apache.flink.runtime.rest.handler.RestHandlerException: " + message}, causes...)
	return reply{status, object{"errors": []string{thrown.trace()}}}
}

func internalError(thrown exception) reply {
	return reply{http.StatusInternalServerError, object{"errors": []string{
		"Internal server error.", "<Exception on server side:\n" + thrown.trace() + "\nEnd of exception on server side>",
	}}}
}

func jobNotFound(id rest.JobID) string {
	return "org.apache.flink.runtime.messages.FlinkJobNotFoundException: Could not find Flink job (" + string(id) + ")"
}

// endpoint answers a request. It takes the world's lock itself, after it has read the body.
type endpoint func(*JobManager, *http.Request) reply

// exchange carries a request's JobManager and reply through routes, which all JobManagers share.
type exchange struct {
	jm    *JobManager
	reply reply
}

type exchangeKey struct{}

var routes = func() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]endpoint{
		"GET /config":                                        noBody((*JobManager).getConfig),
		"GET /overview":                                      noBody((*JobManager).getOverview),
		"GET /jobmanager/config":                             noBody((*JobManager).getSettings),
		"GET /jobmanager/thread-dump":                        noBody((*JobManager).getThreads),
		"GET /jobs/overview":                                 noBody((*JobManager).getJobs),
		"GET /jobs/{job}":                                    ofJob((*job).getDetails),
		"PATCH /jobs/{job}":                                  ofJob((*job).cancel),
		"GET /jobs/{job}/execution-result":                   ofJob((*job).getResult),
		"GET /jobs/{job}/config":                             ofJob((*job).getConfig),
		"GET /jobs/{job}/plan":                               ofJob((*job).getPlan),
		"GET /jobs/{job}/checkpoints/config":                 ofJob((*job).getCheckpointConfig),
		"GET /jobs/{job}/exceptions":                         ofJob((*job).getExceptions),
		"GET /jobs/{job}/metrics":                            noBody((*JobManager).getMetrics),
		"GET /jobs/{job}/vertices/{vertex}":                  ofJob((*job).getVertex),
		"GET /jobs/{job}/vertices/{vertex}/subtasks/metrics": ofJob((*job).getSubtaskMetrics),
		"GET /taskmanagers/metrics":                          noBody((*JobManager).getTaskManagerMetrics),
		"GET /jobs/{job}/resource-requirements":              noBody((*JobManager).getRequirements),
		"PUT /jobs/{job}/resource-requirements":              withBody((*JobManager).putRequirements),
		"GET /jobs/{job}/checkpoints":                        ofJob((*job).getCheckpoints),
		"GET /jobs/{job}/checkpoints/details/{id}":           ofJob((*job).getCheckpoint),
		"POST /jobs/{job}/stop":                              withBody((*JobManager).postStop),
		"POST /jobs/{job}/savepoints":                        withBody((*JobManager).postSavepoint),
		"POST /jobs/{job}/checkpoints":                       withBody((*JobManager).postCheckpoint),
		"POST /savepoint-disposal":                           withBody((*JobManager).postDisposal),
		"GET /jobs/{job}/savepoints/{trigger}":               resultOf(savepointOperation),
		"GET /jobs/{job}/checkpoints/{trigger}":              resultOf(checkpointOperation),
		"GET /savepoint-disposal/{trigger}":                  resultOf(disposalOperation),
		"GET /jars":                                          inSession(noBody((*JobManager).getJars)),
		"POST /jars/upload":                                  inSession((*JobManager).postJar),
		"DELETE /jars/{jar}":                                 inSession(noBody((*JobManager).deleteJar)),
		"POST /jars/{jar}/plan":                              inSession(withBody((*JobManager).postPlan)),
		"POST /jars/{jar}/run":                               inSession(withBody((*JobManager).postRun)),
		"/":                                                  noBody((*JobManager).noEndpoint),
	} {
		mux.HandleFunc(pattern, func(_ http.ResponseWriter, r *http.Request) {
			x := r.Context().Value(exchangeKey{}).(*exchange)
			x.reply = answer(x.jm, r)
		})
	}
	return mux
}()

// locked runs answer under the world's lock, if the JobManager can answer at all.
func (jm *JobManager) locked(answer func() reply) reply {
	defer jm.world.lock()()
	switch {
	case !jm.up || jm.injected.Unreachable:
		return reply{}
	case jm.injected.LeaderElection:
		return reply{http.StatusServiceUnavailable, object{"errors": []string{
			"Service temporarily unavailable due to an ongoing leader election. Please refresh.",
		}}}
	}
	return answer()
}

func noBody(answer func(*JobManager, *http.Request) reply) endpoint {
	return func(jm *JobManager, r *http.Request) reply {
		return jm.locked(func() reply { return answer(jm, r) })
	}
}

func withBody[Body any](answer func(*JobManager, *http.Request, Body) reply) endpoint {
	return func(jm *JobManager, r *http.Request) reply {
		var body Body
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		return jm.locked(func() reply {
			if err != nil {
				return refusal(http.StatusBadRequest, "Request did not match expected format.", err.Error())
			}
			return answer(jm, r, body)
		})
	}
}

func ofJob(answer func(*job, *http.Request) reply) endpoint {
	return noBody(func(jm *JobManager, r *http.Request) reply {
		j := jm.job(jobID(r))
		if j == nil {
			return refusal(http.StatusNotFound, "Job could not be found.", jobNotFound(jobID(r)))
		}
		if j.isSilent() {
			return internalError(exception{"java.util.concurrent.TimeoutException: Invocation of [JobMasterGateway] timed out."})
		}
		return answer(j, r)
	})
}

func inSession(answer endpoint) endpoint {
	return func(jm *JobManager, r *http.Request) reply {
		if jm.options.Application != nil {
			return noBody((*JobManager).noEndpoint)(jm, r)
		}
		return answer(jm, r)
	}
}

func (*JobManager) noEndpoint(r *http.Request) reply {
	return reply{http.StatusNotFound, object{"errors": []string{"Unable to load requested file " + r.URL.Path + "."}}}
}

func jobID(r *http.Request) rest.JobID { return rest.JobID(r.PathValue("job")) }

// answer writes the reply to r, and reports false if the connection is lost instead.
func (jm *JobManager) answer(w http.ResponseWriter, r *http.Request) bool {
	x := &exchange{jm: jm}
	routes.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x)))
	if x.reply.status == 0 {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(x.reply.status)
	return json.NewEncoder(w).Encode(x.reply.body) == nil
}

func (jm *JobManager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !jm.answer(w, r) {
		panic(http.ErrAbortHandler)
	}
}

// RoundTrip answers a request in the caller's goroutine, whatever host it names.
func (jm *JobManager) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	if !jm.answer(recorder, r) {
		return nil, errors.New("no connection to the JobManager")
	}
	return recorder.Result(), nil
}

func (jm *JobManager) getConfig(*http.Request) reply {
	return ok(object{
		"flink-version": jm.version().String() + ".0", "flink-revision": "0000000 @ 2025-01-01T00:00:00+00:00",
	})
}

func (jm *JobManager) getThreads(*http.Request) reply {
	threads := []object{{"stringifiedThreadInfo": "\tat org.apache.flink.runtime.dispatcher.Dispatcher.requestThreadDump"}}
	if slices.ContainsFunc(jm.jobs, func(j *job) bool { return j.Held }) {
		threads = append(threads, object{"stringifiedThreadInfo": "\tat app//dev.sluice.toolbox.HeldFileSystem.awaitContent"})
	}
	return ok(object{"threadInfos": threads})
}

func (jm *JobManager) getOverview(*http.Request) reply {
	used := jm.usedSlots()
	total := max(jm.options.Slots, used)
	if slices.ContainsFunc(jm.jobs, func(j *job) bool { return j.Held }) {
		total = max(total, 1) // Sluice has the TaskManagers of such a job start early.
	}
	if jm.injected.NoSlots {
		total = used
	}
	return ok(object{"taskmanagers": min(total, 1), "slots-total": total, "slots-available": total - used})
}

func (jm *JobManager) getSettings(*http.Request) reply {
	settings := []object{}
	for _, name := range slices.Sorted(maps.Keys(jm.config)) {
		settings = append(settings, object{"key": name, "value": jm.config[name]})
	}
	return ok(settings)
}
