package preflight

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

const (
	// storageSeconds is how long a state directory may take to answer.
	storageSeconds = 60
	// maxChecks bounds the programs, and the directories, that one pod checks for the jobs of a session cluster.
	maxChecks = 20
)

// Request returns what the toolbox checks in a pod. It leaves out whatever may fail there and work for Flink. The
// session jobs are those of a session cluster, resolved with that cluster as it is deployed.
func Request(w *workload.Workload, pod Pod, sessionJobs []*workload.Workload) *toolbox.Request {
	cluster := pod.Cluster(w)
	request := &toolbox.Request{Command: toolbox.Preflight, TimeoutSeconds: storageSeconds}
	if cluster.Version.Known() {
		request.FlinkVersion = cluster.Version.String()
	}
	// A TaskManager gets the program from the JobManager, and may get its credentials from there too.
	if pod.Role == flink.TaskManager || mayRelyOnOtherProcess(w.Deployed().Cluster, w.Desired.Cluster) {
		return request
	}
	if dir := cluster.Config.Text(flink.KeyHAStorageDir); dir != "" && cluster.Config.HighAvailability() {
		request.StateDirs = []string{strings.TrimSuffix(dir, "/") + "/" + cluster.Name}
	}
	if cluster.Config.ZooKeeperHA() {
		request.Quorum = cluster.Config.Text(flink.KeyHAQuorum)
	}
	if cluster.Job != nil {
		addJob(request, applicationProgram(cluster), stateDirs(w, cluster.Job))
	}
	for _, job := range sessionJobs {
		// A job that does not run must not hold up the edit of its cluster, and one that is edited may not need what it has.
		if run := job.Run(); run == nil || !run.WasRunning || run.End != nil || job.EditedByUser() || job.Deleting() {
			continue
		}
		spec := &v1beta1.FlinkSessionJobSpec{CommonSpec: job.Deployed().Spec.CommonSpec}
		onCluster := flink.NewSessionJob(cluster.Namespace, job.Meta.Name, spec, cluster, flink.Defaults{})
		addJob(request, sessionJobProgram(onCluster), stateDirs(job, onCluster))
	}
	return request
}

// mayRelyOnOtherProcess reports whether something that does not run in the pod may supply the jar, or the way to the
// storage. A sidecar or an entry point that the old spec has too does not count, since the baseline then relies on it.
func mayRelyOnOtherProcess(before, after *flink.Cluster) bool {
	hooks := after.JobManager.Main().Lifecycle
	hasNewSidecar := slices.ContainsFunc(after.JobManager.Pod.Spec.Containers, func(container corev1.Container) bool {
		isSame := func(old corev1.Container) bool { return old.Name == container.Name }
		return container.Name != flink.MainContainer && !slices.ContainsFunc(before.JobManager.Pod.Spec.Containers, isSame)
	})
	return hasNewSidecar || hooks != nil && hooks.PostStart != nil || before.EntryPath() != after.EntryPath()
}

func addJob(request *toolbox.Request, program *toolbox.Program, dirs []string) {
	isSame := func(other toolbox.Program) bool {
		other.Job = program.Job
		return reflect.DeepEqual(&other, program)
	}
	if program != nil && len(request.Programs) < maxChecks && !slices.ContainsFunc(request.Programs, isSame) {
		request.Programs = append(request.Programs, *program)
	}
	for _, dir := range dirs {
		if dir != "" && len(request.StateDirs) < maxChecks && !slices.Contains(request.StateDirs, dir) {
			request.StateDirs = append(request.StateDirs, dir)
		}
	}
}

// applicationProgram returns nil if the toolbox cannot get at all of the program.
func applicationProgram(cluster *flink.Cluster) *toolbox.Program {
	job := cluster.Job
	if job.IsSQL() {
		return sqlProgram(cluster)
	}
	downloads := job.Config.Has(flink.KeyArtifactList) || !job.Jar().InImage() && !job.Jar().OnDisk()
	if !downloads {
		// Before 1.19, a standalone JobManager takes no jar, and only searches its classpath.
		return localProgram(job, cluster.Mode != v1beta1.ModeStandalone || !cluster.Version.Before(flink.V1_19))
	}
	program := baseProgram(job)
	artifacts, err := flink.ParseList(job.Config.Text(flink.KeyArtifactList))
	if program == nil || err != nil || job.Spec.JarURI == "" || cluster.Version.Before(flink.V1_19) {
		return nil
	}
	program.Downloads = append([]string{strings.TrimSpace(job.Spec.JarURI)}, artifacts...)
	return program
}

// sqlProgram returns nil if the toolbox cannot get at all of the connectors.
func sqlProgram(cluster *flink.Cluster) *toolbox.Program {
	program := baseProgram(cluster.Job)
	artifacts, err := flink.ParseList(cluster.Config.Text(flink.KeyArtifactList))
	if program == nil || err != nil {
		return nil
	}
	program.SQL = true
	program.EntryClass = toolbox.SQLClass
	if jar := render.SQLJarPath(cluster); len(artifacts) > 0 {
		program.Downloads = append([]string{(&url.URL{Scheme: "local", Path: jar}).String()}, artifacts...)
	} else {
		program.Jar = jar
	}
	return program
}

// sessionJobProgram returns nil for a job whose jar Sluice uploads.
func sessionJobProgram(job *flink.Job) *toolbox.Program {
	program := localProgram(job, false)
	if program != nil {
		program.Job = job.Name
	}
	return program
}

// baseProgram returns a job's program without its jar, or nil if it is in Python or has a remote classpath.
func baseProgram(job *flink.Job) *toolbox.Program {
	classpath, err := flink.ParseList(job.Config.Text(flink.KeyClasspaths))
	isRemote := func(address string) bool { return !flink.ParseLocation(address).OnDisk() }
	if job.IsPython() || err != nil || slices.ContainsFunc(classpath, isRemote) {
		return nil
	}
	return &toolbox.Program{EntryClass: job.Spec.EntryClass, Classpath: classpath}
}

func localProgram(job *flink.Job, takesJar bool) *toolbox.Program {
	program, jar := baseProgram(job), job.Jar()
	if program == nil || !jar.InImage() && !jar.OnDisk() {
		return nil
	}
	if takesJar {
		program.Jar = jar.File()
	} else if jar.File() != "" {
		program.Classpath = append(program.Classpath, (&url.URL{Scheme: "file", Path: jar.File()}).String())
	}
	if program.Jar == "" && program.EntryClass == "" {
		return nil
	}
	return program
}

// stateDirs returns the directories that a workload's job needs, if it is started with that spec.
func stateDirs(w *workload.Workload, job *flink.Job) (dirs []string) {
	takesCheckpoints := job.Spec.UpgradeMode.Stateful() || job.Config.Duration(flink.KeyCheckpointInterval, 0) > 0
	if takesCheckpoints && !mainSetsCheckpointDir(w) {
		dirs = append(dirs, job.Config.Text(flink.KeyCheckpointDir))
	}
	if job.Spec.UpgradeMode == v1beta1.UpgradeSavepoint {
		dirs = append(dirs, job.Config.Text(flink.KeySavepointDir))
	}
	return dirs
}

// mainSetsCheckpointDir reports whether the running job has another directory than its spec says.
func mainSetsCheckpointDir(w *workload.Workload) bool {
	run := w.Run()
	if run == nil || run.CheckpointDir == "" {
		return false
	}
	reported := strings.TrimSuffix(run.CheckpointDir, "/"+run.JobID)
	return !flink.SamePath(reported, w.Deployed().Config.Text(flink.KeyCheckpointDir))
}
