package serve

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-playground/validator/v10"

	"github.com/sluice-operator/sluice/certs"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// Settings is everything that a server is told. The flag and want tags word its errors.
type Settings struct {
	Installation rules.Installation `validate:"-"`
	Artifacts    artifact.Options   `validate:"-"`
	Certs        certs.Options      `validate:"-"`
	// WithoutReconciler keeps full mode's admission but leaves resources as they were admitted. It is for tests.
	WithoutReconciler bool

	// Namespace is Sluice's own. Without one there is no leader election, and no Secret is read.
	Namespace       string   `flag:"namespace" validate:"omitempty,max=63,hostname_rfc1123" want:"the name of a namespace"`
	WatchNamespaces []string `flag:"watch-namespaces" validate:"dive,max=63,hostname_rfc1123" want:"the name of a namespace"`
	// TakeoverNamespaces are those in which resources that another operator has run are adopted.
	TakeoverNamespaces []string `flag:"takeover-namespaces" validate:"dive,max=63,hostname_rfc1123" want:"the name of a namespace"`
	// Service names the Service and the leader's lease.
	Service string `flag:"service" validate:"dns_rfc1035_label" want:"the name of a Service"`

	WebhookHost    string        `flag:"webhook-host" validate:"omitempty,ip" want:"an IP address"`
	WebhookPort    int           `flag:"webhook-port" validate:"min=1,max=65535" want:"a port from 1 to 65535"`
	HealthAddress  string        `flag:"health-address" validate:"eq=0|hostname_port" want:"host:port, :port or 0"`
	MetricsAddress string        `flag:"metrics-address" validate:"eq=0|hostname_port" want:"host:port, :port or 0"`
	PprofAddress   string        `flag:"pprof-address" validate:"omitempty,hostname_port" want:"host:port"`
	ShutdownDelay  time.Duration `flag:"shutdown-delay" validate:"min=0" want:"zero or more"`
}

func (s Settings) validate() error {
	var faults validator.ValidationErrors
	if err := validator.New().Struct(s); !errors.As(err, &faults) {
		return err
	}
	described := make([]error, len(faults))
	for i, fault := range faults {
		name, _, _ := strings.Cut(fault.StructField(), "[")
		field, _ := reflect.TypeFor[Settings]().FieldByName(name)
		described[i] = fmt.Errorf("--%s: %q is not %s", field.Tag.Get("flag"), fmt.Sprint(fault.Value()), field.Tag.Get("want"))
	}
	return errors.Join(described...)
}
