package podspec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/internal/podspec"
	"github.com/sluice-operator/sluice/internal/testenv"
)

const plain = `containers: [{name: a, image: a}], `

func container(fields string) string {
	return `volumes: [{name: v}, {name: w}], containers: [{name: a, image: a, ` + fields + `}]`
}

func variable(fields string) string { return container(`env: [{name: A, ` + fields + `}]`) }
func mount(fields string) string    { return container(`volumeMounts: [{name: v, ` + fields + `}]`) }
func probe(fields string) string    { return container(`livenessProbe: {` + fields + `}`) }
func volume(fields string) string   { return plain + `volumes: [{` + fields + `}]` }

func nodeMatch(fields string) string {
	return plain + `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ` +
		`{nodeSelectorTerms: [{matchExpressions: [{key: a, ` + fields + `}]}]}}}`
}

func avoid(fields string) string {
	return plain + `affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{` + fields + `}]}}`
}

// pairs holds pods that Kubernetes refuses, each with a similar one that it accepts.
var pairs = [][2]string{
	{`containers: [{name: Log_Shipper, image: a}]`, `containers: [{name: 1-log, image: a}]`},
	{container(`imagePullPolicy: always`), container(`imagePullPolicy: Always`)},
	{mount(`mountPath: /a}, {name: w, mountPath: /a`), mount(`mountPath: /a}, {name: w, mountPath: /a/`)},
	{mount(`subPath: a`), mount(`mountPath: relative`)},
	{mount(`mountPath: /a, subPath: /a`), mount(`mountPath: /a, subPath: a..b`)},
	{mount(`mountPath: /a, subPathExpr: ../a`), mount(`mountPath: /a, subPathExpr: a`)},
	{mount(`mountPath: /a, subPath: a, subPathExpr: a`), mount(`mountPath: /a, subPath: a`)},
	{container(`ports: [{name: a}]`), container(`ports: [{containerPort: 65535}]`)},
	{
		container(`ports: [{name: prometheus-metrics, containerPort: 1}]`),
		container(`ports: [{name: prometheus-port, containerPort: 1}]`),
	},
	{
		container(`ports: [{name: a, containerPort: 1}, {name: a, containerPort: 2}]`),
		container(`ports: [{containerPort: 1}, {containerPort: 2}]`),
	},
	{container(`ports: [{containerPort: 1, protocol: tcp}]`), container(`ports: [{containerPort: 1, protocol: UDP}]`)},
	{container(`env: [{name: A=b}]`), container(`env: [{name: 1 a.b}]`)},
	{
		variable(`value: a, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}`),
		variable(`value: "", valueFrom: {fieldRef: {fieldPath: spec.nodeName}}`),
	},
	{variable(`valueFrom: {}`), variable(`value: ""`)},
	{variable(`valueFrom: {secretKeyRef: {name: a}}`), variable(`valueFrom: {secretKeyRef: {name: a, key: a}}`)},
	{
		variable(`valueFrom: {fieldRef: {fieldPath: metadata.labels.app}}`),
		variable(`valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}`),
	},
	{container(`envFrom: [{prefix: A}]`), container(`envFrom: [{secretRef: {name: a}}]`)},
	{container(`resources: {requests: {cpu: 2}, limits: {cpu: 1}}`), container(`resources: {requests: {cpu: 2}}`)},
	{container(`resources: {limits: {gpu: 1}}`), container(`resources: {limits: {example.com/gpu: 1}}`)},
	{
		container(`securityContext: {privileged: true, allowPrivilegeEscalation: false}`),
		container(`securityContext: {allowPrivilegeEscalation: false}`),
	},
	{probe(`periodSeconds: 1`), probe(`exec: {command: [a]}`)},
	{probe(`tcpSocket: {port: "8081"}`), probe(`tcpSocket: {port: rest}`)},
	{
		probe(`tcpSocket: {port: 1}, successThreshold: 2`),
		container(`readinessProbe: {tcpSocket: {port: 1}, successThreshold: 2}`),
	},
	{probe(`httpGet: {port: 1, scheme: http}`), probe(`httpGet: {port: 1, scheme: HTTPS}`)},
	{
		plain + `initContainers: [{name: b, image: a, startupProbe: {grpc: {port: 1}}}]`,
		plain + `initContainers: [{name: b, image: a, startupProbe: {grpc: {port: 1}}, restartPolicy: Always}]`,
	},
	{volume(`name: my.data`), volume(`name: my-data`)},
	{volume(`name: v, configMap: {}`), volume(`name: v, configMap: {name: a}`)},
	{volume(`name: v, secret: {}`), volume(`name: v, secret: {secretName: a}`)},
	{volume(`name: v, persistentVolumeClaim: {}`), volume(`name: v, persistentVolumeClaim: {claimName: a}`)},
	{volume(`name: v, hostPath: {}`), volume(`name: v, hostPath: {path: /a, type: ""}`)},
	{volume(`name: v, hostPath: {path: /a, type: Dir}`), volume(`name: v, hostPath: {path: /a, type: Directory}`)},
	{volume(`name: v, ephemeral: {}`), volume(`name: v, emptyDir: {}`)},
	{plain + `dnsPolicy: None`, plain + `dnsPolicy: None, dnsConfig: {nameservers: [127.0.0.1]}`},
	{plain + `hostAliases: [{ip: kafka, hostnames: [a]}]`, plain + `hostAliases: [{ip: "::1", hostnames: [a]}]`},
	{plain + `nodeSelector: {pool: a b}`, plain + `nodeSelector: {example.com/pool: ""}`},
	{plain + `tolerations: [{key: a, operator: Exists, value: a}]`, plain + `tolerations: [{operator: Exists}]`},
	{
		plain + `topologySpreadConstraints: [{maxSkew: 1, topologyKey: a}]`,
		plain + `topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: ScheduleAnyway}]`,
	},
	{nodeMatch(`operator: Equals, values: [a]`), nodeMatch(`operator: In, values: [a]`)},
	{nodeMatch(`operator: In`), nodeMatch(`operator: Exists`)},
	{avoid(`podAffinityTerm: {topologyKey: a}`), avoid(`weight: 100, podAffinityTerm: {topologyKey: a}`)},
	{avoid(`weight: 1, podAffinityTerm: {}`), avoid(`weight: 1, podAffinityTerm: {topologyKey: a}`)},
}

func TestFaultsAgreeWithTheAPIServer(t *testing.T) {
	env := testenv.New(t, testenv.Nothing)
	for _, pair := range pairs {
		for i, spec := range pair {
			isWrong := i == 0
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "tried"}}
			require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec), spec)
			faults := podspec.Faults(&pod.Spec)
			err := env.Client.Create(t.Context(), pod, client.DryRunAll)
			if isWrong {
				assert.Len(t, faults, 1, spec)
				assert.True(t, apierrors.IsInvalid(err), "%s: %v", spec, err)
			} else {
				assert.Empty(t, faults, spec)
				assert.NoError(t, err, spec)
			}
		}
	}
}
