package flink_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

func TestRedact(t *testing.T) {
	config := flink.Config{
		"s3.secret-key": {Value: "0123456789"}, "sasl.jaas.config": {Value: "Module required\n  user=me;"},
	}
	for text, want := range map[string]string{
		"0123456789 and 0123456789":                  "*** and ***",
		"cut short at 01234567...":                   "cut short at ***...",
		"01234567 is something else":                 "01234567 is something else",
		"on one line: Module required user=me;":      "on one line: ***",
		"'https://me:pw@host/a.jar?sig=a'b' is gone": "'https://host/a.jar' is gone",
		"https://token@host/a@1.jar":                 "https://host/a@1.jar",
		"s3://KEY:se/cret@bucket/a":                  "s3://bucket/a",
		"abfss://container@account/state":            "abfss://container@account/state",
		"pekko.tcp://flink@host:6123/user/rpc":       "pekko.tcp://flink@host:6123/user/rpc",
		"http://host:8081/a@1.jar":                   "http://host:8081/a@1.jar",
	} {
		assert.Equal(t, want, flink.Redact(text, config, nil))
	}
}

func TestRedactHidesWhatTheDetectorFinds(t *testing.T) {
	for _, args := range [][]string{
		{"--db-pwd", "hunter22"}, {"--db-pass=hunter22"}, {"-v", "--passphrase", "hunter22"},
		{"--url", "jdbc:sqlserver://db;user=ann;password=hunter22;"},
	} {
		assert.Equal(t, "cannot log in with ***", flink.Redact("cannot log in with hunter22", nil, args), args)
	}
	config := flink.Config{
		"env.java.opts.all": {Value: "-Xss1m -Ddb.password=hunter22"}, "db.pwd": {Value: "/looks/like/a/path"},
		"db.password-file": {Value: "/etc/db/password"},
	}
	assert.Equal(t, "*** *** /etc/db/password", flink.Redact("hunter22 /looks/like/a/path /etc/db/password", config, nil))
}
