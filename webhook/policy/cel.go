package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/sluice-operator/sluice/internal/flink"
)

// celEnv is the CEL of one fixed Kubernetes release, whatever the cluster runs, so that a policy means the same
// everywhere.
var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	stringMap := cel.MapType(cel.StringType, cel.StringType)
	return environment.MustBaseEnvSet(version.MajorMinor(1, 37)).NewExpressionsEnv().Extend(
		cel.Variable(mayLoop, cel.BoolType),
		cel.Variable("object", cel.DynType),
		cel.Variable("oldObject", cel.DynType),
		cel.Variable("cluster", cel.DynType),
		cel.Variable("job", cel.DynType),
		cel.Variable("config", stringMap),
		cel.Variable("ownConfig", stringMap),
		cel.Variable("credentials", cel.MapType(cel.StringType, cel.ListType(cel.StringType))),
		cel.Variable("flinkVersion", cel.StringType),
		cel.Variable("pods", cel.MapType(cel.StringType, cel.DynType)),
		limitedQuantity,
		limitedIsQuantity,
		parser("flinkBytes", cel.IntType, func(text string) (ref.Val, error) {
			size, err := flink.ParseMemory(text)
			return types.Int(size), err
		}),
		parser("flinkDuration", cel.DurationType, func(text string) (ref.Val, error) {
			duration, err := flink.ParseDuration(text)
			return types.Duration{Duration: duration}, err
		}),
	)
})

// parser declares a CEL function that parses its one string argument.
func parser(name string, result *cel.Type, parse func(string) (ref.Val, error)) cel.EnvOption {
	binding := cel.UnaryBinding(func(argument ref.Val) ref.Val {
		value, err := parse(string(argument.(types.String)))
		if err != nil {
			return types.WrapErr(err)
		}
		return value
	})
	return cel.Function(name, cel.Overload(name+"_string", []*cel.Type{cel.StringType}, result, binding))
}

func (p *Policy) compile(path *field.Path, expression string, want *cel.Type) cel.Program {
	program, err := compile(expression, want)
	if err != nil {
		p.addError(field.Invalid(path, field.OmitValueType{}, oneLine(err.Error())))
	}
	return program
}

func compile(expression string, want *cel.Type) (cel.Program, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("it is empty")
	}
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Parse(expression)
	if issues.Err() == nil {
		guardLoops(checked.NativeRep())
		checked, issues = env.Check(checked)
	}
	if errs := issues.Errors(); len(errs) > 0 {
		first := errs[0]
		return nil, fmt.Errorf("it does not compile: at %d:%d, %s", first.Location.Line(), first.Location.Column()+1,
			strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if got := checked.OutputType(); !got.IsExactType(want) && !got.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it must give a %s, and gives %s", want, got)
	}
	for _, key := range keysRead(checked) {
		if current := flink.CurrentName(key); current != key {
			return nil, fmt.Errorf("rules see configuration by the current names of its keys: write %q for %q", current, key)
		}
	}
	return env.Program(checked, cel.CostLimit(ruleCostLimit))
}

// mayLoop is a variable whose name no author can write. Each iteration of a loop reads it, and it turns false after
// maxIterations.
const mayLoop = "@mayLoop"

// guardLoops adds mayLoop to the condition of every loop. The cost limit alone does not limit the time, because cel-go
// takes quadratic time to track the cost of a long loop. A deadline would make the result depend on the machine's
// speed.
func guardLoops(tree *ast.AST) {
	build := ast.NewExprFactory()
	id := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		if expr.Kind() != ast.ComprehensionKind {
			return
		}
		loop := expr.AsComprehension()
		guarded := build.NewCall(id+1, operators.LogicalAnd, build.NewIdent(id+2, mayLoop), loop.LoopCondition())
		id += 2
		expr.SetKindCase(build.NewComprehensionTwoVar(expr.ID(), loop.IterRange(), loop.IterVar(), loop.IterVar2(),
			loop.AccuVar(), loop.AccuInit(), guarded, loop.LoopStep(), loop.Result()))
	}))
}

// keysRead returns the constant keys that an expression looks up in the configuration.
func keysRead(checked *cel.Ast) (keys []string) {
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		call := expr.AsCall()
		if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.In}, call.FunctionName()) {
			return
		}
		container := call.Args()[0]
		key := call.Args()[1]
		if call.FunctionName() == operators.In {
			container, key = key, container
		}
		isConfig := container.AsIdent() == "config" || container.AsIdent() == "ownConfig"
		if literal, isConstant := key.AsLiteral().(types.String); isConstant && isConfig {
			keys = append(keys, string(literal))
		}
	}))
	return keys
}
