// Package tainteviction is the controller that deletes pods, gracefully, from nodes with NoExecute taints. It heeds
// no PDB, priority or rate limit. A pod goes at once if it leaves such a taint untolerated, and otherwise after its
// Stay. A running timer is kept when the taints change, as in upstream's processPodOnNode. Left out: restarts of the
// controller, which begin its timers again.
package tainteviction
