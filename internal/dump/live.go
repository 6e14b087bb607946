package dump

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftsim/driftsim/internal/kinds"
)

const (
	pageSize = 500 // as kubectl's
	// listTries is how often a list is begun, if the server keeps dropping it before its last page.
	listTries = 3
)

// Read lists the kinds that pass a test, in all namespaces, and returns what a dump of them would.
// Only kinds that the table marks as Dumped are ever asked for. A kind that is not installed is absent.
// One that is forbidden is an error if the answer depends on it, and otherwise among the Cluster's Warnings.
func (s *Server) Read(ctx context.Context, wanted func(kinds.Kind) bool) (*Cluster, error) {
	var all []*Object
	var forbidden []kinds.Kind
	for _, kind := range kinds.All {
		if !kind.Dumped || !wanted(kind) {
			continue
		}
		objects, err := s.listKind(ctx, kind, len(all))
		switch {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, kind)
		case err != nil:
			return nil, fmt.Errorf("context %s: cannot list %s at %s: %w", s.Context, kind.Resource, s.host, s.explain(err))
		}
		all = append(all, objects...)
	}
	cluster := gather(all)
	if err := cluster.doWithout(forbidden); err != nil {
		return nil, fmt.Errorf("context %s: %w", s.Context, err)
	}
	return cluster, nil
}

// listKind reads a kind in the first of its versions that is served. So many objects were read before it.
func (s *Server) listKind(ctx context.Context, kind kinds.Kind, before int) ([]*Object, error) {
	for _, version := range kind.Versions {
		api := schema.GroupVersion{Group: kind.Group, Version: version}
		objects, err := s.listPages(ctx, kind, api, before)
		for try := 1; try < listTries && apierrors.IsResourceExpired(err); try++ {
			objects, err = s.listPages(ctx, kind, api, before)
		}
		// The server checks permissions first, so it also forbids what it does not have.
		absent := apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && s.lacks(ctx, kind, api)
		if !absent {
			return objects, err
		}
	}
	if isBuiltIn(kind) {
		return nil, fmt.Errorf("it does not serve them in %s, as Kubernetes does; "+
			"check the server's address in the kubeconfig", kind.APIVersion())
	}
	return nil, nil
}

// isBuiltIn reports whether a kind is Kubernetes' own, and so needs no CRD.
func isBuiltIn(kind kinds.Kind) bool {
	return !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io")
}

// lacks reports whether discovery, which is open to all who are signed in, shows that a kind is not served.
func (s *Server) lacks(ctx context.Context, kind kinds.Kind, api schema.GroupVersion) bool {
	body, err := s.get(ctx, s.client.Get().AbsPath(pathOf(api)))
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	var served metav1.APIResourceList
	if json.Unmarshal(body, &served) != nil || served.GroupVersion != api.String() {
		return false
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Resource })
}

func pathOf(api schema.GroupVersion) string {
	if api.Group == "" {
		return path.Join("/api", api.Version)
	}
	return path.Join("/apis", api.Group, api.Version)
}

// listPages does without client-go's pager, which meets an expired page by asking for
// the whole list at once. That is hard on a large cluster.
func (s *Server) listPages(ctx context.Context, kind kinds.Kind, api schema.GroupVersion, before int) ([]*Object, error) {
	var objects []*Object
	next := ""
	for range (MaxObjects - before) / pageSize {
		got, err := s.getPage(ctx, kind, api, next)
		if err != nil {
			return nil, err
		}
		objects = append(objects, got.Items...)
		if s.OnProgress != nil {
			s.OnProgress(kind.Resource, before+len(objects))
		}
		next = got.Metadata.Continue
		if next == "" {
			return objects, nil
		}
	}
	return nil, fmt.Errorf("the cluster is past the limit of %d objects", MaxObjects)
}
