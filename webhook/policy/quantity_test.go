package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRulesDoNotParseAQuantityPastTheLimit(t *testing.T) {
	r := request{object: app(`spec: {flinkConfiguration: {tiny: "1e-999999999", huge: "1e999999999", fine: 2Gi}}`)}
	for _, key := range []string{"tiny", "huge"} {
		assert.Empty(t,
			set(t, rule(`!isQuantity(config['`+key+`']) && isQuantity(config['fine'])`)).Validate(r.input()).Findings)
		findings := set(t, rule(`quantity(config['`+key+`']).isLessThan(quantity('1Gi'))`)).Validate(r.input()).Findings
		assert.Equal(t, []string{"error a/r"}, names(findings))
	}
}
