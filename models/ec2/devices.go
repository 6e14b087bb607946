package ec2

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"strconv"
	"strings"
	"sync"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/aws/karpenter-provider-aws/pkg/providers/instancetype"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/cluster"
)

// The limits on EBS volumes are those of github.com/kubernetes-sigs/aws-ebs-csi-driver v1.69.0 (Apache-2.0). The
// counts of EFAs and Neuron cores are from the AWS provider's reference of instance types (Apache-2.0). A type that
// is not listed has usualAttachments, and neither device.
//
//go:embed devices.csv
var devicesCSV string

const (
	usualAttachments = 27
	// plenty stands for an amount that sets no limit.
	plenty = 1 << 20
)

type devices struct{ attachments, efas, neuronCores int64 }

var devicesByType = sync.OnceValue(func() map[string]devices {
	count := func(cell string) int64 { return lo.Must(strconv.ParseInt(cmp.Or(cell, "0"), 10, 64)) }
	byType := map[string]devices{}
	for _, cells := range lo.Must(csv.NewReader(strings.NewReader(devicesCSV)).ReadAll())[1:] {
		byType[cells[0]] = devices{attachments: count(cells[1]), efas: count(cells[2]), neuronCores: count(cells[3])}
	}
	return byType
})

// addDevices adds the Neuron cores, and what the network interfaces offer.
func (t *Type) addDevices(class *awsv1.EC2NodeClass, capacity *cluster.Resources) {
	own := devicesByType()[t.Name]
	capacity[cluster.NeuronCore], capacity[cluster.EFA] = own.neuronCores, own.efas
	if interfaces := class.Spec.NetworkInterfaces; interfaces != nil {
		isEFA := func(eni *awsv1.NetworkInterface) bool { return eni.InterfaceType == awsv1.InterfaceTypeEFAOnly }
		capacity[cluster.EFA] = int64(lo.CountBy(interfaces, isEFA))
	}
	if vpc := instancetype.Limits[t.Name]; vpc != nil && vpc.IsTrunkingCompatible {
		capacity[cluster.PodENI] = int64(vpc.BranchInterface)
	}
	if amiFamilies[class.AMIFamily()].windowsBuild != "" {
		capacity[cluster.PrivateIPv4] = t.windowsAddresses()
	}
}

// windowsAddresses are the secondary addresses of one interface, which is all that Windows uses.
func (t *Type) windowsAddresses() int64 {
	if vpc := instancetype.Limits[t.Name]; vpc != nil {
		return int64(vpc.IPv4PerInterface - 1)
	}
	return 0
}

// attachments is the limit that the EBS CSI driver reports. The volumes that the node boots with come off it. So do
// further network interfaces on most Nitro types, but none is taken to be attached yet when the driver starts.
func (t *Type) attachments(class *awsv1.EC2NodeClass) int64 {
	boot := 1
	if class.AMIFamily() == awsv1.AMIFamilyBottlerocket {
		boot = 2
	}
	boot = max(boot, len(class.Spec.BlockDeviceMappings))
	return max(cmp.Or(devicesByType()[t.Name].attachments, usualAttachments)-int64(boot), 1)
}
