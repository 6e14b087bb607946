package scenarios

// Fingerprint identifies the documents and settings, wherever they were read from.
// It is for package sim, which adds the load series, and is not part of the public API.
func (s *Scenario) Fingerprint() string { return s.input.Fingerprint() }
