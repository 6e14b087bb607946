// Package document is the Scenario format, written once as Go types. Decoding, merging, the JSON Schema
// for editors, the tables of docs/scenario.md and the YAML that an import prints all derive from them.
//
// A field's comment is its text in the schema and the manual, so it is written for an operator. A last
// sentence "Default: ..." tells of a default that depends on other things. The tags say the rest:
//
//	key      its name in YAML; a field without one has its own fields inlined
//	need     that it must be given, with an example for the message
//	default  the YAML that stands in when it is not given
//	range    the bounds of a number or a duration, as "low..high"; either may be left out
//	enum     the words that it may be or, of a Map, the keys that it may have
//	or       a word that may stand in place of a distribution
//	form     "short" for the field that stands for its whole mapping, as a price does for {onDemand};
//	         "filled" for a list that may not be empty; "single" for one that may also be a single value
//	merge    how a later Scenario joins an earlier: "append", "replace", or the keys on which entries must agree
//
// Whatever depends on the manifests or on another field is checked in package resolve.
package document
