package dump_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/kinds"
)

// These tests make a stand-in server misbehave. Those of cmd/driftsim read a real one.

const token = "canary-token"

// standIn is a server, and the kubeconfig that leads to it.
type standIn struct {
	*httptest.Server
	cluster *clientcmdapi.Cluster
	user    *clientcmdapi.AuthInfo
}

func serve(t *testing.T, handler http.HandlerFunc) *standIn {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return &standIn{server, &clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: authority},
		&clientcmdapi.AuthInfo{Token: token}}
}

func (s *standIn) connect(t *testing.T) *dump.Server {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": s.cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": s.user},
		Contexts: map[string]*clientcmdapi.Context{"prod": {Cluster: "c", AuthInfo: "u"}}, CurrentContext: "prod",
	}, file))
	server, err := dump.NewServer(file, "")
	require.NoError(t, err)
	return server
}

func only(name string) func(kinds.Kind) bool {
	return func(k kinds.Kind) bool { return k.Name == name }
}

func refuse(w http.ResponseWriter, code int, reason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`, code,
		reason, message)
}

func podPage(w http.ResponseWriter, name, next string) {
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": %q}, "items": [{"metadata": {"name": %q}}]}`,
		next, name)
}

func TestAnExpiredListIsBegunAgainInPages(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "500", r.FormValue("limit"))
		switch n := requests.Add(1); {
		case n == 1:
			podPage(w, "since-deleted", "old")
		case r.FormValue("continue") == "old":
			refuse(w, http.StatusGone, "Expired", "too old")
		case r.FormValue("continue") == "":
			podPage(w, "a", "new")
		default:
			podPage(w, "b", "")
		}
	}).connect(t)
	var counts []int
	server.OnProgress = func(_ string, objects int) { counts = append(counts, objects) }
	c, err := server.Read(t.Context(), only("Pod"))
	require.NoError(t, err)
	require.Len(t, c.Pods, 2)
	assert.Equal(t, []string{"a", "b"}, []string{c.Pods[0].Name, c.Pods[1].Name})
	assert.Equal(t, []int{1, 1, 2}, counts)
}

func TestAnOlderKarpenterIsReadInItsVersion(t *testing.T) {
	c, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/karpenter.sh/v1beta1/nodepools" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"kind": "NodePoolList", "items": [{"metadata": {"name": "default"}}]}`)
	}).connect(t).Read(t.Context(), func(k kinds.Kind) bool { return strings.HasPrefix(k.Group, "karpenter.") })
	require.NoError(t, err)
	require.Len(t, c.Others, 1)
	assert.Equal(t, "karpenter.sh/v1beta1", c.Others[0].APIVersion)
}

func TestAFailingServerGivesAClearError(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	plugin := func(command string, args ...string) func(*standIn) {
		return func(s *standIn) {
			s.user = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
				APIVersion: "client.authentication.k8s.io/v1beta1", Command: command, Args: args, InteractiveMode: "Never",
			}}
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		change  func(*standIn)
		want    string
	}{
		"down":       {change: (*standIn).Close, want: "cannot be reached"},
		"unknown CA": {change: func(s *standIn) { s.cluster.CertificateAuthorityData = nil }, want: "certificate is not trusted"},
		"password in the address": {
			change: func(s *standIn) {
				s.cluster.Server = strings.Replace(s.URL, "://", "://me:"+token+"@", 1)
				s.Close()
			},
			want: "cannot be reached",
		},
		"silent": {handler: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, want: "within 500ms"},
		"hangs in the body": {handler: func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, `{"kind": "PodList", "items": [`)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, want: "no whole answer came within 500ms"},
		"breaks off": {handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, `{"kind": "PodList", "items": [`)
		}, want: "broke off"},
		"401": {handler: func(w http.ResponseWriter, _ *http.Request) { refuse(w, 401, "Unauthorized", token) },
			want: "401 Unauthorized"},
		"500": {handler: func(w http.ResponseWriter, _ *http.Request) { refuse(w, 500, "", "webhook failed") },
			want: "500: webhook failed"},
		"always expired": {handler: func(w http.ResponseWriter, _ *http.Request) { refuse(w, 410, "Expired", "too old") },
			want: "410: too old"},
		"a proxy's page": {handler: func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
		}, want: "HTTP status 502"},
		"a sign-in page": {handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
			want: "not a Kubernetes API"},
		"other JSON":   {handler: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }, want: "not a Kubernetes API"},
		"a wrong path": {handler: http.NotFound, want: "does not serve them in v1"},
		"endless":      {handler: func(w http.ResponseWriter, _ *http.Request) { podPage(w, "a", "more") }, want: "past the limit"},
		"a redirect": {handler: func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		}, want: "redirect"},
		"plugin missing":   {change: plugin("driftsim-no-such-plugin"), want: "driftsim-no-such-plugin not found"},
		"plugin fails":     {change: plugin("sh", "-c", "exit 7", token), want: "exit code 7"},
		"plugin misprints": {change: plugin("echo", `{"token": "`+token+`"`), want: "other than an ExecCredential"},
		"plugin hangs":     {change: plugin("sleep", "2"), want: "plugin sleep gave nothing within 500ms"},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, c.handler)
			if c.change != nil {
				c.change(s)
			}
			server := s.connect(t)
			if strings.Contains(c.want, "within") {
				server.Timeout = 500 * time.Millisecond
			}
			_, err := server.Read(t.Context(), only("Pod"))
			require.ErrorContains(t, err, c.want)
			assert.ErrorContains(t, err, "context prod: cannot list pods at "+s.URL)
			assert.NotContains(t, err.Error(), token)
		})
	}
}

