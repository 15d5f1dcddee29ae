package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-operator/sluice/api/v1alpha1"
)

const (
	maxRules = 100
	// ruleCostLimit is Kubernetes' own limit for one expression.
	ruleCostLimit = 1_000_000
	// requestCostLimit is for all the rules on one resource. It leaves most of the webhook's time free.
	requestCostLimit = 2_500_000
	// maxIterations is for all the loops of one expression. Each iteration adds iterationCost to the cost of the
	// resource.
	maxIterations = 5_000
	iterationCost = 100
)

var (
	errTooCostly   = errors.New("it went over the cost limit")
	errBudgetSpent = errors.New("the rules before it spent the cost limit for one resource")
)

// budget counts the CEL cost that rules have spent.
type budget struct{ spent uint64 }

func (b *budget) exhausted() bool { return b.spent >= requestCostLimit }

type rule struct {
	v1alpha1.Rule
	condition cel.Program
	// explanation is the compiled messageExpression, or nil.
	explanation cel.Program
}

func (p *Policy) addRule(path *field.Path, source v1alpha1.Rule) {
	source.Severity = cmp.Or(source.Severity, v1alpha1.SeverityError)
	source.Field = cmp.Or(source.Field, "spec")
	_, taken := builtIn(source.Name)
	switch {
	case validation.IsDNS1123Label(source.Name) != nil:
		p.addError(field.Invalid(path.Child("name"), source.Name,
			"must be at most 63 lower-case letters, digits and hyphens"))
	case taken || slices.Contains([]string{ruleInvalid, ruleNamespaceUnknown, ruleLabelRemoved}, source.Name):
		p.addError(field.Invalid(path.Child("name"), source.Name, "Sluice has a rule of this name"))
	case slices.ContainsFunc(p.rules, func(other rule) bool { return other.Name == source.Name }):
		p.addError(field.Duplicate(path.Child("name"), source.Name))
	}
	oneOf(p, path.Child("severity"), severities, source.Severity)
	oneOf(p, path.Child("appliesTo"), resourceTypes, source.AppliesTo...)
	p.require(path.Child("message"), source.Message)
	p.require(path.Child("fix"), source.Fix)
	compiled := rule{Rule: source, condition: p.compile(path.Child("expression"), source.Expression, cel.BoolType)}
	if source.MessageExpression != "" {
		compiled.explanation = p.compile(path.Child("messageExpression"), source.MessageExpression, cel.StringType)
	}
	p.rules = append(p.rules, compiled)
}

// violation says how a resource fails a rule. The zero value means that it passes.
type violation struct {
	message, fix string
	// undecided means that the rule needed a fact that is not known. The finding is then only a warning.
	undecided bool
	// uncertain means that the message and the fix come from an uncertainty, which other rules may share.
	uncertain bool
}

// evaluate returns the first violation for any role. One that is undecided counts only if there is no other.
func (r rule) evaluate(a *activation) violation {
	var undecided violation
	for _, role := range a.roles() {
		a.role = role
		found := r.evaluateForRole(a)
		switch {
		case found.undecided:
			undecided = cmp.Or(undecided, found)
		case found != (violation{}):
			return found
		}
	}
	return undecided
}

func (r rule) evaluateForRole(a *activation) violation {
	a.neededCluster = false
	a.uncertainty = nil
	result, err := a.run(r.condition)
	switch {
	// A rule that read something uncertain cannot be said to pass. If it fails on what is written, it fails. An error
	// in the rule is put down to the uncertainty, unless that is unlikely.
	case a.uncertainty != nil && (result == types.True || result != types.False && !a.uncertainty.unlikely):
		return violation{
			message:   "the rule cannot be decided: " + a.uncertainty.cause + ".",
			fix:       a.uncertainty.fix,
			undecided: a.uncertainty.unlikely,
			uncertain: true,
		}
	case result == types.True:
		return violation{}
	case a.neededCluster:
		return violation{
			message:   "the rule cannot be decided without the job's cluster.",
			fix:       "Create the cluster first, or add it to the input.",
			undecided: true,
		}
	case result != types.False:
		return violation{
			message: fmt.Sprintf("the rule could not be evaluated: %s.", r.describeError(err)),
			fix: fmt.Sprintf(
				"The rule looks for this fault: %s %s If the resource is free of it, ask an administrator to correct the rule.",
				sentence(r.Message), sentence(r.Fix)),
		}
	}
	found := violation{message: r.Message, fix: r.Fix}
	if r.explanation != nil {
		// As in Kubernetes, the plain message is used if the expression fails or gives an empty text.
		result, _ := a.run(r.explanation)
		if message, isText := result.(types.String); isText && oneLine(string(message)) != "" {
			found.message = a.redact(string(message))
		}
	}
	return found
}

// run evaluates an expression, and charges its cost to the budget.
func (a *activation) run(program cel.Program) (ref.Val, error) {
	if a.budget.exhausted() {
		return nil, errBudgetSpent
	}
	a.iterations = 0
	result, details, err := program.Eval(a.variables)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || a.iterations > maxIterations {
		a.budget.spent += ruleCostLimit
		return nil, errTooCostly
	}
	if cost := details.ActualCost(); cost != nil {
		a.budget.spent += *cost + a.iterations*iterationCost
	}
	return result, err
}

// describeError never passes on CEL's own text, which may quote a secret value.
func (r rule) describeError(err error) string {
	if err == nil {
		return "it gave neither true nor false"
	}
	key, missing := strings.CutPrefix(err.Error(), "no such key: ")
	switch {
	case errors.Is(err, errBudgetSpent) || errors.Is(err, errTooCostly):
		return err.Error()
	case missing && strings.Contains(r.Expression, key):
		return fmt.Sprintf("it reads %q, which is not set", key)
	case missing:
		return "it reads a key that is not set"
	default:
		return "a value does not have the type or form that it expects"
	}
}
