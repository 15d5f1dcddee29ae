package plugin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/flink/resttls"
	"github.com/sluice-operator/sluice/internal/render"
)

const (
	loopback       = "127.0.0.1"
	connectTimeout = 20 * time.Second
)

// tunnel is a port on loopback that leads to a JobManager's REST API. It lasts as long as its context.
type tunnel struct {
	url   string
	ended <-chan error
}

// forward opens a tunnel as `kubectl port-forward` does. A local port of 0 stands for any that is free.
func (p *plugin) forward(ctx context.Context, t *target, localPort uint16) (*tunnel, error) {
	pod, port, err := p.restEndpoint(ctx, t)
	if err != nil {
		return nil, err
	}
	dialer, err := p.dialer(pod)
	if err != nil {
		return nil, err
	}
	ready := make(chan struct{})
	ports := []string{fmt.Sprintf("%d:%d", localPort, port)}
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(
		ctx, dialer, []string{loopback}, ports, ready, io.Discard, p.stderr)
	if err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-ready:
	case err := <-ended:
		return nil, cmp.Or(err, ctx.Err())
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(connectTimeout):
		return nil, fmt.Errorf("the pod %s was not reached within %s", pod, connectTimeout)
	}
	forwarded, err := forwarder.GetPorts()
	if err != nil {
		return nil, err
	}
	scheme := "http"
	if t.cluster.RESTOverTLS() {
		scheme = "https"
	}
	return &tunnel{url: fmt.Sprintf("%s://%s:%d", scheme, loopback, forwarded[0].Local), ended: ended}, nil
}

// restEndpoint picks any JobManager that runs, since a standby passes requests on to the leader.
func (p *plugin) restEndpoint(ctx context.Context, t *target) (pod string, port int32, err error) {
	if t.cluster == nil {
		return "", 0, t.noCluster
	}
	pods, err := p.pods(ctx, t.cluster.Name, string(flink.JobManager))
	if err != nil {
		return "", 0, err
	}
	i := slices.IndexFunc(pods, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && mainContainer(&pod).State.Running != nil
	})
	if i < 0 {
		return "", 0, fmt.Errorf("no JobManager of %s runs", t)
	}
	port = render.RESTPort(t.cluster)
	if t.cluster.Mode == v1beta1.ModeStandalone || !t.cluster.Config.Bool(flink.KeyHostNetwork, false) {
		return pods[i].Name, port, nil
	}
	// On the host's network, a native JobManager picks a free port, and writes it into its Service.
	var service corev1.Service
	err = p.on(p.core.Get(), "services").Name(flink.RESTServiceName(t.cluster.Name)).Do(ctx).Into(&service)
	for _, servicePort := range service.Spec.Ports {
		if servicePort.Name == "rest" {
			port = cmp.Or(servicePort.TargetPort.IntVal, port)
		}
	}
	return pods[i].Name, port, err
}

func mainContainer(pod *corev1.Pod) corev1.ContainerStatus {
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name == flink.MainContainer {
			return container
		}
	}
	return corev1.ContainerStatus{}
}

// dialer tries WebSockets and then SPDY, as kubectl does.
func (p *plugin) dialer(pod string) (httpstream.Dialer, error) {
	address := p.on(p.core.Post(), "pods").Name(pod).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(p.config)
	if err != nil {
		return nil, err
	}
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, p.config)
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	return portforward.NewFallbackDialerForStreaming(overWebSocket, overSPDY, func(error) bool { return true }), nil
}

func (p *plugin) addTLSFlags(command *cobra.Command) {
	command.Flags().StringVar(&p.stores.Dir, "rest-tls-dir", "",
		"for mutual TLS, a `folder` with ca.crt, tls.crt and tls.key, or with a truststore and a keystore (.jks or .p12)")
	command.Flags().StringVar(&p.stores.PasswordFile, "rest-tls-password-file", "", "`file` with the password of those stores")
}

// restTransport returns the transport for requests through a tunnel.
func (p *plugin) restTransport(cluster *flink.Cluster) (http.RoundTripper, error) {
	if p.stores.Dir != "" {
		return resttls.NewTransport(&p.stores), nil
	}
	if cluster != nil && cluster.RESTOverMutualTLS() {
		return nil, errors.New("the JobManager asks for a client certificate. Give one with --rest-tls-dir")
	}
	transport := rest.NewTransport()
	// The API server has authenticated the tunnel, which ends inside the pod. A certificate would prove nothing more.
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	// Flink's default cipher suite is not among Go's defaults.
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		transport.TLSClientConfig.CipherSuites = append(transport.TLSClientConfig.CipherSuites, suite.ID)
	}
	return transport, nil
}
