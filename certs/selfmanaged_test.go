package certs

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestReadyOnlyOnceTrusted(t *testing.T) {
	f := newFixture(t, SelfManaged)
	replica := f.replica()
	require.Error(t, replica.Ready(nil))
	_, err := replica.GetCertificate(nil)
	require.Error(t, err)

	require.Error(t, replica.refresh(t.Context()))
	require.ErrorContains(t, replica.Ready(nil),
		"MutatingWebhookConfiguration "+f.options.WebhookConfiguration+" does not exist")

	f.registerWebhooks().after(time.Minute, replica)
	require.ErrorIs(t, replica.Ready(nil), errSettling)
	f.after(settleTime, replica)
	f.awaitAdmission(served(t, replica))
	f.requireServing(replica)
	require.NoError(t, served(t, replica).Leaf.VerifyHostname("sluice."+f.options.Namespace+".svc"))

	secret := f.secret()
	hooks := f.webhooks()
	f.after(time.Minute, replica, f.replica())
	assert.Equal(t, secret, f.secret(), "nothing is written at rest")
	assert.Equal(t, hooks, f.webhooks(), "nothing is written at rest")
}

func TestRotationKeepsEveryReplicaTrusted(t *testing.T) {
	for name, cause := range map[string]func(*fixture){
		"due":     func(f *fixture) { f.clock.Step(lifetime * 2 / 3) },
		"deleted": func(f *fixture) { require.NoError(f, f.client.Delete(f.Context(), f.secret())) },
		"corrupt": func(f *fixture) {
			secret := f.secret()
			secret.Data = map[string][]byte{"ca.crt": []byte("not PEM")}
			require.NoError(f, f.client.Update(f.Context(), secret))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, SelfManaged).registerWebhooks()
			first := f.readyReplica()
			second := f.readyReplica()
			old := served(t, first)

			cause(f)
			// The replica that gets there first has never seen the old CA.
			f.after(0, f.replica(), first)
			require.Same(t, old, served(t, first))
			f.awaitAdmission(first.state.Load().staged.certificate)
			f.requireServing(first, second)
			f.after(stagingTime-time.Second, first)
			require.Same(t, old, served(t, first), "the API server may not have the new CA yet")

			f.after(time.Second, first)
			require.NotSame(t, old, served(t, first))
			f.after(overlapTime-time.Minute, first, second)
			f.requireServing(first, second)

			f.after(time.Minute, second, first)
			require.EventuallyWithT(t, func(t *assert.CollectT) {
				assert.ErrorContains(t, f.admit(old), "unknown authority")
			}, timeout, pollInterval)
			f.requireServing(first, second)
			assert.NotContains(t, f.secret().Data, "previous.crt")
		})
	}
}

func TestExpiredCA(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replica := f.readyReplica()
	f.clock.Step(lifetime + time.Second)
	require.ErrorContains(t, replica.Ready(nil), "expired")

	f.after(0, replica)
	f.awaitAdmission(served(t, replica))
	f.requireServing(replica)
	assert.NotContains(t, f.secret().Data, "previous.crt")
}

func TestRacingReplicasAgree(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replicas := []*Source{f.replica(), f.replica(), f.replica(), f.replica()}
	for cas := 1; cas <= 2; cas++ {
		var race sync.WaitGroup
		for _, replica := range replicas {
			race.Go(func() {
				if err := replica.refresh(t.Context()); err != nil {
					assert.True(t, apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err), "%v", err)
				}
			})
		}
		race.Wait()
		f.after(0, replicas...)
		f.after(stagingTime, replicas...)
		f.awaitAdmission(served(t, replicas[0]))
		f.requireServing(replicas...)
		assert.Len(t, unexpired(f.clock.Now(), f.webhooks().endpoints()[0].CABundle), cas)
		f.clock.Step(lifetime * 2 / 3)
	}
}

func TestStaleReplicaCannotUndoARotation(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replica := f.readyReplica()
	oldBundle := f.secret().Data["ca.crt"]
	f.setBundle(nil)
	stale := f.webhooks()
	f.after(lifetime*2/3, replica)

	require.True(t, apierrors.IsConflict(stale.publish(t.Context(), f.client, oldBundle)))
	assert.Empty(t, stale.endpoints()[0].CABundle, "a write that failed is not taken for trust")
}

func TestStartRepairsTheBundle(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replica := f.readyReplica()
	certificate := served(t, replica)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- replica.Start(ctx) }()

	for _, damage := range [][]byte{nil, []byte("not PEM")} {
		require.Eventually(t, func() bool {
			return f.webhooks().publish(ctx, f.client, damage) == nil
		}, timeout, pollInterval)
		require.Eventually(t, func() bool {
			assert.NoError(t, replica.Ready(nil))
			return f.webhooks().verify(certificate, f.clock.Now()) == nil
		}, timeout, pollInterval)
	}
	stop()
	require.NoError(t, <-stopped)
	assert.Same(t, certificate, served(t, replica), "the server goes on draining")
}

func TestUnreachableAPIServerChangesNothing(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replica := f.readyReplica()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for range 2 {
		f.clock.Step(graceTime)
		require.Error(t, replica.refresh(cancelled))
	}
	f.requireServing(replica)
}

// Other versions of Sluice read and write the same Secret. This test spells the format out and must not change.
func TestSecretFormat(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	ca, err := newAuthority(f.clock.Now(), lifetime)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(ca.PrivateKey)
	require.NoError(t, err)
	original := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})
	require.NoError(t, f.client.Create(t.Context(), &corev1.Secret{ObjectMeta: f.meta("sluice"), Data: map[string][]byte{
		"ca.crt": original,
		"ca.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	}}))
	replica := f.readyReplica()
	require.NoError(t, served(t, replica).Leaf.CheckSignatureFrom(ca.Leaf))

	f.after(lifetime*2/3, replica)
	secret := f.secret()
	assert.Equal(t, corev1.SecretTypeOpaque, secret.Type)
	assert.ElementsMatch(t, []string{"ca.crt", "ca.key", "previous.crt"}, slices.Collect(maps.Keys(secret.Data)))
	assert.Equal(t, original, secret.Data["previous.crt"])
	current, err := certutil.ParseCertsPEM(secret.Data["ca.crt"])
	require.NoError(t, err)
	assert.Len(t, current, 1)
	block, _ := pem.Decode(secret.Data["ca.key"])
	_, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	require.NoError(t, err)
	for _, hook := range f.webhooks().endpoints() {
		assert.Equal(t, slices.Concat(secret.Data["ca.crt"], original), hook.CABundle)
	}
}

// readOnly is a client that cannot patch.
type readOnly struct{ client.Client }

func (readOnly) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return apierrors.NewServiceUnavailable("no writes")
}

func TestUnpublishedCAIsNeverServed(t *testing.T) {
	f := newFixture(t, SelfManaged).registerWebhooks()
	replica := f.readyReplica()
	old := served(t, replica)
	replica.provider.(*selfManaged).client = readOnly{f.client}
	for _, step := range []time.Duration{lifetime * 2 / 3, stagingTime, overlapTime} {
		f.clock.Step(step)
		require.ErrorContains(t, replica.refresh(t.Context()), "write the caBundle")
	}
	assert.Same(t, old, served(t, replica))
	assert.Contains(t, f.secret().Data, "previous.crt")
	f.requireServing(replica)
}
