package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// store writes an object straight into etcd, as the API server would have. That is many times faster than creating it.
func (s *apiServer) store(b *testing.B, resource string, object client.Object) {
	kind, err := s.client.GroupVersionKindFor(object)
	require.NoError(b, err)
	object.GetObjectKind().SetGroupVersionKind(kind)
	object.SetResourceVersion("")
	var value bytes.Buffer
	require.NoError(b, protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(object, &value))
	key := filepath.Join("/registry", resource, object.GetNamespace(), object.GetName())
	put, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": value.Bytes()})
	require.NoError(b, err)
	response, err := http.Post(s.ControlPlane.Etcd.URL.JoinPath("v3/kv/put").String(), "application/json", bytes.NewReader(put))
	require.NoError(b, err)
	var answer json.RawMessage
	require.NoError(b, json.NewDecoder(response.Body).Decode(&answer))
	require.NoError(b, response.Body.Close())
	require.Equal(b, http.StatusOK, response.StatusCode, string(answer))
}

// grow copies the small cluster's objects into so many nodes and Deployments, with 20 pods on each.
func (s *apiServer) grow(b *testing.B, nodes int) {
	node, deployment, set, pod := &corev1.Node{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}
	for name, object := range map[string]client.Object{"a": node, "web": deployment, "web-1": set, "web-1-a": pod} {
		require.NoError(b, s.client.Get(b.Context(), client.ObjectKey{Namespace: "shop", Name: name}, object))
	}
	// The pod is made again with a real one's bulk, so that the server gives it managedFields to match.
	status := pod.Status
	require.NoError(b, s.client.Delete(b.Context(), pod, client.GracePeriodSeconds(0)))
	pod.ResourceVersion, pod.ManagedFields, pod.Spec.Containers[0].Resources.Requests = "", nil, nil
	for i := range 40 {
		setting := corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprintf("https://service-%d.example.com/path", i)}
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, setting)
	}
	require.NoError(b, s.client.Create(b.Context(), pod))
	status.QOSClass = pod.Status.QOSClass
	pod.Status = status
	require.NoError(b, s.client.Status().Update(b.Context(), pod))

	deployment.Spec.Replicas = new(int32(20))
	for n := range nodes {
		app := fmt.Sprint("app-", n)
		node.Name, deployment.Name, set.Name = fmt.Sprint("node-", n), app, app+"-1"
		set.OwnerReferences[0].Name, pod.OwnerReferences[0].Name = app, set.Name
		pod.Labels["app"], deployment.Spec.Selector.MatchLabels["app"], deployment.Spec.Template.Labels["app"] = app, app, app
		s.store(b, "minions", node)
		s.store(b, "deployments", deployment)
		s.store(b, "replicasets", set)
		for p := range 20 {
			pod.Name, pod.Spec.NodeName = fmt.Sprint(set.Name, "-", p), fmt.Sprint("node-", (n+p)%nodes)
			s.store(b, "pods", pod)
		}
	}
}

// BenchmarkLiveImport imports 1,000 nodes and 20,000 pods from a real API server, and from its kubectl dump.
// The program runs as a process of its own, so that its CPU time and peak memory can be told.
func BenchmarkLiveImport(b *testing.B) {
	s := startAPIServer(b)
	s.load(b, liveCluster)
	s.grow(b, 1000)
	program := filepath.Join(b.TempDir(), "driftsim")
	require.NoError(b, exec.Command("go", "build", "-o", program, ".").Run())
	saved := s.dump(b, "yaml")
	var outputs [][]byte
	for _, source := range [][2]string{{"dump", saved}, {"live", "--kubeconfig=" + s.kubeconfig}} {
		b.Run(source[0], func(b *testing.B) {
			var command *exec.Cmd
			for b.Loop() {
				command = exec.Command(program, "import", source[1])
				output, err := command.Output()
				require.NoError(b, err)
				outputs = append(outputs, output)
			}
			state := command.ProcessState
			b.ReportMetric(float64(state.UserTime()+state.SystemTime())/float64(time.Second), "cpu-s")
			b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
		})
	}
	require.True(b, bytes.Equal(outputs[0], outputs[len(outputs)-1]), "the two imports differ")
}
