package manifest

// Request is the part of an Object that only ProvisioningRequests and their PodTemplates have.
type Request struct{}

func requestKinds() map[string]kind { return nil }
