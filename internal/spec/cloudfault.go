package spec

import "github.com/driftsim/driftsim/models/ec2"

// CloudFault is something that goes wrong in EC2. One of its fields is set.
type CloudFault struct {
	Begin, End *ec2.Incident
	Interrupt  *Selection
	// Defect is that of the AMI which the event's Cloud releases.
	Defect ec2.Defect
}
