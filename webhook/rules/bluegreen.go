package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
)

// A FlinkBlueGreenDeployment is validated as the FlinkDeployment that its template gives, so that every rule and policy
// applies. This file has the checks of the parent's own fields, and leads each finding back to the parent.

var (
	blueGreenInvalid = define("blue-green-invalid", Error,
		"A FlinkBlueGreenDeployment has no job in its template, or a malformed setting.")
	blueGreenIgnored = define("blue-green-ignored", Warning,
		"A FlinkBlueGreenDeployment has a setting or a field that has no effect.")
	blueGreenOverlaps = define("blue-green-overlaps", Warning,
		"A stateful job will emit records twice in each transition, and its author has not chosen that.")
	blueGreenInPlace = define("blue-green-in-place", Warning,
		"Full mode: both colours would share a checkpoint directory, so every edit is made in place.")
)

// ofParent begins a field that is not inside the template.
const ofParent = "../"

// FieldInParent returns where a FlinkBlueGreenDeployment has the field of a finding about its child.
func FieldInParent(field string) string {
	if own, isOwn := strings.CutPrefix(field, ofParent); isOwn {
		return own
	}
	for _, inTemplate := range []string{"spec", "metadata.labels", "metadata.annotations"} {
		if strings.HasPrefix(field, inTemplate) {
			return "spec.template." + field
		}
	}
	return field
}

// asWritten is for a field that was found in the manifest itself, and not in the subject.
func (v *validation) asWritten(field string) string {
	if v.New.Parent != nil {
		return ofParent + field
	}
	return field
}

func checkBlueGreen(v *validation) {
	parent := v.New.Parent
	if parent == nil {
		return
	}
	if !validClusterName(v1beta1.Green.ChildName(parent.Name)) && (parent.Name != "" || parent.GenerateName == "") {
		v.report(nameInvalid, "metadata.name",
			quote(v1beta1.Green.ChildName(parent.Name))+" cannot name a Flink cluster.",
			"Use at most 39 lower-case letters, digits and hyphens, starting with a letter.")
	}
	if parent.Spec.Ingress != nil {
		checkIngressOf(v, render.WithIngress(v.cluster, parent.Name, parent.Spec.Ingress), ofParent+"spec.ingress.template")
	}
	checkBlueGreenSettings(v)
	checkPromoteAndAbort(v)
	metadata := parent.Spec.Template.Metadata
	if v.GateOnly && len(metadata.Labels)+len(metadata.Annotations) > 0 {
		v.report(blueGreenIgnored, ofParent+"spec.template.metadata",
			"the Apache operator gives the children neither these labels nor these annotations.", "Remove them.")
	}
	if v.job == nil {
		v.report(blueGreenInvalid, "spec.job", "the template has no job.", "Add one, or use a FlinkDeployment.")
		return
	}
	checkTransitions(v)
}

func checkBlueGreenSettings(v *validation) {
	var names []string
	for _, key := range flink.BlueGreenKeys {
		names = append(names, key.Key)
	}
	configuration := v.New.Parent.Spec.Configuration
	for _, name := range slices.Sorted(maps.Keys(configuration)) {
		field := ofParent + "spec.configuration[" + name + "]"
		known := slices.Index(names, name)
		if known < 0 {
			v.report(blueGreenIgnored, field, quote(name)+" is no setting of a blue/green deployment.",
				didYouMean(name, names)+"Put any other setting into the template's flinkConfiguration.")
			continue
		}
		if wanted := checkOf(flink.BlueGreenKeys[known])(configuration[name]); wanted != nil {
			v.report(blueGreenInvalid, field, name+" has a value that it does not take.", "Give "+wanted.Error()+".")
		} else if v.GateOnly && (name == flink.KeyStrategy || name == flink.KeyPromotion) && !meansApacheWay(v, name) {
			v.report(blueGreenIgnored, field, "the Apache operator does not read "+name+".",
				"Remove it, or let Sluice run this resource.")
		}
	}
}

// checkPromoteAndAbort warns of a value that counts neither for the transition under way nor for an earlier one.
func checkPromoteAndAbort(v *validation) {
	parent := v.New.Parent
	first := int64(1)
	if state := parent.Status.Sluice; state != nil && state.Transition != nil {
		first = state.Transition.Generation
	}
	for _, name := range []string{v1beta1.AnnotationPromote, v1beta1.AnnotationAbort} {
		value, set := parent.Annotations[name]
		if generation, _ := strconv.ParseInt(value, 10, 64); set && generation < first {
			v.report(blueGreenIgnored, ofParent+"metadata.annotations["+name+"]",
				quote(value)+" has no effect, because it is not the generation of a transition under way.",
				fmt.Sprintf("To mean the present one, set it to %d.", max(parent.Generation, 1)))
		}
	}
}

// meansApacheWay reports whether one of Sluice's own settings only asks for what the Apache operator does anyway.
func meansApacheWay(v *validation, name string) bool {
	settings := flink.ParseBlueGreenSettings(v.New.Parent.Spec.Configuration)
	if name == flink.KeyPromotion {
		return !settings.ManualPromotion()
	}
	return settings.Strategy(true) == v1beta1.StrategyOverlap
}

func checkTransitions(v *validation) {
	_, chosen := v.New.Parent.Spec.Configuration[flink.KeyStrategy]
	switch {
	case !v.GateOnly && sharesCheckpointDir(v):
		v.report(blueGreenInPlace, "spec.flinkConfiguration",
			"two colours would write their checkpoints into one directory, so each edit restarts the active one in place.",
			"Remove the fixed job ID, and leave execution.checkpointing.create-subdir on.")
	case !v.job.Spec.UpgradeMode.Stateful() || chosen || strategyOf(v) != v1beta1.StrategyOverlap:
	default:
		fix := "Set it to overlap if that is meant."
		if !v.GateOnly {
			fix = "Set it to handover, or to overlap if that is meant."
		}
		v.report(blueGreenOverlaps, ofParent+"spec.configuration["+flink.KeyStrategy+"]",
			"both colours run during a transition, and emit the same records.", fix)
	}
}

func sharesCheckpointDir(v *validation) bool {
	return (&workload.ResolvedSpec{Config: v.config}).SharesCheckpointDir()
}

func strategyOf(v *validation) v1beta1.Strategy {
	if v.GateOnly {
		return v1beta1.StrategyOverlap
	}
	status := v.New.Parent.Status
	takenOver := status.Sluice == nil && !status.IsDefault() || status.Sluice != nil && status.Sluice.TakenOver
	return flink.ParseBlueGreenSettings(v.New.Parent.Spec.Configuration).Strategy(takenOver)
}

// reportTransition says what an edit does to a blue/green deployment, and reports false if it is made in place.
func reportTransition(v *validation, was *workload.Workload, redeploys bool) bool {
	stateful := v.job.Spec.UpgradeMode.Stateful()
	runs := was.Status.JobStatus.State == v1beta1.StateRunning
	if v.New.Parent == nil || !runs || sharesCheckpointDir(v) || stateful && !was.Stateful() {
		return false
	}
	from := fromNewSavepoint
	switch {
	case redeploys, !stateful && v.job.Spec.InitialSavepointPath != "":
		from = fromInitialPath
	case !stateful:
		from = fromEmptyState
	}
	how := "once the old job has stopped"
	if !stateful || strategyOf(v) == v1beta1.StrategyOverlap {
		how = "while the old job still runs"
	}
	v.report(EditRestarts, "spec", fmt.Sprintf("this edit starts the job on the other colour from %s, %s.", from, how), ifMeant)
	return true
}
