package flinktest

import (
	"bytes"
	"context"
	"net/http/httptrace"
	"slices"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func describesItself(p *probe) {
	config, err := p.flink.Config(p.Context())
	p.NoError(err)
	p.Regexp(`^\d+\.\d+\.\d+$`, config.Version)
	p.NotEmpty(config.Revision)
	var overview rest.Overview
	p.await("a TaskManager", func() bool {
		overview, err = p.flink.Overview(p.Context())
		p.NoError(err)
		return overview.Slots > 0
	})
	p.Equal(rest.Overview{TaskManagers: 1, Slots: contractSlots, SlotsAvailable: contractSlots}, overview)
}

func unknownJob(p *probe) {
	ctx, id, trigger := p.Context(), newID[rest.JobID](), newID[rest.TriggerID]()
	notFound := func(_ any, err error) {
		p.Helper()
		p.failsAs(rest.NotFound, err)
	}
	notFound(p.flink.Checkpoints(ctx, id))
	notFound(p.flink.CheckpointPath(ctx, id, 1))
	notFound(p.flink.Exceptions(ctx, id))
	notFound(p.flink.CheckpointConfig(ctx, id))
	notFound(p.flink.Requirements(ctx, id))
	notFound(p.flink.SavepointResult(ctx, id, trigger))
	notFound(p.flink.CheckpointResult(ctx, id, trigger))
	notFound(p.flink.DisposalResult(ctx, trigger))
	_, known, err := p.flink.Restarts(ctx, id)
	p.NoError(err)
	p.False(known)
	known, err = p.flink.HasJob(ctx, id)
	p.NoError(err)
	p.False(known)
	p.NoError(p.flink.Cancel(ctx, id))
	p.True(p.stop(id, p.newSavepoint()).JobGone)
}

func jars(p *probe) {
	listed := func(id rest.JarID) bool {
		jars, err := p.flink.Jars(p.Context())
		p.NoError(err)
		return slices.ContainsFunc(jars, func(jar rest.Jar) bool { return jar.ID == id && jar.Name == "twice_1.jar" && !jar.Uploaded.IsZero() })
	}
	first, second := p.upload("twice_1.jar"), p.upload("twice_1.jar")
	p.NotEqual(first, second)
	p.True(listed(first))

	p.NoError(p.flink.DeleteJar(p.Context(), first))
	p.NoError(p.flink.DeleteJar(p.Context(), first))
	p.False(listed(first))
	p.True(listed(second))
	_, err := p.flink.RunJar(p.Context(), first, rest.RunRequest{})
	p.failsAs(rest.NotFound, err)
}

func programThatFails(p *probe) {
	const awkward = `a 'b' "c" #d, e\f=ü`
	for cause, request := range map[string]rest.RunRequest{
		MainFailure: {EntryClass: ThrowClass},
		"java.lang.ClassNotFoundException: " + MissingClass: {EntryClass: MissingClass},
		// This one also shows that an argument arrives unchanged.
		`java.lang.NumberFormatException: For input string: "` + awkward + `"`: {Args: []string{"--limit", awkward}},
	} {
		request.JobID = newID[rest.JobID]()
		_, err := p.flink.RunJar(p.Context(), p.jar, request)
		p.failsAs(rest.ProgramFailed, err)
		p.Equal(cause, rest.Cause(err))
		p.Zero(p.job(request.JobID))
	}
}

func programInsideTheCluster(p *probe) {
	var err error
	p.jar, err = p.flink.UploadJar(p.Context(), "stub.jar", bytes.NewReader(rest.StubJar()))
	p.NoError(err)
	_, err = p.flink.RunJar(p.Context(), p.jar, rest.RunRequest{})
	p.failsAs(rest.ProgramFailed, err)

	_, url := p.target.Jar()
	id := p.submit(rest.RunRequest{EntryClass: CountClass, Parallelism: 2, Configuration: checkpointing(p.target, map[string]string{
		"pipeline.classpaths": url, keyName[0]: "orders: 'eu' #1",
	})})
	p.NoError(p.flink.DeleteJar(p.Context(), p.jar))
	p.awaitTasks(id)
	p.awaitLatest(id)
	job := p.job(id)
	p.Equal("orders: 'eu' #1", job.Name)
	p.Equal(rest.Tasks{Total: 3, Running: 3}, job.Tasks)
	p.NotZero(job.StartTime)
	p.Zero(job.EndTime)
	p.cancel(id)
}

func jobWithoutSlots(p *probe) {
	id := p.submit(rest.RunRequest{Parallelism: contractSlots + 1})
	p.awaitState(id, v1beta1.StateRunning)
	result := p.stop(id, p.newSavepoint())
	p.Contains(result.Failure, "Not all required tasks are currently running")
	p.False(result.JobGone)
	p.False(p.job(id).AllTasksRun())
	exceptions, err := p.flink.Exceptions(p.Context(), id)
	p.NoError(err)
	p.Empty(exceptions)
	_, err = p.flink.Requirements(p.Context(), id)
	p.failsAs(rest.Refused, err)
	p.cancel(id)
}

func failingTask(p *probe) {
	// Checkpointing turns restarts on.
	id := p.submit(rest.RunRequest{Args: []string{"--fail"}, Configuration: checkpointing(p.target, nil)})
	p.await("a restart", func() bool {
		count, known, err := p.flink.Restarts(p.Context(), id)
		p.NoError(err)
		return known && count > 0
	})
	exception := p.awaitException(id)
	p.Equal(TaskFailure, exception.Cause)
	p.NotZero(exception.Time)
	p.cancel(id)
}

func abandonedRunRequest(p *probe) {
	abandon := func(jar rest.JarID) rest.JobID {
		ctx, hangUp := context.WithCancel(p.Context())
		defer hangUp()
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(time.Second, hangUp) },
		})
		id := newID[rest.JobID]()
		_, err := p.flink.RunJar(ctx, jar, rest.RunRequest{JobID: id, Args: []string{"--submit-delay", "6000"}})
		p.failsAs(rest.EffectUnknown, err)
		return id
	}
	// A first job loads Flink's classes, so that the two requests below take equally long.
	p.cancel(p.run(rest.RunRequest{}))

	doomed := p.upload("doomed.jar")
	calledOff := abandon(doomed)
	p.NoError(p.flink.DeleteJar(p.Context(), doomed))
	goesOn := abandon(p.jar)

	p.awaitTasks(goesOn)
	p.cancel(goesOn)
	p.Zero(p.job(calledOff), "a request submitted its job after its jar was deleted")
}

func rescaling(p *probe) {
	id := p.run(rest.RunRequest{Parallelism: 2})
	requirements, err := p.flink.Requirements(p.Context(), id)
	p.NoError(err)
	p.Len(requirements, 2)
	for vertex, wanted := range requirements {
		if wanted.Parallelism.Upper == 2 {
			requirements[vertex] = rest.VertexRequirements{Parallelism: rest.Bounds{Lower: 1, Upper: 1}}
			p.failsAs(rest.Refused, p.flink.SetRequirements(p.Context(), id, rest.Requirements{vertex: requirements[vertex]}))
		}
	}
	p.NoError(p.flink.SetRequirements(p.Context(), id, requirements))
	p.await("the new parallelism", func() bool { return p.job(id).Tasks == rest.Tasks{Total: 2, Running: 2} })
	after, err := p.flink.Requirements(p.Context(), id)
	p.NoError(err)
	p.Equal(requirements, after)
	p.cancel(id)
}
