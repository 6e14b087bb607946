// Package engine is the discrete-event kernel: a virtual clock, an event queue, timers, coroutines and seeded
// randomness. It knows nothing of Kubernetes. Neither it nor any package under models is part of driftsim's public
// API.
package engine
