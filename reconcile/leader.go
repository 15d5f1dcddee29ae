package reconcile

import (
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

var errNotLeader = errors.New("this replica's lease has run out")

// leaderOnlyTransport lets only reads through once another replica may be the leader. That also stops the actions of
// a process that was paused, and has yet to notice that it has lost its lease.
type leaderOnlyTransport struct {
	next http.RoundTripper
	// isLeader is nil without leader election.
	isLeader func() bool
}

func (t leaderOnlyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || t.isLeader == nil || t.isLeader() {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errNotLeader
}

// leaderOnlyClient is like the manager's client, and writes only while this replica is the leader.
func leaderOnlyClient(mgr manager.Manager, isLeader func() bool) (client.Client, error) {
	return client.New(mgr.GetConfig(), client.Options{
		Scheme:     mgr.GetScheme(),
		Mapper:     mgr.GetRESTMapper(),
		Cache:      &client.CacheOptions{Reader: mgr.GetCache()},
		HTTPClient: &http.Client{Transport: leaderOnlyTransport{mgr.GetHTTPClient().Transport, isLeader}},
	})
}
