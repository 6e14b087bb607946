package spec

// CloudFault is something that goes wrong in EC2.
type CloudFault struct{}
