package document

// These let the tests that need package scenarios walk the schema.

type Node = node

var ScenarioSchema = scenarioSchema

func (o others) Node() *node { return o.node }
