package flink_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

func TestWithoutUserInfo(t *testing.T) {
	for address, want := range map[string]string{
		"s3p://KEY:p@ss@state/a":       "s3p://state/a",
		"abfss://state@acme.example/a": "abfss://state@acme.example/a",
		"hdfs://name:8020/a@b":         "hdfs://name:8020/a@b",
		"file:///a:b@c":                "file:///a:b@c",
	} {
		assert.Equal(t, want, flink.WithoutUserInfo(address))
	}
}

func TestWithUserInfo(t *testing.T) {
	addresses := []string{"s3://state/public", "s3://a:1@state/savepoints/", "s3://b:2@state/checkpoints"}
	for path, want := range map[string]string{
		"s3://state/checkpoints/chk-1": "s3://b:2@state/checkpoints/chk-1",
		"s3://state/savepoints/one":    "s3://a:1@state/savepoints/one",
		"s3://state/public":            "s3://state/public",
		"s3://state/moved/one":         "s3://a:1@state/moved/one",
		"s3://c:3@state/savepoints/x":  "s3://c:3@state/savepoints/x",
		"s3://other/savepoints/one":    "s3://other/savepoints/one",
		"ftp://state/savepoints/one":   "ftp://state/savepoints/one",
	} {
		whole, _ := flink.WithUserInfo(path, addresses)
		assert.Equal(t, want, whole)
	}
}
