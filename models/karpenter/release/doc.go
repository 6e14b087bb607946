// Package release says how each version of Karpenter, from 1.0 to 1.15, differs from the one that driftsim links,
// [Linked]. [For] gives switches that are named for behaviour, and the fast engine reads only those. Every switch is
// off for the linked version.
//
// Versions are the Helm chart's, which are the AWS provider's. Their minor numbers are those of core,
// sigs.k8s.io/karpenter, but their patch numbers are not: chart 1.0.6 has core 1.0.4.
//
// The switches come from reading upstream's source at its tags. No other version has been run, so the check between
// the engines and the recordings say nothing about them. What differs and has no switch is a [Feature], so that input
// which meets it can be refused or warned of.
package release
