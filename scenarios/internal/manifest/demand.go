package manifest

// Demand is the part of an Object that only the kinds which change demand have.
type Demand struct{}

func demandKinds() map[string]kind { return nil }
