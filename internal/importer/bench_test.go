package importer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/scenarios"
)

// largeDump is a List as kubectl prints it: 30 pods on each node, with environments, managedFields and status.
func largeDump(b *testing.B, nodes int, format string) []byte {
	var env, fields []string
	for i := range 40 {
		env = append(env, fmt.Sprintf("{name: SETTING_%d, value: https://service-%[1]d.example.com/path}", i))
		fields = append(fields, fmt.Sprintf(`'k:{"name":"SETTING_%d"}': {.: {}, "f:name": {}, "f:value": {}}`, i))
	}
	bulky := pod{
		name: "POD", node: "NODE", owner: "ReplicaSet/APP-abc", cpu: "100m, memory: 256Mi",
		labels: "app: APP, pod-template-hash: abc, app.kubernetes.io/name: APP, app.kubernetes.io/version: 1.2.3, team: shop",
		meta:   "managedFields: [{manager: kube-controller-manager, fieldsV1: {" + strings.Join(fields, ", ") + "}}]",
		container: "image: example.com/app:1, env: [" + strings.Join(env, ", ") + `], ports: [{containerPort: 80, name: http, protocol: TCP}],
 readinessProbe: {httpGet: {path: /ready, port: 80, scheme: HTTP}, periodSeconds: 10, failureThreshold: 3, successThreshold: 1, timeoutSeconds: 1}`,
		spec: `dnsPolicy: ClusterFirst, priority: 0, restartPolicy: Always, schedulerName: default-scheduler, terminationGracePeriodSeconds: 30,
 tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300},
 {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]`,
	}.String()
	status := strings.Repeat(fmt.Sprintf(`{type: Other, status: "True", lastProbeTime: null, lastTransitionTime: %q}, `, ago(time.Hour)), 4)
	bulky = strings.Replace(bulky, "conditions: [", `containerStatuses: [{name: main, ready: true, restartCount: 0, image: example.com/app:1,
 containerID: "containerd://`+strings.Repeat("f", 64)+`", state: {running: {startedAt: "`+ago(time.Hour)+`"}}}], conditions: [`+status, 1)

	printed := func(objects string) (items string) {
		for object := range strings.SplitSeq(objects, "\n---\n") {
			text, err := yaml.YAMLToJSON([]byte(object))
			require.NoError(b, err)
			if format == "yaml" {
				text, err = yaml.JSONToYAML([]byte("[" + string(text) + "]"))
			} else {
				text, err = json.MarshalIndent(json.RawMessage(text), "        ", "    ")
				text = append([]byte(",\n"), text...)
			}
			require.NoError(b, err)
			items += string(text)
		}
		return items
	}
	var items strings.Builder
	onePod, oneNode, oneApp := printed(bulky), printed(machine{name: "NODE"}.String()), printed(controller("Deployment", "APP", "replicas: 30"))
	items.WriteString(printed(pool))
	for n := range nodes {
		node := fmt.Sprint("node-", n)
		items.WriteString(strings.ReplaceAll(oneNode, "NODE", node) + strings.ReplaceAll(oneApp, "APP", fmt.Sprint("app-", n)))
		for p := range 30 {
			items.WriteString(strings.NewReplacer("POD", fmt.Sprint("pod-", n, "-", p), "NODE", node, "APP", fmt.Sprint("app-", (n+p)%nodes)).Replace(onePod))
		}
	}
	if format == "yaml" {
		return []byte("apiVersion: v1\nitems:\n" + items.String() + "kind: List\n")
	}
	return []byte(`{"items": [` + items.String()[1:] + `], "kind": "List"}`)
}

// BenchmarkImport does all that the command does. held-MB is the memory that the objects take.
func BenchmarkImport(b *testing.B) {
	for _, format := range []string{"yaml", "json"} {
		for _, nodes := range []int{100, 1000} {
			b.Run(fmt.Sprint(format, "/", nodes), func(b *testing.B) {
				path, text := b.TempDir()+"/dump", largeDump(b, nodes, format)
				require.NoError(b, os.WriteFile(path, text, 0o600))
				size := len(text)
				var cluster *dump.Cluster
				for b.Loop() {
					var err error
					cluster, err = dump.Load(b.Context(), nil, path)
					require.NoError(b, err)
					imported, err := importer.Import(cluster, importer.Options{})
					require.NoError(b, err)
					_, err = scenarios.Parse("output", imported.Text)
					require.NoError(b, err)
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				require.Len(b, cluster.Pods, 30*nodes)
				b.ReportMetric(float64(size)/1e6, "dump-MB")
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, "held-MB")
			})
		}
	}
}
