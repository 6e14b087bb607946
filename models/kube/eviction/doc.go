// Package eviction is the API server's Eviction subresource, with unhealthyPodEvictionPolicy. The PDB's status that
// it reads never lags, so the real API's conflicts and retries are left out.
package eviction
