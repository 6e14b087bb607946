package schema

import "github.com/driftsim/driftsim/models/ec2"

func zone(about string) node         { return text("One of cloud.zones, by name or ID. "+about, "us-east-1a") }
func instanceType(about string) node { return text(about, "m5.xlarge") }
func capacityType(about string) node { return oneOf(about, "on-demand", "spot") }
func price(about string) node        { return number(about+" In US dollars an hour.", 0, 1e6) }

func cloud() node {
	steps := fields{
		"register":  distribution("From the launch until the Node exists."),
		"ready":     distribution("From the Node's creation until it is Ready."),
		"terminate": distribution("From the request to terminate until the instance is gone."),
	}
	return object("EC2 and the nodes' boot.", fields{
		"zones": list("The availability zones. Default: those that the manifests name, or three of us-east-1.", namedZone()),
		"latency": object("How long each step of a node's life takes.", steps.and(fields{
			"launch": distribution("From the NodeClaim's creation until the instance is launched."),
			"detach": distribution("From a pod's end until its volumes are detached."),
		})),
		"latencyOverrides": list("Other latencies for some nodes. Later entries win.", object("Give at least one selector and one step.", steps.and(fields{
			"amiFamily":      oneOf("Selects by the EC2NodeClass's AMI family.", "AL2", "AL2023", "Bottlerocket", "Custom", "Windows2019", "Windows2022", "Windows2025"),
			"instanceFamily": text("Selects by instance family.", "m5"),
			"instanceType":   instanceType("Selects by instance type."),
		}))),
		"spotDiscount": percentage("Taken off the on-demand price."),
		"prices":       prices(),
		"instanceTypes": list("Types that replace the EC2 catalogue.", object("An on-demand, amd64 type.", fields{
			"name":    text("Its name.", "c4"),
			"cpu":     quantity("Allocatable CPU."),
			"memory":  quantity("Allocatable memory."),
			"storage": quantity("Allocatable ephemeral storage."),
			"pods":    whole("The most pods on a node.", 1, 10_000),
			"price":   price("Its price."),
		}, "name", "cpu", "memory", "price")),
		"startupTaints": list("When startup taints are removed. Default: as the node becomes Ready.", startupTaint()),
		"spotInterruptions": object("The standing risk to spot instances. Default: none.", fields{
			"share": percentage("The chance that an instance is interrupted within `per`."),
			"per":   duration("The span that the chance is for."),
		}, "share", "per"),
		"quotas": quotas(),
		"createFleetLimit": object("The account's token bucket for CreateFleet.", fields{
			"burst":     whole("The bucket's size.", 1, 100_000),
			"perSecond": number("The calls that it regains each second.", 0.001, 100_000),
		}),
	})
}

func prices() node {
	entry := object("A price, or {onDemand, spot}.", fields{
		"onDemand": price("The on-demand price."),
		"spot":     price("The spot price, in place of spotDiscount."),
	}, "onDemand")
	entry.Type, entry.Minimum = append(entry.Type, "number"), new(0.0)
	return mapping("US dollars an hour by instance type, such as {m6i.large: 0.115}.", entry)
}

func startupTaint() node {
	after := distribution("Counted from the node's Ready, or never.")
	after.Pattern += "|^[Nn]ever$"
	after.Examples = append(after.Examples, "never")
	return object("", fields{"key": text("The key of a NodePool's startup taint."), "removeAfter": after}, "key", "removeAfter")
}

func quotas() node {
	groups := fields{}
	for _, group := range ec2.QuotaGroups {
		groups[group] = whole("The vCPUs that may run in this group of instance families.", 0, 10_000_000)
	}
	return object("The account's vCPU quotas. Default: none.", fields{
		"on-demand": object("Quotas for on-demand instances.", groups),
		"spot":      object("Quotas for spot instances.", groups),
	})
}

func namedZone() node {
	pair := object("", fields{"name": text("Its name.", "us-east-1a"), "id": text("Its ID in your account.", "use1-az4")}, "name", "id")
	n := text("A zone's name, its ID, or {name, id}.", "us-east-1a")
	n.Type, n.Properties, n.Others, n.Required = append(n.Type, "object"), pair.Properties, pair.Others, pair.Required
	return n
}
