package result

// Patches are some --set values as a kustomize Component.
type Patches struct {
	// Files are the Component's, with its kustomization first.
	Files []File
	// Changes are what those files do, and ByHand those to manifests that no patch can make.
	Changes, ByHand []FieldChange
	// Settings are those of the Scenario, which no manifest holds.
	Settings []string
}

// File is a file's name in its folder, and its text.
type File struct {
	Name string
	Text []byte
}

// FieldChange is a change to one field of a manifest or, if Field is empty, a manifest that is added or deleted.
type FieldChange struct {
	Object string // kind/name or kind/namespace/name
	Field  string
	// From and To are YAML on one line. Each is empty where there is no value.
	From, To string
	// Obstacle says why no patch can make the change.
	Obstacle string
}
