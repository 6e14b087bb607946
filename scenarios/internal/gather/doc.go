// Package gather turns inputs into documents. It reads files and standard input, searches folders,
// builds kustomize trees and imports dumps. What a manifest or a Scenario says is not judged here.
//
// A search skips hidden entries, and a file reached twice counts once. The trees in a folder add up, except the
// bases and components that another uses. Those that make the same workloads or NodePools are refused as overlays.
// All inputs that were exported from a cluster are imported together, if one has Nodes.
package gather
