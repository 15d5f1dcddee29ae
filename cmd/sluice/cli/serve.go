package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/certs"
	"github.com/sluice-operator/sluice/cmd/sluice/serve"
)

// logLevels end at debug. Below it, client-go logs the bodies of Secrets.
var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

type serveFlags struct {
	settings            serve.Settings
	reconciler          bool
	defaults, artifacts string
	ownerKinds          []string
	logLevel            string
}

func serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the webhooks and controllers",
		Long:  "Run the webhooks and controllers against the pod's own cluster, or the one that $KUBECONFIG names.",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags, s := command.Flags(), &f.settings
	flags.StringVar(&s.Namespace, "namespace", "", "Sluice's own namespace, for its lease and Secrets; without it there is no leader election")
	flags.StringSliceVar(&s.WatchNamespaces, "watch-namespaces", nil, "namespaces to serve (default all)")
	flags.StringSliceVar(&s.TakeoverNamespaces, "takeover-namespaces", nil, "namespaces in which to adopt the resources that another operator has run")
	flags.BoolVar(&f.reconciler, "reconciler", true, "false is gate-only mode, beside the Apache operator")
	flags.StringVar(&f.defaults, "defaults", "", defaultsUsage)
	flags.StringVar(&f.artifacts, "artifacts", "", artifactsUsage)
	flags.StringSliceVar(&f.ownerKinds, "owner-kinds", []string{"Pod", "Job.batch", "CronJob.batch", "ConfigMap"}, "kinds that sluice.dev/owner may name, as Kind.group")
	flags.StringVar(&s.Installation.JobClusterRole, "job-cluster-role", "", "a ClusterRole with Flink's rights, which findings tell users to bind")
	flags.StringVar(&s.Service, "service", "sluice", "name of the webhook's Service, and of the leader's lease")
	flags.StringVar(&s.WebhookHost, "webhook-host", "", "IP address for the webhooks to listen on (default all)")
	flags.IntVar(&s.WebhookPort, "webhook-port", 9443, "port for the webhooks")
	flags.StringVar(&s.HealthAddress, "health-address", ":8085", "address for /healthz and /readyz, or 0 for none")
	flags.StringVar(&s.MetricsAddress, "metrics-address", ":8080", "address for /metrics, or 0 for none")
	flags.StringVar(&s.PprofAddress, "pprof-address", "", "address for Go's profiles, which anyone who reaches it can read (default none)")
	flags.DurationVar(&s.ShutdownDelay, "shutdown-delay", 0, "how long to go on answering after SIGTERM")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar((*string)(&s.Certs.Mode), "certs-mode", string(certs.SelfManaged), "self-managed, cert-manager or files")
	flags.StringVar(&s.Certs.Dir, "certs-dir", "", "with files: the folder of tls.crt and tls.key")
	flags.StringVar(&s.Certs.Secret, "certs-secret", "sluice-ca", "the Secret of the self-managed CA, or the one that cert-manager issues")
	flags.StringVar(&s.Certs.Certificate, "certs-certificate", "sluice", "with cert-manager: the Certificate")
	flags.DurationVar(&s.Certs.Lifetime, "certs-lifetime", 365*24*time.Hour, "with self-managed: how long a new CA is valid")
	flags.StringVar(&s.Certs.WebhookConfiguration, "webhook-configuration", "sluice", "name of both webhook configurations")
	return command
}

func (f *serveFlags) run(command *cobra.Command) error {
	level, known := logLevels[f.logLevel]
	if !known {
		return fmt.Errorf("--log-level: %q is not debug, info, warn or error", f.logLevel)
	}
	handler := slog.NewJSONHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level})
	logger := logr.FromSlogHandler(handler)
	slog.SetDefault(slog.New(handler)) // net/http reports failed handshakes through the standard logger.
	log.SetLogger(logger)
	klog.SetLogger(logger)

	settings := f.settings
	settings.Certs.Namespace, settings.Certs.Service = settings.Namespace, settings.Service
	settings.Installation.GateOnly, settings.Installation.OwnerKinds = !f.reconciler, []schema.GroupKind{}
	for _, kind := range f.ownerKinds {
		settings.Installation.OwnerKinds = append(settings.Installation.OwnerKinds, schema.ParseGroupKind(kind))
	}
	var defaultsErr, artifactsErr error
	settings.Installation.Defaults, defaultsErr = loadDefaults(f.defaults)
	settings.Artifacts, artifactsErr = loadArtifacts(f.artifacts)
	cluster, clusterErr := config.GetConfig()
	if err := errors.Join(defaultsErr, artifactsErr, clusterErr); err != nil {
		return err
	}
	logger.Info("starting", "version", buildVersion(), "reconciler", f.reconciler)
	// No other command has anything to finish, so a signal ends those at once. A second signal ends this one too.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return serve.Run(ctx, cluster, settings)
}
