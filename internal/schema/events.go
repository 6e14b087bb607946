package schema

func events() node {
	event := object("A time, and one action.", fields{"at": duration("When it happens.")}.and(changes()).and(nodeActions()).and(cloudFaults()), "at")
	event.MinProperties, event.MaxProperties = 2, 2
	return list("What happens. Events of one time happen in the order written.", event)
}

func selection() node {
	return object("The nodes that match every field given.", fields{
		"nodePool":     text("Of this NodePool."),
		"nodeGroup":    text("Of this node group."),
		"zone":         zone("In this zone."),
		"instanceType": instanceType("Of this type."),
		"capacityType": capacityType("Of this capacity type."),
		"hosting":      target("With a pod of this workload."),
		"count":        countOrPercentage("How many of them, chosen by the seed. Default: all.", 1, maxNodes),
	})
}

func changes() fields {
	class := fields{
		"nodeClass":   text("The EC2NodeClass. Default: all."),
		"detectAfter": distribution("Until Karpenter notices. Default: as its caches allow."),
	}
	return fields{
		"drift": object("Edit a NodePool's template, so that its nodes drift.", fields{"nodePool": text("The NodePool. Default: all.")}),
		"releaseAMI": object("An EC2NodeClass comes to select a new AMI.", class.and(fields{
			"broken":     flag("Nodes of the new AMI never register."),
			"stuckTaint": text("Nodes of the new AMI never lose the startup taint with this key."),
		})),
		"replaceSubnets":       object("An EC2NodeClass comes to select other subnets.", class),
		"changeSecurityGroups": object("An EC2NodeClass comes to select other security groups.", class),
		"scale": object("As kubectl scale.", fields{
			"target":   target("A Deployment, a StatefulSet or a static NodePool."),
			"replicas": whole("The new number.", 0, maxPods),
		}, "target", "replicas"),
		"restart": object("As kubectl rollout restart.", fields{"target": target("A Deployment.")}, "target"),
		"patch": object("As kubectl patch --type merge.", fields{
			"target": target("The object."),
			"merge":  mapping("A JSON merge patch. Lists are replaced whole.", node{}),
		}, "target", "merge"),
		"apply": oneOrList("Create or replace objects: a manifest, or a list of them.", mapping("", node{})),
		"delete": object("As kubectl delete. Give one of target, nodes and pods.", fields{
			"target": target("The object."),
			"nodes":  selection(),
			"pods": object("Pods of one workload.", fields{
				"of":      target("The workload."),
				"count":   whole("How many. Default: all.", 1, maxPods),
				"unready": flag("Only those that are not Ready."),
				"force":   flag("Without a grace period."),
			}, "of"),
		}),
	}
}

func taint() fields {
	return fields{
		"key":    text("The taint's key.", "maintenance"),
		"value":  text("Its value."),
		"effect": oneOf("Its effect.", "NoSchedule", "PreferNoSchedule", "NoExecute"),
	}
}

func nodeActions() fields {
	nodes, t := fields{"nodes": selection()}, taint()
	return fields{
		"taint":    object("Add a taint to nodes.", nodes.and(t), "key", "effect"),
		"untaint":  object("Remove a key's taints from nodes.", nodes.and(fields{"key": t["key"], "effect": t["effect"]}), "key"),
		"cordon":   object("As kubectl cordon.", nodes),
		"uncordon": object("As kubectl uncordon.", nodes),
		"drain":    object("As kubectl drain.", nodes.and(fields{"timeout": duration("When each node's drain is given up.")})),
		"failNodes": object("Break nodes.", nodes.and(fields{
			"mode": oneOf("unreachable (the default): a partition or a frozen machine. notReady: a hung container runtime.", "unreachable", "notReady"),
			"for":  duration("How long. Default: for ever."),
		})),
	}
}

func cloudFaults() fields {
	scope := fields{
		"instanceType":   instanceType("Only this type."),
		"instanceFamily": text("Only this family.", "m5"),
		"zone":           zone("Only this zone."),
		"for":            duration("How long it lasts."),
	}
	return fields{
		"shortage":      object("EC2 refuses the launches that match.", scope.and(fields{"capacityType": capacityType("Only this capacity type.")})),
		"zoneOutage":    object("A zone's nodes go silent, and its launches fail.", fields{"zone": zone("The zone that fails."), "for": scope["for"]}, "zone"),
		"interruptSpot": object("Spot nodes get their two-minute notice.", fields{"nodes": selection()}, "nodes"),
		"spotStorm": object("Spot instances run a high risk for a time.",
			scope.and(fields{"share": percentage("The chance that one which runs throughout is interrupted.")}), "share", "for"),
	}
}
