package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"
)

func (it item) decode(name string) (objects []*Object, err error) {
	text := it.text
	if it.yaml {
		text, err = yaml.YAMLToJSON(text)
		if err != nil {
			// Parsed again behind blank lines, the error counts lines as the file does.
			_, err = yaml.YAMLToJSON(append(bytes.Repeat([]byte("\n"), it.line-1), it.text...))
			return nil, fmt.Errorf("%s:%d: this object is not YAML (%w); give what `kubectl get -o yaml` prints, "+
				"without its warnings", name, it.line, err)
		}
	}
	return decodeJSON(text, fmt.Sprintf("%s:%d", name, it.line))
}

// decodeJSON takes an object, an array of them or a List.
func decodeJSON(text []byte, where string) (objects []*Object, err error) {
	var parsed struct {
		Object
		Items []json.RawMessage `json:"items"`
	}
	o := &parsed.Object
	o.Where = where
	switch {
	case string(text) == "null":
		return nil, nil
	case text[0] == '[':
		o.Kind, err = "List", json.Unmarshal(text, &parsed.Items)
	case text[0] == '{':
		err = json.Unmarshal(text, &parsed)
	}
	if err != nil {
		return nil, o.fault(err)
	}
	if strings.HasSuffix(o.Kind, "List") {
		for _, item := range parsed.Items {
			more, err := decodeJSON(item, where)
			if err != nil {
				return nil, err
			}
			objects = append(objects, more...)
		}
		return objects, nil
	}
	if o.Kind == "" || o.Name == "" {
		return nil, fmt.Errorf("%s: this is not a Kubernetes object with a kind and a name; "+
			"give what `kubectl get` prints with -o yaml or -o json", where)
	}
	return []*Object{o}, o.decodeCommonKinds()
}

func (o *Object) fault(err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(mistyped.Value, " ")
		err = fmt.Errorf("%s cannot be a %s", mistyped.Field, kind)
	}
	return fmt.Errorf("%s: %s: %w; give the object as kubectl prints it", o.Where, strings.TrimSuffix(o.Ref(), "/"), err)
}

// Decode reads the object's Spec or Status, if it has one, into a pointer.
func (o *Object) Decode(part json.RawMessage, into any) error {
	if part == nil {
		return nil
	}
	if err := json.Unmarshal(part, into); err != nil {
		return o.fault(err)
	}
	return nil
}

// decodeCommonKinds decodes the kinds of which a cluster has many, and lets go of what nothing reads.
func (o *Object) decodeCommonKinds() (err error) {
	o.cutMetadata()
	switch group, _, _ := strings.Cut(o.APIVersion, "/"); group + " " + o.Kind {
	case "v1 Node":
		o.node = &corev1.Node{ObjectMeta: o.ObjectMeta}
		err = errors.Join(o.Decode(o.Spec, &o.node.Spec), o.Decode(o.Status, &o.node.Status))
		o.node.Status.Images = nil
		for _, c := range o.node.Status.Conditions {
			o.saw(c.LastHeartbeatTime, c.LastTransitionTime)
		}
	case "karpenter.sh NodeClaim":
		o.claim = &karpv1.NodeClaim{ObjectMeta: o.ObjectMeta}
		err = errors.Join(o.Decode(o.Spec, &o.claim.Spec), o.Decode(o.Status, &o.claim.Status))
		for _, c := range o.claim.Status.Conditions {
			o.saw(c.LastTransitionTime, o.claim.Status.LastPodEventTime)
		}
	case "v1 Pod":
		var pod corev1.Pod
		err = errors.Join(o.Decode(o.Spec, &pod.Spec), o.Decode(o.Status, &pod.Status))
		o.keepPod(&pod)
	case "apps ReplicaSet": // most are old revisions, and only their owners matter
	default:
		return nil
	}
	o.Spec, o.Status = nil, nil
	return err
}

func (o *Object) cutMetadata() {
	o.ManagedFields, o.Finalizers = nil, nil
	maps.DeleteFunc(o.Annotations, func(key, _ string) bool { return !keepsAnnotation(key) })
	o.saw(o.CreationTimestamp)
}

// keepPod gives the object what is read of a pod's spec and status.
func (o *Object) keepPod(pod *corev1.Pod) {
	o.pod = &corev1.Pod{ObjectMeta: o.ObjectMeta, Spec: CutPod(&pod.Spec), Status: cutStatus(pod.Status)}
	o.pod.Spec.NodeName = pod.Spec.NodeName
	for _, c := range pod.Status.Conditions {
		o.saw(c.LastTransitionTime)
	}
}

func (o *Object) saw(times ...metav1.Time) {
	for _, t := range times {
		if t.After(o.latest) {
			o.latest = t.Time
		}
	}
}
