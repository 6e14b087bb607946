package modeltest

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/driftsim/driftsim/models/cluster"
)

// Parse reads the inside of a YAML flow mapping, such as "a: 1, b: [2]". It
// panics on an unknown field, so that a typing slip cannot pass for a default.
func Parse[T any](fields string) (value T) {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), &value); err != nil {
		panic(err)
	}
	return value
}

// Deployment has pods labelled app=name, with the given fields in their spec.
// Unless those list containers, a pod has one that requests nothing.
func Deployment(name string, replicas int, podSpec string) *cluster.Manifest {
	spec := Parse[corev1.PodSpec](podSpec)
	if spec.Containers == nil {
		spec.Containers = []corev1.Container{{Name: name}}
	}
	return &cluster.Manifest{
		Kind: cluster.Deployment, Namespace: "default", Name: name, Replicas: replicas,
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name}}, Spec: spec},
	}
}

// DaemonSet has pods like those of Deployment.
func DaemonSet(name, podSpec string) *cluster.Manifest {
	m := Deployment(name, 0, podSpec)
	m.Kind = cluster.DaemonSet
	return m
}

// Requesting is the field of a pod spec for one container with these requests.
func Requesting(requests string) string {
	return "containers: [{resources: {requests: {" + requests + "}}}]"
}

// PDB is in the default namespace, with the given fields in its spec.
func PDB(name, spec string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       Parse[policyv1.PodDisruptionBudgetSpec](spec),
	}
}
