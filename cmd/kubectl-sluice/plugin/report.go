package plugin

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/version"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/workload"
)

// report holds the files of an archive, with their secrets still in them.
type report struct {
	// objects are decoded JSON.
	objects map[string]any
	texts   map[string]string
	// missing says what could not be read.
	missing []string
	// involved has the name of each object whose events belong in the report.
	involved map[string]bool
	// hasJobThatExposesSecrets means that an exception of some session job in the logs may quote a Secret's value.
	hasJobThatExposesSecrets bool
}

func (p *plugin) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report NAME",
		Short: "Write an archive for a bug report",
		Long: `Write an archive with a job's resources, status, snapshots, pods, events and logs, and print its name.
It reads no Secret, and masks the passwords, keys and tokens that it recognizes. Look through it before you share it.`,
	}
	file := command.Flags().String("file", "",
		"`name` of the archive, which must not exist (default sluice-report-NAME-TIME.tar.gz)")
	tail := command.Flags().Int("tail", 2000, "number of last `lines` of each log, or -1 for all")
	p.addOutputFlag(command)
	p.addTLSFlags(command)
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		folder := fmt.Sprintf("sluice-report-%s-%s", t.named.GetName(), time.Now().UTC().Format("20060102-150405"))
		name := cmp.Or(*file, folder+".tar.gz")
		p.say("Reading the resources, the events and the logs of %s.", t)
		r := p.gather(ctx, t, *tail)
		files, err := r.redactedFiles(t)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if err := writeArchive(name, folder, files); err != nil {
			return err
		}
		for _, missing := range r.missing {
			p.say("Warning: the report lacks %s", t.Redact(missing))
		}
		return p.print(map[string]string{"file": name}, func(out io.Writer) { fmt.Fprintln(out, name) })
	})
}

// gather goes on without what it cannot read, since a report matters most when things are broken.
func (p *plugin) gather(ctx context.Context, t *target, tail int) *report {
	r := &report{objects: map[string]any{}, texts: map[string]string{}, involved: map[string]bool{}}
	r.texts["version.txt"] = "kubectl sluice " + version.String() + "\n"
	r.add("status.yaml", p.statusOf(ctx, t))
	r.addObject(kindOf(t.named), t.named)

	var clusters []string
	if t.runner != t.named {
		clusters = []string{v1beta1.Blue.ChildName(t.named.GetName()), v1beta1.Green.ChildName(t.named.GetName())}
	} else if r.has("the session cluster", t.noCluster) {
		clusters = []string{t.deployment.Name}
	}
	for _, name := range clusters {
		if deployment, err := p.get(ctx, v1beta1.KindDeployment, name); !apierrors.IsNotFound(err) && r.has(name, err) {
			r.addObject(v1beta1.KindDeployment, deployment)
		}
		p.gatherPods(ctx, r, name, tail)
	}

	if t.Kind != workload.Application && t.deployment != nil {
		p.gatherSessionJobs(ctx, r, t.cluster)
	}

	var snapshots v1beta1.FlinkStateSnapshotList
	r.has("the snapshots", p.on(p.flink.Get(), resourceOf(v1beta1.KindSnapshot)).Do(ctx).Into(&snapshots))
	for _, snapshot := range snapshots.Items {
		if job := snapshot.Spec.JobReference; job != nil && job.Name == t.runner.GetName() {
			r.addObject(v1beta1.KindSnapshot, &snapshot)
		}
	}

	var events corev1.EventList
	r.has("the events", p.on(p.core.Get(), "events").Do(ctx).Into(&events))
	events.Items = slices.DeleteFunc(events.Items, func(e corev1.Event) bool { return !r.involved[e.InvolvedObject.Name] })
	for i := range events.Items {
		events.Items[i].ManagedFields = nil
	}
	r.add("events.yaml", events.Items)
	return r
}

// gatherSessionJobs adds all jobs of a cluster, since its logs hold the arguments of each, and so their secrets.
func (p *plugin) gatherSessionJobs(ctx context.Context, r *report, cluster *flink.Cluster) {
	var jobs v1beta1.FlinkSessionJobList
	r.has("the session jobs", p.on(p.flink.Get(), resourceOf(v1beta1.KindSessionJob)).Do(ctx).Into(&jobs))
	for _, job := range jobs.Items {
		if workload.SessionClusterName(&job) == cluster.Name {
			r.addObject(v1beta1.KindSessionJob, &job)
			if workload.FromSessionJob(&job, cluster, flink.Defaults{}).ExposesSecrets() {
				r.hasJobThatExposesSecrets = true
			}
		}
	}
}

func (p *plugin) gatherPods(ctx context.Context, r *report, cluster string, tail int) {
	pods, err := p.pods(ctx, cluster)
	r.has("the pods of "+cluster, err)
	for _, pod := range pods {
		r.addObject("Pod", &pod)
		for _, source := range logSources(&pod) {
			name := "logs/" + pod.Name + "/" + source.container
			if source.previous {
				name += ".previous"
			}
			if log, err := p.readLog(ctx, source, tail); r.has(name, err) {
				r.texts[name+".log"] = log
			}
		}
	}
}

// has notes what is missing, unless the error is nil.
func (r *report) has(what string, err error) bool {
	if err != nil {
		r.missing = append(r.missing, fmt.Sprintf("%s: %v", what, err))
	}
	return err == nil
}

func (r *report) addObject(kind string, object metav1.Object) {
	object.SetManagedFields(nil)
	r.involved[object.GetName()] = true
	r.add(resourceOf(kind)+"/"+object.GetName()+".yaml", object)
}

func (r *report) add(name string, value any) {
	encoded, err := json.Marshal(value)
	if r.has(name, err) {
		r.objects[name], _ = decodeJSON(encoded)
	}
}

func (r *report) redactedFiles(t *target) (map[string][]byte, error) {
	// A session job's configuration may override a secret of its cluster's.
	redactor := newRedactor(t.Desired.Config)
	for key, setting := range ptr.Deref(t.cluster, flink.Cluster{}).Config {
		redactor.learnValue(key, setting.Value)
	}
	for _, tree := range r.objects {
		redactor.learn(tree)
	}
	if r.missing != nil {
		r.texts["missing.txt"] = strings.Join(r.missing, "\n") + "\n"
	}
	exposesSecrets := t.ExposesSecrets() || r.hasJobThatExposesSecrets
	files := map[string][]byte{}
	for name, text := range r.texts {
		if exposesSecrets {
			text = mask.ExceptionMessages(text)
		}
		files[name] = []byte(redactor.text(text))
	}
	for name, tree := range r.objects {
		content, err := yaml.Marshal(redactor.tree(tree))
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	return files, nil
}

func writeArchive(name, folder string, files map[string][]byte) error {
	var content bytes.Buffer
	compressor := gzip.NewWriter(&content)
	archive := tar.NewWriter(compressor)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: folder + "/" + path, Mode: 0o600, Size: int64(len(files[path])), ModTime: time.Now()}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(files[path]); err != nil {
			return err
		}
	}
	if err := errors.Join(archive.Close(), compressor.Close()); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = content.WriteTo(file)
	return errors.Join(err, file.Close())
}
