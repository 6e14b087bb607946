package dump

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// maxAnswerBytes is far above a page of real objects.
const maxAnswerBytes = 512 << 20

var (
	errRedirected = errors.New("it answers with a redirect, which is not followed; check the server's address in the kubeconfig")
	errNotAPI     = errors.New("its answer is not a Kubernetes API server's; check the server's address in the kubeconfig")
)

// get returns the body of an answer, and waits no longer than the timeout.
func (s *Server) get(parent context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(parent, s.Timeout)
	defer cancel()
	var hasCredentials atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) { hasCredentials.Store(true) }})

	// client-go waits for a credential plugin whatever the context says, so the request runs on the side.
	type answer struct {
		body []byte
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		body, err := download(traced, request)
		answered <- answer{body, err}
	}()
	select {
	case got := <-answered:
		if ctx.Err() == nil {
			return got.body, got.err
		}
	case <-ctx.Done():
	}
	switch {
	case parent.Err() != nil:
		return nil, parent.Err()
	case s.plugin != "" && !hasCredentials.Load():
		return nil, fmt.Errorf("the credential plugin %s gave nothing within %s; sign in first, or raise --request-timeout",
			s.plugin, s.Timeout)
	}
	return nil, fmt.Errorf("no whole answer came within %s; check the network or VPN, or raise --request-timeout", s.Timeout)
}

func download(ctx context.Context, request *rest.Request) ([]byte, error) {
	stream, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	body, err := io.ReadAll(io.LimitReader(stream, maxAnswerBytes))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the answer broke off (%w); try again", err)
	case len(body) == maxAnswerBytes:
		return nil, fmt.Errorf("one answer is past the limit of %d MiB", maxAnswerBytes>>20)
	}
	return body, nil
}

// explain puts the failure of a request in an operator's words. It quotes neither what a credential
// plugin printed nor a proxy's error page, since either may hold a token.
func (s *Server) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	pluginFault, pluginFailed := strings.CutPrefix(err.Error(), "getting credentials: ")
	switch {
	case apierrors.IsUnauthorized(err):
		return errors.New("it does not accept the credentials (401 Unauthorized); sign in again, " +
			"and check that kubectl works with this context")
	case isStatus && apierrors.IsUnexpectedServerError(err):
		return fmt.Errorf("it, or a proxy before it, answers with HTTP status %d", status.ErrStatus.Code)
	case isStatus:
		return fmt.Errorf("it answers with HTTP status %d: %w", status.ErrStatus.Code, err)
	case pluginFailed && strings.HasPrefix(pluginFault, "decoding stdout"):
		return fmt.Errorf("the credential plugin %s printed something other than an ExecCredential", s.plugin)
	case pluginFailed:
		firstLine, _, _ := strings.Cut(pluginFault, "\n")
		return fmt.Errorf("the credential plugin %s failed (%s); check that it is installed and that you are signed in",
			s.plugin, firstLine)
	case badCertificate:
		return fmt.Errorf("its certificate is not trusted (%w); check the kubeconfig's certificate-authority", err)
	case unreachable:
		return fmt.Errorf("it cannot be reached (%w); check the network or VPN, and that the cluster still exists", err)
	}
	return err
}
