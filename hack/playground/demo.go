package main

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// A step is a kubectl command and what must come of it.
type step struct {
	comment string
	args    []string
	refused bool
	// output is a regular expression for all that kubectl prints.
	output string
}

func script(examples string) []step {
	refusal := func(comment, file, rule string) step {
		output := `The \w+ "\w+" is invalid: .+ \[` + rule + `\]\n`
		return step{comment, []string{"apply", "-f", filepath.Join(examples, file)}, true, output}
	}
	admission := func(comment, file string) step {
		return step{comment, []string{"apply", "-f", filepath.Join(examples, file)}, false, `\S+ created\n`}
	}
	columns := func(comment, columns, row string) step {
		args := []string{"get", "sessionjob", "orders", "-o", "custom-columns=" + columns}
		return step{comment, args, false, `.+\n` + row + `\n`}
	}
	return []step{
		refusal("A cluster that keeps its high-availability data on an emptyDir:",
			"cluster-ha-on-emptydir.yaml", "storage-not-durable"),
		admission("The same on a shared claim:", "cluster.yaml"),
		refusal("A job that misspells its cluster:", "job-misspelt-cluster.yaml", "deployment-missing"),
		refusal("A job whose jar is not there:", "job-dead-jar.yaml", "jar-unreachable"),
		admission("The corrected job:", "job.yaml"),
		columns("Sluice added its defaults:",
			"STATE:.spec.job.state,UPGRADE:.spec.job.upgradeMode,PARALLELISM:.spec.job.parallelism", `running +stateless +1`),
		columns("And an owner, so that deleting the cluster deletes the job:",
			"OWNER:..ownerReferences..kind,NAME:..ownerReferences..name", `FlinkDeployment +shared`),
	}
}

func demo(ctx context.Context, p *playground) error {
	for _, step := range script(p.examples) {
		fmt.Printf("\n# %s\n$ kubectl %s\n", step.comment, strings.Join(step.args, " "))
		output, err := p.env.Kubectl(ctx, "", step.args...)
		fmt.Print(output)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if (err != nil) != step.refused || !regexp.MustCompile("^"+step.output+"$").MatchString(output) {
			return fmt.Errorf("the last command should have had refused=%t and printed %s", step.refused, step.output)
		}
	}
	return nil
}
