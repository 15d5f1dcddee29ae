package policy

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/sluice-operator/sluice/internal/flink"
)

// These replace Kubernetes' CEL functions of the same names, which estimate their cost by the length of the text. A
// rule may pass them a tenant's 1e-999999999, which is short and takes minutes to parse.
var (
	limitedQuantity = cel.Function("quantity", cel.Overload("string_to_quantity",
		[]*cel.Type{cel.StringType}, apiservercel.QuantityType, cel.UnaryBinding(toQuantity)))
	limitedIsQuantity = cel.Function("isQuantity", cel.Overload("is_quantity_string",
		[]*cel.Type{cel.StringType}, cel.BoolType, cel.UnaryBinding(isQuantity)))
)

func toQuantity(value ref.Val) ref.Val {
	text := string(value.(types.String))
	if flink.QuantityPastLimit(text) {
		return types.WrapErr(flink.ErrQuantityPastLimit)
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return types.WrapErr(err)
	}
	return apiservercel.Quantity{Quantity: &quantity}
}

func isQuantity(value ref.Val) ref.Val { return types.Bool(!types.IsError(toQuantity(value))) }
