package ec2

import (
	"sync"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
)

// ModelCache keeps each node class's Models for all the runs of one scenario. Neither changes, so nothing clears it.
type ModelCache struct {
	mutex   sync.Mutex
	byClass map[*awsv1.EC2NodeClass][]*Model
}

// ClassModels is Models for a class of the scenario. Other runs may share the list.
func (cloud *Cloud) ClassModels(class *awsv1.EC2NodeClass) []*Model {
	cache := cloud.ModelCache
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if cache.byClass == nil {
		cache.byClass = map[*awsv1.EC2NodeClass][]*Model{}
	}
	if cache.byClass[class] == nil {
		cache.byClass[class] = cloud.Models(class)
	}
	return cache.byClass[class]
}
