package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing/fstest"

	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// exampleAddress is where the examples look for their jar.
const exampleAddress = "127.0.0.1:8642"

var errSluiceEnded = errors.New("bin/sluice ended")

// playground is an API server, Sluice and a server for the examples' jar, all on loopback.
type playground struct {
	env *testenv.Env
	// dir holds this run's files. It and examples are relative to the repository.
	dir, examples string
	jarAddress    string
	stops         []func() error
}

// start calls fail if Sluice ends early. The caller must call stop, also after an error.
func (p *playground) start(ctx context.Context, fail context.CancelCauseFunc) error {
	root, err := testenv.Root()
	if err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := p.serveJar(); err != nil {
		return err
	}
	if err := p.startAPIServer(); err != nil {
		return err
	}
	if output, err := p.env.Kubectl(ctx, "", "apply", "-f", filepath.Join(p.examples, "prerequisites.yaml")); err != nil {
		return fmt.Errorf("kubectl: %w\n%s", err, output)
	}
	return p.startSluice(ctx, fail)
}

func (p *playground) stop() (err error) {
	for _, stop := range slices.Backward(p.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// serveJar serves the examples' jar, and creates the folder of this run. If another run has the examples' port, this
// one takes a free port, a folder named after it, and a copy of the examples with that port in their addresses.
func (p *playground) serveJar() error {
	p.dir = filepath.Join("bin", "playground")
	p.examples = filepath.Join("examples", "gate")
	listener, err := net.Listen("tcp", exampleAddress)
	if err != nil {
		if listener, err = net.Listen("tcp", net.JoinHostPort(testenv.Loopback, "0")); err != nil {
			return err
		}
		p.dir += "-" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	p.jarAddress = listener.Addr().String()
	jars := fstest.MapFS{"orders.jar": {Data: artifacttest.Jar("com.example.Orders")}}
	go http.Serve(listener, http.FileServerFS(jars)) //nolint:errcheck // It ends when the listener is closed.
	p.stops = append(p.stops, listener.Close, func() error { return os.RemoveAll(p.dir) })
	if err := errors.Join(os.RemoveAll(p.dir), os.MkdirAll(p.dir, 0o700)); err != nil {
		return err
	}
	if p.jarAddress == exampleAddress {
		return nil
	}
	return p.copyExamples()
}

func (p *playground) copyExamples() error {
	files, err := os.ReadDir(p.examples)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(p.examples, file.Name()))
		if err != nil {
			return err
		}
		text = bytes.ReplaceAll(text, []byte(exampleAddress), []byte(p.jarAddress))
		if err := os.WriteFile(filepath.Join(p.dir, file.Name()), text, 0o600); err != nil {
			return err
		}
	}
	p.examples = p.dir
	return nil
}

func (p *playground) startAPIServer() (err error) {
	if p.env, err = testenv.Start(testenv.Playground); err != nil {
		return err
	}
	p.stops = append(p.stops, p.env.Stop)
	kubectl, err := filepath.Abs(p.env.KubectlPath())
	return errors.Join(err,
		os.Symlink(kubectl, filepath.Join(p.dir, "kubectl")),
		os.Symlink(p.env.Kubeconfig, filepath.Join(p.dir, "kubeconfig")))
}

func (p *playground) startSluice(ctx context.Context, fail context.CancelCauseFunc) error {
	artifacts := filepath.Join(p.dir, "artifacts.yaml")
	if err := os.WriteFile(artifacts, []byte("allow:\n  - http://"+p.jarAddress+"/\n"), 0o600); err != nil {
		return err
	}
	logFile, err := os.Create(filepath.Join(p.dir, "sluice.log"))
	if err != nil {
		return err
	}
	defer logFile.Close()
	sluice := exec.Command(filepath.Join("bin", "sluice"), "serve", "--artifacts", artifacts,
		"--webhook-host", testenv.Loopback, "--webhook-port", strconv.Itoa(p.env.WebhookPort),
		"--health-address", "0", "--metrics-address", "0", "--certs-mode", "files", "--certs-dir", p.env.CertDir)
	sluice.Env = append(os.Environ(), "KUBECONFIG="+p.env.Kubeconfig)
	sluice.Stdout = logFile
	sluice.Stderr = logFile
	// In a process group of its own, Sluice gets no Ctrl-C from the terminal. It gets one signal, from stop.
	sluice.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := sluice.Start(); err != nil {
		return fmt.Errorf("%w; `make build` writes it", err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = sluice.Wait()
		logged, _ := os.ReadFile(logFile.Name())
		fail(fmt.Errorf("%w with %s:\n%s", errSluiceEnded, sluice.ProcessState, logged))
	}()
	p.stops = append(p.stops, func() error {
		_ = sluice.Process.Signal(syscall.SIGTERM) // It may have ended.
		<-ended
		return nil
	})
	return p.env.AwaitSluice(ctx)
}