func TestAnInterruptedReadSaysSo(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}).connect(t).Read(ctx, only("Pod"))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAKubeconfigThatNamesNoServerIsRefused(t *testing.T) {
	const contexts = "contexts: [{name: a, context: {cluster: c}}, {name: b, context: {cluster: c}}]\n"
	for text, want := range map[string]string{
		"":                              "no context is defined",
		contexts:                        "no current context; give --context with one of a, b",
		contexts + "current-context: x": `no context is named "x"`,
		contexts + "current-context: a": "no server is given",
		"users: [{name: u, user: {token: " + token + "]": "cannot be read as a kubeconfig",
		token: "cannot be read as a kubeconfig",
	} {
		file := filepath.Join(t.TempDir(), "kubeconfig")
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		_, err := dump.NewServer(file, "")
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, file)
		assert.NotContains(t, err.Error(), token)
	}
}

func TestAForbiddenKindIsRefusedOnlyIfTheAnswerDependsOnIt(t *testing.T) {
	ownedBy := func(kind string) string {
		return `{"metadata": {"name": "a", "ownerReferences": [{"kind": "` + kind + `", "name": "o", "controller": true}]}}`
	}
	const (
		barePod = `{"metadata": {"name": "a"}}`
		claims  = `{"metadata": {"name": "a"}, "spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "c"}}]}}`
		selects = `{"metadata": {"name": "a"}, "spec": {"affinity": {"podAntiAffinity":
			{"requiredDuringSchedulingIgnoredDuringExecution": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}]}}}}`
		pool = `{"metadata": {"name": "p"}, "spec": {"template": {"spec": {"nodeClassRef": {"name": "c"}}}}}`
	)
	for _, c := range []struct {
		forbidden string
		items     map[string]string // by resource
		refused   bool
	}{
		{"nodes", nil, true}, {"pods", nil, true}, {"poddisruptionbudgets", nil, true}, {"nodepools", nil, true},
		{"nodeclaims", map[string]string{"nodes": `{"metadata": {"name": "n", "labels": {"karpenter.sh/nodepool": "p"}}}`}, true},
		{"nodeclaims", map[string]string{"nodes": `{"metadata": {"name": "n"}}`}, false},
		{"ec2nodeclasses", map[string]string{"nodepools": pool}, true},
		{"nodeclasses", map[string]string{"nodepools": pool}, false},
		{"persistentvolumes", map[string]string{"pods": claims}, true},
		{"persistentvolumes", map[string]string{"pods": barePod}, false},
		{"namespaces", map[string]string{"pods": selects}, true},
		{"namespaces", map[string]string{"pods": barePod}, false},
		{"rollouts", map[string]string{"pods": ownedBy("ReplicaSet"),
			"replicasets": strings.Replace(ownedBy("Rollout"), `"a"`, `"o"`, 1)}, true},
		{"rollouts", map[string]string{"pods": ownedBy("StatefulSet")}, false},
		{"statefulsets", map[string]string{"pods": ownedBy("StatefulSet")}, true},
		{"horizontalpodautoscalers", map[string]string{"pods": ownedBy("StatefulSet")}, true},
		{"horizontalpodautoscalers", map[string]string{"pods": ownedBy("DaemonSet")}, false},
		{"cronjobs", map[string]string{"pods": ownedBy("Job"), "jobs": strings.Replace(ownedBy("CronJob"), `"a"`, `"o"`, 1)}, false},
		{"limitranges", map[string]string{"pods": barePod}, false},
	} {
		got, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
			kind, isList := kinds.Typed(path.Base(r.URL.Path))
			if !isList || kind.Resource == c.forbidden {
				refuse(w, http.StatusForbidden, "Forbidden", "no")
				return
			}
			fmt.Fprintf(w, `{"apiVersion": %q, "kind": "%sList", "items": [%s]}`, kind.APIVersion(), kind.Name, c.items[kind.Resource])
		}).connect(t).Read(t.Context(), func(kinds.Kind) bool { return true })
		kind, _ := kinds.Typed(c.forbidden)
		permission := fmt.Sprintf("list %s in API group %q", kind.Resource, kind.Group)
		if c.refused {
			assert.ErrorContains(t, err, permission)
			continue
		}
		require.NoError(t, err)
		assert.Contains(t, strings.Join(got.Warnings, "\n"), permission)
	}
}

func TestTheClusterRoleGrantsJustWhatIsRead(t *testing.T) {
	text, err := os.ReadFile("../../deploy/clusterrole.yaml")
	require.NoError(t, err)
	var role rbacv1.ClusterRole
	require.NoError(t, yaml.UnmarshalStrict(text, &role))
	var granted []string
	wanted := []string{"events."} // explain reads them
	for _, rule := range role.Rules {
		require.Equal(t, []string{"list"}, rule.Verbs)
		require.Len(t, rule.APIGroups, 1)
		for _, resource := range rule.Resources {
			granted = append(granted, resource+"."+rule.APIGroups[0])
		}
	}
	for _, kind := range kinds.All {
		if kind.Dumped {
			wanted = append(wanted, kind.Resource+"."+kind.Group)
		}
	}
	assert.ElementsMatch(t, wanted, granted)
	assert.NotContains(t, granted, "secrets.")
	assert.NotContains(t, granted, "configmaps.")
}
