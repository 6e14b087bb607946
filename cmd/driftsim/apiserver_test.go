package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	awsapis "github.com/aws/karpenter-provider-aws/pkg/apis"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/driftsim/driftsim/internal/kinds"
)

// assetsVariable names the folder that holds kube-apiserver, etcd and kubectl. The name is envtest's.
const assetsVariable = "KUBEBUILDER_ASSETS"

// users are in the server's token file. Only admin has any permission at first.
var users = []string{"admin", "reader", "limited"}

func tokenOf(user string) string { return user + "-" + secret }

// apiServer is a real kube-apiserver and etcd on loopback, with Karpenter's CRDs and no controllers.
type apiServer struct {
	*envtest.Environment
	client client.Client
	// kubeconfig has a context for each user, named after it. The current one is reader's.
	kubeconfig, auditLog string
}

// startAPIServer skips the test only if the variable is unset. If it is set, the programs must be there.
func startAPIServer(t testing.TB) *apiServer {
	t.Helper()
	if os.Getenv(assetsVariable) == "" {
		t.Skipf("no real API server is tested: set %s to a folder with kube-apiserver, etcd and kubectl, as .ci/run does", assetsVariable)
	}
	folder := t.TempDir()
	write := func(name, text string) string {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return filepath.Join(folder, name)
	}
	s := &apiServer{
		Environment: &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 3 * time.Minute},
		kubeconfig:  filepath.Join(folder, "kubeconfig"), auditLog: filepath.Join(folder, "audit.log"),
	}
	s.CRDInstallOptions.MaxTime = time.Minute
	for _, crd := range awsapis.CRDs {
		s.CRDs = append(s.CRDs, crd.DeepCopy())
	}
	tokens := tokenOf("admin") + ",admin,admin,system:masters\n" + tokenOf("reader") + ",reader,reader\n" + tokenOf("limited") +
		",limited,limited\n"
	const auditPolicy = "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [ResponseComplete]\nrules: [{level: Metadata, " +
		"users: [reader]}]"
	s.ControlPlane.GetAPIServer().Configure().
		Set("token-auth-file", write("tokens.csv", tokens)).
		Set("audit-policy-file", write("audit.yaml", auditPolicy)).Set("audit-log-path", s.auditLog).
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition") // no controller would follow these up
	ctrllog.SetLogger(logr.Discard()) // envtest prints a stack trace if none is set
	config, err := s.Start()
	t.Cleanup(func() { _ = s.Stop() })
	require.NoError(t, err)
	s.client, err = client.New(config, client.Options{})
	require.NoError(t, err)

	kubeconfig := clientcmdapi.NewConfig()
	kubeconfig.Clusters["test"] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
	for _, user := range users {
		// As on EKS, a program gives the token.
		credential := `{"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential", "status": {"token": "` +
			tokenOf(user) + `"}}`
		kubeconfig.AuthInfos[user] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "echo", Args: []string{credential},
		}}
		kubeconfig.Contexts[user] = &clientcmdapi.Context{Cluster: "test", AuthInfo: user, Namespace: "elsewhere"}
	}
	kubeconfig.AuthInfos["stranger"] = &clientcmdapi.AuthInfo{Token: tokenOf("stranger")}
	kubeconfig.Contexts["stranger"] = &clientcmdapi.Context{Cluster: "test", AuthInfo: "stranger"}
	kubeconfig.CurrentContext = "reader"
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, s.kubeconfig))

	s.load(t, filepath.Join(repository, "deploy/clusterrole.yaml"))
	s.kubectl(t, io.Discard, "create", "clusterrolebinding", "driftsim", "--clusterrole", "driftsim", "--user", "reader")
	s.awaitPermission(t, "reader", "pods")
	return s
}

func (s *apiServer) kubectlCommand(args ...string) *exec.Cmd {
	common := []string{"--kubeconfig", s.kubeconfig, "--context", "admin", "--cache-dir",
		filepath.Join(filepath.Dir(s.kubeconfig), "cache")}
	return exec.Command(filepath.Join(os.Getenv(assetsVariable), "kubectl"), append(common, args...)...)
}

func (s *apiServer) kubectl(t testing.TB, stdout io.Writer, args ...string) {
	t.Helper()
	var stderr strings.Builder
	command := s.kubectlCommand(args...)
	command.Stdout, command.Stderr = stdout, &stderr
	err := command.Run()
	require.NoError(t, err, stderr.String())
}

// awaitPermission waits for the authorizer, which learns of a new binding a moment late.
func (s *apiServer) awaitPermission(t testing.TB, user, resource string) {
	t.Helper()
	allowed := func() bool {
		return s.kubectlCommand("auth", "can-i", "list", resource, "-A", "--as", user).Run() == nil
	}
	require.Eventually(t, allowed, time.Minute, 100*time.Millisecond)
}

// load creates the objects of a file, with their status.
func (s *apiServer) load(t testing.TB, path string) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	documents := utilyaml.NewYAMLOrJSONDecoder(file, 4096)
	for {
		var document unstructured.Unstructured
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		if !document.IsList() {
			require.NoError(t, s.create(t, &document))
			continue
		}
		require.NoError(t,
			document.EachListItem(func(item runtime.Object) error { return s.create(t, item.(*unstructured.Unstructured)) }))
	}
}

func (s *apiServer) create(t testing.TB, object *unstructured.Unstructured) error {
	status, hasStatus := object.Object["status"]
	object.SetResourceVersion("")
	if err := s.client.Create(t.Context(), object); err != nil || !hasStatus {
		return err
	}
	object.Object["status"] = status
	return s.client.Status().Update(t.Context(), object)
}

// dump saves what kubectl prints of the kinds that an import reads and the server has.
func (s *apiServer) dump(t testing.TB, format string) string {
	t.Helper()
	var served strings.Builder
	s.kubectl(t, &served, "api-resources", "-o", "name")
	var resources []string
	for _, kind := range kinds.All {
		name := strings.TrimSuffix(kind.Resource+"."+kind.Group, ".")
		if kind.Dumped && slices.Contains(strings.Fields(served.String()), name) {
			resources = append(resources, name)
		}
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "reader."+format)) // a scenario is named after its file or context
	require.NoError(t, err)
	defer file.Close()
	s.kubectl(t, file, "get", strings.Join(resources, ","), "-A", "-o", format)
	return file.Name()
}

// request is a line of the audit log.
type request struct {
	Verb, RequestURI string
	ObjectRef        struct{ Resource string }
}

// requests are all that reader has made.
func (s *apiServer) requests(t *testing.T) (requests []request) {
	t.Helper()
	for line := range strings.Lines(read(t, s.auditLog)) {
		var r request
		require.NoError(t, json.Unmarshal([]byte(line), &r))
		requests = append(requests, r)
	}
	return requests
}
