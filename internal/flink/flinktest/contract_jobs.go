package flinktest

import (
	"bytes"
	"context"
	"net/http/httptrace"
	"slices"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func describesItself(c *contractTest) {
	config, err := c.flink.Config(c.Context())
	c.NoError(err)
	c.Regexp(`^\d+\.\d+\.\d+$`, config.Version)
	c.NotEmpty(config.Revision)
	var overview rest.Overview
	c.await("a TaskManager", func() bool {
		overview, err = c.flink.Overview(c.Context())
		c.NoError(err)
		return overview.Slots > 0
	})
	c.Equal(rest.Overview{TaskManagers: 1, Slots: contractSlots, SlotsAvailable: contractSlots}, overview)
	for class, want := range map[string]bool{"org.apache.flink.runtime.dispatcher.Dispatcher": true, "no.such.Class": false} {
		found, err := c.flink.HasThreadIn(c.Context(), class)
		c.NoError(err)
		c.Equal(want, found, class)
	}
}

func unknownJob(c *contractTest) {
	ctx := c.Context()
	id := newID[rest.JobID]()
	trigger := newID[rest.TriggerID]()
	notFound := func(_ any, err error) {
		c.failsAs(rest.NotFound, err)
	}
	notFound(c.flink.Checkpoints(ctx, id))
	notFound(c.flink.CheckpointPath(ctx, id, 1))
	notFound(c.flink.Exceptions(ctx, id))
	notFound(c.flink.CheckpointConfig(ctx, id))
	notFound(c.flink.SavepointResult(ctx, id, trigger))
	if !c.version.Before(flink.V1_17) {
		notFound(c.flink.CheckpointResult(ctx, id, trigger))
	}
	if !c.version.Before(firstWithRequirements) {
		notFound(c.flink.Requirements(ctx, id))
	}
	notFound(c.flink.DisposalResult(ctx, trigger))
	_, known, err := c.flink.Restarts(ctx, id)
	c.NoError(err)
	c.False(known)
	c.False(ask(c, c.flink.HasJob, id))
	c.NoError(c.flink.Cancel(ctx, id))
	c.True(c.stop(id, c.newSavepoint()).JobGone)
}

func jars(c *contractTest) {
	listed := func(id rest.JarID) bool {
		jars, err := c.flink.Jars(c.Context())
		c.NoError(err)
		return slices.ContainsFunc(jars, func(jar rest.Jar) bool {
			return jar.ID == id && jar.Name == "twice_1.jar" && !jar.Uploaded.IsZero()
		})
	}
	first := c.upload("twice_1.jar")
	second := c.upload("twice_1.jar")
	c.NotEqual(first, second)
	c.True(listed(first))

	c.NoError(c.flink.DeleteJar(c.Context(), first))
	c.NoError(c.flink.DeleteJar(c.Context(), first))
	c.False(listed(first))
	c.True(listed(second))
	_, err := c.flink.RunJar(c.Context(), first, rest.RunRequest{})
	c.failsAs(rest.NotFound, err)
}

func programThatFails(c *contractTest) {
	const awkward = `a 'b' "c" #d, e\f=ü`
	for cause, request := range map[string]rest.RunRequest{
		MainFailure: {EntryClass: ThrowClass},
		"java.lang.ClassNotFoundException: " + MissingClass: {EntryClass: MissingClass},
		// This one also shows that an argument arrives unchanged.
		`java.lang.NumberFormatException: For input string: "` + awkward + `"`: {Args: []string{"--limit", awkward}},
	} {
		request.JobID = newID[rest.JobID]()
		c.Equal(cause, c.failsToRun(rest.ProgramFailed, request))
		c.Zero(c.job(request.JobID))
	}
}

func planOfAProgram(c *contractTest) {
	before := len(c.jobs())
	c.NoError(c.flink.PlanJar(c.Context(), c.jar, rest.PlanRequest{EntryClass: CountClass}))
	err := c.flink.PlanJar(c.Context(), c.jar, rest.PlanRequest{EntryClass: ThrowClass})
	c.failsAs(rest.ProgramFailed, err)
	c.Equal(MainFailure, rest.Cause(err))
	c.Len(c.jobs(), before, "a plan starts no job")
}

func programInsideTheCluster(c *contractTest) {
	var err error
	c.jar, err = c.flink.UploadJar(c.Context(), "stub.jar", bytes.NewReader(rest.StubJar()))
	c.NoError(err)
	c.failsToRun(rest.ProgramFailed, rest.RunRequest{})

	_, url := c.target.Jar()
	id := c.submit(rest.RunRequest{EntryClass: CountClass, Parallelism: 2, Configuration: checkpointing(
		c.target, map[string]string{
			"pipeline.classpaths": url, keyName[0]: "orders: 'eu' #1",
		})})
	c.NoError(c.flink.DeleteJar(c.Context(), c.jar))
	c.awaitTasks(id)
	c.awaitLatest(id)
	job := c.job(id)
	c.Equal("orders: 'eu' #1", job.Name)
	c.Equal(rest.Tasks{Total: 3, Running: 3}, job.Tasks)
	c.NotZero(job.StartTime)
	c.Zero(job.EndTime)
	c.cancel(id)
}

func jobWithoutSlots(c *contractTest) {
	id := c.submit(rest.RunRequest{Parallelism: contractSlots + 1})
	c.awaitState(id, v1beta1.StateRunning)
	result := c.stop(id, c.newSavepoint())
	c.Contains(result.Failure, "Not all required tasks are currently running")
	c.False(result.JobGone)
	c.False(c.job(id).AllTasksRun())
	c.Empty(ask(c, c.flink.Exceptions, id))
	_, err := c.flink.Requirements(c.Context(), id)
	c.failsAs(rest.Refused, err)
	c.cancel(id)
}

func failingTask(c *contractTest) {
	// Checkpointing turns restarts on.
	id := c.submit(rest.RunRequest{Args: []string{"--fail"}, Configuration: checkpointing(c.target, nil)})
	c.await("a restart", func() bool {
		count, known, err := c.flink.Restarts(c.Context(), id)
		c.NoError(err)
		return known && count > 0
	})
	exception := c.awaitException(id)
	c.Equal(TaskFailure, exception.Cause)
	c.NotZero(exception.Time)
	c.Regexp(`\(\d+/\d+\)`, exception.Task)
	c.Regexp(`^\S+:\d+$`, exception.Endpoint)
	if !c.version.Before(flink.V1_17) {
		c.NotEmpty(exception.TaskManager)
	}
	c.Empty(exception.Labels)
	lines, _ := exception.Trace.Lines(2)
	c.Len(lines, 2)
	c.Equal(TaskFailure, lines[0])
	c.Regexp(`^at \S+\(.*\)$`, lines[1])

	var all []rest.Exception
	c.await("a second failure", func() bool {
		all = ask(c, c.flink.Exceptions, id)
		return len(all) > 1
	})
	c.True(all[0].Time.After(all[1].Time), "the newest failure comes first")
	newest, err := c.flink.LastExceptions(c.Context(), id, 1)
	c.NoError(err)
	c.Len(newest, 1)
	c.False(newest[0].Time.Before(all[0].Time), "a limit leaves out the oldest failures")
	c.cancel(id)
}

func abandonedRunRequest(c *contractTest) {
	abandon := func(jar rest.JarID) rest.JobID {
		ctx, hangUp := context.WithCancel(c.Context())
		defer hangUp()
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			WroteRequest: func(httptrace.WroteRequestInfo) { time.AfterFunc(time.Second, hangUp) },
		})
		id := newID[rest.JobID]()
		_, err := c.flink.RunJar(ctx, jar, rest.RunRequest{JobID: id, Args: []string{"--submit-delay", "6000"}})
		c.failsAs(rest.EffectUnknown, err)
		return id
	}
	// A first job loads Flink's classes, so that the two requests below take equally long.
	c.cancel(c.run(rest.RunRequest{}))

	doomed := c.upload("doomed.jar")
	calledOff := abandon(doomed)
	c.NoError(c.flink.DeleteJar(c.Context(), doomed))
	goesOn := abandon(c.jar)

	c.awaitTasks(goesOn)
	c.cancel(goesOn)
	c.Zero(c.job(calledOff), "a request submitted its job after its jar was deleted")
}

func rescaling(c *contractTest) {
	id := c.run(rest.RunRequest{Parallelism: 2})
	requirements := ask(c, c.flink.Requirements, id)
	c.Len(requirements, 2)
	for vertex, wanted := range requirements {
		if wanted.Parallelism.Upper == 2 {
			requirements[vertex] = rest.VertexRequirements{Parallelism: rest.Bounds{Lower: 1, Upper: 1}}
			c.failsAs(rest.Refused, c.flink.SetRequirements(c.Context(), id, rest.Requirements{vertex: requirements[vertex]}))
		}
	}
	c.NoError(c.flink.SetRequirements(c.Context(), id, requirements))
	c.await("the new parallelism", func() bool { return c.job(id).Tasks == rest.Tasks{Total: 2, Running: 2} })
	c.Equal(requirements, ask(c, c.flink.Requirements, id))
	c.cancel(id)
}
