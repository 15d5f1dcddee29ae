package memory

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/internal/text"
)

// javaFloat is the grammar of Float.parseFloat without NaN and Infinity, which
// are never valid fractions.
var javaFloat = regexp.MustCompile(
	`^([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?` +
		`|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[fFdD]?$`)

// parseFraction reads a number in [0, 1) at the 32-bit precision of Flink's options.
func parseFraction(written string) (float64, bool) {
	match := javaFloat.FindStringSubmatch(text.JavaTrim(written))
	if match == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(match[1], 32)
	if err != nil || value < 0 || value >= 1 {
		return 0, false
	}
	return math.Abs(value), true // "-0" is valid
}

// times multiplies as Flink's MemorySize.multiply does: by the factor's shortest decimal form and not its binary value,
// rounding down. It returns false on overflow.
func (s Size) times(factor float64) (Size, bool) {
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(factor, 'f', -1, 64), ".")
	var product, scale big.Int
	product.SetString(whole+decimals, 10)
	product.Mul(&product, big.NewInt(int64(s)))
	product.Quo(&product, scale.Exp(big.NewInt(10), big.NewInt(int64(len(decimals))), nil))
	if !product.IsInt64() {
		return 0, false
	}
	return Size(product.Int64()), true
}
