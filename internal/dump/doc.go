// Package dump reads a cluster's objects, from its API server or from what `kubectl get ... -o yaml`
// or `-o json` prints. It takes a list a little at a time, so memory follows the number of objects
// and not the size of the text. A YAML object may have 64 MiB, and a list that is cut short is refused.
//
// A live read only lists, 500 objects a page. A kind that is not installed needs no permission, and forbidden.go
// says when the answer depends on a forbidden one. A credential plugin that hangs is given up on but not stopped,
// so a pipe from standard error stays open until it ends.
package dump
