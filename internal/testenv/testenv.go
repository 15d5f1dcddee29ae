// Package testenv runs a real kube-apiserver and etcd on loopback, for tests and for the playground. There is no
// kubelet, no garbage collector and no other controller. A test begins with New, or with Main if all the tests of
// a package share one API server.
package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/internal/kube"
)

const (
	// Patience is the timeout of a wait for something that must happen, on a machine that may be very busy.
	Patience = 3 * time.Minute
	// Poll is the interval at which such a wait checks its condition.
	Poll = 50 * time.Millisecond
	// Loopback is the only address that anything here listens on.
	Loopback = "127.0.0.1"
)

// Install says how much of the chart an API server starts with.
type Install int

// The values of Install.
const (
	Nothing Install = iota
	CRDs
	// CRDsAndWebhooks refuses Flink resources until a server answers at Env.WebhookPort.
	CRDsAndWebhooks
	// Playground is CRDsAndWebhooks, and a foreground deletion finishes at once, since no garbage collector would
	// finish it.
	Playground
)

// Env is a running API server. Config, Client and Kubeconfig are an administrator's.
type Env struct {
	Config *rest.Config
	// Client reads live, and knows the built-in kinds, CRDs and Sluice's kinds.
	Client client.WithWatch
	// Kubeconfig is the path of a file.
	Kubeconfig string
	// WebhookPort is where the API server calls Sluice. It trusts the tls.crt in CertDir.
	WebhookPort int
	CertDir     string

	plane *envtest.Environment
	dir   string
}

// Start returns an API server that the caller must stop.
func Start(install Install) (*Env, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	plane := &envtest.Environment{
		UseExistingCluster:       new(false),
		ErrorIfCRDPathMissing:    true,
		ControlPlaneStartTimeout: Patience,
		ControlPlaneStopTimeout:  Patience,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Patience},
		WebhookInstallOptions:    envtest.WebhookInstallOptions{LocalServingHost: Loopback},
	}
	files := filepath.Join(root, "charts", "sluice", "files")
	if install >= CRDs {
		plane.CRDDirectoryPaths = []string{filepath.Join(files, "crds")}
	}
	if install >= CRDsAndWebhooks {
		plane.WebhookInstallOptions.Paths = []string{filepath.Join(files, "webhooks.yaml")}
	}
	plane.ControlPlane.GetAPIServer().Configure().
		Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// Left alone, the API server looks for a default route, and does not start without a network.
		Set("advertise-address", Loopback).
		Set("endpoint-reconciler-type", "none").
		// A webhook's Service then resolves to its endpoints. There are none, so its cluster IP is not dialled.
		Set("enable-aggregator-routing", "true").
		// Without this, it waits a minute for its watchers when it is stopped.
		Set("shutdown-watch-termination-grace-period", "1s").
		Set("enable-garbage-collector", strconv.FormatBool(install != Playground))

	env := &Env{plane: plane}
	env.dir, err = os.MkdirTemp("", "sluice-testenv-")
	if err != nil {
		return nil, err
	}
	plane.ControlPlane.APIServer.CertDir = env.dir // The API server then keeps its certificate when it restarts.
	env.Config, err = plane.Start()
	if err == nil {
		err = env.connect()
	} else if errors.Is(err, os.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf(
			"%w; `make test` provides kube-apiserver, etcd and kubectl, or set KUBEBUILDER_ASSETS to their folder", err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting an API server: %w", err), env.Stop())
	}
	return env, nil
}

func (e *Env) connect() (err error) {
	e.WebhookPort = e.plane.WebhookInstallOptions.LocalServingPort
	e.CertDir = e.plane.WebhookInstallOptions.LocalServingCertDir
	e.Kubeconfig = filepath.Join(e.dir, "kubeconfig")
	scheme := kube.NewScheme()
	if err := errors.Join(
		apiextensionsv1.AddToScheme(scheme),
		v1alpha1.AddToScheme(scheme),
		os.WriteFile(e.Kubeconfig, e.plane.KubeConfig, 0o600),
	); err != nil {
		return err
	}
	e.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: scheme})
	return err
}

// StopAPIServer leaves etcd running, for StartAPIServer.
func (e *Env) StopAPIServer() error { return e.plane.ControlPlane.APIServer.Stop() }

// StartAPIServer brings the API server back at the same address.
func (e *Env) StartAPIServer() error { return e.plane.ControlPlane.APIServer.Start() }

// Stop ends the API server and etcd, and removes their files.
func (e *Env) Stop() error {
	return errors.Join(e.plane.Stop(), os.RemoveAll(e.dir))
}

// Root finds the repository from the working directory, since -trimpath keeps source paths out of binaries.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "charts", "sluice", "Chart.yaml")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not inside Sluice's repository")
		}
		dir = filepath.Dir(dir)
	}
}
