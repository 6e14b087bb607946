package scenarios_test

import (
	"fmt"
	"log"

	"github.com/driftsim/driftsim/scenarios"
)

func Example() {
	s, err := scenarios.Parse("cluster.yaml", []byte(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  replicas: 12
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers: [{name: app, resources: {requests: {cpu: 1}}}]
`))
	if err != nil {
		log.Fatal(err)
	}
	larger, err := s.With("deployment/checkout:spec.replicas=40", "karpenter.budget=25%")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Describe())
	fmt.Println(larger.Describe())

	_, err = s.With("karpenter.pacing=windw")
	fmt.Println(err)
	// Output:
	// 1 NodePool, 1 Deployment with 12 pods, 1 event
	// 1 NodePool, 1 Deployment with 40 pods, 1 event
	// setting karpenter.pacing=windw: karpenter.pacing: "windw" is not known; did you mean window?
}
