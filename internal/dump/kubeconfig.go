package dump

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/kubernetes/scheme"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one auth-provider that kubectl still has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// DefaultTimeout is how long one request may take, from asking for credentials to the last byte of the answer.
const DefaultTimeout = 30 * time.Second

// Server is the API server of one context in a kubeconfig.
type Server struct {
	Context string
	Timeout time.Duration
	// OnProgress, if set, is told after each page how many objects have been read, and of which resource the last were.
	OnProgress func(resource string, objects int)

	client *rest.RESTClient
	host   string
	plugin string // the command that gives credentials, if there is one
}

// NewServer finds a context as kubectl does, and sends nothing yet. An empty path stands for KUBECONFIG or
// ~/.kube/config, and an empty name for the current context. Unlike kubectl, it never falls back on a pod's
// service account or on localhost.
func NewServer(path, name string) (*Server, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil // they would write to ~/.kube
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("%s: cannot be read as a kubeconfig: %s", files, withoutPasswords(err.Error()))
	}
	s := &Server{Context: cmp.Or(name, kubeconfig.CurrentContext), Timeout: DefaultTimeout}
	if err := checkContext(kubeconfig, s.Context); err != nil {
		return nil, fmt.Errorf("%s: %w", files, err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, s.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err == nil {
		err = s.configure(config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: context %s cannot be used: %s", files, s.Context, withoutPasswords(err.Error()))
	}
	return s, nil
}

func checkContext(kubeconfig *clientcmdapi.Config, name string) error {
	const mostNamed = 10
	names := slices.Sorted(maps.Keys(kubeconfig.Contexts))
	if len(names) > mostNamed {
		names = append(names[:mostNamed], "...")
	}
	context := kubeconfig.Contexts[name]
	switch {
	case len(names) == 0:
		return errors.New("no context is defined; name a kubeconfig with --kubeconfig, or make one with `aws eks update-kubeconfig`")
	case name == "":
		return fmt.Errorf("there is no current context; give --context with one of %s", strings.Join(names, ", "))
	case context == nil:
		return fmt.Errorf("no context is named %q; give --context with one of %s", name, strings.Join(names, ", "))
	case kubeconfig.Clusters[context.Cluster] == nil || kubeconfig.Clusters[context.Cluster].Server == "":
		return fmt.Errorf("context %s names the cluster %q, for which no server is given", name, context.Cluster)
	}
	return nil
}

func (s *Server) configure(config *rest.Config) error {
	s.host = withoutPasswords(config.Host)
	if config.ExecProvider != nil {
		s.plugin = config.ExecProvider.Command
	}
	config.UserAgent = "driftsim"
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // one request at a time needs no rate limit
	transport, err := rest.TransportFor(config)
	if err != nil {
		return err
	}
	// The transport signs every request, so following a redirect would hand the token to another host.
	stay := func(*http.Request, []*http.Request) error { return errRedirected }
	s.client, err = rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: transport, CheckRedirect: stay})
	return err
}

var userInURL = regexp.MustCompile(`://[^/\s]*@`)

// withoutPasswords cuts the user and password from the URLs in a text.
func withoutPasswords(text string) string { return userInURL.ReplaceAllString(text, "://") }
