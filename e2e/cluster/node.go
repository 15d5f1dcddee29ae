//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const startTimeout = 5 * time.Minute

// The node starts its components in stages, each once the one before it answers.
var stages = []struct {
	components []string
	ready      string
}{
	{
		components: []string{
			"etcd --data-dir=etcd --unsafe-no-fsync",
			"containerd --config=containerd.toml",
			`kube-apiserver --etcd-servers=http://127.0.0.1:2379 --service-cluster-ip-range=10.96.0.0/16
				--tls-cert-file=server.crt --tls-private-key-file=server.key --token-auth-file=tokens.csv
				--service-account-key-file=server.key --service-account-signing-key-file=server.key
				--service-account-issuer=https://kubernetes.default.svc --authorization-mode=RBAC
				--enable-admission-plugins=OwnerReferencesPermissionEnforcement
				--kubelet-preferred-address-types=Hostname --advertise-address=` + nodeIP,
		},
		ready: "kubectl --kubeconfig=kubeconfig get --raw /readyz",
	},
	{
		components: []string{
			// The long grace period keeps a busy machine from looking like a lost node.
			`kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0
				--service-account-private-key-file=server.key --root-ca-file=server.crt
				--use-service-account-credentials --node-monitor-grace-period=10m`,
			"kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0",
			"kubelet --kubeconfig=kubeconfig --config=kubelet.yaml --node-ip=" + nodeIP,
			// The zeros leave the machine's connection tracking as it is.
			`kube-proxy --kubeconfig=kubeconfig --cluster-cidr=10.244.0.0/24 --oom-score-adj=0
				--conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0`,
			"coredns -conf Corefile",
		},
		ready: "kubectl --kubeconfig=kubeconfig wait --for=condition=Ready node/" + nodeName,
	},
	{ready: "kubectl --kubeconfig=kubeconfig get serviceaccount default"},
}

// runNode is PID 1 of the cluster. It returns only if the cluster cannot start.
func runNode() error {
	if err := isolate(); err != nil {
		return err
	}
	if err := errors.Join(writeConfigs(), runAll("mount --bind hosts /etc/hosts"), startRelay()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	components := map[int]string{}
	for _, stage := range stages {
		for _, command := range stage.components {
			component, err := startComponent(strings.Fields(command))
			if err != nil {
				return err
			}
			components[component.Process.Pid] = component.Args[0]
		}
		var last error
		err := wait.PollUntilContextCancel(ctx, time.Second, false, func(context.Context) (bool, error) {
			last = runAll(stage.ready)
			return last == nil, reap(components, syscall.WNOHANG)
		})
		if err != nil {
			return errors.Join(err, last)
		}
	}
	fmt.Println("ready")
	for {
		// The cluster stays up without a component, so that its log can still be read.
		if err := reap(components, 0); err != nil {
			log.Print(err)
		}
	}
}

func startComponent(args []string) (*exec.Cmd, error) {
	output, err := os.Create(filepath.Join(LogDir, args[0]+".log"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	component := exec.Command(args[0], args[1:]...)
	component.Stdout = output
	component.Stderr = output
	return component, component.Start()
}

// reap collects one ended process, as PID 1 must, and reports it if it was a component.
func reap(components map[int]string, options int) error {
	var status syscall.WaitStatus
	pid, _ := syscall.Wait4(-1, &status, options, nil)
	if name, ok := components[pid]; ok {
		return fmt.Errorf("%s ended with status %d", name, status.ExitStatus())
	}
	return nil
}

func startRelay() error {
	listener, err := net.Listen("tcp", RelayAddress)
	if err != nil {
		return err
	}
	relay := &httputil.ReverseProxy{
		FlushInterval: -1,
		Transport:     &http.Transport{DisableCompression: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			port, path, _ := strings.Cut(strings.TrimPrefix(r.In.URL.Path, "/"), "/")
			r.Out.URL.Scheme = "http"
			r.Out.URL.Host = net.JoinHostPort("127.0.0.1", port)
			r.Out.URL.Path = "/" + path
		},
	}
	go func() { log.Print(http.Serve(listener, relay)) }()
	return nil
}
