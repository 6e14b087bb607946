package dump

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftsim/driftsim/internal/kinds"
)

// page is one answer to a list, with its objects cut down to what is read.
type page struct {
	Kind     string          `json:"kind"`
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []*Object       `json:"items"`
}

// getPage asks for the page that a continue token names, or for the first.
func (s *Server) getPage(ctx context.Context, kind kinds.Kind, api schema.GroupVersion, token string) (*page, error) {
	request := s.client.Get().AbsPath(pathOf(api), kind.Resource).Param("limit", strconv.Itoa(pageSize))
	if token != "" {
		request.Param("continue", token)
	}
	// Pods are most of a cluster, and protobuf costs both sides a fraction of what JSON does.
	if kind.Name == "Pod" {
		request.SetHeader("Accept", runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON)
	}
	body, err := s.get(ctx, request)
	if err != nil {
		return nil, err
	}
	if kind.Name == "Pod" {
		return decodePods(body)
	}
	var got page
	if json.Unmarshal(body, &got) != nil || got.Kind != kind.Name+"List" || slices.Contains(got.Items, nil) {
		return nil, errNotAPI
	}
	for _, o := range got.Items {
		// The items of a built-in list do not say what they are.
		o.APIVersion, o.Kind, o.Where = api.String(), kind.Name, "context "+s.Context
		if err := o.decodeCommonKinds(); err != nil {
			return nil, err
		}
	}
	return &got, nil
}

func decodePods(body []byte) (*page, error) {
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	list, isList := decoded.(*corev1.PodList)
	if err != nil || !isList {
		return nil, errNotAPI
	}
	got := &page{Metadata: list.ListMeta}
	for i := range list.Items {
		pod := &list.Items[i]
		o := &Object{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: pod.ObjectMeta}
		o.cutMetadata()
		o.keepPod(pod)
		got.Items = append(got.Items, o)
	}
	return got, nil
}
