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
	// requestCostLimit is for all the rules that judge one resource. It leaves most of the webhook's time unspent.
	requestCostLimit = 2_500_000
	// maxTurns is for all the loops of one expression. Each turn adds turnCost to what the resource has cost.
	maxTurns = 5_000
	turnCost = 100
)

var (
	errTooCostly   = errors.New("it went over the cost limit")
	errBudgetSpent = errors.New("the rules before it spent the cost limit for one resource")
)

// budget is what rules have cost so far.
type budget struct{ spent uint64 }

func (b *budget) exhausted() bool { return b.spent >= requestCostLimit }

type rule struct {
	v1alpha1.Rule
	// explanation is nil without a messageExpression.
	condition, explanation cel.Program
}

func (p *Policy) addRule(path *field.Path, source v1alpha1.Rule) {
	source.Severity, source.Field = cmp.Or(source.Severity, v1alpha1.SeverityError), cmp.Or(source.Field, "spec")
	switch _, taken := builtIn(source.Name); {
	case validation.IsDNS1123Label(source.Name) != nil:
		p.fault(field.Invalid(path.Child("name"), source.Name, "must be at most 63 lower-case letters, digits and hyphens"))
	case taken || slices.Contains([]string{ruleInvalid, ruleNamespaceUnknown, ruleLabelRemoved}, source.Name):
		p.fault(field.Invalid(path.Child("name"), source.Name, "Sluice has a rule of this name"))
	case slices.ContainsFunc(p.rules, func(other rule) bool { return other.Name == source.Name }):
		p.fault(field.Duplicate(path.Child("name"), source.Name))
	}
	oneOf(p, path.Child("severity"), severities, source.Severity)
	oneOf(p, path.Child("appliesTo"), workloads, source.AppliesTo...)
	p.require(path.Child("message"), source.Message)
	p.require(path.Child("fix"), source.Fix)
	compiled := rule{Rule: source, condition: p.compile(path.Child("expression"), source.Expression, cel.BoolType)}
	if source.MessageExpression != "" {
		compiled.explanation = p.compile(path.Child("messageExpression"), source.MessageExpression, cel.StringType)
	}
	p.rules = append(p.rules, compiled)
}

// breach is how a resource fails a rule. The zero value means that it does not.
type breach struct {
	message, fix string
	// undecided means that the rule needed a fact that is not known.
	undecided bool
	// doubted means that the message and the fix are those of a doubt, which other rules may share.
	doubted bool
}

func (r rule) evaluate(s *scene) breach {
	var undecided breach
	for _, role := range s.roles() {
		s.role = role
		switch found := r.evaluateForRole(s); {
		case found.undecided:
			undecided = cmp.Or(undecided, found)
		case found != (breach{}):
			return found
		}
	}
	return undecided
}

func (r rule) evaluateForRole(s *scene) breach {
	s.guessed, s.doubt = false, nil
	result, err := s.run(r.condition)
	switch {
	// A remote doubt excuses nothing: a rule that fails on what is written, even with an error, still fails.
	case s.doubt != nil && (result == types.True || result != types.False && !s.doubt.remote):
		return breach{message: "the rule cannot be decided: " + s.doubt.cause + ".", fix: s.doubt.fix, undecided: s.doubt.remote, doubted: true}
	case result == types.True:
		return breach{}
	case s.guessed:
		return breach{message: "the rule cannot be decided without the job's cluster.",
			fix: "Create the cluster first, or add it to the input.", undecided: true}
	case result != types.False:
		return breach{message: fmt.Sprintf("the rule could not be evaluated: %s.", r.cause(err)),
			fix: fmt.Sprintf("The rule looks for this fault: %s %s If the resource is free of it, ask an administrator to correct the rule.",
				sentence(r.Message), sentence(r.Fix))}
	}
	found := breach{message: r.Message, fix: r.Fix}
	if r.explanation != nil {
		// As in Kubernetes, the plain message stands in for one that cannot be worked out.
		result, _ := s.run(r.explanation)
		if text, isText := result.(types.String); isText && oneLine(string(text)) != "" {
			found.message = s.scrub(string(text))
		}
	}
	return found
}

func (s *scene) run(program cel.Program) (ref.Val, error) {
	if s.budget.exhausted() {
		return nil, errBudgetSpent
	}
	s.turns = 0
	result, details, err := program.Eval(s.variables)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled || s.turns > maxTurns {
		s.budget.spent += ruleCostLimit
		return nil, errTooCostly
	}
	if cost := details.ActualCost(); cost != nil {
		s.budget.spent += *cost + s.turns*turnCost
	}
	return result, err
}

// cause never passes on CEL's own text, which may quote a secret value.
func (r rule) cause(err error) string {
	if err == nil {
		return "it gave neither true nor false"
	}
	switch key, missing := strings.CutPrefix(err.Error(), "no such key: "); {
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
